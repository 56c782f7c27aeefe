package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"lingxi/llm"
	"lingxi/llm/internal/schema"
	"lingxi/llm/internal/wire"
)

// A chatRequest has neither a temperature nor a forced tool, which recent models refuse.
type chatRequest struct {
	Model     string    `json:"model"`
	MaxTokens int       `json:"max_tokens"`
	System    []block   `json:"system,omitempty"`
	Messages  []message `json:"messages"`
	Tools     []tool    `json:"tools,omitempty"`
	Output    struct {
		Format format `json:"format"`
	} `json:"output_config,omitzero"`
}

type format struct {
	Type   string          `json:"type"`
	Schema json.RawMessage `json:"schema"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    llm.Role `json:"role"`
	Content []block  `json:"content"`
}

// A block is text, a tool_use or a tool_result.
type block struct {
	Type   string          `json:"type"`
	Text   string          `json:"text,omitempty"`
	ID     string          `json:"id,omitempty"`
	Name   string          `json:"name,omitempty"`
	Input  json.RawMessage `json:"input,omitempty"`
	CallID string          `json:"tool_use_id,omitempty"`
	Result string          `json:"content,omitempty"`
	Cache  struct {
		Type string `json:"type"`
	} `json:"cache_control,omitzero"`
}

func encode(model string, request llm.Request) (chatRequest, error) {
	encoded := chatRequest{Model: model, MaxTokens: cmp.Or(request.MaxTokens, llm.DefaultMaxTokens)}
	for _, m := range request.Messages {
		encoded.add(m)
	}
	for _, t := range request.Tools {
		encoded.Tools = append(encoded.Tools, tool(t))
	}
	encoded.markCache()
	if request.Schema == nil {
		return encoded, nil
	}
	strict, err := schema.Strict(request.Schema)
	encoded.Output.Format = format{Type: "json_schema", Schema: strict}
	return encoded, err
}

// add joins a message to the last turn if it has the same role: all the results of a turn's calls
// must come in one user message.
func (r *chatRequest) add(m llm.Message) {
	role, content := llm.RoleUser, blocks(m)
	if m.Role == llm.RoleAssistant {
		role = llm.RoleAssistant
	}
	switch last := len(r.Messages) - 1; {
	case m.Role == llm.RoleSystem:
		r.System = append(r.System, content...)
	case last >= 0 && r.Messages[last].Role == role:
		r.Messages[last].Content = append(r.Messages[last].Content, content...)
	case len(content) > 0:
		r.Messages = append(r.Messages, message{role, content})
	}
}

func blocks(m llm.Message) []block {
	if m.Role == llm.RoleTool {
		return []block{{Type: "tool_result", CallID: m.ToolCallID, Result: m.Content}}
	}
	var content []block
	if strings.TrimSpace(m.Content) != "" { // blank text is refused
		content = append(content, block{Type: "text", Text: m.Content})
	}
	for _, call := range m.ToolCalls {
		content = append(content, block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: wire.Arguments(call)})
	}
	return content
}

// markCache caches the tools and system text, which runs share. Writing to the cache costs extra,
// so a conversation is cached only if it has tools and so is likely to go on. Its previous request's
// end is marked as well, because the server looks back only 20 blocks for a hit.
func (r *chatRequest) markCache() {
	mark := func(content []block) {
		if len(content) > 0 {
			content[len(content)-1].Cache.Type = "ephemeral"
		}
	}
	mark(r.System)
	if len(r.Tools) == 0 {
		return
	}
	for _, turn := range []int{len(r.Messages) - 1, len(r.Messages) - 3} {
		if turn >= 0 {
			mark(r.Messages[turn].Content)
		}
	}
}

type chatReply struct {
	Content    []block `json:"content"`
	StopReason string  `json:"stop_reason"`
	Usage      struct {
		Input   int `json:"input_tokens"`
		Written int `json:"cache_creation_input_tokens"`
		Read    int `json:"cache_read_input_tokens"`
		Output  int `json:"output_tokens"`
	} `json:"usage"`
}

func (r chatReply) decode() (llm.Reply, error) {
	reply := llm.Reply{
		Message: llm.Message{Role: llm.RoleAssistant},
		Usage:   llm.Usage{Input: r.Usage.Input + r.Usage.Written + r.Usage.Read, Cached: r.Usage.Read, Output: r.Usage.Output},
	}
	for _, b := range r.Content {
		reply.Message.Content += b.Text
		if b.Type == "tool_use" {
			reply.Message.ToolCalls = append(reply.Message.ToolCalls, llm.ToolCall{ID: b.ID, Name: b.Name, Arguments: string(b.Input)})
		}
	}
	switch r.StopReason {
	case "end_turn", "tool_use", "stop_sequence":
		return reply, nil
	}
	return reply, fmt.Errorf("%w: it stopped after %d tokens with the reason %q", llm.ErrIncomplete, reply.Usage.Output, r.StopReason)
}
