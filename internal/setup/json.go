package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"
)

var firstIndent = regexp.MustCompile(`\n([ \t]+)"`)

// mergeJSON puts settings in a JSON file. Its comments, order and spacing stay.
func mergeJSON(content string, settings []setting) (string, error) {
	if strings.TrimSpace(content) == "" {
		content = "{}\n"
	}
	root, err := hujson.Parse([]byte(content))
	if err != nil {
		return "", errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	indent := "  "
	if found := firstIndent.FindStringSubmatch(content); found != nil {
		indent = found[1]
	}
	for _, s := range settings {
		value := &root
		for depth, key := range s.keys {
			object, isObject := value.Value.(*hujson.Object)
			if !isObject {
				return "", fmt.Errorf("what should hold %q is not an object", key)
			}
			value = member(object, key, strings.Repeat(indent, depth), indent)
		}
		wanted, present := s.literal(), value.Clone()
		if present.Minimize(); !bytes.Equal(present.Pack(), wanted) {
			value.Value = hujson.Literal(wanted)
		}
	}
	return string(root.Pack()), nil
}

// member returns an object's value for a key, adding an empty object on a line of its own if there is none.
func member(object *hujson.Object, key, margin, indent string) *hujson.Value {
	for i, m := range object.Members {
		if m.Name.Value.(hujson.Literal).String() == key {
			return &object.Members[i].Value
		}
	}
	// A comment after the last member stays with it.
	before := strings.TrimRight(string(object.AfterExtra), " \t\n") + "\n" + margin + indent
	object.AfterExtra = hujson.Extra("\n" + margin)
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(before), Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: &hujson.Object{}},
	})
	return &object.Members[len(object.Members)-1].Value
}

func (s setting) literal() []byte {
	if s.list == nil {
		return hujson.String(s.text)
	}
	encoded, _ := json.Marshal(s.list) // strings always can be
	return encoded
}

func hasJSON(content, pointer string) bool {
	root, err := hujson.Parse([]byte(strings.TrimPrefix(content, byteOrderMark)))
	return err == nil && root.Find(pointer) != nil
}
