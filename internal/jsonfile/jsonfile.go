// Package jsonfile keeps one value in one file, which is replaced whole or not at all.
package jsonfile

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"lingxi/internal/tidy"
)

// Read decodes a file. One that is missing is fs.ErrNotExist.
func Read[T any](path string) (T, error) {
	var value T
	content, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(content, &value); err != nil {
		return value, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}

// Write makes the file's folder if need be. Both are private, since they may hold the user's code.
func Write[T any](path string, value T) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return tidy.WriteFile(path, append(content, '\n'), 0o600)
}
