// Package anthropic serves models through Anthropic's Messages API, with prompt caching.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"

	"lingxi/llm"
	"lingxi/llm/internal/wire"
)

const (
	officialHost  = "api.anthropic.com"
	apiVersion    = "2023-06-01"
	defaultWindow = 200_000
)

// A Client talks to one server.
type Client struct {
	endpoint *wire.Endpoint
	window   int
}

// New prepares a client without contacting the server. A server's URL does not end in /v1.
func New(server llm.Server) (*Client, error) {
	endpoint, err := wire.NewEndpoint(server, "https://"+officialHost)
	if err != nil {
		return nil, fmt.Errorf("ANTHROPIC_BASE_URL: %w", err)
	}
	if endpoint.Key() != "" {
		endpoint.Header.Set("X-Api-Key", endpoint.Key())
	} else if endpoint.Base.Hostname() == officialHost {
		return nil, fmt.Errorf("%w: set ANTHROPIC_API_KEY", llm.ErrDenied)
	}
	endpoint.Header.Set("Anthropic-Version", apiVersion)
	return &Client{endpoint: endpoint, window: server.Window}, nil
}

type chatModel struct {
	endpoint *wire.Endpoint
	name     string
	window   int
}

// Model returns a chat model, or llm.ErrModelMissing, llm.ErrUnreachable or llm.ErrDenied.
func (c *Client) Model(ctx context.Context, name string) (llm.Model, error) {
	type description struct {
		Window int `json:"max_input_tokens"`
	}
	described, err := wire.Get[description](ctx, c.endpoint, "v1/models/"+url.PathEscape(name))
	// A gateway may serve a model without describing it.
	if !wire.Answered(err) || errors.Is(err, llm.ErrModelMissing) && c.endpoint.Base.Hostname() == officialHost {
		return nil, err
	}
	return chatModel{c.endpoint, name, cmp.Or(c.window, described.Window, defaultWindow)}, nil
}

func (m chatModel) Info() llm.Info {
	return llm.Info{Name: "anthropic/" + m.name, Window: m.window, Tools: true}
}

func (m chatModel) Chat(ctx context.Context, request llm.Request) (llm.Reply, error) {
	encoded, err := encode(m.name, request)
	if err != nil {
		return llm.Reply{}, err
	}
	reply, err := wire.Post[chatReply](ctx, m.endpoint, "v1/messages", encoded)
	if err != nil {
		return llm.Reply{}, err
	}
	return reply.decode()
}
