package main

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/scenario"
	"github.com/tenondb/tenon/internal/server"
	"github.com/tenondb/tenon/internal/sqlerr"
)

type driveCommand struct {
	engine     engineFlags
	overrides  []string
	json, html string
}

func newDriveCommand() *cobra.Command {
	c := new(driveCommand)
	cmd := &cobra.Command{
		Use:   "drive CONFIG",
		Short: "Stream a scenario to a system, and check and time its answers",
		Long: `Stream a scenario to a system, and check and time its answers.

CONFIG is a Java properties file; docs/drive.md lists its keys. Unless it sets
kafkaHost and target, the broker and Tenon are embedded, and --threads and --memory
apply to that Tenon. A wrong answer gives exit status 1.`,
		Example: `  tenon drive examples/tree.properties
  tenon drive examples/tree.properties --set target=tenon-views --html report.html
  tenon drive examples/tree.properties --set target=postgres://me@127.0.0.1/scratch
  tenon drive examples/tree.properties --set messageFile=m.jsonl --set queryFile=q.jsonl`,
		Args:              oneConfiguration,
		ValidArgsFunction: cobra.FixedCompletions([]string{"properties"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args[0]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&c.overrides, "set", nil, "override the configuration with `KEY=VALUE`; may be repeated")
	flags.StringVar(&c.json, "json", "", "write the report as JSON to `FILE`, or with - print it in place of the table")
	flags.StringVar(&c.html, "html", "", "write the report as one page with plots to `FILE`")
	c.engine.addTo(flags)
	return cmd
}

func (c *driveCommand) run(ctx context.Context, path string) error {
	driver, err := scenario.Load(path, c.overrides, c.json, c.html)
	if err != nil {
		return sqlerr.New(sqlerr.ConfigFileError, "%v", err)
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if driver.Embed = c.embed; term.IsTerminal(int(os.Stderr.Fd())) {
		driver.Progress = os.Stderr
	}
	r, err := driver.Run(ctx)
	if err != nil {
		if r.Wrong > 0 {
			_ = r.WriteTable(os.Stdout) // the failure matters more
		}
		if ctx.Err() != nil {
			return sqlerr.New(sqlerr.QueryCanceled, "the run was interrupted")
		}
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%v", err)
	}
	if c.json != "-" && c.html != "-" {
		err = r.WriteTable(os.Stdout)
	}
	if err = cmp.Or(err, writeReport(c.json, r.WriteJSON), writeReport(c.html, r.WriteHTML)); err != nil {
		return sqlerr.New(sqlerr.IOError, "could not write the report: %v", err)
	}
	if r.Wrong > 0 {
		return sqlerr.New(sqlerr.DataException, "%d of %d answers were wrong, with randomSeed %d", r.Wrong, r.Queries, r.Workload.RandomSeed)
	}
	return nil
}

func writeReport(path string, write func(io.Writer) error) error {
	switch path {
	case "":
		return nil
	case "-":
		return write(os.Stdout)
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(write(f), f.Close())
}

// embed serves a temporary data directory on loopback, as durably as tenon serve would.
func (c *driveCommand) embed(ctx context.Context, use func(pg, http string) error) (err error) {
	if c.engine.data, err = os.MkdirTemp("", "tenon-drive"); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(c.engine.data)) }()
	s, err := server.Listen(server.Config{PG: "127.0.0.1:0", HTTP: "127.0.0.1:0", Version: version(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer s.Close()
	return c.engine.useLive(nil, func(db *engine.Database) error {
		// It outlives an interrupt, for the driver still has its subscription to drop.
		serving, stop := context.WithCancel(context.WithoutCancel(ctx))
		outcome := make(chan error, 1)
		go func() {
			defer stop()
			outcome <- use(s.PGAddress().String(), s.HTTPAddress().String())
		}()
		runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), c.engine.options.Threads) + spareThreads)
		s.Serve(serving, db)
		return <-outcome
	})
}
