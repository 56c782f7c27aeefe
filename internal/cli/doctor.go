package cli

import "github.com/spf13/cobra"

func (a *app) modelCommands() []*cobra.Command { return nil }
