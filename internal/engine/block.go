package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
)

// A block is an open transaction. It takes its snapshot at its first statement.
type block struct {
	unit
	implicit, failed bool
	// The session goes back to the first of these settings, or on to the second if
	// the block commits. That lacks what was SET LOCAL.
	before, after settings
	savepoints    []savepoint
}

type savepoint struct {
	name            string
	view            *store.State
	settings, after settings
}

// A Status says where a session stands, by the letter of PostgreSQL's protocol.
type Status byte

// The statuses.
const (
	Idle    Status = 'I'
	InBlock Status = 'T'
	Failed  Status = 'E'
)

// Status reports whether a transaction is open, and whether it has failed.
func (s *Session) Status() Status {
	switch {
	case s.block == nil:
		return Idle
	case s.block.failed:
		return Failed
	}
	return InBlock
}

// BeginImplicit opens a transaction, unless one is open, for statements that were
// sent together. An error ends it, and BEGIN makes it an ordinary one.
func (s *Session) BeginImplicit() {
	if s.block == nil {
		s.block = &block{
			unit: unit{started: time.Now(), commit: func() error { return nil }}, implicit: true, before: s.settings, after: s.settings,
		}
	}
}

// EndImplicit commits the transaction that BeginImplicit opened, if that is still open.
func (s *Session) EndImplicit() error {
	if s.block == nil || !s.block.implicit {
		return nil
	}
	return s.settle(sqlerr.Guard(func() error { return s.commit(context.Background()) }))
}

// Fail does to the open transaction, if any, what an error in a statement does.
func (s *Session) Fail() {
	switch b := s.block; {
	case b == nil:
	case b.implicit:
		s.end()
	default:
		if b.failed = true; b.transaction != nil && len(b.savepoints) == 0 {
			b.transaction.Rollback()
		}
	}
}

// InFailedBlock returns the error for a statement in a transaction that has Failed.
func InFailedBlock() error {
	return sqlerr.New(sqlerr.InFailedTransaction, "current transaction is aborted, commands ignored until end of transaction block")
}

func (s *Session) control(ctx context.Context, n *ast.TransactionStmt) (tag string, err error) {
	switch kind, failed := n.Kind, s.Status() == Failed; {
	case n.Chain:
		return "", sqlerr.Unsupported("AND CHAIN")
	case kind == ast.TransactionStmtKind_TRANS_STMT_ROLLBACK, kind == ast.TransactionStmtKind_TRANS_STMT_COMMIT && failed:
		s.end()
		return "ROLLBACK", nil
	case kind == ast.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return "ROLLBACK", s.rollBackTo(n.SavepointName)
	case failed:
		return "", InFailedBlock()
	case kind == ast.TransactionStmtKind_TRANS_STMT_BEGIN:
		return "BEGIN", s.begin(n.Options)
	case kind == ast.TransactionStmtKind_TRANS_STMT_START:
		return "START TRANSACTION", s.begin(n.Options)
	case kind == ast.TransactionStmtKind_TRANS_STMT_COMMIT:
		return "COMMIT", s.commit(ctx)
	case kind == ast.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		return "SAVEPOINT", s.save(n.SavepointName)
	case kind == ast.TransactionStmtKind_TRANS_STMT_RELEASE:
		return "RELEASE", s.release(n.SavepointName)
	}
	return "", sqlerr.Unsupported("%s", strings.ReplaceAll(strings.TrimPrefix(n.Kind.String(), "TRANS_STMT_"), "_", " "))
}

func (s *Session) begin(modes []*ast.Node) error {
	s.BeginImplicit()
	if err := s.setModes("", modes); err != nil {
		return err
	}
	s.block.implicit = false
	return nil
}

func (s *Session) commit(ctx context.Context) (err error) {
	if s.block == nil {
		return nil
	}
	defer s.end()
	if t := s.block.transaction; t != nil && t.Changed() {
		defer s.db.followSubscriptions(context.Background())
		err = s.commitBlock(ctx)
	}
	if err == nil {
		s.block.before = s.block.after
		for _, d := range s.cursors {
			if d.hold {
				d.depth = 0
			}
		}
	}
	return err
}

// end closes the block, if there is one, and drops what it has not committed.
func (s *Session) end() {
	if s.block == nil {
		return
	}
	s.closeCursors(func(_ string, d *declared) bool { return d.depth > 0 })
	if s.block.transaction != nil {
		s.block.transaction.Rollback()
	}
	s.settings, s.block = s.block.before, nil
	s.settings.readOnly = s.settings.defaultReadOnly
}

// blockTransaction returns the block's transaction, which it starts if need be.
func (s *Session) blockTransaction() *store.Transaction {
	if s.block.transaction == nil {
		s.block.transaction = s.db.store.Begin()
	}
	return s.block.transaction
}

func (s *Session) runInBlock(ctx context.Context, st *statement, out Receiver) (string, error) {
	s.blockTransaction()
	return s.runIn(ctx, &s.block.unit, st, out)
}

func (s *Session) needBlock() error {
	if s.block == nil || s.block.implicit {
		return sqlerr.New(sqlerr.NoActiveTransaction, "savepoints can only be used in transaction blocks")
	}
	return nil
}

func (s *Session) save(name string) error {
	if err := s.needBlock(); err != nil {
		return err
	}
	s.block.savepoints = append(s.block.savepoints, savepoint{name, s.blockTransaction().View(), s.settings, s.block.after})
	return nil
}

// findSavepoint returns the place of the latest savepoint of a name.
func (s *Session) findSavepoint(name string) (int, error) {
	if err := s.needBlock(); err != nil {
		return 0, err
	}
	for i, p := range slices.Backward(s.block.savepoints) {
		if p.name == name {
			return i, nil
		}
	}
	return 0, sqlerr.New(sqlerr.InvalidSavepoint, `savepoint "%s" does not exist`, name)
}

func (s *Session) release(name string) error {
	at, err := s.findSavepoint(name)
	if err == nil {
		s.block.savepoints = slices.Delete(s.block.savepoints, at, len(s.block.savepoints))
		for _, d := range s.cursors {
			d.depth = min(d.depth, at+1)
		}
	}
	return err
}

func (s *Session) rollBackTo(name string) error {
	at, err := s.findSavepoint(name)
	if err != nil {
		return err
	}
	b, p := s.block, s.block.savepoints[at]
	s.closeCursors(func(_ string, d *declared) bool { return d.depth > at+1 })
	b.transaction.Restore(p.view)
	s.settings, b.after, b.failed = p.settings, p.after, false
	b.savepoints = slices.Delete(b.savepoints, at+1, len(b.savepoints))
	return nil
}
