// Package httpapi owns the HTTP port: routes, who may call them, and how replies
// are sent. What a request means is for package druid and the engine to say.
package httpapi

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/druid/ingest"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/httpapi/console"
	"github.com/tenondb/tenon/internal/httpapi/resttree"
)

// An Authenticator says who may connect.
type Authenticator interface {
	// HasPasswords reports whether everyone needs a password.
	HasPasswords() bool
	Accepts(user, password string) bool
	// Credential returns a text that changes with a user's password, and whether the user may connect.
	Credential(user string) (string, bool)
}

// Options configures Serve. All but TLS and Readable must be set.
type Options struct {
	Users          Authenticator
	MaxConnections int
	// TLS, unless nil, is required of all clients.
	TLS *tls.Config
	// Readable holds the files that ingestion tasks may read.
	Readable ingest.Directories
	Version  string
	Log      *slog.Logger
}

const (
	headerTimeout = 10 * time.Second
	// idleTimeout is for the next request, and for the next part of a request's body.
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	// stopGrace lets cancelled requests tell their clients so.
	stopGrace = time.Second
)

type server struct {
	Options
	db      *engine.Database
	routes  *http.ServeMux
	metrics *metrics

	sqlQueries, nativeQueries druid.Running
	lookups                   druid.Lookups
	tasks                     *ingest.Tasks
	tree                      *resttree.Tree
	logins                    console.Logins
	tabs                      *console.Tabs
}

// Serve answers requests until ctx ends. It then closes the listener, cancels the
// queries and tasks, and returns when all have ended.
func Serve(ctx context.Context, listener net.Listener, db *engine.Database, options Options) {
	s := &server{Options: options, db: db, routes: http.NewServeMux(), metrics: newMetrics(db), tasks: ingest.NewTasks(ctx, db, options.Readable, options.Log)}
	s.tree = resttree.New(ctx, db, options.Version, options.Log)
	s.logins.Credential, s.tabs = options.Users.Credential, console.NewTabs(db, options.Log)
	defer s.tabs.Close()
	s.addRoutes()
	defer s.tasks.Wait()

	var open sync.WaitGroup
	var count atomic.Int64
	web := &http.Server{
		Handler: s, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:    slog.NewLogLogger(options.Log.Handler(), slog.LevelInfo),
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnState: func(conn net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				if open.Add(1); count.Add(1) > int64(options.MaxConnections) {
					_ = conn.Close()
				}
			case http.StateClosed:
				count.Add(-1)
				open.Done()
			}
		},
	}
	if options.TLS != nil {
		// This offers only HTTP/1.1, in which a request ends before its connection does.
		listener = tls.NewListener(listener, options.TLS)
	}
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	if err := web.Serve(listener); !errors.Is(err, net.ErrClosed) {
		s.Log.Error("could not accept HTTP connections", "error", err)
	}
	grace, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	_ = web.Shutdown(grace) // Close deals with whatever is left
	_ = web.Close()
	open.Wait()
}
