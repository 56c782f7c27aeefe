package cli

import "github.com/spf13/cobra"

func (a *app) historyCommands() []*cobra.Command {
	return []*cobra.Command{a.mineCommand(), a.searchCommand(), a.showCommand(), a.statusCommand()}
}

// repoFlag adds --repo to a command. Service.Locate resolves its value.
func repoFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("repo", "", "path, git URL or name of a mined repository (default: the one here, or the only one)")
}

// offerSearchSettings gives a command the flags of retrieval's optional stages.
func (a *app) offerSearchSettings(cmd *cobra.Command) {
	a.offer(cmd, "embedder", "reranker", "rerank-model", "preset")
}
