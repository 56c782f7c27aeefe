package tools

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"lingxi/internal/code"
	"lingxi/internal/text"
)

const (
	maxRanked       = 20
	maxReranked     = 40
	shownPerRanked  = 3
	embeddedBytes   = 1500
	fusionSmoothing = 10 // of reciprocal ranks: the larger, the less the very top counts
)

type findInput struct {
	Query string `json:"query" jsonschema:"minLength=2,maxLength=1000" jsonschema_description:"What the code does, in words and likely identifiers."`
}

// A hit is a ranked file with the definitions that best match the query.
type hit struct {
	path        string
	definitions []code.Definition
	passage     string // the text of the first of them
	score       float64
}

func (b Base) findCode(ctx context.Context, in findInput) (string, error) {
	limit := maxRanked
	if b.Embedder != nil {
		limit = maxReranked
	}
	paths, err := b.Rank(ctx, in.Query, limit)
	if err != nil {
		return "", err
	}
	var hits []hit
	for _, path := range paths {
		if content, err := Read(b.Tree, path); err == nil {
			hits = append(hits, newHit(path, content, in.Query))
		}
	}
	if len(hits) == 0 {
		return "No file matches. Try other words.", nil
	}
	var out page
	if b.Embedder != nil {
		if err := b.rerank(ctx, in.Query, hits); err != nil {
			out.add("[ranked by words alone: %v]", err)
		}
	}
	for _, h := range hits[:min(len(hits), maxRanked)] {
		line := h.path
		for _, d := range h.definitions {
			line += fmt.Sprintf("  %s:%d", d.Qualified(), d.Line)
		}
		out.add("%s", line)
	}
	return out.String(), nil
}

var queryWord = regexp.MustCompile(`\p{Lu}?\p{Ll}{2,}|\p{Lu}{3,}`)

func newHit(path, content, query string) hit {
	lines, words := Lines(content), queryWord.FindAllString(query, -1)
	body := func(d code.Definition) string {
		return text.Clip(strings.Join(lines[d.Line-1:min(d.EndLine, len(lines))], "\n"), embeddedBytes)
	}
	outline, scores := code.Outline(path, content), map[code.Definition]int{}
	for _, d := range outline {
		name, passage := strings.ToLower(d.Name), strings.ToLower(body(d))
		for _, word := range words {
			word = strings.ToLower(word)
			scores[d] += 2*min(strings.Count(name, word), 1) + min(strings.Count(passage, word), 1)
		}
	}
	outline = slices.DeleteFunc(outline, func(d code.Definition) bool { return scores[d] == 0 })
	slices.SortStableFunc(outline, func(a, b code.Definition) int { return scores[b] - scores[a] })
	h := hit{path: path, definitions: outline[:min(len(outline), shownPerRanked)], passage: text.Clip(content, embeddedBytes)}
	if len(outline) > 0 {
		h.passage = body(outline[0])
	}
	return h
}

// rerank fuses the order by words with the order by meaning.
func (b Base) rerank(ctx context.Context, query string, hits []hit) error {
	texts := []string{query}
	for _, h := range hits {
		texts = append(texts, h.path+"\n"+h.passage)
	}
	vectors, err := b.Embedder.Embed(ctx, texts)
	if err != nil {
		return err
	}
	similarities := make([]float64, len(hits))
	for i := range hits {
		similarities[i] = cosine(vectors[0], vectors[i+1])
	}
	for i := range hits {
		closer := 0
		for _, other := range similarities {
			if other > similarities[i] {
				closer++
			}
		}
		hits[i].score = 1/float64(fusionSmoothing+i) + 1/float64(fusionSmoothing+closer)
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	return nil
}

func cosine(a, b []float32) float64 {
	var dot, lengthA, lengthB float64
	for i := range min(len(a), len(b)) {
		dot += float64(a[i] * b[i])
		lengthA += float64(a[i] * a[i])
		lengthB += float64(b[i] * b[i])
	}
	return dot / max(math.Sqrt(lengthA*lengthB), math.SmallestNonzeroFloat32)
}
