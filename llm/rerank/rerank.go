// Package rerank scores documents with a cross-encoder behind a /v1/rerank route, as served by
// llama-server, vLLM, Jina and Cohere.
package rerank

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"

	"lingxi/llm"
	"lingxi/llm/internal/wire"
)

// pairWindow is the most tokens sent for a query and one document.
const pairWindow = 1024

type reranker struct {
	endpoint *wire.Endpoint
	path     string
	model    string
	window   atomic.Int64 // lowered when the server refuses a pair
}

// New prepares a reranker without contacting the server. Its URL may end at the host, at /v1, or
// at the route itself. Servers of one model need no name.
func New(server llm.Server, model string) (llm.Reranker, error) {
	endpoint, err := wire.NewEndpoint(server, "")
	if err != nil {
		return nil, err
	}
	endpoint.UseBearer()
	r := &reranker{endpoint: endpoint, path: "v1/rerank", model: model}
	switch path := strings.TrimRight(endpoint.Base.Path, "/"); {
	case strings.HasSuffix(path, "/rerank"), strings.HasSuffix(path, "/reranking"):
		r.path = ""
	case strings.HasSuffix(path, "/v1"), strings.HasSuffix(path, "/v2"):
		r.path = "rerank"
	}
	r.window.Store(pairWindow)
	return r, nil
}

type request struct {
	Model     string   `json:"model,omitempty"`
	Query     string   `json:"query"`
	Documents []string `json:"documents"`
	Top       int      `json:"top_n"`
}

// Rerank scores the start of each document against the start of the query.
func (r *reranker) Rerank(ctx context.Context, query string, documents []string) ([]float64, error) {
	if len(documents) == 0 {
		return nil, nil
	}
	return wire.Shrinking(int(r.window.Load()), func(window int) ([]float64, error) {
		sent := request{Model: r.model, Query: wire.Clip(query, window/2), Top: len(documents)}
		room := window - llm.EstimateTokens(sent.Query)
		for _, document := range documents {
			sent.Documents = append(sent.Documents, wire.Clip(document, room))
		}
		reply, err := wire.Post[results](ctx, r.endpoint, r.path, sent)
		if err != nil {
			return nil, err
		}
		r.window.Store(int64(window))
		return reply.inOrder(len(documents))
	})
}

type result struct {
	Index     int     `json:"index"`
	Relevance float64 `json:"relevance_score"`
	Score     float64 `json:"score"`
}

// results reads both shapes: {"results": [{index, relevance_score}]} and [{index, score}].
type results []result

func (r *results) UnmarshalJSON(data []byte) error {
	list := (*[]result)(r)
	if data[0] == '[' {
		return json.Unmarshal(data, list)
	}
	return json.Unmarshal(data, &struct{ Results *[]result }{list})
}

func (r results) inOrder(documents int) ([]float64, error) {
	scores, seen := make([]float64, documents), map[int]bool{}
	for _, item := range r {
		if item.Index >= 0 && item.Index < documents {
			scores[item.Index], seen[item.Index] = item.Relevance+item.Score, true // one of the two is set
		}
	}
	if len(seen) != documents {
		return nil, fmt.Errorf("the reranker scored %d of %d documents", len(seen), documents)
	}
	return scores, nil
}
