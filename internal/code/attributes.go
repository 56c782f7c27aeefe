package code

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// ScriptHeadings is the xfuncname of the diff driver "script", for languages that git has none for.
const ScriptHeadings = "!^[ \t]*(if|else|for|while|switch|catch|return|do)[ (]\n" +
	"^[ \t]*(([a-z]+ )*(function|class|interface|func|def|fn)[ *].*)$\n" +
	"^[ \t]*(.*[=:] *(async )?function.*)$\n" +
	"^((export )?(const|let|var) .*=>.*)$\n" +
	"^[ \t]*(([a-z]+ )*[A-Za-z_$][A-Za-z0-9_$]*\\([^'\"]*\\).*\\{)$"

var diffDrivers = []struct{ driver, extensions string }{
	{"python", "py pyi pyx"}, {"golang", "go"}, {"rust", "rs"}, {"java", "java groovy"}, {"kotlin", "kt kts"},
	{"cpp", "c h cc cpp cxx hpp hh cu"}, {"objc", "m mm"}, {"csharp", "cs"}, {"ruby", "rb rake"}, {"php", "php"},
	{"perl", "pl pm"}, {"elixir", "ex exs"}, {"bash", "sh bash"}, {"fortran", "f f90"},
	{"script", "js jsx mjs cjs ts tsx vue svelte swift scala dart lua zig"},
}

// DiffAttributes is a gitattributes file that gives hunks useful headings, and spares git from
// comparing prose and data, which is most of the work in many histories.
var DiffAttributes = sync.OnceValue(func() string {
	var file strings.Builder
	rules := func(names map[string]bool, format string, spell func(string) string) {
		for _, name := range slices.Sorted(maps.Keys(names)) {
			fmt.Fprintf(&file, format, spell(name))
		}
	}
	rules(proseExtensions, "*%s -diff\n", strings.ToLower)
	rules(dataExtensions, "*%s -diff\n", strings.ToLower)
	rules(changelogNames, "%s.* diff\n", eitherCase)
	rules(changelogFolders, "**/%s/** diff\n", strings.ToLower)
	for _, group := range diffDrivers {
		rules(set(group.extensions), "*.%s diff="+group.driver+"\n", strings.ToLower)
	}
	return file.String()
})

func eitherCase(name string) string {
	var pattern strings.Builder
	for _, r := range name {
		fmt.Fprintf(&pattern, "[%c%c]", r, unicode.ToUpper(r))
	}
	return pattern.String()
}
