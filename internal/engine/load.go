package engine

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// A Target is a table that takes rows.
type Target struct {
	// Schema may be empty, as in SQL.
	Schema, Table string
	// Columns are those that the rows have; all if there are none. The others take their defaults.
	Columns []string
}

// An Input gives the rows for the Target of a request: a column for each, of a
// type that may be assigned to it. It is called again if the statement is retried.
type Input func(format.Request) (format.Table, error)

func (t Target) copyFrom() *ast.Node {
	n := &ast.CopyStmt{IsFrom: true, Relation: &ast.RangeVar{Schemaname: t.Schema, Relname: t.Table, Inh: true, Location: -1}}
	for _, name := range t.Columns {
		n.Attlist = append(n.Attlist, &ast.Node{Node: &ast.Node_String_{String_: &ast.String{Sval: name}}})
	}
	return &ast.Node{Node: &ast.Node_CopyStmt{CopyStmt: n}}
}

// Load adds rows to a table, all or none, as one COPY FROM does.
func (s *Session) Load(ctx context.Context, target Target, input Input) error {
	_, err := s.LoadCounting(ctx, target, input)
	return err
}

// LoadCounting is Load, and returns the number of rows.
func (s *Session) LoadCounting(ctx context.Context, target Target, input Input) (rows int64, err error) {
	err = s.RunTree(ctx, Tree{Root: target.copyFrom(), Input: input}, copyCounter{rows: &rows})
	return rows, err
}

type copyCounter struct {
	Discard
	rows *int64
}

func (c copyCounter) Done(tag string) error {
	_, err := fmt.Sscanf(tag, "COPY %d", c.rows)
	return err
}

// TargetFields returns the columns that a Load would ask for now.
func (s *Session) TargetFields(ctx context.Context, target Target) (fields []format.Field, err error) {
	err = s.settle(sqlerr.Guard(func() error {
		request, err := s.copyRequest(ctx, target.copyFrom())
		fields = request.Target
		return err
	}))
	return fields, err
}

// copyRequest returns what a COPY FROM would read.
func (s *Session) copyRequest(ctx context.Context, tree *ast.Node) (request format.Request, err error) {
	a := s.newAttempt(ctx, s.state(), time.Now(), true)
	defer runtime.KeepAlive(a.snapshot)
	a.input = func(r format.Request) (format.Table, error) {
		request = r
		return format.InMemory(format.Stdin, r.Target, vector.NewRows(format.Types(r.Target), nil)), nil
	}
	statement, err := bind.Bind(tree, a.bindOptions())
	if err == nil {
		err = a.authorize(statement, tree)
	}
	return request, err
}

// NewStage returns a place in the temporary directory for input that waits to be loaded.
func (s *Session) NewStage() *spill.Stage { return s.db.disk.NewStage() }
