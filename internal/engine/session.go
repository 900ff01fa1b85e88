package engine

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/format"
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
	db                 *Database
	user, tempSchema   string
	closed             bool
	replicating        bool // see bind.Options
	settings, defaults settings
	prepared           map[string]*Prepared
	cursors            map[string]*declared
	block              *block   // nil outside BEGIN … COMMIT
	backend            *Backend // nil unless it Serves
	progress           atomic.Pointer[exec.Progress]
}

// NewSession returns a session of the superuser, which the caller closes.
func (db *Database) NewSession() *Session { return db.NewSessionFor(catalog.Superuser) }

// NewSessionFor is NewSession for a user whom the caller has authenticated.
func (db *Database) NewSessionFor(user string) *Session {
	db.sessions.Add(1)
	return &Session{
		db: db, user: user, tempSchema: fmt.Sprint(catalog.TempPrefix, db.lastSession.Add(1)),
		settings: db.defaultSettings(user), defaults: db.defaultSettings(user), prepared: map[string]*Prepared{}, cursors: map[string]*declared{},
	}
}

// Close rolls back an open transaction, and drops the temporary tables and views.
func (s *Session) Close() {
	s.end()
	s.closeAllCursors()
	if s.dropTemporary(); !s.closed {
		s.closed = true
		s.unlistBackend()
		s.db.sessions.Add(-1)
	}
}

func (s *Session) dropTemporary() {
	if len(s.db.store.Current().Catalog.In(s.tempSchema)) > 0 {
		s.db.commits.Lock()
		defer s.db.commits.Unlock()
		t := s.db.store.Begin()
		t.Define(t.View().Catalog.Without(t.View().Catalog.In(s.tempSchema)))
		_ = t.Commit() // it writes nothing and has no rival, so only a closed store refuses
	}
}

// Relations returns the tables and views that the session sees, in order of name.
func (s *Session) Relations() []*catalog.Relation { return s.visible(s.state().Catalog) }

// state returns what a statement would see now.
func (s *Session) state() *store.State {
	if s.block != nil && s.block.transaction != nil {
		return s.block.transaction.View()
	}
	return s.db.store.Current()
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

// discard runs DISCARD. There are no plans or sequence values to drop.
func (s *Session) discard(what ast.DiscardMode) (tag string, err error) {
	tag = strings.ReplaceAll(what.String(), "_", " ")
	if what != ast.DiscardMode_DISCARD_ALL && what != ast.DiscardMode_DISCARD_TEMP {
		return tag, nil
	}
	if s.block != nil {
		return "", sqlerr.New(sqlerr.ActiveTransaction, "%s cannot run inside a transaction block", tag)
	}
	if s.dropTemporary(); what == ast.DiscardMode_DISCARD_ALL {
		s.resetAll()
		s.closeAllCursors()
		clear(s.prepared)
	}
	return tag, nil
}
