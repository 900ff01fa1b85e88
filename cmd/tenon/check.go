package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/shell"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func newCheckCommand() *cobra.Command {
	var flags engineFlags
	cmd := &cobra.Command{
		Use:   "check --data DIR",
		Short: "Verify every checksum of a data directory",
		Args:  noArguments("Name the directory with --data."),
		RunE:  func(*cobra.Command, []string) error { return flags.useExisting(check) },
	}
	cmd.Flags().StringVar(&flags.data, "data", "", "verify the data directory `DIR`")
	return cmd
}

func check(db *engine.Database) error {
	runs, failures := db.Verify()
	for _, failure := range failures {
		fmt.Fprint(os.Stderr, shell.Report(failure))
	}
	if len(failures) > 0 {
		return sqlerr.New(sqlerr.DataCorrupted, "damaged runs: %d of %d", len(failures), runs)
	}
	fmt.Printf("ok: the journal and %d runs are whole\n", runs)
	return nil
}
