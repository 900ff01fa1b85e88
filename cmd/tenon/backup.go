package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tenondb/tenon/internal/engine"
)

func newBackupCommand() *cobra.Command {
	var flags engineFlags
	var to string
	cmd := &cobra.Command{
		Use:   "backup --data DIR --to DIR",
		Short: "Copy a data directory that is not in use",
		Long: `Copy a data directory that is not in use, checking it on the way. The copy opens
as a data directory. From a running session, use SELECT backup('DIR').`,
		Args: noArguments("Name the directories with --data and --to."),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if to == "" {
				return errors.New("--to is required")
			}
			return flags.useExisting(func(db *engine.Database) error { return db.Backup(cmd.Context(), to) })
		},
	}
	cmd.Flags().StringVar(&flags.data, "data", "", "copy the data directory `DIR`")
	cmd.Flags().StringVar(&to, "to", "", "write to `DIR`, which is new or empty, and may be s3://bucket/folder")
	return cmd
}
