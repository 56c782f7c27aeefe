package diffs

import (
	"bytes"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"lingxi/eval/report"
	"lingxi/internal/code"
)

// Difficulty classes a fix to the files in base. It is an interface change if it alters or removes
// the line that declares a definition, or adds a definition that the tests use by name.
func Difficulty(base fs.FS, fix, tests Patch) report.Difficulty {
	source, tested := fix.Source(), tests.Added()
	var versions []fileVersions
	for _, file := range source {
		versions = append(versions, versionsOf(base, file))
	}
	switch {
	case slices.ContainsFunc(versions, func(v fileVersions) bool { return v.changesInterface(tested) }):
		return report.InterfaceChange
	case len(source) > 1:
		return report.SeveralFiles
	case len(source) == 1 && versions[0].withinOneFunction():
		return report.OneFunction
	}
	return report.OneFile
}

type fileVersions struct {
	file          *gitdiff.File
	before, after version
}

type version struct {
	lines   []string
	outline []code.Definition
}

// versionsOf knows no definitions in a file that the patch does not fit.
func versionsOf(base fs.FS, file *gitdiff.File) fileVersions {
	before, _ := fs.ReadFile(base, file.OldName) // a new file has no content before
	var after bytes.Buffer
	if gitdiff.Apply(&after, bytes.NewReader(before), file) != nil {
		return fileVersions{file: file}
	}
	read := func(content string) version {
		return version{strings.Split(content, "\n"), code.Outline(pathOf(file), content)}
	}
	return fileVersions{file, read(string(before)), read(after.String())}
}

// declarations gives the first line of each definition, without regard to spacing.
func (v version) declarations() map[string]bool {
	lines := map[string]bool{}
	for _, definition := range v.outline {
		if definition.Depth <= 1 && definition.Line <= len(v.lines) {
			lines[definition.Parent+" "+strings.Join(strings.Fields(v.lines[definition.Line-1]), "")] = true
		}
	}
	return lines
}

func (v fileVersions) changesInterface(tested string) bool {
	kept := v.after.declarations()
	for declaration := range v.before.declarations() {
		if !kept[declaration] {
			return true
		}
	}
	return slices.ContainsFunc(v.after.outline, func(added code.Definition) bool {
		isNew := !slices.ContainsFunc(v.before.outline, func(old code.Definition) bool { return old.Name == added.Name })
		return isNew && regexp.MustCompile(`\b`+regexp.QuoteMeta(added.Name)+`\b`).MatchString(tested)
	})
}

func (v fileVersions) withinOneFunction() bool {
	touched := map[string]bool{} // by qualified name; "" is outside every definition
	for _, fragment := range v.file.TextFragments {
		oldLine, newLine := int(fragment.OldPosition), int(fragment.NewPosition)
		for _, line := range fragment.Lines {
			if line.Op != gitdiff.OpContext && strings.TrimSpace(line.Line) != "" {
				definition, _ := code.Enclosing(v.after.outline, newLine)
				if line.Op == gitdiff.OpDelete {
					definition, _ = code.Enclosing(v.before.outline, oldLine)
				}
				touched[definition.Qualified()] = true
			}
			if line.Old() {
				oldLine++
			}
			if line.New() {
				newLine++
			}
		}
	}
	return len(touched) == 1 && !touched[""]
}
