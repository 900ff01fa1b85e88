package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenondb/tenon/internal/cluster"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/server"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const spareThreads = 2

type serveCommand struct {
	engine  engineFlags
	config  server.Config
	cluster cluster.Config
}

func newServeCommand() *cobra.Command {
	c := new(serveCommand)
	cmd := &cobra.Command{
		Use:   "serve --data DIR",
		Short: "Serve a data directory to a web console, and to PostgreSQL and Druid clients",
		Long: `Serve a data directory to a web console, and to PostgreSQL and Druid clients.

The user and the database are both "tenon". TENON_PASSWORD sets the password;
without one, only a loopback address is served. SIGTERM or Ctrl-C stops the server.
With --etcd and --store it is a node of a cluster, and its directory is a cache.
Every flag can also be set as TENON_<FLAG>.`,
		Example: `  tenon serve --data shop    # then open http://127.0.0.1:8888/
  psql -h 127.0.0.1 -p 5433 -U tenon
  curl 127.0.0.1:8888/druid/v2/sql -d 'SELECT 1'`,
		Args: noArguments("Name the directory with --data."),
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context(), cmd.Flags()) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.engine.data, "data", "", "keep tables in `DIR`")
	flags.StringVar(&c.config.PG, "pg", server.DefaultPG, "serve PostgreSQL's protocol at `ADDR`")
	flags.StringVar(&c.config.HTTP, "http", server.DefaultHTTP, "serve HTTP and the console at `ADDR`; empty for none")
	c.engine.addTo(flags)
	c.engine.addSubscriptionsTo(flags)
	flags.StringSliceVar(&c.config.IngestDirs, "ingest-dir", nil, "let ingestion tasks read the files under `DIR`; may be repeated")
	flags.IntVar(&c.config.MaxConnections, "max-connections", server.DefaultMaxConnections, "refuse more than `N` connections to a port")
	flags.StringVar(&c.config.TLSCert, "tls-cert", "", "offer TLS with the certificate in `FILE`")
	flags.StringVar(&c.config.TLSKey, "tls-key", "", "read the certificate's private key from `FILE`")
	addClusterFlags(flags, &c.cluster)
	addNodeFlags(flags, &c.cluster)
	return cmd
}

func (c *serveCommand) run(ctx context.Context, flags *pflag.FlagSet) error {
	switch {
	case len(c.cluster.Etcd.Endpoints) == 0 && slices.ContainsFunc(clusterFlags, flags.Changed):
		return errors.New("the flags of a cluster need --etcd")
	case c.engine.data == "":
		return errors.New("--data is required")
	case c.config.MaxConnections < 1:
		return errors.New("--max-connections must be at least 1")
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	c.config.Password, c.config.Log = os.Getenv("TENON_PASSWORD"), slog.New(slog.NewTextHandler(os.Stderr, nil))
	c.config.Version = version()
	s, err := server.Listen(c.config)
	if err != nil {
		return err
	}
	defer s.Close()
	serve := func(db *engine.Database) error {
		// Busy workers would keep Go from polling the network for 10 ms at a time.
		runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), c.engine.options.Threads) + spareThreads)
		s.Serve(ctx, db)
		return nil
	}
	if len(c.cluster.Etcd.Endpoints) == 0 {
		return c.engine.useLive(c.config.Log, serve)
	}
	node, err := c.join(ctx, s)
	if err != nil {
		return sqlerr.From(err)
	}
	defer node.Close()
	return serve(node.DB)
}

func (c *serveCommand) join(ctx context.Context, s *server.Server) (*cluster.Node, error) {
	n := withSecrets(c.cluster)
	n.Dir, n.PausesSubscriptions, n.TLSCert, n.TLSKey = c.engine.data, c.engine.paused, c.config.TLSCert, c.config.TLSKey
	if n.PG, n.Version, n.Log = s.PGAddress().String(), c.config.Version, c.config.Log; s.HTTPAddress() != nil {
		n.HTTP = s.HTTPAddress().String()
	}
	limitHeap(cmp.Or(c.engine.options.Memory, memory.DefaultLimit()))
	return cluster.Join(ctx, n, c.engine.options)
}
