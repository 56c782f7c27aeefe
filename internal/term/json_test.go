package term

import (
	"strings"
	"testing"
)

func TestJSONHoldsNoControlCharacters(t *testing.T) {
	var got strings.Builder
	err := JSONEncoder(&got).Encode("<é> \x1b[2J \u009b2J \x7f \u202e")
	if want := `"<é> \u001b[2J \u009b2J \u007f \u202e"` + "\n"; got.String() != want || err != nil {
		t.Errorf("got %q, %v", got.String(), err)
	}
}
