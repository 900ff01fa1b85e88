// Package expr owns the typed expression tree, its compiler and the function
// registry.
package expr

import (
	"math"
	"slices"

	"github.com/tenondb/tenon/internal/types"
)

// A ColumnID names one column of a plan. It is unique within the statement, so
// a reference means the same at any depth, and inside any subquery.
type ColumnID int32

// A Column is a value that a plan node produces.
type Column struct {
	ID   ColumnID
	Name string // for EXPLAIN only
	Type types.Type
}

// An Op says what an Expr computes.
type Op uint8

// The operations that the planner reasons about. All others are an OpCall.
//
// The operands of a comparison or OpIn are held alike: they have the same Kind
// and scale, and for them equal means equal in SQL. They may differ in modifiers
// and, among integers or among texts, in type.
const (
	OpColumn Op = iota
	OpConst
	OpCast // Args[0] as Type
	OpAnd  // two or more Args
	OpOr   // two or more Args
	OpNot
	OpEq
	OpNe
	OpLt
	OpLe
	OpGt
	OpGe
	OpNotDistinct // IS NOT DISTINCT FROM
	OpIsNull
	OpIn       // Args[0] IN (Args[1:]), which are all constants
	OpCase     // when, then, when, then, …, else; only the branch taken is computed
	OpCoalesce // computes no more Args than it needs
	OpCall     // Func(Args)
	OpSubquery // see Subquery; the optimiser turns each into a join
)

// An Expr is a typed expression. It never changes, so trees share their parts.
type Expr struct {
	Op   Op
	Type types.Type
	Args []*Expr

	Column   ColumnID    // of OpColumn
	Name     string      // of OpColumn and OpSubquery, for EXPLAIN only
	Value    types.Value // of OpConst
	Func     string      // of OpCall: a function's name, or an operator's symbol
	Variant  int         // of OpCall and OpCast: which implementation was resolved
	Subquery Subquery    // of OpSubquery

	// Position is where a run-time error points: see sqlerr.Error.
	Position int

	parameterType *types.Type // see Placeholder
}

// A Subquery is a plan.Subquery, which this package cannot name.
type Subquery interface{ IsSubquery() }

// Boolean is the type of conditions.
var Boolean = types.Of(types.Bool)

// The boolean constants.
var (
	True  = Const(Boolean, types.BoolValue(true))
	False = Const(Boolean, types.BoolValue(false))
)

// Ref returns a reference to c.
func (c Column) Ref() *Expr { return &Expr{Op: OpColumn, Type: c.Type, Column: c.ID, Name: c.Name} }

// AsColumn returns the column that an OpColumn refers to.
func (e *Expr) AsColumn() Column { return Column{ID: e.Column, Name: e.Name, Type: e.Type} }

// Const returns a constant.
func Const(t types.Type, v types.Value) *Expr { return &Expr{Op: OpConst, Type: t, Value: v} }

// Bigint returns a bigint constant.
func Bigint(n int64) *Expr { return Const(types.Of(types.Int8), types.Value{Int: n}) }

// Predicate returns a boolean operation on operands that need no coercion.
func Predicate(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Type: Boolean, Args: args} }

// Not returns NOT e.
func Not(e *Expr) *Expr { return Predicate(OpNot, e) }

// And returns the conjunction of any number of conditions.
func And(args ...*Expr) *Expr { return connect(OpAnd, True, args) }

// Or returns the disjunction of any number of conditions.
func Or(args ...*Expr) *Expr { return connect(OpOr, False, args) }

func connect(op Op, empty *Expr, args []*Expr) *Expr {
	switch len(args) {
	case 0:
		return empty
	case 1:
		return args[0]
	}
	return Predicate(op, args...)
}

// Case returns a CASE whose results all have the type of the last argument.
func Case(args ...*Expr) *Expr { return &Expr{Op: OpCase, Type: args[len(args)-1].Type, Args: args} }

// IsComparison reports whether op is one of =, <>, <, <=, > and >=.
func (op Op) IsComparison() bool { return op >= OpEq && op <= OpGe }

// Mirror returns the comparison that holds with the operands swapped.
func (op Op) Mirror() Op {
	switch op {
	case OpLt:
		return OpGt
	case OpLe:
		return OpGe
	case OpGt:
		return OpLt
	case OpGe:
		return OpLe
	default:
		return op
	}
}

// Negate returns the comparison that is false where op is true.
func (op Op) Negate() Op {
	return [...]Op{OpEq: OpNe, OpNe: OpEq, OpLt: OpGe, OpLe: OpGt, OpGt: OpLe, OpGe: OpLt}[op]
}

// WithArgs returns a copy of e with other arguments.
func (e *Expr) WithArgs(args ...*Expr) *Expr {
	copied := *e
	copied.Args = args
	return &copied
}

// MapArgs returns e with f applied to each argument; e itself if none changes.
func (e *Expr) MapArgs(f func(*Expr) *Expr) *Expr {
	out := e
	for i, arg := range e.Args {
		if mapped := f(arg); mapped != arg {
			if out == e {
				out = e.WithArgs(slices.Clone(e.Args)...)
			}
			out.Args[i] = mapped
		}
	}
	return out
}

// Rewrite applies f to every part of e, children first. It does not enter a
// subquery's plan.
func (e *Expr) Rewrite(f func(*Expr) *Expr) *Expr {
	return f(e.MapArgs(func(arg *Expr) *Expr { return arg.Rewrite(f) }))
}

// Contains reports whether f holds for any part of e. It does not enter a
// subquery's plan.
func (e *Expr) Contains(f func(*Expr) bool) bool {
	if f(e) {
		return true
	}
	for _, arg := range e.Args {
		if arg.Contains(f) {
			return true
		}
	}
	return false
}

// HasSubquery reports whether any part of e is one.
func (e *Expr) HasSubquery() bool {
	return e.Contains(func(part *Expr) bool { return part.Op == OpSubquery })
}

// Start returns the byte offset at which e's text begins, or -1 if it has no place.
func (e *Expr) Start() int {
	start := e.Position - 1
	if len(e.Args) > 0 {
		if first := e.Args[0].Start(); first >= 0 && (start < 0 || first < start) {
			return first
		}
	}
	return start
}

// Equal reports whether two expressions are written alike. Subqueries are if they
// are the same one, or if the binder has given them the same Variant.
func (e *Expr) Equal(o *Expr) bool {
	if e == o {
		return true
	}
	if e.Op != o.Op || e.Column != o.Column || e.Type != o.Type || e.Func != o.Func ||
		e.Variant != o.Variant || e.Subquery != o.Subquery && e.Variant == 0 {
		return false
	}
	a, b := e.Value, o.Value
	return a.Null == b.Null && a.Int == b.Int && a.Wide == b.Wide && a.Str == b.Str &&
		math.Float64bits(a.Float) == math.Float64bits(b.Float) && slices.EqualFunc(e.Args, o.Args, (*Expr).Equal)
}

// Conjuncts returns the conditions that e joins by AND.
func (e *Expr) Conjuncts() []*Expr { return e.flatten(OpAnd, nil) }

// Disjuncts returns the conditions that e joins by OR.
func (e *Expr) Disjuncts() []*Expr { return e.flatten(OpOr, nil) }

func (e *Expr) flatten(op Op, out []*Expr) []*Expr {
	if e.Op != op {
		return append(out, e)
	}
	for _, arg := range e.Args {
		out = arg.flatten(op, out)
	}
	return out
}
