package ollama

import (
	"cmp"
	"context"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"

	"lingxi/llm"
	"lingxi/llm/internal/wire"
)

// embeddingWindow bounds the cost of a text, which grows with the square of its length.
const embeddingWindow = 2048

type embedder struct {
	client *Client
	name   string
	window int
}

// Embedder returns an installed embedding model. It embeds as much of each text's start as fits.
func (c *Client) Embedder(ctx context.Context, name string) (llm.Embedder, error) {
	shown, err := c.show(ctx, name, model.CapabilityEmbedding)
	if err != nil {
		return nil, err
	}
	trained := cmp.Or(trainedWindow(shown), embeddingWindow)
	return embedder{c, name, min(trained, cmp.Or(preferredWindow(shown), trained), embeddingWindow)}, nil
}

func (e embedder) Name() string { return prefix + e.name }

func (e embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	return wire.Embed(texts, e.window, func(batch []string) ([][]float32, error) {
		reply, err := e.client.api.Embed(ctx, &api.EmbedRequest{
			Model: e.name, Input: batch, Truncate: new(false),
			Options: map[string]any{"num_ctx": e.window, "num_batch": e.window},
		})
		if err != nil {
			return nil, e.client.explain(ctx, err)
		}
		return reply.Embeddings, nil
	})
}
