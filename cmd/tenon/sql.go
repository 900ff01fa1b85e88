package main

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/shell"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A script is what one -c or -f runs.
type script func(context.Context, *shell.Runner) error

type sqlCommand struct {
	engine  engineFlags
	output  shell.Options
	scripts []script // in the order given
}

func newSQLCommand() *cobra.Command {
	c := &sqlCommand{output: shell.Options{Format: shell.Table, Out: os.Stdout, Err: os.Stderr}}
	cmd := &cobra.Command{
		Use:   "sql",
		Short: "Run SQL on files and tables",
		Long: `Run SQL on files and tables.

It runs each -c and -f in the order given. With neither it reads standard input,
or starts a shell if that is a terminal. A script stops at its first error.
Every flag can also be set as TENON_<FLAG>.`,
		Example: `  tenon sql -c "SELECT * FROM 'orders.csv' o JOIN 'parts.parquet' p ON o.part = p.id"
  tenon sql -f load.sql -c "SELECT count(*) FROM orders" --format csv`,
		Args: noArguments("Give SQL with -c, a script with -f, or a directory with --data."),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return c.engine.useLive(nil, func(db *engine.Database) error { return c.run(cmd.Context(), db) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.FuncP("command", "c", "run the statements in `SQL`, or one command of the shell, such as \\dt", func(sql string) error {
		c.scripts = append(c.scripts, func(ctx context.Context, r *shell.Runner) error { return r.Line(ctx, sql) })
		return nil
	})
	flags.FuncP("file", "f", "run the statements in `FILE`; - is standard input", func(path string) error {
		c.scripts = append(c.scripts, func(ctx context.Context, r *shell.Runner) error { return runFile(ctx, r, path) })
		return nil
	})
	flags.Var(&c.output.Format, "format", "how to print results")
	flags.BoolVar(&c.output.Timing, "timing", false, "print the time of each statement")
	c.engine.addTo(flags)
	c.engine.addSubscriptionsTo(flags)
	flags.StringVar(&c.engine.data, "data", "", "keep tables in `DIR` (default: in memory)")
	return cmd
}

func (c *sqlCommand) run(ctx context.Context, db *engine.Database) error {
	session := db.NewSession()
	defer session.Close()
	runner := shell.NewRunner(session, c.output)
	switch {
	case len(c.scripts) > 0:
	case shell.IsTerminal(os.Stdin):
		return runner.Interact(ctx)
	default:
		return runFile(ctx, runner, "-")
	}
	for _, run := range c.scripts {
		if err := run(ctx, runner); err != nil {
			return err
		}
	}
	return nil
}

func runFile(ctx context.Context, runner *shell.Runner, path string) error {
	if path == "-" {
		return runner.Script(ctx, os.Stdin, "")
	}
	file, err := os.Open(path)
	if err != nil {
		code := sqlerr.IOError
		if errors.Is(err, fs.ErrNotExist) {
			code = sqlerr.UndefinedFile
		}
		return sqlerr.New(code, "could not %v", err)
	}
	defer func() { _ = file.Close() }() // it was only read
	return runner.Script(ctx, file, path)
}
