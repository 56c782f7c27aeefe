package config

// Sharing holds the settings of trackers and Qdrant.
type Sharing struct{}

func defaultSharing() Sharing { return Sharing{} }
