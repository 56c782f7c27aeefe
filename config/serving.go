package config

// Serving holds the settings of serve and mcp.
type Serving struct{}

func defaultServing() Serving { return Serving{} }
