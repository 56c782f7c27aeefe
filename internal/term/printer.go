// Package term prints for people. Whatever it is given stays text: it never becomes a terminal escape.
package term

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	xterm "golang.org/x/term"
)

const maxWidth = 100

// A Printer writes lines. It is safe for concurrent use.
type Printer struct {
	terminal bool
	colour   bool
	width    int

	mu  sync.Mutex
	w   io.Writer
	err error
}

// New prints to w, in colour if w is a terminal and NO_COLOR is not set.
func New(w io.Writer) *Printer {
	p := &Printer{w: w, width: maxWidth}
	if file, ok := w.(*os.File); ok {
		if width, _, err := xterm.GetSize(int(file.Fd())); err == nil {
			p.terminal = true
			p.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
			p.width = min(max(width, 40), maxWidth)
		}
	}
	return p
}

// IsTerminal reports whether a person is likely to be watching.
func (p *Printer) IsTerminal() bool { return p.terminal }

// Err returns the first failure to write.
func (p *Printer) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// A Span is text in one style.
type Span struct{ code, text string }

// Plain is unstyled text.
func Plain(text string) Span { return Span{"", text} }

// Bold is for titles.
func Bold(text string) Span { return Span{"1", text} }

// Dim is for details.
func Dim(text string) Span { return Span{"2", text} }

// Accent is for what the reader may type: ids, paths and commands.
func Accent(text string) Span { return Span{"36", text} }

// Good marks success.
func Good(text string) Span { return Span{"32", text} }

// Caution marks what needs a look.
func Caution(text string) Span { return Span{"33", text} }

// Bad marks failure.
func Bad(text string) Span { return Span{"31", text} }

// Line prints spans, then ends the line.
func (p *Printer) Line(spans ...Span) {
	var line strings.Builder
	for _, span := range spans {
		if p.colour && span.code != "" {
			line.WriteString("\x1b[" + span.code + "m" + Clean(span.text) + "\x1b[0m")
		} else {
			line.WriteString(Clean(span.text))
		}
	}
	line.WriteByte('\n')

	p.mu.Lock()
	defer p.mu.Unlock()
	if _, err := io.WriteString(p.w, line.String()); p.err == nil {
		p.err = err
	}
}

// Linef prints a formatted, unstyled line.
func (p *Printer) Linef(format string, args ...any) { p.Line(Plain(fmt.Sprintf(format, args...))) }

// Warn prints something that the reader should know and that stopped nothing.
func (p *Printer) Warn(message string) { p.Line(Caution("note: "), Plain(message)) }

// Error prints why a command failed.
func (p *Printer) Error(err error) { p.Line(Bad("lingxi: "), Plain(err.Error())) }

// Wrap prints text folded to the width, after lead on the first line and under it on the rest.
func (p *Printer) Wrap(lead Span, text string) {
	indent := utf8.RuneCountInString(lead.text)
	for paragraph := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		for _, line := range fold(paragraph, max(p.width-indent, 20)) {
			p.Line(lead, Plain(line))
			lead = Plain(strings.Repeat(" ", indent))
		}
	}
}

func fold(paragraph string, width int) []string {
	if utf8.RuneCountInString(paragraph) <= width {
		return []string{paragraph} // keeps the indentation of code
	}
	var lines []string
	var line string
	for word := range strings.FieldsSeq(paragraph) {
		switch {
		case line == "":
			line = word
		case utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > width:
			lines, line = append(lines, line), word
		default:
			line += " " + word
		}
	}
	return append(lines, line)
}

// Table prints rows in aligned columns, under a header unless that is nil.
func (p *Printer) Table(header []string, rows [][]string) {
	if header != nil {
		rows = append([][]string{header}, rows...)
	}
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	oneLine := strings.NewReplacer("\t", " ", "\n", " ")
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, oneLine.Replace(Clean(cell)), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // a strings.Builder cannot fail
	style := Plain
	if header != nil {
		style = Dim
	}
	for line := range strings.Lines(aligned.String()) {
		p.Line(style(strings.TrimRight(line, " \n")))
		style = Plain
	}
}

// Clean replaces what could move the cursor, restyle the terminal or reorder text.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case isControl(r):
			return utf8.RuneError
		}
		return r
	}, text)
}

func isControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
