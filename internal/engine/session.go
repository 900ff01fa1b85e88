package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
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
	progress   atomic.Pointer[exec.Progress]
}

// NewSession returns a session, which the caller closes.
func (db *Database) NewSession() *Session {
	return &Session{db: db, tempSchema: fmt.Sprintf("pg_temp_%d", db.lastSession.Add(1)), settings: db.defaultSettings()}
}

// Close drops the session's temporary tables and views.
func (s *Session) Close() {
	if temporary := s.db.current.Load().catalog.In(s.tempSchema); len(temporary) > 0 {
		s.db.writer <- struct{}{}
		defer s.db.unlockWriter()
		s.db.drop(temporary)
	}
}

// Relations returns the tables and views that the session sees, in order of name.
func (s *Session) Relations() []*catalog.Relation {
	return s.db.current.Load().catalog.In(s.tempSchema, catalog.Public)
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
		}
	}()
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
	switch n := tree.Node.(type) {
	case *ast.Node_VariableSetStmt:
		return s.set(n.VariableSetStmt)
	case *ast.Node_VariableShowStmt:
		return "SHOW", s.show(n.VariableShowStmt.Name, out)
	}
	if bind.Writes(tree) {
		if err := s.db.lockWriter(ctx); err != nil {
			return "", err
		}
		defer s.db.unlockWriter()
	}
	// What has gone to the client cannot be taken back, so no type may be a guess.
	copyOut := tree.GetCopyStmt() != nil && tree.GetCopyStmt().Filename == ""
	tag, err = s.attempt(ctx, tree, out, copyOut)
	if errors.Is(err, format.ErrGuessFailed) {
		return s.attempt(ctx, tree, out, true)
	}
	return tag, err
}
