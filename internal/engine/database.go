// Package engine owns the database, its sessions and the running of statements.
//
// Each statement reads one snapshot of all tables. Statements that write take
// turns, and each makes its whole change visible at once or not at all.
package engine

import (
	"context"
	"io"
	"maps"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/table"
)

// Options configures a Database.
type Options struct {
	// Threads is how many workers a session's queries use; 0 is one for each core.
	Threads int
	// Memory is the budget in bytes for all tables and queries; 0 is no limit.
	Memory int64
	Files  Files
}

// Files is how statements reach files. What is nil is refused.
type Files struct {
	Open func(context.Context, format.Request) (format.Table, error)
	// Write makes a file, whole or not at all, from what fill encodes.
	Write func(path, formatName string, fields []format.Field, options []format.Option, zone *time.Location, fill func(format.Writer) error) error
	// NewWriter encodes for the client, as COPY TO STDOUT does.
	NewWriter func(w io.Writer, formatName string, fields []format.Field, options []format.Option, zone *time.Location) (format.Writer, error)
}

// A Database holds tables in memory. It is safe for concurrent use.
type Database struct {
	options Options
	budget  *memory.Account
	current atomic.Pointer[snapshot]
	// writer holds a token while a statement that writes is running. Unlike a
	// mutex, waiting for it can be cancelled.
	writer      chan struct{}
	lastTable   catalog.TableID // guarded by writer
	lastSession atomic.Int64
}

// A snapshot is one state of the database. It never changes.
type snapshot struct {
	catalog catalog.Catalog
	tables  map[catalog.TableID]*table.Version
}

// New returns an empty database.
func New(options Options) *Database {
	if options.Threads <= 0 {
		options.Threads = runtime.GOMAXPROCS(0)
	}
	db := &Database{options: options, budget: memory.NewBudget(options.Memory), writer: make(chan struct{}, 1)}
	db.current.Store(&snapshot{tables: map[catalog.TableID]*table.Version{}})
	return db
}

func (db *Database) lockWriter(ctx context.Context) error {
	select {
	case db.writer <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (db *Database) unlockWriter() { <-db.writer }

// commit publishes a change to a copy of the current state. The caller is the writer.
func (db *Database) commit(change func(*snapshot)) {
	next := *db.current.Load()
	next.tables = maps.Clone(next.tables)
	change(&next)
	db.current.Store(&next)
}

// drop removes relations and frees their rows. The caller is the writer.
func (db *Database) drop(relations []*catalog.Relation) {
	db.commit(func(next *snapshot) {
		next.catalog = next.catalog.Without(relations)
		for _, r := range relations {
			if r.Table != nil {
				next.tables[r.Table.ID].Release()
				delete(next.tables, r.Table.ID)
			}
		}
	})
}
