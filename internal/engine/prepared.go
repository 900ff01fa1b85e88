package engine

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A Prepared is a statement whose parameters and result are known. It holds no
// snapshot, and serves the sessions of the user who made it, one at a time.
type Prepared struct {
	bind.Description
	SQL  string
	tree *ast.Node // nil if the text holds no statement
	runs int
	kept *keptPlan
}

// Empty reports whether the text holds no statement.
func (p *Prepared) Empty() bool { return p.tree == nil }

// CheckCount refuses a wrong number of arguments.
func (p *Prepared) CheckCount(arguments int) error {
	if arguments == len(p.Parameters) {
		return nil
	}
	return sqlerr.New(sqlerr.SyntaxError, "wrong number of parameters for prepared statement: expected %d but got %d", len(p.Parameters), arguments)
}

// An Argument is the value of a parameter, in the parameter's type.
type Argument = bind.Argument

// ParseArgument reads the text of an argument for a parameter of type t.
func ParseArgument(t types.Type, text string, zone *time.Location) (a Argument, err error) {
	if t.ID == types.Numeric {
		a.Type, a.Value, err = types.ParseDecimal(text)
	} else if err = types.CheckText(text); err == nil {
		a.Type = t
		a.Value, err = types.Parse(t, text, zone)
	}
	return a, err
}

// Prepare finds the types of one statement's parameters and result, and does not
// run it. A declared type of Unknown is inferred, as are those beyond the last.
func (s *Session) Prepare(ctx context.Context, sql string, declared []types.Type) (p *Prepared, err error) {
	err = s.settle(sqlerr.Guard(func() error {
		tree, err := parse.Statement(sql, s.settings.limits.Limits)
		if err == nil {
			s.refresh(ctx)
			p, err = s.prepare(ctx, sql, tree, declared)
		}
		return err
	}))
	return p, err
}

func (s *Session) prepare(ctx context.Context, sql string, tree *ast.Node, declared []types.Type) (p *Prepared, err error) {
	if s.Status() == Failed && tree != nil && tree.GetTransactionStmt() == nil {
		return nil, InFailedBlock()
	}
	a := s.newAttempt(ctx, s.state(), time.Now(), true)
	defer runtime.KeepAlive(a.snapshot)
	p = &Prepared{SQL: sql, tree: tree}
	if n := tree.GetExplainStmt(); n.GetQuery().GetExecuteStmt() != nil {
		tree = explaining(n, nil)
	}
	if p.Description, err = bind.Describe(tree, declared, a.bindOptions()); err != nil {
		return nil, err
	}
	if n := tree.GetVariableShowStmt(); n != nil {
		p.HasRows, p.Fields = true, textFields(shownColumns(n.Name))
	} else if n := tree.GetFetchStmt(); n != nil && !n.Ismove {
		p.Fields, p.HasRows = s.CursorFields(n.Portalname)
	} else if n := tree.GetExecuteStmt(); n != nil {
		named, err := s.Named(n.Name)
		if err != nil {
			return nil, err
		}
		p.HasRows, p.Fields = named.HasRows, named.Fields
	}
	return p, nil
}

// Execute is Run for a prepared statement, with an argument for each parameter.
// It sees the tables as they are now, and fails if its result's types have changed.
func (s *Session) Execute(ctx context.Context, p *Prepared, arguments []Argument, out Receiver) error {
	return s.settle(s.execute(ctx, p, arguments, out))
}

func (s *Session) execute(ctx context.Context, p *Prepared, arguments []Argument, out Receiver) error {
	if err := p.CheckCount(len(arguments)); err != nil {
		return err
	}
	return sqlerr.Guard(func() error { return s.run(ctx, &statement{tree: p.tree, prepared: p, arguments: arguments}, out) })
}

// check refuses a statement whose client would misread the rows.
func (p *Prepared) check(bound bind.Statement) error {
	fields, _ := bind.Result(bound)
	if p == nil || slices.EqualFunc(fields, p.Fields, func(a, b format.Field) bool { return a.Name == b.Name && a.Type.OID() == b.Type.OID() }) {
		return nil
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, "cached plan must not change result type")
}

// Name keeps a statement for Named and EXECUTE. Only the empty name may be used again.
func (s *Session) Name(name string, p *Prepared) error {
	if name != "" && s.prepared[name] != nil {
		return sqlerr.New(sqlerr.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
	}
	s.prepared[name] = p
	return nil
}

// Named returns the statement that Name or PREPARE kept.
func (s *Session) Named(name string) (*Prepared, error) {
	if p := s.prepared[name]; p != nil {
		return p, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidStatementName, `prepared statement "%s" does not exist`, name)
}

// Forget frees a statement's name, if it is in use.
func (s *Session) Forget(name string) { delete(s.prepared, name) }

func (s *Session) prepareNamed(ctx context.Context, n *ast.PrepareStmt, sql string) error {
	declared, err := bind.DeclaredTypes(n.Argtypes)
	if err != nil {
		return err
	}
	if !bind.TakesParameters(n.Query) {
		return sqlerr.Unsupported("PREPARE of this statement")
	}
	p, err := s.prepare(ctx, sql, n.Query, declared)
	if err != nil {
		return err
	}
	return s.Name(n.Name, p)
}

func (s *Session) deallocate(n *ast.DeallocateStmt) (tag string, err error) {
	if n.Isall {
		clear(s.prepared)
		return "DEALLOCATE ALL", nil
	}
	_, err = s.Named(n.Name)
	s.Forget(n.Name)
	return "DEALLOCATE", err
}

// executeNamed runs EXECUTE, which stands in explain unless that is nil.
func (s *Session) executeNamed(ctx context.Context, listed *running, n *ast.ExecuteStmt, explain *ast.ExplainStmt, out Receiver) (tag string, err error) {
	p, err := s.Named(n.Name)
	if err != nil {
		return "", err
	}
	if !bind.TakesParameters(p.tree) {
		return "", sqlerr.Unsupported("EXECUTE of a statement that PREPARE would not take")
	}
	if err := p.CheckCount(len(n.Params)); err != nil {
		return "", err
	}
	st := &statement{tree: p.tree, prepared: p}
	if explain != nil {
		st = &statement{tree: explaining(explain, p.tree)}
	}
	a := s.newAttempt(ctx, s.state(), time.Now(), true)
	defer runtime.KeepAlive(a.snapshot)
	st.running = listed
	if st.arguments, err = bind.Arguments(n.Params, p.Parameters, a.bindOptions()); err != nil {
		return "", err
	}
	if tag, err = s.dispatch(ctx, st, out); err != nil {
		sqlerr.From(err).Position = 0 // it is in another text
	}
	return tag, err
}

// explaining returns an EXPLAIN like n, of another statement.
func explaining(n *ast.ExplainStmt, query *ast.Node) *ast.Node {
	return &ast.Node{Node: &ast.Node_ExplainStmt{ExplainStmt: &ast.ExplainStmt{Query: query, Options: n.Options}}}
}
