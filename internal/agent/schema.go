package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"lingxi/internal/text"
)

const maxFaults = 8 // named in one complaint

// Schema returns the JSON Schema of the struct T. Fields are described by `jsonschema_description`
// tags and bounded by `jsonschema` tags; one marked omitempty is optional.
func Schema[T any]() json.RawMessage { return shapeOf[T]().schema }

// Decode reads a T from a model's reply and validates it against T's schema. Its error is worded
// for the model. Prose or a code fence around the object is ignored, and null counts as absent.
func Decode[T any](reply string) (T, error) {
	var value T
	object, err := findObject(reply)
	if err != nil {
		return value, err
	}
	document, err := validator.UnmarshalJSON(bytes.NewReader(object))
	if err != nil {
		return value, err
	}
	dropNulls(document)
	if err := shapeOf[T]().compiled.Validate(document); err != nil {
		return value, describe(err)
	}
	return value, json.Unmarshal(object, &value)
}

// wording is a schema as a model is given it.
type wording struct {
	schema json.RawMessage
	fields string // the same in words
}

type shape struct {
	wording
	compiled *validator.Schema
}

var shapes sync.Map // reflect.Type to shape

// shapeOf panics on a malformed tag, which any test that uses T finds.
func shapeOf[T any]() shape {
	kind := reflect.TypeFor[T]()
	if known, ok := shapes.Load(kind); ok {
		return known.(shape)
	}
	worded := word(reflectSchema[T]())
	document, err := validator.UnmarshalJSON(bytes.NewReader(worded.schema))
	const location = "urn:lingxi:answer"
	compiler := validator.NewCompiler()
	if err := errors.Join(err, compiler.AddResource(location, document)); err != nil {
		panic(fmt.Sprintf("schema of %s: %v", kind, err))
	}
	made := shape{worded, compiler.MustCompile(location)}
	shapes.Store(kind, made)
	return made
}

// reflectSchema inlines nested types, because servers that constrain sampling lose what lies behind a $ref.
func reflectSchema[T any]() *jsonschema.Schema {
	reflector := jsonschema.Reflector{DoNotReference: true, Anonymous: true}
	schema := reflector.ReflectFromType(reflect.TypeFor[T]())
	schema.Version = ""
	return schema
}

func word(schema *jsonschema.Schema) wording {
	encoded, _ := json.Marshal(schema) // it holds only strings and numbers
	return wording{encoded, strings.TrimSpace(describeFields(schema, ""))}
}

// findObject returns the JSON object that starts a line of the reply, or else the first one in it.
func findObject(reply string) (json.RawMessage, error) {
	reply = strings.TrimSpace(reply)
	if _, answer, thought := strings.Cut(reply, "</think>"); thought && !strings.HasPrefix(reply, "{") {
		reply = answer
	}
	start := strings.Index("\n"+reply, "\n{")
	if start < 0 {
		start = strings.IndexByte(reply, '{')
	}
	if start < 0 {
		return nil, errors.New("there is no JSON object in it")
	}
	var object json.RawMessage
	if err := json.NewDecoder(strings.NewReader(reply[start:])).Decode(&object); err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %w", err)
	}
	return object, nil
}

func dropNulls(document any) {
	switch document := document.(type) {
	case map[string]any:
		for key, value := range document {
			if value == nil {
				delete(document, key)
			}
			dropNulls(value)
		}
	case []any:
		for _, value := range document {
			dropNulls(value)
		}
	}
}

// describe lists the innermost faults of a failed validation, one to a line.
func describe(err error) error {
	var root *validator.ValidationError
	if !errors.As(err, &root) {
		return err
	}
	var faults []string
	for pending := []*validator.ValidationError{root}; len(pending) > 0; pending = pending[1:] {
		if fault := pending[0]; len(fault.Causes) == 0 {
			faults = append(faults, text.Clip(strings.TrimPrefix(fault.Error(), "at '': "), 300))
		}
		pending = append(pending, pending[0].Causes...)
	}
	slices.Sort(faults)
	return errors.New(strings.Join(faults[:min(len(faults), maxFaults)], "\n"))
}
