package tools

import (
	"fmt"
	"io/fs"
	"strings"

	"lingxi/internal/text"
)

const (
	excerptMargin = 8
	excerptLines  = 90
)

// A Span is a run of lines, counted from 1, and the definition that it is, if any.
type Span struct {
	Path, Symbol string
	Start, End   int
}

// Excerpts shows spans with the lines around them, each line once, in at most limit bytes.
// Putting them in a prompt saves an agent its first turns.
func Excerpts(tree fs.FS, spans []Span, limit int) string {
	var out strings.Builder
	shown := map[Span]bool{}
	for _, span := range spans {
		content, err := Read(tree, span.Path)
		if err != nil {
			continue // a file that is yet to be made
		}
		lines, first, previous := Lines(content), max(span.Start-excerptMargin, 1), -1
		for n := first; n <= min(span.End+excerptMargin, first+excerptLines, len(lines)); n++ {
			if shown[Span{Path: span.Path, Start: n}] {
				continue
			}
			if n != previous+1 {
				fmt.Fprintf(&out, "== %s\n", span.Path)
			}
			shown[Span{Path: span.Path, Start: n}], previous = true, n
			out.WriteString(linesBetween(lines, n, n))
		}
	}
	return text.Clip(out.String(), limit)
}

func linesBetween(lines []string, first, last int) string {
	var out page
	for n := max(first, 1); n <= min(last, len(lines)); n++ {
		out.add("%d\t%s", n, lines[n-1])
	}
	return out.String()
}
