package openai

import (
	"cmp"
	"context"
	"slices"

	"lingxi/llm"
	"lingxi/llm/internal/wire"
)

// embeddingWindow bounds the cost of a text.
const embeddingWindow = 2048

type embedder struct {
	endpoint *wire.Endpoint
	name     string
	window   int
}

// Embedder returns an embedding model. It embeds as much of each text's start as fits.
func (c *Client) Embedder(ctx context.Context, name string) (llm.Embedder, error) {
	reported, err := c.reportedWindow(ctx, name)
	if err != nil {
		return nil, err
	}
	return embedder{c.endpoint, name, min(cmp.Or(reported, embeddingWindow), embeddingWindow)}, nil
}

func (e embedder) Name() string { return prefix + e.name }

type embedRequest struct {
	Model string   `json:"model"`
	Input []string `json:"input"`
}

type embedding struct {
	Index  int       `json:"index"`
	Vector []float32 `json:"embedding"`
}

func (e embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	return wire.Embed(texts, e.window, func(batch []string) ([][]float32, error) {
		reply, err := wire.Post[struct{ Data []embedding }](ctx, e.endpoint, "embeddings", embedRequest{e.name, batch})
		slices.SortStableFunc(reply.Data, func(a, b embedding) int { return cmp.Compare(a.Index, b.Index) })
		vectors := make([][]float32, len(reply.Data))
		for i, item := range reply.Data {
			vectors[i] = item.Vector
		}
		return vectors, err
	})
}
