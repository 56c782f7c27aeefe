package llm

import "time"

// A Server says where a provider's models are served. The zero value is the provider's own default.
type Server struct {
	URL string
	// Key is sent to URL and nowhere else.
	Key string
	// Window overrides what the server reports or, for Ollama, is the window to ask for.
	Window int
	// Patience is how long the server may stay silent; 15 minutes by default.
	Patience time.Duration
}

// A Thinker is a Model whose hidden reasoning may count against Request.MaxTokens.
type Thinker interface {
	Thinks() bool
}
