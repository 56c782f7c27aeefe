package schema

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
)

type step struct {
	Text string `json:"text" jsonschema:"pattern=\\d+,maxLength=5000"`
}

type plan struct {
	Why   string `json:"why" jsonschema:"maxLength=80,description=The cause."`
	Steps []step `json:"steps,omitempty" jsonschema:"minItems=2"`
	Extra any    `json:"extra"`
}

func reflected[T any](t *testing.T) json.RawMessage {
	raw, err := json.Marshal(jsonschema.Reflect(new(T)))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestForGrammarInlinesKeepsOrderAndDropsWhatCrashes(t *testing.T) {
	got, err := ForGrammar(reflected[plan](t))
	want := `{"properties":{"why":{"type":"string","maxLength":80,"description":"The cause."},` +
		`"steps":{"items":{"properties":{"text":{"type":"string"}},"additionalProperties":false,"type":"object","required":["text"]},"type":"array","minItems":2},` +
		`"extra":{"type":"string"}},"additionalProperties":false,"type":"object","required":["why","extra"]}`
	if string(got) != want {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
}

func TestStrictRequiresEverythingAndPutsBoundsInWords(t *testing.T) {
	got, err := Strict(reflected[plan](t))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"required":["why","steps","extra"]`, `"description":"The cause. {\"maxLength\":80}"`} {
		if !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
	for _, refused := range []string{`"maxLength"`, `"minItems"`, `"pattern"`, `$ref`, `$schema`} {
		if strings.Contains(string(got), refused) {
			t.Errorf("%s has %s", got, refused)
		}
	}
}

func TestRecursionIsRefused(t *testing.T) {
	type tree struct{ Left, Right *tree }
	if _, err := ForGrammar(reflected[tree](t)); err == nil {
		t.Error("no error")
	}
}

func FuzzRewritingGivesJSONOrAnError(f *testing.F) {
	f.Add(`{"type":"object","properties":{"a":null}}`)
	f.Add(`{"oneOf":[{"$ref":"#/$defs/a"},true],"$defs":{"a":{"type":"object"}}}`)
	f.Fuzz(func(t *testing.T, raw string) {
		if got, err := Strict(json.RawMessage(raw)); err == nil && !json.Valid(got) {
			t.Errorf("got %s", got)
		}
	})
}
