// Package engine owns the database, its sessions and the running of statements.
//
// A transaction reads one snapshot of all tables, and makes its whole change
// visible at once or not at all. A statement outside one is a transaction.
package engine

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenondb/tenon/internal/admission"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/joincache"
	"github.com/tenondb/tenon/internal/liveview"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/remote"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/store"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs"
)

// Options configures a Database.
type Options struct {
	// Threads is how many workers a session's queries use; 0 is one for each core.
	Threads int
	// Memory is the budget in bytes for all tables and queries; 0 is no limit.
	Memory int64
	// TempDir is where queries spill; empty is the system's place. TempLimit bounds their
	// files together, unless it is 0.
	TempDir   string
	TempLimit int64
	Files     Files
	// NewFeeder reads the spec of a supervisor. Without it, none can run.
	NewFeeder func(*catalog.Subscription) (Feeder, error)
	// Sizes lets tests cut tables into tiny segments and runs.
	Sizes table.Sizes
}

// Files is how statements reach files. What is nil is refused.
type Files struct {
	Open func(context.Context, format.Request) (format.Table, error)
	// OpenDir takes the directory of a backup.
	OpenDir func(path string) (vfs.Dir, error)
	// Write makes a file, whole or not at all, from what fill encodes.
	Write func(ctx context.Context, to format.Output, fill func(format.Writer) error) error
	// NewWriter encodes for the client, as COPY TO STDOUT does.
	NewWriter func(w io.Writer, formatName string, fields []format.Field, options []format.Option, zone *time.Location) (format.Writer, error)
}

// A Database is safe for concurrent use.
type Database struct {
	options               Options
	budget                *memory.Account
	disk                  spill.Disk
	store                 *store.Store
	joins                 *joincache.Cache
	peers                 atomic.Pointer[Peers]
	queue                 *admission.Queue
	activity              activity
	subscribed            subscribed
	roster                Roster       // nil outside a cluster
	long                  atomic.Int64 // running queries that have passed the queue
	jobs                  atomic.Int64
	lastSession, sessions atomic.Int64
	// commits is shared by all that commit. A lone statement that has lost a race
	// takes it whole, so that it cannot lose again.
	commits sync.RWMutex
}

func newDatabase(options Options) *Database {
	if options.Threads <= 0 {
		options.Threads = runtime.GOMAXPROCS(0)
	}
	go expr.Preload()
	db := &Database{options: options, budget: memory.NewBudget(options.Memory)}
	db.disk.Dir, db.disk.Limit = options.TempDir, options.TempLimit
	db.queue, db.activity.running = admission.NewQueue(max(options.Threads/2, 2), options.Memory), map[int64]*running{}
	db.joins = joincache.New(db.budget, func(id catalog.TableID) *table.Version { return db.store.Current().Tables[id] })
	return db
}

func (db *Database) deriver() store.Deriver {
	return liveview.New(db.options.Threads, db.budget, &db.disk).Derive
}

// New returns an empty database in memory.
func New(options Options) *Database {
	db := newDatabase(options)
	db.store = store.InMemory(db.budget, options.Sizes, db.deriver())
	return db
}

// Open returns the database in a directory, which it owns from then on.
func Open(dir vfs.Dir, options Options) (_ *Database, err error) {
	db := newDatabase(options)
	if db.store, err = store.Open(dir, db.budget, options.Sizes, db.deriver()); err != nil {
		return nil, err
	}
	return db, nil
}

// Close is called after all sessions have closed.
func (db *Database) Close() error {
	if streams := db.subscribed.streams; streams != nil {
		streams.Close()
	}
	return db.store.Close()
}

// Verify checks every checksum, and returns a failure for each damaged run.
func (db *Database) Verify() (runs int, failures []error) { return db.store.Verify() }

// Backup copies the latest state to a new or empty directory, or to a remote folder.
func (db *Database) Backup(ctx context.Context, path string) error {
	if db.options.Files.OpenDir == nil {
		return noFileAccess()
	}
	open := db.options.Files.OpenDir
	if remote.IsLocation(path) {
		open = func(path string) (vfs.Dir, error) { return remote.OpenEmpty(ctx, path, db.options.TempDir) }
	}
	dir, err := open(path)
	if err != nil {
		return err
	}
	return errors.Join(db.store.Backup(ctx, dir), dir.Close())
}
