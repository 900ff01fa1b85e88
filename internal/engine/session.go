package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
	"github.com/tenondb/tenon/internal/vector"
)

// A Receiver takes the outcome of one statement. Its methods are called one at a
// time, though not always on one goroutine. An error from any ends the statement.
type Receiver interface {
	// Columns starts a result set. A statement that has none does not call it.
	Columns(fields []format.Field) error
	// Batch adds rows, which are valid only during the call.
	Batch(b *vector.Batch) error
	// CopyOut returns the stream that COPY TO STDOUT writes.
	CopyOut() io.Writer
	// Done ends a statement that succeeded, with PostgreSQL's command tag.
	Done(tag string) error
}

// A Session runs one statement at a time, with its own settings and temporary tables.
type Session struct {
	db         *Database
	tempSchema string
	settings   settings
	block      *block // nil outside BEGIN … COMMIT
	progress   atomic.Pointer[exec.Progress]
}

// NewSession returns a session, which the caller closes.
func (db *Database) NewSession() *Session {
	return &Session{db: db, tempSchema: fmt.Sprint(catalog.TempPrefix, db.lastSession.Add(1)), settings: db.defaultSettings()}
}

// Close rolls back an open transaction, and drops the temporary tables and views.
func (s *Session) Close() {
	s.end()
	if len(s.db.store.Current().Catalog.In(s.tempSchema)) > 0 {
		s.db.commits.Lock()
		defer s.db.commits.Unlock()
		t := s.db.store.Begin()
		t.Define(t.View().Catalog.Without(t.View().Catalog.In(s.tempSchema)))
		_ = t.Commit() // it writes nothing and has no rival, so only a closed store refuses
	}
}

// Relations returns the tables and views that the session sees, in order of name.
func (s *Session) Relations() []*catalog.Relation {
	state := s.db.store.Current()
	if s.block != nil && s.block.transaction != nil {
		state = s.block.transaction.View()
	}
	return s.visible(state.Catalog)
}

// Zone returns the time zone in which results are to be printed.
func (s *Session) Zone() *time.Location { return s.settings.zone }

// Limits returns the limits on the session's statements.
func (s *Session) Limits() bind.Limits { return s.settings.limits }

// Progress returns the share of the running query that is done, from 0 to 1.
// It may be called from any goroutine.
func (s *Session) Progress() float64 {
	if p := s.progress.Load(); p != nil {
		return p.Fraction()
	}
	return 0
}

// Run runs one statement; parse.Splitter cuts a script into them. Its error is
// a *sqlerr.Error. Text that holds no statement does nothing.
func (s *Session) Run(ctx context.Context, sql string, out Receiver) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = sqlerr.New(sqlerr.InternalError, "internal error: %v", cause).WithDetail("%s", debug.Stack())
		}
		if err != nil {
			err = sqlerr.From(err)
			s.block.fail()
		}
	}()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a mapped file may be cut short
	if err := ctx.Err(); err != nil {
		return err
	}
	tree, err := parse.Statement(sql, s.settings.limits.Limits)
	if err != nil || tree == nil {
		return err
	}
	tag, err := s.runTree(ctx, tree, out)
	if err != nil {
		return err
	}
	return out.Done(tag)
}

func (s *Session) runTree(ctx context.Context, tree *ast.Node, out Receiver) (tag string, err error) {
	if control := tree.GetTransactionStmt(); control != nil {
		return s.control(control)
	}
	if s.block != nil && s.block.failed {
		return "", inFailedBlock()
	}
	switch n := tree.Node.(type) {
	case *ast.Node_VariableSetStmt:
		return s.set(n.VariableSetStmt)
	case *ast.Node_VariableShowStmt:
		return "SHOW", s.show(n.VariableShowStmt.Name, out)
	}
	if s.block != nil {
		return s.runInBlock(ctx, tree, out)
	}
	if !bind.Writes(tree) {
		return s.runAlone(ctx, tree, out)
	}
	locked := func(lock sync.Locker) (string, error) {
		lock.Lock()
		defer lock.Unlock()
		return s.runAlone(ctx, tree, out)
	}
	if tag, err = locked(s.db.commits.RLocker()); errors.Is(err, store.ErrConflict) {
		return locked(&s.db.commits)
	}
	return tag, err
}

// runAlone runs a statement as a transaction.
func (s *Session) runAlone(ctx context.Context, tree *ast.Node, out Receiver) (string, error) {
	t := s.db.store.Begin()
	defer t.Rollback()
	return s.runIn(ctx, &unit{transaction: t, started: time.Now(), commit: t.Commit}, tree, out)
}

// A unit is the transaction that a statement runs in.
type unit struct {
	transaction *store.Transaction
	started     time.Time
	// commit is called when the statement's change is made, before any of its result is sent.
	commit func() error
}

func (s *Session) runIn(ctx context.Context, u *unit, tree *ast.Node, out Receiver) (tag string, err error) {
	// What has gone to the client cannot be taken back, so no type may be a guess.
	copyOut := tree.GetCopyStmt() != nil && tree.GetCopyStmt().Filename == ""
	tag, err = s.attempt(ctx, u, tree, out, copyOut)
	if errors.Is(err, format.ErrGuessFailed) {
		return s.attempt(ctx, u, tree, out, true)
	}
	return tag, err
}
