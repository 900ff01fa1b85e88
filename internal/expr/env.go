package expr

import (
	"sync/atomic"
	"time"

	"github.com/tenondb/tenon/internal/types"
)

// An Env is what expressions may know of their session. It does not change
// during a statement.
type Env struct {
	Zone *time.Location
	Now  time.Time
	User string
	// Arguments are the values of each Parameter; nil while a plan is made.
	Arguments []types.Value
	// Count takes the next n values of a counter, and returns the first.
	Count func(counter int64, n int) int64
	// Actions serves the functions that act on the database.
	Actions Actions
	// Objects serves the functions on the catalog.
	Objects Objects

	readClock atomic.Bool
}

// Actions is what a function may do besides giving a value.
type Actions interface {
	// Backup copies the database to a directory.
	Backup(dir string) error
	// CancelQuery reports whether the query was running.
	CancelQuery(id int64) (bool, error)
	// SignalBackend cancels the statement of a connection, or ends it, and reports whether there is one.
	SignalBackend(pid int64, terminate bool) (bool, error)
	// WaitForOffsets returns once a subscription has committed all before the offsets, which are JSON.
	WaitForOffsets(subscription, offsets string) error
	// WaitForLSN is the same for a place in PostgreSQL's log; nil is its present end.
	WaitForLSN(subscription string, lsn *string) error
}

// now returns the time as a constant.
func (env *Env) now() *Expr {
	env.readClock.Store(true)
	return Const(timestamptzType, value{Int: env.Now.UnixMicro()})
}

// ReadClock reports whether any expression has been made to depend on Now.
func (env *Env) ReadClock() bool { return env.readClock.Load() }
