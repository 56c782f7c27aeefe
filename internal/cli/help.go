package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const helpWidth = 110

var commandGroups = []struct {
	title    string
	commands []string
}{
	{"Mine and search", []string{"mine", "search", "show", "status"}},
	{"Work on a change", []string{"analyze", "resolve", "runs", "review"}},
	{"Serve coding agents", []string{"setup", "mcp", "serve"}},
	{"Share knowledge", []string{"export", "import", "push"}},
	{"Check and measure", []string{"doctor", "eval"}},
}

// arrangeHelp lists commands by task, and a command's own flags apart from its many settings.
func (a *app) arrangeHelp(root *cobra.Command) {
	for _, group := range commandGroups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range root.Commands() {
			if slices.Contains(group.commands, cmd.Name()) {
				cmd.GroupID = group.title
			}
		}
	}
	a.guide(root)
	root.SetFlagErrorFunc(explainFlag)
	cobra.AddTemplateFunc("flagSections", a.flagSections)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), ".LocalFlags.FlagUsages", "flagSections .LocalFlags", 1))
}

// guide helps with typing every command under parent.
func (a *app) guide(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		explainArguments(cmd)
		a.offerCompletions(cmd)
		a.guide(cmd)
	}
}

func (a *app) flagSections(flags *pflag.FlagSet) string {
	var own, settings pflag.FlagSet
	flags.VisitAll(func(flag *pflag.Flag) {
		if a.declared.flags.Lookup(flag.Name) == flag {
			settings.AddFlag(flag)
		} else {
			own.AddFlag(flag)
		}
	})
	width := min(cmp.Or(a.out.Columns(), helpWidth), helpWidth)
	sections := own.FlagUsagesWrapped(width)
	if settings.HasFlags() {
		sections += "\nSettings (also LINGXI_* variables, and keys of config.toml):\n" + settings.FlagUsagesWrapped(width)
	}
	return sections
}
