package wire

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lingxi/llm"
)

const (
	embedBatch = 32
	// smallestClip ends the search for a length that a server accepts.
	smallestClip = 32
)

// Clip returns the start of a text that fits a number of tokens. It is never blank, since servers
// refuse blank input.
func Clip(text string, tokens int) string {
	for estimate := llm.EstimateTokens(text); estimate > tokens; estimate = llm.EstimateTokens(text) {
		text = text[:len(text)*tokens/estimate]
	}
	return cmp.Or(strings.TrimSpace(strings.ToValidUTF8(text, "")), "-")
}

// Shrinking calls try with a number of tokens, then with fewer for as long as that overflows.
func Shrinking[T any](tokens int, try func(tokens int) (T, error)) (T, error) {
	for {
		result, err := try(tokens)
		if tokens = tokens * 2 / 3; !errors.Is(err, llm.ErrOverflow) || tokens < smallestClip {
			return result, err
		}
	}
}

// Embed embeds the start of each text that fits the window, in batches.
func Embed(texts []string, window int, embed func([]string) ([][]float32, error)) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, embedBatch) {
		embedded, err := embedFitting(batch, window, embed)
		if err != nil {
			return nil, err
		}
		if len(embedded) != len(batch) {
			return nil, fmt.Errorf("the server returned %d vectors for %d texts", len(embedded), len(batch))
		}
		vectors = append(vectors, embedded...)
	}
	if slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 || len(v) != len(vectors[0]) }) {
		return nil, errors.New("the server returned vectors that are empty or differ in length")
	}
	return vectors, nil
}

// embedFitting splits a batch that overflows, so that a text's vector never depends on its neighbours.
func embedFitting(batch []string, window int, embed func([]string) ([][]float32, error)) ([][]float32, error) {
	clipped := func(tokens int) ([][]float32, error) {
		starts := make([]string, len(batch))
		for i, text := range batch {
			starts[i] = Clip(text, tokens)
		}
		return embed(starts)
	}
	if len(batch) == 1 {
		return Shrinking(window, clipped)
	}
	vectors, err := clipped(window)
	if !errors.Is(err, llm.ErrOverflow) {
		return vectors, err
	}
	if vectors, err = embedFitting(batch[:len(batch)/2], window, embed); err != nil {
		return nil, err
	}
	rest, err := embedFitting(batch[len(batch)/2:], window, embed)
	return append(vectors, rest...), err
}
