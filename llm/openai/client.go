// Package openai serves models from OpenAI, or from any server that speaks its chat and embedding API.
package openai

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"lingxi/llm"
	"lingxi/llm/internal/wire"
)

const (
	prefix       = "openai/"
	officialHost = "api.openai.com"
	// ollamaWindow is Ollama's default, which its compatible route cannot raise and truncates to.
	ollamaWindow = 4096
)

// A Client talks to one server.
type Client struct {
	endpoint *wire.Endpoint
	window   int
	official bool
}

// New prepares a client without contacting the server. A server's URL ends in /v1, as a rule.
func New(server llm.Server) (*Client, error) {
	endpoint, err := wire.NewEndpoint(server, "https://"+officialHost+"/v1")
	if err != nil {
		return nil, fmt.Errorf("OPENAI_BASE_URL: %w", err)
	}
	official := endpoint.Base.Hostname() == officialHost
	if official && endpoint.Key() == "" {
		return nil, fmt.Errorf("%w: set OPENAI_API_KEY, or OPENAI_BASE_URL for another server", llm.ErrDenied)
	}
	endpoint.UseBearer()
	return &Client{endpoint: endpoint, window: server.Window, official: official}, nil
}

type listedModel struct {
	ID            string `json:"id"`
	Owner         string `json:"owned_by"`
	MaxModelLen   int    `json:"max_model_len"`  // vLLM
	ContextLength int    `json:"context_length"` // OpenRouter and others
}

// reportedWindow checks that the server is up, and returns a model's window, or 0 if it is not told.
func (c *Client) reportedWindow(ctx context.Context, name string) (int, error) {
	list, err := wire.Get[struct{ Data []listedModel }](ctx, c.endpoint, "models")
	if !wire.Answered(err) {
		return 0, err
	}
	if len(list.Data) == 1 && list.Data[0].Owner == "llamacpp" { // it serves its one model under any name
		return c.llamaServerWindow(ctx), nil
	}
	found := slices.IndexFunc(list.Data, func(m listedModel) bool { return m.ID == name || m.ID == name+":latest" })
	switch {
	case found < 0 && c.official && err == nil:
		return 0, fmt.Errorf("%w at %s", llm.ErrModelMissing, officialHost)
	case found < 0:
		return 0, nil
	case list.Data[found].Owner == "library":
		return ollamaWindow, nil
	}
	return cmp.Or(list.Data[found].MaxModelLen, list.Data[found].ContextLength), nil
}

func (c *Client) llamaServerWindow(ctx context.Context) int {
	type properties struct {
		Slot struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	reported, _ := wire.Get[properties](ctx, c.endpoint, "../props") // a proxy may hide the route
	return reported.Slot.Window
}
