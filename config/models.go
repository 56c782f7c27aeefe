package config

import "time"

// Models says which model does the work, and how much of it.
type Models struct {
	Model   string `setting:"model" help:"chat model, as ollama/NAME, openai/NAME or anthropic/NAME"`
	NoModel bool   `setting:"no-model" help:"use no chat model, even one that is configured or running locally"`

	ContextWindow int           `setting:"context-window" help:"tokens that prompt and reply share (default: what the server reports; 32768 for Ollama)"`
	ModelTimeout  time.Duration `setting:"model-timeout" help:"how long a model's server may stay silent"`

	Budget            Budget `setting:"budget" help:"most that this command may spend, in tokens (500k, 2M) or money (5usd)"`
	Prices            Prices `setting:"price" help:"dollars per million tokens, as MODEL=INPUT,OUTPUT[,CACHED]; may be repeated"`
	RequestsPerMinute int    `setting:"requests-per-minute" help:"most requests to each model in any minute"`
	TokensPerMinute   int    `setting:"tokens-per-minute" help:"most tokens for each model in any minute"`
}

func defaultModels() Models { return Models{ModelTimeout: 15 * time.Minute} }
