package config

// Resolving holds the settings of analyze and resolve.
type Resolving struct{}

func defaultResolving() Resolving { return Resolving{} }
