package config

// Searching holds the optional stages of retrieval.
type Searching struct {
	Embedder string `setting:"embedder" help:"embedding model, as ollama/NAME or openai/NAME"`
	Reranker string `setting:"reranker" help:"builtin, model (the chat model judges), or the URL of a /v1/rerank server"`
	RerankAs string `setting:"rerank-model" help:"model name to send to the rerank server"`
	Preset   string `setting:"preset" help:"paper: model summary, dense top 20, model reranker"`
}

func defaultSearching() Searching { return Searching{Reranker: "builtin"} }
