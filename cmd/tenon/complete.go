package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenondb/tenon/internal/cluster"
)

var flagChoices = map[string][]string{"format": {"table", "csv", "json", "jsonl"}, "roles": cluster.Roles}

// addCompletions tells shells what each flag takes, going by the word for it in its help.
func addCompletions(cmd *cobra.Command) {
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		directive := cobra.ShellCompDirectiveNoFileComp
		switch value, _ := pflag.UnquoteUsage(flag); value {
		case "FILE":
			directive = cobra.ShellCompDirectiveDefault
		case "DIR":
			directive = cobra.ShellCompDirectiveFilterDirs
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(flagChoices[flag.Name], directive)) // fails only if done twice
	})
}
