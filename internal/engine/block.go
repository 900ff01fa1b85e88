package engine

import (
	"context"
	"strings"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A block is an open BEGIN. It takes its snapshot at its first statement.
type block struct {
	unit
	readOnly, failed bool
	settings         settings // to go back to, unless it commits
}

// fail leaves a block, if there is one, good only for ending.
func (b *block) fail() {
	if b == nil {
		return
	}
	if b.failed = true; b.transaction != nil {
		b.transaction.Rollback()
	}
}

func inFailedBlock() error {
	return sqlerr.New(sqlerr.InFailedTransaction, "current transaction is aborted, commands ignored until end of transaction block")
}

func (s *Session) control(n *ast.TransactionStmt) (tag string, err error) {
	switch {
	case n.Chain:
		return "", sqlerr.Unsupported("AND CHAIN")
	case n.Kind == ast.TransactionStmtKind_TRANS_STMT_BEGIN:
		return "BEGIN", s.begin(n.Options)
	case n.Kind == ast.TransactionStmtKind_TRANS_STMT_START:
		return "START TRANSACTION", s.begin(n.Options)
	case n.Kind == ast.TransactionStmtKind_TRANS_STMT_COMMIT && (s.block == nil || !s.block.failed):
		return "COMMIT", s.commit()
	case n.Kind == ast.TransactionStmtKind_TRANS_STMT_COMMIT || n.Kind == ast.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		s.end()
		return "ROLLBACK", nil
	}
	return "", sqlerr.Unsupported("%s", strings.ReplaceAll(strings.TrimPrefix(n.Kind.String(), "TRANS_STMT_"), "_", " "))
}

// begin gives snapshot isolation, which is all that any level but SERIALIZABLE asks.
func (s *Session) begin(options []*ast.Node) error {
	if s.block != nil && s.block.failed {
		return inFailedBlock()
	}
	b := &block{unit: unit{started: time.Now(), commit: func() error { return nil }}, settings: s.settings}
	for _, node := range options {
		switch option := node.GetDefElem(); {
		case option.Defname == "transaction_read_only":
			b.readOnly = option.Arg.GetAConst().GetIval().GetIval() != 0
		case option.Arg.GetAConst().GetSval().GetSval() == "serializable":
			return sqlerr.Unsupported("ISOLATION LEVEL SERIALIZABLE").WithHint("Transactions are REPEATABLE READ.")
		}
	}
	if s.block == nil {
		s.block = b
	}
	return nil
}

func (s *Session) commit() (err error) {
	if s.block == nil {
		return nil
	}
	defer s.end()
	if t := s.block.transaction; t != nil && t.Changed() {
		s.db.commits.RLock()
		defer s.db.commits.RUnlock()
		err = t.Commit()
	}
	if err == nil {
		s.block.settings = s.settings
	}
	return err
}

// end closes the block, if there is one, and drops what it has not committed.
func (s *Session) end() {
	if s.block.fail(); s.block != nil {
		s.settings, s.block = s.block.settings, nil
	}
}

func (s *Session) runInBlock(ctx context.Context, tree *ast.Node, out Receiver) (string, error) {
	b := s.block
	if b.readOnly && bind.Writes(tree) {
		return "", sqlerr.New(sqlerr.ReadOnlyTransaction, "cannot change the database in a read-only transaction")
	}
	if b.transaction == nil {
		b.transaction = s.db.store.Begin()
	}
	return s.runIn(ctx, &b.unit, tree, out)
}
