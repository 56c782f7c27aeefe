// Package wire is what the providers share: JSON over HTTP, and the meaning of its failures.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"lingxi/internal/retry"
	"lingxi/llm"
)

const (
	defaultPatience = 15 * time.Minute
	maxReply        = 64 << 20
	// ProbeTimeout bounds a question about a model, which involves no inference.
	ProbeTimeout = 20 * time.Second
)

// Client returns the HTTP client for a server.
func Client(server llm.Server) *http.Client {
	return retry.Client(cmp.Or(server.Patience, defaultPatience), append(overflowPhrases(), creditPhrases()...)...)
}

// An Endpoint is one server, with the headers that only it may see.
type Endpoint struct {
	Base   *url.URL
	Header http.Header
	key    string
	client *http.Client
}

// NewEndpoint checks a server's URL. The caller puts Key in the right header.
func NewEndpoint(server llm.Server, defaultURL string) (*Endpoint, error) {
	base, err := url.Parse(strings.TrimSpace(cmp.Or(server.URL, defaultURL)))
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		// The URL is not quoted, since a key may have been put in its place.
		return nil, errors.New("the server's address must be a URL that starts with http:// or https://")
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"lingxi"}}
	return &Endpoint{Base: base, Header: header, key: strings.TrimSpace(server.Key), client: Client(server)}, nil
}

// Key is the server's key, without the blanks that pasting adds.
func (e *Endpoint) Key() string { return e.key }

// UseBearer sends the key, if there is one, as a bearer token.
func (e *Endpoint) UseBearer() {
	if e.key != "" {
		e.Header.Set("Authorization", "Bearer "+e.key)
	}
}

// Get asks a quick question at a path below the base URL.
func Get[Out any](ctx context.Context, e *Endpoint, path string) (Out, error) {
	quick, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	body, err := e.send(quick, http.MethodGet, path, nil)
	return decode[Out](ctx, e, body, err)
}

// Post sends a request to a path below the base URL.
func Post[Out, In any](ctx context.Context, e *Endpoint, path string, request In) (Out, error) {
	body, err := json.Marshal(request)
	if err != nil {
		var none Out
		return none, err
	}
	body, err = e.send(ctx, http.MethodPost, path, body)
	return decode[Out](ctx, e, body, err)
}

func decode[Out any](ctx context.Context, e *Endpoint, body []byte, err error) (Out, error) {
	var reply Out
	if err == nil {
		if cause := json.Unmarshal(body, &reply); cause != nil {
			err = &StatusError{Status: http.StatusOK, Message: "not the JSON expected of a model server: " + e.message(body)}
		}
	}
	return reply, Explain(ctx, e.Base, err)
}

func (e *Endpoint) send(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, e.Base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = e.Header.Clone()
	response, err := e.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	switch {
	case err != nil:
		return nil, err
	case len(body) > maxReply:
		return nil, fmt.Errorf("the reply is over %d MiB", maxReply>>20)
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, &StatusError{Status: response.StatusCode, Message: e.message(body)}
	}
	return body, nil
}

// message finds the words in an error's body. Servers may quote the key, which is taken out.
func (e *Endpoint) message(body []byte) string {
	const longest = 400
	var reply struct {
		Error struct{ Message, Type, Code json.RawMessage }
	}
	message := string(body)
	if json.Unmarshal(body, &reply) == nil && json.Unmarshal(reply.Error.Message, &message) == nil {
		var kind string
		if json.Unmarshal(reply.Error.Code, &kind) != nil || kind == "" {
			_ = json.Unmarshal(reply.Error.Type, &kind) // it too is optional
		}
		message = strings.TrimPrefix(kind+": "+message, ": ")
	}
	if len(e.key) >= shortestKey {
		message = strings.ReplaceAll(message, e.key, "[key]")
	}
	message = strings.Join(strings.Fields(message), " ")
	return strings.ToValidUTF8(message[:min(len(message), longest)], "")
}

// shortestKey spares messages from placeholder keys such as "x", which local servers are given.
const shortestKey = 5
