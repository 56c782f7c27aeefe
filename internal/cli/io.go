package cli

import (
	"context"
	"os"

	"lingxi/internal/term"
	"lingxi/internal/text"
)

// show prints a result: as JSON when that was asked for, and otherwise through human.
func show[T any](a *app, result T, human func(T)) error {
	if !a.json {
		human(result)
		return nil
	}
	encoder := term.JSONEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// readText reads the file at path, or standard input for "-", up to limit bytes.
func readText(ctx context.Context, path string, limit int64) (string, error) {
	if path != "-" {
		return text.ReadFile(path, limit)
	}
	// A read from a terminal cannot be cancelled, so it is left behind on an interrupt.
	var content string
	done := make(chan error, 1)
	go func() {
		var err error
		content, err = text.Read(os.Stdin, limit)
		done <- err
	}()
	select {
	case err := <-done:
		return content, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
