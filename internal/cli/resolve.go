package cli

import "github.com/spf13/cobra"

func (a *app) resolveCommands() []*cobra.Command { return nil }
