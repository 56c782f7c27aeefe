package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"lingxi/llm"
	"lingxi/llm/internal/schema"
	"lingxi/llm/internal/wire"
)

const defaultWindow = 128_000

// A chatModel learns its server's dialect from the server's refusals.
type chatModel struct {
	client *Client
	name   string
	window int

	thinks           atomic.Bool
	completionTokens atomic.Bool // the limit is called max_completion_tokens
	plainJSON        atomic.Bool // the server knows json_object but not json_schema
}

// Model returns a chat model, or llm.ErrUnreachable or llm.ErrDenied.
func (c *Client) Model(ctx context.Context, name string) (llm.Model, error) {
	reported, err := c.reportedWindow(ctx, name)
	if err != nil {
		return nil, err
	}
	m := &chatModel{client: c, name: name, window: cmp.Or(c.window, reported, defaultWindow)}
	m.completionTokens.Store(c.official)
	m.thinks.Store(c.official && !strings.HasPrefix(name, "gpt-3") && !strings.HasPrefix(name, "gpt-4"))
	return m, nil
}

func (m *chatModel) Info() llm.Info {
	return llm.Info{Name: prefix + m.name, Window: m.window, Tools: true}
}
func (m *chatModel) Thinks() bool { return m.thinks.Load() }

func (m *chatModel) Chat(ctx context.Context, request llm.Request) (llm.Reply, error) {
	for {
		encoded, err := m.encode(request)
		if err != nil {
			return llm.Reply{}, err
		}
		reply, err := wire.Post[chatReply](ctx, m.client.endpoint, "chat/completions", encoded)
		if err == nil {
			if reply.reasoned() {
				m.thinks.Store(true)
			}
			return reply.decode(request)
		}
		if !m.adapt(encoded, err) {
			return llm.Reply{}, err
		}
	}
}

// adapt reports whether a refused request is worth sending in another dialect.
func (m *chatModel) adapt(sent chatRequest, err error) bool {
	refusal, ok := errors.AsType[*wire.StatusError](err)
	switch {
	case !ok || errors.Is(err, llm.ErrOverflow):
		return false
	case refusal.Status != http.StatusBadRequest && refusal.Status != http.StatusUnprocessableEntity:
		return false
	case sent.MaxTokens != 0 && refusal.Mentions("max_completion_tokens"):
		m.completionTokens.Store(true)
		return true
	case sent.Format.Schema.Name != "" && refusal.Mentions("response_format", "json_schema"):
		m.plainJSON.Store(true)
		return true
	}
	return false
}

// encode sets no temperature, which reasoning models refuse.
func (m *chatModel) encode(request llm.Request) (chatRequest, error) {
	encoded := chatRequest{Model: m.name}
	if limit := cmp.Or(request.MaxTokens, llm.DefaultMaxTokens); m.completionTokens.Load() {
		encoded.MaxCompletionTokens = limit
	} else {
		encoded.MaxTokens = limit
	}
	for _, m := range request.Messages {
		encoded.Messages = append(encoded.Messages, encodeMessage(m))
	}
	for _, t := range request.Tools {
		encoded.Tools = append(encoded.Tools, tool{Type: "function", Function: declaration(t)})
	}
	if request.Schema == nil {
		return encoded, nil
	}
	if m.plainJSON.Load() {
		encoded.Format.Type = "json_object"
		return encoded, nil
	}
	rewrite := schema.ForGrammar
	if m.client.official {
		rewrite = schema.Strict
	}
	rewritten, err := rewrite(request.Schema)
	encoded.Format = format{Type: "json_schema", Schema: namedSchema{Name: "answer", Schema: rewritten, Strict: m.client.official}}
	return encoded, err
}

func (r chatReply) reasoned() bool {
	return r.Usage.Output.Reasoning > 0 || len(r.Choices) > 0 && r.Choices[0].Message.Reasoning+r.Choices[0].Message.ReasoningContent != ""
}

func (r chatReply) decode(request llm.Request) (llm.Reply, error) {
	reply := llm.Reply{Usage: llm.Usage{Input: r.Usage.InputTokens, Cached: r.Usage.Input.Cached, Output: r.Usage.OutputTokens}}
	if len(r.Choices) == 0 {
		return reply, fmt.Errorf("%w: the server sent no message", llm.ErrIncomplete)
	}
	choice := r.Choices[0]
	reply.Message = llm.Message{Role: llm.RoleAssistant, Content: choice.Message.Content}
	for _, call := range choice.Message.ToolCalls {
		reply.Message.ToolCalls = append(reply.Message.ToolCalls,
			llm.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	if reply.Usage.Total() == 0 { // a budget must hold even with a server that does not count
		reply.Usage = llm.Usage{Input: request.EstimateTokens(), Output: reply.Message.EstimateTokens()}
	}
	switch {
	case choice.FinishReason == "length":
		return reply, fmt.Errorf("%w: it was cut off after %d tokens", llm.ErrIncomplete, reply.Usage.Output)
	case choice.FinishReason == "content_filter" || choice.Message.Refusal != "":
		return reply, fmt.Errorf("%w: the model declined", llm.ErrIncomplete)
	case choice.FinishReason == "error" || choice.FinishReason == "abort":
		return reply, fmt.Errorf("%w: the server broke off", llm.ErrIncomplete)
	}
	return reply, nil
}
