package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// noArguments refuses any, with a hint at the flag that was probably meant.
func noArguments(hint string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return errors.New(strings.TrimSpace(fmt.Sprintf("unexpected argument %q\n%s", args[0], hint)))
	}
}

func oneConfiguration(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("CONFIG is required: a properties file, such as examples/tree.properties")
	}
	return noArguments("Override a key with --set KEY=VALUE.")(cmd, args[1:])
}

// refuseUnknownShells is needed as Cobra would print its help, and succeed.
func refuseUnknownShells(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			cmd.Args = noArguments("The shells are bash, fish, powershell and zsh.")
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}
