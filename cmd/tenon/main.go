// Tenon is a real-time columnar SQL database, built around joins.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenondb/tenon/internal/shell"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// The exit statuses.
const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	tuneCollector()
	root := &cobra.Command{
		Use:   "tenon",
		Short: "Tenon is a real-time columnar SQL database, built around joins",
		Example: `  tenon demo
  tenon sql -c "SELECT * FROM 'orders.csv'"
  tenon serve --data shop`,
		Version:           versionLine(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readEnvironment(cmd.Flags()) },
	}
	root.AddCommand(newSQLCommand(), newServeCommand(), newDriveCommand(), newDemoCommand(), newCheckCommand(), newBackupCommand(), newImportCommand(), newVersionCommand())
	for _, cmd := range root.Commands() {
		addCompletions(cmd)
	}
	refuseUnknownShells(root)
	root.SetVersionTemplate("tenon {{.Version}}\n")
	cmd, err := root.ExecuteC()
	// Whatever fails once the work has started has a SQLSTATE.
	var failure *sqlerr.Error
	switch {
	case errors.As(err, &failure):
		fmt.Fprint(os.Stderr, shell.Report(err))
		os.Exit(exitFailure)
	case err != nil:
		fmt.Fprintf(os.Stderr, "tenon: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		os.Exit(exitUsage)
	}
}

// readEnvironment sets each flag that was not given from TENON_<FLAG>.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "TENON_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && err == nil {
			if invalid := flag.Value.Set(value); invalid != nil {
				err = fmt.Errorf("invalid value %q for %s: %w", value, name, invalid)
			}
		}
	})
	return err
}
