// Package bind owns the meaning of a statement: it turns a parse tree into a
// typed logical plan, by PostgreSQL's rules for names and types.
//
// It makes no choices. Subqueries stay inside expressions, and lateral
// references stay plain references, for package optimize to turn into joins.
package bind

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
)

// Options is the world in which a statement is bound.
type Options struct {
	Catalog catalog.Catalog
	// TempSchema holds the session's temporary relations.
	TempSchema string
	// Path holds only schemas that exist.
	Path  catalog.Path
	Stats func(catalog.TableID) stats.Table
	// NewID returns a number for a new table or counter.
	NewID func() int64
	// OpenFiles gets a request with its format, paths, options and target.
	OpenFiles func(format.Request) (format.Table, error)
	System    System
	Env       *expr.Env
	Limits    Limits
	// Arguments are the values of $1, $2 and so on.
	Arguments []Argument
	// Parameters, in place of Arguments, leaves their values to each run of the plan.
	Parameters []types.Type
	// Page, unless nil, narrows a SELECT.
	Page *Page
	// OnRead, unless nil, is told of each relation that is read, and of the view whose
	// query names it, if any.
	OnRead func(r, view *catalog.Relation)
	// Druid has names, casts and operators follow Druid's rules.
	Druid bool
	// InCluster leaves only the broadcast tables in the schema index.
	InCluster bool
	// Replicating allows a write to a table that is a copy of one in PostgreSQL.
	Replicating bool
}

// Limits bounds a statement.
type Limits struct {
	parse.Limits
	Tables  int // in one statement
	Columns int // in a table or result
}

// DefaultLimits returns the limits of a new session.
func DefaultLimits() Limits {
	return Limits{Limits: parse.DefaultLimits(), Tables: 256, Columns: 10_000}
}

// A binder binds one statement.
type binder struct {
	Options
	ids *plan.IDs
	// origins says where each column that an expression can refer to comes from.
	origins map[expr.ColumnID]origin
	reads   map[catalog.Name]int // see catalog.View
	views   []*catalog.Relation  // those being expanded, innermost last
	// subqueryNames holds the name of the column of each scalar subquery.
	subqueryNames map[*ast.SubLink]string
	twins         []twin
	lookups       []*catalog.Relation // see lookup
	watch         *watch
	paged         *ast.SelectStmt // the query that Page applies to
	message       *currentMessage // nil except in a subscription's query
	inferred      *inference      // nil except in Describe
	inDefault     bool            // a column's stored default is being bound
	definesView   bool
	depth         int
	tables        int
	onceIDs       int // see once
}

func newBinder(options Options) *binder {
	return &binder{
		Options: options, ids: new(plan.IDs),
		origins: map[expr.ColumnID]origin{}, reads: map[catalog.Name]int{}, subqueryNames: map[*ast.SubLink]string{},
	}
}

// An origin is the query level that a column belongs to, and its part there.
type origin struct {
	level *level
	role  role
}

type role uint8

const (
	inputRole role = iota // a column of the FROM clause
	aggregateRole
	windowRole
	setRole // the value of a set-returning function in the select list
)

// descend guards the recursion. Each call is paired with one of ascend.
func (b *binder) descend() error {
	if b.depth++; b.depth > b.Limits.TreeDepth() {
		return b.Limits.TooDeep()
	}
	return nil
}

func (b *binder) ascend() { b.depth-- }

func (b *binder) countTable(at int) error {
	if b.tables++; b.tables > b.Limits.Tables {
		return sqlerr.New(sqlerr.StatementTooComplex, "statement reads too many tables: max_tables is %d", b.Limits.Tables).At(at)
	}
	return nil
}

func (b *binder) checkWidth(columns int) error {
	if columns > b.Limits.Columns {
		return sqlerr.New(sqlerr.TooManyColumns, "too many columns: max_columns is %d", b.Limits.Columns)
	}
	return nil
}

// placed points an error that has no place at a byte offset.
func placed(err error, at int) error {
	if err == nil {
		return nil
	}
	return sqlerr.From(err).At(at)
}

// unplaced takes away an error's place, which is in a stored text and not in the statement.
func unplaced(err error) error {
	if err == nil {
		return nil
	}
	inner := sqlerr.From(err)
	inner.Position = 0
	return inner
}

// located returns e with a place for its run-time errors, unless it has one.
// The offsets in a view's query or a default belong to another statement.
func (b *binder) located(e *expr.Expr, at int) *expr.Expr {
	if e.Position != 0 || at < 0 || len(b.views) > 0 || b.inDefault {
		return e
	}
	copied := *e
	copied.Position = at + 1
	return &copied
}

// offset returns the byte offset that e was bound from, or -1.
func offset(e *expr.Expr) int { return e.Position - 1 }

// A feature is a clause that Tenon lacks, and whether a statement uses it.
type feature struct {
	used bool
	name string
}

// refuse returns an error for the first feature that is used.
func refuse(at int, features ...feature) error {
	for _, f := range features {
		if f.used {
			return sqlerr.Unsupported("%s", f.name).At(at)
		}
	}
	return nil
}

// each maps a list through a function that can fail.
func each[From, To any](list []From, f func(From) (To, error)) ([]To, error) {
	out := make([]To, len(list))
	for i, item := range list {
		var err error
		if out[i], err = f(item); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// subselect binds a node that the grammar lets be any statement.
func (b *binder) subselect(outer *scope, node *ast.Node) (*result, error) {
	stmt := node.GetSelectStmt()
	if stmt == nil {
		return nil, unsupportedNode(node)
	}
	return b.query(outer, stmt)
}
