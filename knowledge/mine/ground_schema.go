package mine

import (
	"slices"

	"github.com/invopop/jsonschema"

	"lingxi/internal/tools"
	"lingxi/knowledge"
)

const (
	// fullAnswerWindow is the smallest window in which an answer at its schema's bounds can be asked for again.
	fullAnswerWindow = 16_384
	// callersWindow is the smallest in which a prompt has room for much besides the changed code.
	callersWindow  = 8192
	maxChoices     = 60
	sentenceLength = 35 // characters
)

// citationChoices are the values that a citation's fields may take. An empty list allows any.
type citationChoices struct{ paths, symbols []string }

// narrowSchema returns an edit that keeps a model's sampling to answers that can be accepted:
// citations from the choices, and lengths that the window can hold. Small models otherwise invent
// names and write until they are cut off.
func narrowSchema(window int, choices citationChoices) func(*jsonschema.Schema) {
	scale := func(bound *uint64, least uint64) {
		if bound != nil && window < fullAnswerWindow {
			*bound = max(*bound*uint64(window)/fullAnswerWindow, min(least, *bound))
		}
	}
	allowed := map[string][]string{"path": choices.paths, "symbol": choices.symbols}
	var narrow func(*jsonschema.Schema)
	narrow = func(schema *jsonschema.Schema) {
		scale(schema.MaxLength, 80)
		scale(schema.MaxItems, 2)
		if window < callersWindow && schema.MinLength != nil && *schema.MinLength >= 10 {
			*schema.MinLength = sentenceLength // the smallest models stop after a word or two if they may
		}
		if schema.Items != nil {
			narrow(schema.Items)
		}
		if schema.Properties == nil {
			return
		}
		for name, field := range schema.Properties.FromOldest() {
			values, isName := allowed[name]
			if !isName {
				narrow(field)
			}
			if len(values) > maxChoices {
				continue
			}
			for _, value := range values {
				field.Enum, field.MinLength, field.MaxLength = append(field.Enum, value), nil, nil
			}
		}
	}
	return narrow
}

// citable lists the files that a prompt names and that exist, or for a very small window only the
// changed source and its definitions.
func (s *subject) citable(prompt string, window int) citationChoices {
	if evidence := s.Precedent.Evidence; window < callersWindow {
		return citationChoices{evidence.Paths(knowledge.RoleSource), append(evidence.Symbols(), "")}
	}
	paths := s.changedPaths()
	for _, name := range withoutRepeats(fileInPrompt.FindAllString(prompt, -1)) {
		if _, info, err := tools.Stat(s.Snapshot, name); err == nil && !info.IsDir() && !slices.Contains(paths, name) {
			paths = append(paths, name)
		}
	}
	return citationChoices{paths: paths}
}
