package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/shell"
)

// demoScript has one statement in each paragraph.
//
//go:embed demo.sql
var demoScript string

func newDemoCommand() *cobra.Command {
	var flags engineFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Load sample tables, run joins, print answers and times",
		Args:  noArguments(""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.use(func(db *engine.Database) error { return runDemo(cmd.Context(), db) })
		},
	}
	flags.addTo(cmd.Flags())
	return cmd
}

func runDemo(ctx context.Context, db *engine.Database) error {
	session := db.NewSession()
	defer session.Close()
	// The times are part of what the demo shows, so they go with its results.
	runner := shell.NewRunner(session, shell.Options{Format: shell.Table, Timing: true, Out: os.Stdout, Err: os.Stdout})
	for step := range strings.SplitSeq(strings.TrimSpace(demoScript), "\n\n") {
		fmt.Printf("%s\n\n", step)
		if err := runner.Text(ctx, step); err != nil {
			return err
		}
		fmt.Println()
	}
	fmt.Println(`Now try your own files:  tenon sql -c "SELECT * FROM 'orders.csv' LIMIT 10"`)
	return nil
}
