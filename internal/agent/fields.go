package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"
)

// describeFields words an object's schema as a nested list, which takes half the tokens of the
// schema itself and which small models do not mistake for the answer.
func describeFields(object *jsonschema.Schema, indent string) string {
	var list strings.Builder
	for name, field := range object.Properties.FromOldest() {
		kind := describeKind(field)
		if !slices.Contains(object.Required, name) {
			kind += ", optional"
		}
		list.WriteString(strings.TrimSuffix(fmt.Sprintf("%s- %s (%s): %s", indent, name, kind, field.Description), ": ") + "\n")
		for field.Items != nil {
			field = field.Items
		}
		if field.Properties != nil {
			list.WriteString(describeFields(field, indent+"  "))
		}
	}
	return list.String()
}

func describeKind(field *jsonschema.Schema) string {
	switch {
	case len(field.Enum) > 0:
		choices, _ := json.Marshal(field.Enum) // strings and numbers, from a tag
		return "one of " + string(choices)
	case field.Items != nil:
		return "array" + describeRange(number(field.MinItems), number(field.MaxItems), " items") + ", each " + describeKind(field.Items)
	case field.Type == "string":
		return "string" + describeRange("", number(field.MaxLength), " characters")
	}
	return field.Type + describeRange(field.Minimum.String(), field.Maximum.String(), "")
}

func describeRange(least, most, unit string) string {
	switch {
	case least != "" && most != "":
		return ", " + least + " to " + most + unit
	case least != "":
		return ", at least " + least + unit
	case most != "":
		return ", at most " + most + unit
	}
	return ""
}

func number(bound *uint64) string {
	if bound == nil {
		return ""
	}
	return fmt.Sprint(*bound)
}
