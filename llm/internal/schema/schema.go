// Package schema rewrites JSON Schemas into the subsets that model servers enforce.
// Properties keep their order, which is the order in which a model writes them.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"
)

const (
	maxDepth = 32
	// maxRepetition is the largest count that llama.cpp's grammar compiler survives.
	maxRepetition = 1999
)

// ForGrammar suits servers that compile a schema to a sampling grammar: Ollama and llama.cpp.
// They ignore what lies behind a nested $ref, and crash on most patterns and on large counts.
func ForGrammar(raw json.RawMessage) (json.RawMessage, error) {
	return rewrite(raw, func(s *jsonschema.Schema) {
		s.Pattern = ""
		for _, bound := range []**uint64{&s.MinLength, &s.MaxLength, &s.MinItems, &s.MaxItems} {
			if *bound != nil && **bound > maxRepetition {
				*bound = nil
			}
		}
	})
}

// Strict suits OpenAI's and Anthropic's structured output: every object is closed, every property
// is required, and bounds, which they refuse, are said in words.
func Strict(raw json.RawMessage) (json.RawMessage, error) {
	return rewrite(raw, func(s *jsonschema.Schema) {
		s.Description = strings.TrimSpace(s.Description + takeBounds(s))
		s.Default = nil
		if s.Type != "object" {
			return
		}
		s.AdditionalProperties, s.Required = jsonschema.FalseSchema, nil
		for property := s.Properties.Oldest(); property != nil; property = property.Next() {
			s.Required = append(s.Required, property.Key)
		}
	})
}

// takeBounds removes a schema's bounds and returns them as text.
func takeBounds(s *jsonschema.Schema) string {
	bounds, err := json.Marshal(&jsonschema.Schema{
		Minimum: s.Minimum, Maximum: s.Maximum, ExclusiveMinimum: s.ExclusiveMinimum, ExclusiveMaximum: s.ExclusiveMaximum,
		MultipleOf: s.MultipleOf, MinLength: s.MinLength, MaxLength: s.MaxLength, Pattern: s.Pattern,
		MinItems: s.MinItems, MaxItems: s.MaxItems, UniqueItems: s.UniqueItems,
	})
	if err != nil || string(bounds) == "true" { // an empty schema is written as true
		return ""
	}
	s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum, s.MultipleOf, s.Pattern = "", "", "", "", "", ""
	s.MinLength, s.MaxLength, s.MinItems, s.MaxItems, s.UniqueItems = nil, nil, nil, nil, false
	return " " + string(bounds)
}

type rewriter struct {
	definitions jsonschema.Definitions
	edit        func(*jsonschema.Schema)
}

func rewrite(raw json.RawMessage, edit func(*jsonschema.Schema)) (json.RawMessage, error) {
	var root jsonschema.Schema
	if err := json.Unmarshal(raw, &root); err != nil {
		return nil, fmt.Errorf("reading a schema: %w", err)
	}
	inlined, err := rewriter{root.Definitions, edit}.inline(&root, 0)
	if err != nil {
		return nil, err
	}
	return json.Marshal(inlined)
}

// inline returns an edited copy of a schema that has no references.
func (r rewriter) inline(original *jsonschema.Schema, depth int) (*jsonschema.Schema, error) {
	switch {
	case depth > maxDepth:
		return nil, errors.New("a schema is recursive")
	case original == nil:
		return nil, errors.New("a schema is null, or refers to a definition that it lacks")
	case original.Ref != "":
		return r.inline(r.definitions[strings.TrimPrefix(original.Ref, "#/$defs/")], depth+1)
	case original.Type == "" && original.Enum == nil && original.Const == nil && original.AnyOf == nil && original.OneOf == nil:
		// Servers refuse "any value", and text can say anything.
		return &jsonschema.Schema{Type: "string", Description: original.Description}, nil
	}
	var err error
	child := func(s *jsonschema.Schema) *jsonschema.Schema {
		if err == nil {
			s, err = r.inline(s, depth+1)
		}
		return s
	}
	s := *original
	s.Version, s.ID, s.Definitions, s.AnyOf, s.OneOf = "", "", nil, nil, nil
	for _, choice := range slices.Concat(original.AnyOf, original.OneOf) {
		s.AnyOf = append(s.AnyOf, child(choice))
	}
	if s.Items != nil {
		s.Items = child(s.Items)
	}
	if values := s.AdditionalProperties; values != nil && values.Ref+values.Type != "" {
		s.AdditionalProperties = child(values)
	}
	if s.Properties != nil {
		s.Properties = jsonschema.NewProperties()
		for property := original.Properties.Oldest(); property != nil; property = property.Next() {
			s.Properties.Set(property.Key, child(property.Value))
		}
	}
	r.edit(&s)
	return &s, err
}
