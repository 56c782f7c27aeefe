package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"lingxi/config"
	"lingxi/internal/meter"
	"lingxi/knowledge"
	"lingxi/llm"
	"lingxi/llm/ollama"
	"lingxi/llm/rerank"
)

// RecommendedModel is the local model to suggest. It is strong at code for its size, calls tools,
// has a long window, and fits a machine with 16 GB.
const RecommendedModel = "ollama/qwen3.5:9b"

const (
	providerOllama    = "ollama"
	providerOpenAI    = "openai"
	providerAnthropic = "anthropic"

	// cacheWriteRate is what Anthropic charges for input that it stores in its prompt cache.
	cacheWriteRate = 1.25
)

// modelPool holds what has been opened, and the budget that all of it shares. The zero value is ready.
type modelPool struct {
	budget    memo[*meter.Budget]
	local     memo[string]
	chat      memo[llm.Model]
	embedders memo[llm.Embedder]
	rerankers memo[llm.Reranker]
}

// A memo keeps the first value made for each name. It forgets failures, since a server may come back.
type memo[T any] struct{ made sync.Map }

func (m *memo[T]) get(name string, create func() (T, error)) (T, error) {
	value, ok := m.made.Load(name)
	if !ok {
		created, err := create()
		if err != nil {
			return created, err
		}
		value, _ = m.made.LoadOrStore(name, created)
	}
	return value.(T), nil
}

// Model returns the chat model PROVIDER/NAME, once its server has answered. Its requests are
// redacted, paced, held to the budget and recorded.
func (s *Service) Model(ctx context.Context, name string) (llm.Model, error) {
	return s.models.chat.get(name, func() (llm.Model, error) {
		provider, local, err := splitModelName(name, providerOllama, providerOpenAI, providerAnthropic)
		if err != nil {
			return nil, err
		}
		limits, err := s.meter(name)
		if err != nil {
			return nil, err
		}
		client, err := s.chatClient(provider)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		model, err := client.Model(ctx, local)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return limits.Model(model), nil
	})
}

// DefaultModel returns the model that the settings name, or else the best one in a running Ollama.
// It returns nil if there is neither, or if the settings ask for no model.
func (s *Service) DefaultModel(ctx context.Context) (llm.Model, error) {
	if s.settings.NoModel {
		return nil, nil
	}
	if s.settings.Model != "" {
		return s.Model(ctx, s.settings.Model)
	}
	name, err := s.localModel(ctx)
	if err != nil {
		return nil, ctx.Err() // nobody asked for Ollama, so its absence is no fault
	}
	return s.Model(ctx, name)
}

var errNoLocalModel = errors.New("no chat model is installed in Ollama")

func (s *Service) localModel(ctx context.Context) (string, error) {
	return s.models.local.get("", func() (string, error) {
		client, err := ollama.New(s.server(providerOllama))
		if err != nil {
			return "", err
		}
		name, err := client.Choose(ctx)
		if err == nil && name == "" {
			err = errNoLocalModel
		}
		return providerOllama + "/" + name, err
	})
}

// Embedder returns the embedder that the settings name, once its server has answered, or nil.
func (s *Service) Embedder(ctx context.Context) (llm.Embedder, error) {
	name := s.settings.Embedder
	if name == "" {
		return nil, nil
	}
	return s.models.embedders.get(name, func() (llm.Embedder, error) {
		provider, local, err := splitModelName(name, providerOllama, providerOpenAI)
		if err != nil {
			return nil, err
		}
		limits, err := s.meter(name)
		if err != nil {
			return nil, err
		}
		if provider == providerOllama && limits.Price == (config.Price{}) {
			limits = meter.Unlimited() // a whole history's free tokens must not use up the budget
		}
		client, err := s.embeddingClient(provider)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		embedder, err := client.Embedder(ctx, local)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return limits.Embedder(embedder), nil
	})
}

// RerankServer returns the cross-encoder whose URL is the reranker setting.
func (s *Service) RerankServer() (llm.Reranker, error) {
	return s.models.rerankers.get(s.settings.Reranker, func() (llm.Reranker, error) {
		server := llm.Server{URL: s.settings.Reranker, Key: os.Getenv("LINGXI_RERANK_KEY"), Patience: s.settings.ModelTimeout}
		reranker, err := rerank.New(server, s.settings.RerankModel)
		if err != nil {
			return nil, knowledge.Errorf(knowledge.ErrInvalid, "reranker: %w", err)
		}
		return meter.Reranker(reranker), nil
	})
}

// PullModel downloads the model ollama/NAME, reporting progress in bytes.
func (s *Service) PullModel(ctx context.Context, name string, progress func(done, total int64)) error {
	_, local, err := splitModelName(name, providerOllama)
	if err != nil {
		return err
	}
	client, err := ollama.New(s.server(providerOllama))
	if err != nil {
		return err
	}
	if err := client.Pull(ctx, local, progress); err != nil {
		return fmt.Errorf("pulling %s: %w", name, err)
	}
	return nil
}

// Cost is the price in dollars of a model's usage, if the price is known.
func (s *Service) Cost(model string, usage llm.Usage) (dollars float64, known bool) {
	price, known := s.price(model)
	return meter.Cost(price, usage), known
}

func (s *Service) price(model string) (config.Price, bool) {
	price, known := s.settings.Prices[model]
	switch provider, _, _ := strings.Cut(model, "/"); provider {
	case providerOllama:
		known = known || !strings.HasSuffix(model, "cloud")
	case providerAnthropic:
		price.Input *= cacheWriteRate // an upper bound: an agent's input is nearly all stored
	}
	return price, known
}

func (s *Service) meter(model string) (meter.Meter, error) {
	price, known := s.price(model)
	if !known && s.settings.Budget.Dollars > 0 {
		return meter.Meter{}, knowledge.Errorf(knowledge.ErrInvalid,
			"a budget of %s needs a price: add --price %s=INPUT,OUTPUT in dollars per million tokens, or give the budget in tokens",
			s.settings.Budget, model)
	}
	budget, err := s.models.budget.get("", func() (*meter.Budget, error) { return meter.NewBudget(s.settings.Budget), nil })
	return meter.Meter{
		Budget: budget,
		Pace:   meter.NewPace(s.settings.RequestsPerMinute, s.settings.TokensPerMinute),
		Price:  price,
		Record: func(ctx context.Context, usage llm.Usage) { s.logSpending(ctx, model, usage) },
	}, err
}

// logSpending never costs a reply that was paid for. A store that fails says so at its next write.
func (s *Service) logSpending(ctx context.Context, model string, usage llm.Usage) {
	if s.store != nil { // Diagnose works without one
		_ = s.store.Spend(ctx, model, usage)
	}
}
