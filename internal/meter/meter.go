package meter

import (
	"cmp"
	"context"
	"errors"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"lingxi/config"
	"lingxi/internal/redact"
	"lingxi/llm"
)

const (
	// thinkingRoom is added to the reply of a model that reasons before it answers.
	thinkingRoom = 8192
	// rememberedTexts spares an agent's history from being searched for secrets again at every step.
	rememberedTexts = 512
)

// A Meter holds one model to its limits.
type Meter struct {
	Budget *Budget
	Pace   *Pace
	Price  config.Price
	// Record is told of all tokens that were spent.
	Record func(context.Context, llm.Usage)
}

// Unlimited returns a meter that only redacts.
func Unlimited() Meter {
	return Meter{Budget: NewBudget(config.Budget{}), Pace: NewPace(0, 0), Record: func(context.Context, llm.Usage) {}}
}

// Cost is the price of some usage, in dollars.
func Cost(price config.Price, usage llm.Usage) float64 {
	fresh, cached, output := float64(usage.Input-usage.Cached), float64(usage.Cached), float64(usage.Output)
	return (fresh*price.Input + cached*price.Cached + output*price.Output) / 1e6
}

func (m Meter) charge(usage llm.Usage) charge { return charge{usage.Total(), Cost(m.Price, usage)} }

// spend makes a call that can use at most so much, when budget and pace allow.
func (m Meter) spend(ctx context.Context, most llm.Usage, call func() (llm.Usage, error)) error {
	settle, err := m.Budget.reserve(ctx, m.charge(most))
	if err != nil {
		return err
	}
	var used llm.Usage
	defer func() { settle(m.charge(used)) }()
	correct, err := m.Pace.wait(ctx, most.Total())
	if err != nil {
		return err
	}
	used, err = call()
	correct(used.Total())
	if used.Total() > 0 {
		m.Record(context.WithoutCancel(ctx), used)
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		used = most // the run goes on, and the server may yet finish and bill what was abandoned
	}
	return err
}

type meteredModel struct {
	llm.Model
	meter    Meter
	redacted *lru.Cache[string, string]
}

// Model wraps a model so that every request is redacted and metered.
func (m Meter) Model(model llm.Model) llm.Model {
	redacted, _ := lru.New[string, string](rememberedTexts) // fails only for a size below 1
	return meteredModel{model, m, redacted}
}

func (m meteredModel) Chat(ctx context.Context, request llm.Request) (llm.Reply, error) {
	request.Messages = m.redact(request.Messages)
	input := request.EstimateTokens() + llm.EstimateTokens(string(request.Schema))
	request.MaxTokens = cmp.Or(request.MaxTokens, llm.DefaultMaxTokens)
	if thinker, ok := m.Model.(llm.Thinker); ok && thinker.Thinks() {
		request.MaxTokens = max(request.MaxTokens, min(request.MaxTokens+thinkingRoom, m.Info().Window-input))
	}
	var reply llm.Reply
	err := m.meter.spend(ctx, llm.Usage{Input: input, Output: request.MaxTokens}, func() (_ llm.Usage, err error) {
		reply, err = m.Model.Chat(ctx, request)
		return reply.Usage, err
	})
	return reply, err
}

func (m meteredModel) redact(messages []llm.Message) []llm.Message {
	clean := slices.Clone(messages)
	for i := range clean {
		message := &clean[i]
		message.Content, message.ToolCalls = m.redactText(message.Content), slices.Clone(message.ToolCalls)
		for j, call := range message.ToolCalls {
			message.ToolCalls[j].Arguments = m.redactText(call.Arguments)
		}
	}
	return clean
}

func (m meteredModel) redactText(text string) string {
	clean, known := m.redacted.Get(text)
	if !known {
		clean = redact.Secrets(text)
		m.redacted.Add(text, clean)
	}
	return clean
}

type meteredEmbedder struct {
	llm.Embedder
	meter Meter
}

// Embedder wraps an embedder so that every text is redacted, and metered by its estimated size.
func (m Meter) Embedder(embedder llm.Embedder) llm.Embedder { return meteredEmbedder{embedder, m} }

func (e meteredEmbedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	texts = redactAll(texts)
	var usage llm.Usage
	for _, text := range texts {
		usage.Input += llm.EstimateTokens(text)
	}
	var vectors [][]float32
	err := e.meter.spend(ctx, usage, func() (_ llm.Usage, err error) {
		if vectors, err = e.Embedder.Embed(ctx, texts); err != nil {
			return llm.Usage{}, err
		}
		return usage, nil
	})
	return vectors, err
}

type redactedReranker struct{ llm.Reranker }

// Reranker wraps a reranker so that it sees no secret. Reranking is not billed by the token.
func Reranker(reranker llm.Reranker) llm.Reranker { return redactedReranker{reranker} }

func (r redactedReranker) Rerank(ctx context.Context, query string, documents []string) ([]float64, error) {
	return r.Reranker.Rerank(ctx, redact.Secrets(query), redactAll(documents))
}

func redactAll(texts []string) []string {
	clean := make([]string, len(texts))
	for i, text := range texts {
		clean[i] = redact.Secrets(text)
	}
	return clean
}
