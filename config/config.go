// Package config declares lingxi's settings.
//
// A field's `setting` tag is its one name: the flag --NAME, the key NAME in config.toml, and the
// variable LINGXI_NAME (upper case, with underscores for hyphens).
package config

// Settings is everything that can be configured. Start from Default.
type Settings struct {
	// Home is the folder of all stored data.
	Home string

	Models
	Searching
	Resolving
	Sharing
	Serving
}

// Default returns the settings of a user who has set nothing, with data kept in home.
func Default(home string) Settings {
	return Settings{
		Home:      home,
		Models:    defaultModels(),
		Searching: defaultSearching(),
		Resolving: defaultResolving(),
		Sharing:   defaultSharing(),
		Serving:   defaultServing(),
	}
}
