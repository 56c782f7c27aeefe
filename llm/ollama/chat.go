package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"

	"lingxi/llm"
	"lingxi/llm/internal/schema"
	"lingxi/llm/internal/wire"
)

// defaultWindow holds a fix with its context. A model's full window can take tens of gigabytes.
const defaultWindow = 32_768

// maxReply is far more bytes than any limit on tokens allows. It stops a server that ignores that limit.
const maxReply = 1 << 20

var errEndless = fmt.Errorf("%w: it went on for over %d MiB", llm.ErrIncomplete, maxReply>>20)

type chatModel struct {
	client *Client
	name   string
	info   llm.Info
	thinks bool
}

// Model returns an installed chat model, or llm.ErrModelMissing or llm.ErrUnreachable.
func (c *Client) Model(ctx context.Context, name string) (llm.Model, error) {
	shown, err := c.show(ctx, name, model.CapabilityCompletion)
	if err != nil {
		return nil, err
	}
	window := cmp.Or(c.window, preferredWindow(shown), defaultWindow)
	return &chatModel{
		client: c,
		name:   name,
		thinks: slices.Contains(shown.Capabilities, model.CapabilityThinking),
		info: llm.Info{
			Name:   prefix + name,
			Window: min(window, cmp.Or(trainedWindow(shown), window)),
			Tools:  slices.Contains(shown.Capabilities, model.CapabilityTools),
		},
	}, nil
}

func (m *chatModel) Info() llm.Info { return m.info }
func (m *chatModel) Thinks() bool   { return m.thinks }

// Chat streams, so that a slow model is not taken for a hung one.
func (m *chatModel) Chat(ctx context.Context, request llm.Request) (llm.Reply, error) {
	encoded, err := m.encode(request)
	if err != nil {
		return llm.Reply{}, err
	}
	var stream replyStream
	err = m.client.api.Chat(ctx, encoded, stream.add)
	reply := stream.reply(request)
	_, connection := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errEndless):
		return llm.Reply{Usage: reply.Usage}, err
	case err != nil && (stream.chunks == 0 || connection || ctx.Err() != nil):
		return reply, m.client.explain(ctx, err)
	case err != nil:
		return reply, fmt.Errorf("%w: Ollama broke off: %w", llm.ErrIncomplete, err)
	case !stream.last.Done:
		return reply, fmt.Errorf("%w: Ollama ended it early, as it does when a model repeats itself", llm.ErrIncomplete)
	case stream.last.DoneReason == "length":
		return reply, fmt.Errorf("%w: it was cut off after %d tokens", llm.ErrIncomplete, reply.Usage.Output)
	}
	return reply, nil
}

// encode leaves Think alone: false makes some servers drop the format, and true is refused by
// models that cannot think.
func (m *chatModel) encode(request llm.Request) (*api.ChatRequest, error) {
	encoded := &api.ChatRequest{
		Model:    m.name,
		Truncate: new(false),
		Shift:    new(false),
		// num_ctx never varies, because a change reloads the model.
		Options: map[string]any{"num_ctx": m.info.Window, "num_predict": cmp.Or(request.MaxTokens, llm.DefaultMaxTokens)},
	}
	var err error
	if encoded.Messages, err = encodeMessages(request.Messages); err != nil {
		return nil, err
	}
	if encoded.Tools, err = encodeTools(request.Tools); err != nil {
		return nil, err
	}
	if request.Schema != nil {
		encoded.Format, err = schema.ForGrammar(request.Schema)
	}
	return encoded, err
}

func encodeMessages(messages []llm.Message) ([]api.Message, error) {
	encoded := make([]api.Message, len(messages))
	toolOf := map[string]string{} // templates match results to calls by the tool's name
	for i, message := range messages {
		encoded[i] = api.Message{
			Role: string(message.Role), Content: message.Content,
			ToolCallID: message.ToolCallID, ToolName: toolOf[message.ToolCallID],
		}
		for index, call := range message.ToolCalls {
			function := api.ToolCallFunction{Index: index, Name: call.Name}
			if err := json.Unmarshal(wire.Arguments(call), &function.Arguments); err != nil {
				return nil, err
			}
			toolOf[call.ID] = call.Name
			encoded[i].ToolCalls = append(encoded[i].ToolCalls, api.ToolCall{ID: call.ID, Function: function})
		}
	}
	return encoded, nil
}

func encodeTools(tools []llm.Tool) ([]api.Tool, error) {
	var encoded []api.Tool
	for _, tool := range tools {
		function := api.ToolFunction{Name: tool.Name, Description: tool.Description}
		inlined, err := schema.ForGrammar(tool.Parameters) // api.ToolProperty has no $ref
		if err == nil {
			err = json.Unmarshal(inlined, &function.Parameters)
		}
		if err != nil {
			return nil, fmt.Errorf("tool %s: %w", tool.Name, err)
		}
		encoded = append(encoded, api.Tool{Type: "function", Function: function})
	}
	return encoded, nil
}

type replyStream struct {
	content strings.Builder
	calls   []llm.ToolCall
	chunks  int
	size    int
	last    api.ChatResponse
}

func (s *replyStream) add(chunk api.ChatResponse) error {
	s.chunks, s.last = s.chunks+1, chunk
	s.content.WriteString(chunk.Message.Content)
	for _, call := range chunk.Message.ToolCalls {
		s.calls = append(s.calls, llm.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments.String()})
		s.size += len(s.calls[len(s.calls)-1].Arguments)
	}
	if s.size += max(len(chunk.Message.Content)+len(chunk.Message.Thinking), 1); s.size > maxReply {
		return errEndless
	}
	return nil
}

func (s *replyStream) reply(request llm.Request) llm.Reply {
	usage := llm.Usage{Input: s.last.PromptEvalCount, Output: s.last.EvalCount}
	if s.last.PromptEvalCachedCount != nil {
		usage.Cached = min(*s.last.PromptEvalCachedCount, usage.Input)
	}
	if s.chunks > 0 && !s.last.Done { // only the last chunk has counts
		usage = llm.Usage{Input: request.EstimateTokens(), Output: s.chunks}
	}
	return llm.Reply{Usage: usage, Message: llm.Message{Role: llm.RoleAssistant, Content: s.content.String(), ToolCalls: s.calls}}
}
