package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
)

// A statement is a parse tree and what one run of it is given.
type statement struct {
	tree      *ast.Node // nil if the text holds none
	sql       string    // set if prepared is not
	prepared  *Prepared
	arguments []Argument
	input     Input // of COPY FROM STDIN
	running   *running
	druid     bool
}

// Run runs one statement; parse.Splitter cuts a script into them. Its error is
// a *sqlerr.Error. Text that holds no statement does nothing.
func (s *Session) Run(ctx context.Context, sql string, out Receiver) error {
	return s.settle(s.runText(ctx, sql, out))
}

// RunScript runs statements as one transaction, unless they say otherwise, and
// stops at an error. It reports whether there were any.
func (s *Session) RunScript(ctx context.Context, script string, out Receiver) (ran bool, err error) {
	if err := s.settings.limits.CheckSize(len(script)); err != nil {
		return false, s.settle(err)
	}
	pieces := parse.Split(script)
	for _, piece := range pieces {
		if len(pieces) > 1 {
			s.BeginImplicit()
		}
		if err := s.Run(ctx, piece.SQL, out); err != nil {
			if placed := sqlerr.From(err); placed.Position > 0 {
				placed.Position += piece.Offset
			}
			return true, err
		}
	}
	return len(pieces) > 0, s.EndImplicit()
}

// settle gives an error its SQLSTATE, and fails the open transaction.
func (s *Session) settle(err error) error {
	if err == nil {
		return nil
	}
	s.Fail()
	return sqlerr.From(err)
}

func (s *Session) runText(ctx context.Context, sql string, out Receiver) error {
	return sqlerr.Guard(func() error {
		tree, err := parse.Statement(sql, s.settings.limits.Limits)
		if err != nil {
			return err
		}
		return s.run(ctx, &statement{tree: tree, sql: sql}, out)
	})
}

func (s *Session) run(ctx context.Context, st *statement, out Receiver) error {
	if err := ctx.Err(); err != nil || st.tree == nil {
		return err
	}
	s.refresh(ctx)
	ctx = s.list(ctx, st)
	var tag string
	err := sqlerr.Guard(func() (err error) {
		tag, err = s.dispatch(ctx, st, out)
		return err
	})
	s.db.finish(st.running, err)
	if err != nil {
		return err
	}
	return out.Done(tag)
}

// dispatch runs the statements that act on the session, and hands on the others.
func (s *Session) dispatch(ctx context.Context, st *statement, out Receiver) (tag string, err error) {
	if control := st.tree.GetTransactionStmt(); control != nil {
		return s.control(ctx, control)
	}
	if s.Status() == Failed {
		return "", InFailedBlock()
	}
	if s.settings.readOnly && bind.Writes(st.tree) {
		return "", sqlerr.New(sqlerr.ReadOnlyTransaction, "cannot change the database in a read-only transaction")
	}
	switch n := st.tree.Node.(type) {
	case *ast.Node_VariableSetStmt:
		return s.set(n.VariableSetStmt)
	case *ast.Node_VariableShowStmt:
		return "SHOW", s.show(n.VariableShowStmt.Name, out)
	case *ast.Node_DiscardStmt:
		return s.discard(n.DiscardStmt.Target)
	case *ast.Node_PrepareStmt:
		return "PREPARE", s.prepareNamed(ctx, n.PrepareStmt, st.sql)
	case *ast.Node_DeclareCursorStmt:
		return "DECLARE CURSOR", s.declare(ctx, st, n.DeclareCursorStmt)
	case *ast.Node_FetchStmt:
		return s.fetch(ctx, n.FetchStmt, st.prepared, out)
	case *ast.Node_ClosePortalStmt:
		return s.closeCursor(n.ClosePortalStmt.Portalname)
	case *ast.Node_DeallocateStmt:
		return s.deallocate(n.DeallocateStmt)
	case *ast.Node_ExecuteStmt:
		return s.executeNamed(ctx, st.running, n.ExecuteStmt, nil, out)
	case *ast.Node_ExplainStmt:
		if execute := n.ExplainStmt.Query.GetExecuteStmt(); execute != nil {
			return s.executeNamed(ctx, st.running, execute, n.ExplainStmt, out)
		}
	case *ast.Node_CopyStmt:
		if n.CopyStmt.IsFrom && n.CopyStmt.Filename == "" && st.input == nil {
			return s.copyIn(ctx, st, out)
		}
	}
	return s.transact(ctx, st, out)
}

// transact runs a statement in the open transaction, or else as one.
func (s *Session) transact(ctx context.Context, st *statement, out Receiver) (tag string, err error) {
	if s.block != nil {
		return s.runInBlock(ctx, st, out)
	}
	if !bind.Writes(st.tree) {
		return s.runAlone(ctx, st, out, func() {}, false)
	}
	st.running.writes = true
	defer s.db.followSubscriptions(ctx)
	locked := func(lock sync.Locker, shared bool) (string, error) {
		lock.Lock()
		unlock := sync.OnceFunc(lock.Unlock)
		defer unlock()
		return s.runAlone(ctx, st, out, unlock, shared) // a slow reader of RETURNING holds nobody back
	}
	tag, err = locked(s.db.commits.RLocker(), true)
	for losses := 1; s.db.triesAgain(ctx, err, losses); losses++ {
		tag, err = locked(&s.db.commits, false)
	}
	return tag, err
}

func (s *Session) runAlone(ctx context.Context, st *statement, out Receiver, unlock func(), shared bool) (string, error) {
	t := s.db.store.Begin()
	defer t.Rollback()
	commit := func() error {
		defer unlock()
		if shared && t.BuildsAside() {
			unlock() // see commitBlock
		}
		return t.CommitContext(ctx)
	}
	return s.runIn(ctx, &unit{transaction: t, started: time.Now(), commit: commit}, st, out)
}

// A unit is the transaction that a statement runs in.
type unit struct {
	transaction *store.Transaction
	started     time.Time
	// commit is called when the statement's change is made, before any of its result is sent.
	commit func() error
}

func (s *Session) runIn(ctx context.Context, u *unit, st *statement, out Receiver) (tag string, err error) {
	// What has gone to the client cannot be taken back, so no type may be a guess.
	promised := st.prepared != nil || st.tree.GetCopyStmt() != nil && st.tree.GetCopyStmt().Filename == ""
	tag, err = s.attempt(ctx, u, st, out, promised)
	if errors.Is(err, format.ErrGuessFailed) {
		return s.attempt(ctx, u, st, out, true)
	}
	return tag, err
}
