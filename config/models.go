package config

// Models says which model does the work, and how much of it.
type Models struct {
	Model   string `setting:"model" help:"chat model, as ollama/NAME, openai/NAME or anthropic/NAME"`
	NoModel bool   `setting:"no-model" help:"use no chat model, even one that is configured or running locally"`
}

func defaultModels() Models { return Models{} }
