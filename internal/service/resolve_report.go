package service

import (
	"cmp"
	_ "embed"
	"regexp"
	"strings"
	"text/template"

	"github.com/dustin/go-humanize"

	"lingxi/internal/term"
	"lingxi/resolve"
)

//go:embed resolve_report.md
var reportSource string

var (
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#]")
	backticks = regexp.MustCompile("`+")
)

// Whatever an issue or a model wrote goes through prose, code or fence, and so never becomes markup.
var reportTemplate = template.Must(template.New("").Funcs(template.FuncMap{
	"prose": prose,
	"code":  codeSpan,
	"fence": func(language, content string) string {
		fence := fenceFor(content, 3)
		return fence + language + "\n" + strings.TrimRight(term.Clean(content), "\n") + "\n" + fence
	},
	"count": func(n int) string { return humanize.Comma(int64(n)) },
	"join":  strings.Join,
}).Parse(reportSource))

// prose escapes markup, but keeps the code spans that models like to write.
func prose(content string) string {
	parts := strings.Split(oneLine(content), "`")
	for i, part := range parts {
		if i%2 == 1 && i < len(parts)-1 && part != "" && !strings.Contains(part, "|") {
			parts[i] = " `" + part + "` "
		} else {
			parts[i] = markup.ReplaceAllString(part, `\$0`)
		}
	}
	return strings.NewReplacer("` .", "`.", "` ,", "`,", "( `", "(`", "` )", "`)").Replace(oneLine(strings.Join(parts, "")))
}

func codeSpan(content string) string {
	content, fence := oneLine(content), fenceFor(content, 1)
	if len(fence) > 1 || content == "" {
		content = " " + content + " "
	}
	return fence + content + fence
}

func oneLine(content string) string { return strings.Join(strings.Fields(term.Clean(content)), " ") }

func fenceFor(content string, least int) string {
	for _, run := range backticks.FindAllString(content, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// Report tells the run's story in Markdown.
func (r Run) Report() string {
	view := struct {
		Run
		State  string
		Winner *resolve.Attempt
	}{Run: r, State: cmp.Or(string(r.Outcome), string(r.Status))}
	if chosen, ok := r.Chosen(); ok {
		view.Winner = &chosen
	}
	var report strings.Builder
	if err := reportTemplate.Execute(&report, view); err != nil {
		panic(err) // the template is compiled in, and a strings.Builder cannot fail
	}
	return report.String()
}
