package service

import (
	"context"
	"os"
	"slices"
	"strings"

	"lingxi/knowledge"
	"lingxi/llm"
	"lingxi/llm/anthropic"
	"lingxi/llm/ollama"
	"lingxi/llm/openai"
)

type chatClient interface {
	Model(ctx context.Context, name string) (llm.Model, error)
}

type embeddingClient interface {
	Embedder(ctx context.Context, name string) (llm.Embedder, error)
}

func (s *Service) chatClient(provider string) (chatClient, error) {
	switch provider {
	case providerOpenAI:
		return openai.New(s.server(provider))
	case providerAnthropic:
		return anthropic.New(s.server(provider))
	}
	return ollama.New(s.server(provider))
}

func (s *Service) embeddingClient(provider string) (embeddingClient, error) {
	if provider == providerOpenAI {
		return openai.New(s.server(provider))
	}
	return ollama.New(s.server(provider))
}

// server pairs each provider's address with its own key. Keys are not settings, so that no flag,
// report or file of lingxi's can hold one.
func (s *Service) server(provider string) llm.Server {
	server := llm.Server{Window: max(s.settings.ContextWindow, 0), Patience: max(s.settings.ModelTimeout, 0)}
	switch provider {
	case providerOpenAI:
		server.URL, server.Key = os.Getenv("OPENAI_BASE_URL"), os.Getenv("OPENAI_API_KEY")
	case providerAnthropic:
		server.URL, server.Key = os.Getenv("ANTHROPIC_BASE_URL"), os.Getenv("ANTHROPIC_API_KEY")
	}
	return server
}

func splitModelName(name string, providers ...string) (provider, local string, err error) {
	provider, local, _ = strings.Cut(name, "/")
	if !slices.Contains(providers, provider) || local == "" {
		return "", "", knowledge.Errorf(knowledge.ErrInvalid, "%q is no model's name: write %s/NAME", name, strings.Join(providers, "/NAME or "))
	}
	return provider, local, nil
}
