package term

import (
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// JSONEncoder writes JSON that is safe to show: it also escapes the controls that JSON allows.
func JSONEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(escaper{w})
	encoder.SetEscapeHTML(false)
	return encoder
}

// An escaper relies on the encoder's writing each document whole.
type escaper struct{ w io.Writer }

func (e escaper) Write(document []byte) (int, error) {
	escaped := make([]byte, 0, len(document))
	for _, r := range string(document) {
		if r >= unicode.MaxASCII && isControl(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	if _, err := e.w.Write(escaped); err != nil {
		return 0, err
	}
	return len(document), nil
}
