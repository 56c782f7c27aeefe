package wire

import (
	"encoding/json"
	"strings"

	"lingxi/llm"
)

// Arguments returns a call's arguments as a JSON object. A malformed call stays in the history so
// that the model can correct it, and servers refuse a history that holds one.
func Arguments(call llm.ToolCall) json.RawMessage {
	if arguments := strings.TrimSpace(call.Arguments); strings.HasPrefix(arguments, "{") && json.Valid([]byte(arguments)) {
		return json.RawMessage(arguments)
	}
	return json.RawMessage("{}")
}
