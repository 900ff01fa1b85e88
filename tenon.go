// Package tenon is a columnar SQL engine built for joins, as a Go library. Its
// SQL is PostgreSQL's.
//
// Importing it registers the database/sql driver "tenon", whose data source name
// is a directory, or "" for a database in memory:
//
//	db, err := sql.Open("tenon", dir)
//
// [Open] also takes options, and gives Arrow record batches and a bulk appender.
package tenon

import (
	"database/sql"
	"sync"

	"github.com/tenondb/tenon/internal/druid/ingest"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stream"
)

// An Option configures [Open].
type Option func(*config)

type config struct {
	engine.Options
	paused bool
}

// WithThreads sets how many workers a query uses. The default, 0, is one for each core.
func WithThreads(n int) Option { return func(c *config) { c.Threads = n } }

// WithMemory sets the budget for all tables and queries, beyond which queries spill to
// disk. The default, 0, is 80% of the memory of the machine or its control group.
func WithMemory(bytes int64) Option { return func(c *config) { c.Memory = bytes } }

// WithTempFiles sets where queries spill, and the most bytes for all their files. The
// defaults, "" and 0, are the database's directory or else the system's, and no limit.
func WithTempFiles(dir string, limit int64) Option {
	return func(c *config) { c.TempDir, c.TempLimit = dir, limit }
}

// WithPausedSubscriptions keeps subscriptions from reading while the database is open.
func WithPausedSubscriptions() Option { return func(c *config) { c.paused = true } }

// A DB is an open database. It is safe for concurrent use.
type DB struct {
	engine *engine.Database
	pool   func() *sql.DB

	mu     sync.Mutex
	users  int // the open sessions, and one more until Close
	closed bool
}

// Open opens the database in a directory, and makes it if there is none. With
// an empty dir, everything is kept in memory. Only one DB at a time, of any
// process, can have a directory open.
func Open(dir string, options ...Option) (*DB, error) {
	c := config{Options: engine.Options{NewFeeder: ingest.NewFeeder}}
	for _, option := range options {
		option(&c)
	}
	if c.Threads < 0 || c.Threads > engine.MaxThreads || c.Memory < 0 || c.TempLimit < 0 {
		return nil, exported(sqlerr.New(sqlerr.InvalidParameterValue, "threads must be from 0 to %d, and sizes must not be negative", engine.MaxThreads))
	}
	opened, err := engine.OpenPath(dir, c.Options)
	if err != nil {
		return nil, exported(err)
	}
	if !c.paused {
		stream.Start(opened, nil)
	}
	db := &DB{engine: opened, users: 1}
	db.pool = sync.OnceValue(func() *sql.DB { return sql.OpenDB(connector{db}) })
	return db, nil
}

// SQL returns the database as a pool of connections, the same at each call.
// [DB.Close] closes it.
func (db *DB) SQL() *sql.DB { return db.pool() }

// Close refuses new work, and frees the directory. If transactions or results are
// still open, they go on, and it is freed when the last of them ends.
func (db *DB) Close() error {
	db.mu.Lock()
	again := db.closed
	db.closed = true
	db.mu.Unlock()
	if again {
		return nil
	}
	_ = db.SQL().Close() // its connections have nothing to report while db is a user
	return db.release()
}

// A session keeps its database open.
type session struct {
	*engine.Session
	db *DB
}

func (db *DB) newSession() (*session, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed {
		return nil, exported(sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the database is closed"))
	}
	db.users++
	return &session{db.engine.NewSession(), db}, nil
}

func (s *session) Close() error {
	s.Session.Close()
	return s.db.release()
}

func (db *DB) release() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.users--; db.users > 0 {
		return nil
	}
	return exported(db.engine.Close())
}
