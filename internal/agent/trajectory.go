package agent

import (
	"time"

	"lingxi/internal/jsonfile"
	"lingxi/llm"
)

// Stop is why a run ended. It is empty while the run goes on.
type Stop string

// The reasons for which a run ends.
const (
	StopFinished  Stop = "finished"
	StopSteps     Stop = "step_limit"
	StopTokens    Stop = "token_limit"
	StopTime      Stop = "time_limit"
	StopWindow    Stop = "window_full"
	StopRepeating Stop = "repeating"
	StopRejected  Stop = "no_valid_answer"
	StopCancelled Stop = "cancelled"
	StopFailed    Stop = "failed" // the model's server, a tool or a check could not work
)

// A Trajectory is the whole record of a run. Compacting the conversation takes nothing from it.
type Trajectory struct {
	Agent   string    `json:"agent"`
	Model   string    `json:"model"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Steps   int       `json:"steps"` // requests to the model
	Usage   llm.Usage `json:"usage"`
	Stop    Stop      `json:"stop"`
	// Forced is the limit that took the tools away and made the agent answer at once.
	Forced Stop `json:"forced,omitempty"`
	// Mended is set when the answer was accepted only after Task.Mend.
	Mended   bool          `json:"mended,omitempty"`
	Error    string        `json:"error,omitempty"`
	Messages []llm.Message `json:"messages"`
}

// SaveTo returns a Task.Save that keeps the trajectory as JSON at path.
func SaveTo(path string) func(Trajectory) error {
	return func(trajectory Trajectory) error { return jsonfile.Write(path, trajectory) }
}

// An Event reports one reply of the model, before its tool calls are run.
type Event struct {
	Agent string
	Step  int
	Calls []llm.ToolCall
	Spent llm.Usage // by this step alone
	Usage llm.Usage // by the run so far
}
