// Package server owns the listeners of a running Tenon: where they may listen,
// who may connect, and how they stop. Each protocol has a package of its own.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/tenondb/tenon/internal/druid/ingest"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/httpapi"
	"github.com/tenondb/tenon/internal/password"
	"github.com/tenondb/tenon/internal/pgwire"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// The defaults.
const (
	DefaultPG             = "127.0.0.1:5433"
	DefaultHTTP           = "127.0.0.1:8888"
	DefaultMaxConnections = 1000
)

// Config says how to serve.
type Config struct {
	// PG is the address for PostgreSQL's protocol.
	PG string
	// HTTP is the address for HTTP; empty for none.
	HTTP string
	// IngestDirs hold the files that ingestion tasks may read.
	IngestDirs []string
	// Version is what /status reports.
	Version string
	// Password is the superuser's. Without one, only loopback addresses are served.
	Password string
	// TLSCert and TLSKey name PEM files, both or neither.
	TLSCert, TLSKey string
	// MaxConnections, for each port, is DefaultMaxConnections if 0.
	MaxConnections int
	Log            *slog.Logger
}

// A Server holds its addresses. Clients that connect wait until it serves.
type Server struct {
	pg, http  net.Listener // http may be nil
	web       httpapi.Options
	options   pgwire.Options
	superuser string // the verifier of its password
}

// Listen checks a configuration and takes its addresses. The caller closes the server.
func Listen(c Config) (_ *Server, err error) {
	s := &Server{options: pgwire.Options{Database: engine.DatabaseName, MaxConnections: cmp.Or(c.MaxConnections, DefaultMaxConnections), Log: c.Log}}
	if c.Password != "" {
		if s.superuser, err = password.Hash(c.Password); err != nil {
			return nil, sqlerr.From(err)
		}
	}
	if c.TLSCert != "" || c.TLSKey != "" {
		certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
		if err != nil {
			return nil, sqlerr.New(sqlerr.ConfigFileError, "could not load the TLS certificate and key: %v", err).WithHint("Give both --tls-cert and --tls-key, as PEM files.")
		}
		s.options.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	s.web = httpapi.Options{MaxConnections: s.options.MaxConnections, TLS: s.options.TLS, Version: c.Version, Log: c.Log}
	if s.web.Readable, err = ingest.NewDirectories(c.IngestDirs); err != nil {
		return nil, err
	}
	if s.pg, err = listen(c.PG, c.Password != ""); err != nil {
		return nil, err
	}
	if c.HTTP == "" {
		return s, nil
	}
	if s.http, err = listen(c.HTTP, c.Password != ""); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func listen(address string, hasPassword bool) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid address %q: %v", address, err)
	}
	if err := checkExposure(resolved, hasPassword); err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, sqlerr.New(sqlerr.IOError, "could not %v", err).WithHint("Stop what listens there, or choose other addresses with --pg and --http.")
	} else if err != nil {
		return nil, sqlerr.New(sqlerr.IOError, "could not %v", err)
	}
	return listener, nil
}

func checkExposure(address *net.TCPAddr, hasPassword bool) error {
	if hasPassword || address.IP.IsLoopback() {
		return nil
	}
	return sqlerr.New(sqlerr.InvalidAuthorization, "will not listen on %s without a password, as other hosts could connect", address).
		WithHint("Set TENON_PASSWORD, or listen on 127.0.0.1.")
}

// PGAddress returns where PostgreSQL's protocol is served.
func (s *Server) PGAddress() net.Addr { return s.pg.Addr() }

// HTTPAddress returns where HTTP is served, if it is.
func (s *Server) HTTPAddress() net.Addr {
	if s.http == nil {
		return nil
	}
	return s.http.Addr()
}

// ConsoleURL returns where a browser on this machine finds the console, if HTTP is served.
func (s *Server) ConsoleURL() string {
	address, scheme := s.http.Addr().(*net.TCPAddr), "http"
	if s.web.TLS != nil {
		scheme = "https"
	}
	if address.IP.IsUnspecified() {
		return fmt.Sprintf("%s://localhost:%d/", scheme, address.Port)
	}
	return fmt.Sprintf("%s://%s/", scheme, address)
}

// Serve answers clients until ctx ends, and returns when all their sessions have closed.
func (s *Server) Serve(ctx context.Context, db *engine.Database) {
	everyone := newUsers(db, s.superuser)
	s.options.Users, s.web.Users = everyone, everyone
	db.Observe(s.logQuery)
	s.options.Log.Info("ready", "pg", s.PGAddress().String(), "http", s.HTTPAddress(), "tls", s.options.TLS != nil)
	var serving sync.WaitGroup
	if s.http != nil {
		s.options.Log.Info("open the console at " + s.ConsoleURL())
		serving.Go(func() { httpapi.Serve(ctx, s.http, db, s.web) })
	}
	pgwire.Serve(ctx, s.pg, db, s.options)
	serving.Wait()
	s.options.Log.Info("stopped")
}

// slowQuery is the time from which a statement is logged.
const slowQuery = 10 * time.Second

func (s *Server) logQuery(q engine.Query) {
	switch {
	case q.Err != nil:
		s.options.Log.Info("statement failed", "id", q.ID, "user", q.User, "code", q.Err.Code, "error", q.Err.Message, "sql", q.SQL)
	case q.Elapsed >= slowQuery:
		s.options.Log.Info("slow statement", "id", q.ID, "user", q.User, "elapsed", q.Elapsed, "sql", q.SQL)
	}
}

// Close frees the addresses.
func (s *Server) Close() {
	_ = s.pg.Close() // Serve may have closed it
	if s.http != nil {
		_ = s.http.Close()
	}
}
