package config

import "time"

// Resolving holds the settings of analyze and resolve.
type Resolving struct {
	AnalystModel   string `setting:"analyst-model" help:"model of the analysts (default --model)"`
	SynthesisModel string `setting:"synthesis-model" help:"model that joins the analysts' diagnoses (default --model)"`
	PlannerModel   string `setting:"planner-model" help:"model of the planner (default --model)"`
	FixerModel     string `setting:"fixer-model" help:"model of the fixer (default --model)"`
	JudgeModel     string `setting:"judge-model" help:"model that chooses among equal candidates (default --model)"`

	Effort       string        `setting:"effort" help:"normal, or low: one analyst and no synthesis"`
	Candidates   int           `setting:"candidates" help:"patches to make and choose among"`
	MaxDiffLines int           `setting:"max-diff-lines" help:"changed lines, outside tests, that a patch must stay under"`
	AgentSteps   int           `setting:"agent-steps" help:"most turns of one agent"`
	RunTokens    int           `setting:"run-tokens" help:"most tokens of one run"`
	RunTime      time.Duration `setting:"run-time" help:"longest time of one run"`

	Sandbox     string        `setting:"sandbox" help:"bubblewrap, docker or podman (default bubblewrap, or with --image an installed engine)"`
	Image       string        `setting:"image" help:"container image to run commands in"`
	Unsandboxed bool          `setting:"unsandboxed" help:"let models run commands on this machine with your rights"`
	Env         string        `setting:"env" help:"environment whose bin leads the sandbox's PATH, such as a virtualenv"`
	Mounts      []string      `setting:"mount" help:"another path that sandboxed commands may read (repeats)"`
	CommandTime time.Duration `setting:"command-time" help:"longest time of one sandboxed command"`
	CommandMiB  int           `setting:"command-memory" help:"most memory of one sandboxed command, in MiB"`
}

func defaultResolving() Resolving {
	return Resolving{
		Effort: "normal", Candidates: 1, MaxDiffLines: 200,
		AgentSteps: 40, RunTokens: 5_000_000, RunTime: 2 * time.Hour,
		CommandTime: 10 * time.Minute, CommandMiB: 4096,
	}
}
