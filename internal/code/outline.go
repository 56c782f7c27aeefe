package code

import "strings"

// A Definition is a function, method, class or type. Lines count from 1, and EndLine is its last.
type Definition struct {
	Name    string
	Parent  string // the definition that it belongs to, or ""
	Depth   int    // how many definitions enclose it
	Line    int
	EndLine int
}

// Qualified gives "Parent.Name", or the name alone.
func (d Definition) Qualified() string {
	if d.Parent == "" {
		return d.Name
	}
	return d.Parent + "." + d.Name
}

// Outline lists a file's definitions in order. A definition ends where indentation returns to its
// level, which holds for conventionally formatted code in nearly any language.
func Outline(filePath, source string) []Definition {
	type opened struct{ index, indent int }
	var (
		syntax      = SyntaxOf(filePath)
		definitions []Definition
		open        []opened
		number      int
		inString    bool
	)
	for line := range strings.Lines(strings.TrimPrefix(source, "\uFEFF")) {
		number++
		content := strings.TrimSpace(line)
		if content == "" {
			continue
		}
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		wasInString := inString
		inString = inString != (strings.Count(content, `"""`)%2 == 1 && !isComment(content))
		if !wasInString && isAside(content, indent, syntax) {
			continue
		}
		for !wasInString && len(open) > 0 && indent <= open[len(open)-1].indent && !continuesHeader(content) {
			last := open[len(open)-1]
			if indent == last.indent && closesBlock(content) {
				definitions[last.index].EndLine = number
			}
			open = open[:len(open)-1]
		}
		for _, enclosing := range open {
			definitions[enclosing.index].EndLine = number
		}
		if name, owner := syntax.Declared(content); name != "" && !wasInString {
			if owner == "" && len(open) > 0 {
				owner = definitions[open[len(open)-1].index].Name
			}
			definitions = append(definitions, Definition{name, owner, len(open), number, number})
			open = append(open, opened{len(definitions) - 1, indent})
		}
	}
	return definitions
}

// Enclosing returns the innermost definition that holds a line.
func Enclosing(outline []Definition, line int) (innermost Definition, found bool) {
	for _, definition := range outline {
		if definition.Line <= line && line <= definition.EndLine {
			innermost, found = definition, true
		}
	}
	return innermost, found
}

func isComment(content string) bool {
	return content[0] == '#' || strings.HasPrefix(content, "//") || strings.HasPrefix(content, "/*") ||
		content == "*" || strings.HasPrefix(content, "* ") || strings.HasPrefix(content, "*/")
}

// isAside recognises lines whose indentation says nothing: comments, directives and labels.
func isAside(content string, indent int, syntax Syntax) bool {
	word, rest := identifier(content)
	return isComment(content) || syntax.typed && indent == 0 && word != "" && rest == ":"
}

func continuesHeader(content string) bool {
	word, _ := identifier(content)
	return content[0] == ')' || content[0] == '{' || content[0] == ']' || word == "where" || word == "rescue" || word == "ensure"
}

func closesBlock(content string) bool { return content[0] == '}' || content == "end" }
