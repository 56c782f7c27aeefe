package mine

import (
	"slices"

	"github.com/invopop/jsonschema"

	"lingxi/internal/tools"
)

// fullAnswerWindow is the smallest window in which an answer at its schema's bounds can be asked for again.
const fullAnswerWindow = 16_384

const maxCitablePaths = 60

// narrowSchema returns an edit that keeps a model's sampling to answers that can be accepted:
// citations of the given paths, unless there are none, and lengths that the window can hold.
// Small models otherwise invent paths and write until they are cut off.
func narrowSchema(window int, paths []string) func(*jsonschema.Schema) {
	scale := func(bound *uint64, least uint64) {
		if bound != nil && window < fullAnswerWindow {
			*bound = max(*bound*uint64(window)/fullAnswerWindow, min(least, *bound))
		}
	}
	var narrow func(*jsonschema.Schema)
	narrow = func(schema *jsonschema.Schema) {
		scale(schema.MaxLength, 80)
		scale(schema.MaxItems, 2)
		if schema.Items != nil {
			narrow(schema.Items)
		}
		if schema.Properties == nil {
			return
		}
		for name, field := range schema.Properties.FromOldest() {
			if name != "path" {
				narrow(field)
				continue
			}
			for _, path := range paths {
				field.Enum, field.MinLength, field.MaxLength = append(field.Enum, path), nil, nil
			}
		}
	}
	return narrow
}

// citable lists the files that a prompt names and that exist. It returns nil if they are too many to list.
func (s *subject) citable(prompt string) []string {
	var paths []string
	for _, name := range slices.Concat(s.changedPaths(), withoutRepeats(fileInPrompt.FindAllString(prompt, -1))) {
		if _, info, err := tools.Stat(s.Snapshot, name); slices.Contains(s.changedPaths(), name) || err == nil && !info.IsDir() {
			paths = append(paths, name)
		}
	}
	if paths = withoutRepeats(paths); len(paths) > maxCitablePaths {
		return nil
	}
	return paths
}
