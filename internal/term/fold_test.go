package term

import (
	"strings"
	"testing"
)

func TestFolding(t *testing.T) {
	const long = "one two three four five six seven"
	for name, c := range map[string]struct {
		columns int
		print   func(*Printer)
		want    string
	}{
		"a sentence is whole in a pipe":      {0, func(p *Printer) { p.Warn(long) }, "note: " + long + "\n"},
		"and folded in a narrow terminal":    {30, func(p *Printer) { p.Warn(long) }, "note: one two three four five\n      six seven\n"},
		"a blank line has no indent":         {0, func(p *Printer) { p.Wrap(Plain("> "), "a\n\nb") }, "> a\n\n  b\n"},
		"the rest of an item hangs":          {0, func(p *Printer) { p.List(Plain("> "), []string{long, "b"}) }, "> one two three four five\n    six seven\n  b\n"},
		"a count stays with what it counts":  {0, func(p *Printer) { p.Series(Plain("> "), []string{"12 of the first kind", "3 of another"}) }, "> 12 of the first kind,\n  3 of another\n"},
		"an empty list or series is no line": {0, func(p *Printer) { p.List(Plain("> "), nil); p.Series(Plain("> "), nil) }, ""},
	} {
		var out strings.Builder
		if c.print(&Printer{w: &out, width: 30, columns: c.columns}); out.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, out.String(), c.want)
		}
	}
}
