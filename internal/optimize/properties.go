package optimize

import (
	"maps"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// What is certain of a node's rows. Each function may wrongly say false, never true.

func hasOneRow(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Values:
		return len(n.Rows) == 1
	case *plan.Aggregate:
		return len(n.Keys) == 0
	case *plan.Project:
		return hasOneRow(n.Input)
	case *plan.Join:
		return n.Kind == plan.InnerJoin && len(n.Conds) == 0 && hasOneRow(n.Left) && hasOneRow(n.Right)
	}
	return false
}

func hasAtMostOneRow(n plan.Node) bool { return uniqueOn(n, columnSet{}) }

// uniqueOn reports whether no two rows agree on the columns.
func uniqueOn(node plan.Node, columns columnSet) bool {
	switch n := node.(type) {
	case *plan.Values:
		return len(n.Rows) <= 1
	case *plan.Aggregate:
		return !n.Early && len(columns.keep(n.Keys)) == len(n.Keys)
	case *plan.Limit:
		return n.Count == 0 || n.Count == 1 || uniqueOn(n.Input, columns)
	case *plan.Scan:
		return hasUniqueKey(n, columns)
	case *plan.Filter:
		// A column that equals one value, such as an outer one, tells no rows apart.
		own, fixed := setOf(n.Columns()), maps.Clone(columns)
		for _, cond := range conjuncts(n.Conds) {
			if key, ok := splitKey(cond, own); ok && key.Left.Op == expr.OpColumn {
				fixed.addReads(key.Left)
			}
		}
		return uniqueOn(n.Input, fixed)
	case *plan.Sort:
		return uniqueOn(n.Input, columns)
	case *plan.Project:
		below := columnSet{}
		for i, e := range n.Exprs {
			if e.Op == expr.OpColumn && columns.has(n.Cols[i].ID) {
				below.addReads(e)
			}
		}
		return uniqueOn(n.Input, below)
	}
	return false
}

// neverNull reports whether e, over the rows of n, is never NULL.
func neverNull(n plan.Node, e *expr.Expr) bool {
	isNever := func(arg *expr.Expr) bool { return neverNull(n, arg) }
	switch op := e.Op; {
	case op == expr.OpColumn:
		return columnNeverNull(n, e.Column)
	case op == expr.OpConst:
		return !e.Value.Null
	case op == expr.OpIsNull || op == expr.OpNotDistinct:
		return true
	case op == expr.OpCoalesce:
		return slices.ContainsFunc(e.Args, isNever)
	case op.IsComparison() || op == expr.OpAnd || op == expr.OpOr || op == expr.OpNot || isArithmetic(e):
		return all(e.Args, isNever)
	}
	return false
}

func isArithmetic(e *expr.Expr) bool {
	isNumber := func(e *expr.Expr) bool { return e.Type.IsInteger() || e.Type.ID == types.Numeric }
	return all(e.Args, isNumber) && (e.Op == expr.OpCast || e.Op == expr.OpCall && (e.Func == "+" || e.Func == "-" || e.Func == "*"))
}

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

func columnNeverNull(node plan.Node, id expr.ColumnID) bool {
	at := plan.Position(node.Columns(), id)
	if at < 0 {
		return false
	}
	only := columnSet{id: {}}
	switch n := node.(type) {
	case *plan.Scan:
		return n.Stats.Column(n.Fields[at]).NotNull || rejectNulls(n.Conds, only)
	case *plan.Filter:
		return rejectNulls(n.Conds, only) || columnNeverNull(n.Input, id)
	case *plan.Project:
		// Following every read of a column through many layers would take exponential time.
		e, reads := n.Exprs[at], 0
		eachRead(e, func(expr.Column) { reads++ })
		return (reads <= 1 || computingLayers(n) <= 2) && neverNull(n.Input, e)
	case *plan.Join:
		return !n.Kind.PadsLeft() && columnNeverNull(n.Left, id) || !n.Kind.PadsRight() && columnNeverNull(n.Right, id)
	case *plan.Aggregate, *plan.Sort, *plan.Limit, *plan.Window:
		return columnNeverNull(*n.Inputs()[0], id)
	}
	return false
}

// rejectNulls reports whether the conditions cannot all be true while all the
// columns are NULL.
func rejectNulls(conds []*expr.Expr, columns columnSet) bool {
	return slices.ContainsFunc(conds, func(e *expr.Expr) bool {
		switch {
		case e.Op == expr.OpAnd:
			return rejectNulls(e.Args, columns)
		case e.Op == expr.OpOr:
			return all(e.Args, func(arm *expr.Expr) bool { return rejectNulls([]*expr.Expr{arm}, columns) })
		case e.Op == expr.OpNot && e.Args[0].Op == expr.OpIsNull:
			return nullWith(e.Args[0].Args[0], columns)
		}
		return nullWith(e, columns) || failsOnDefault(e, columns)
	})
}

// failsOnDefault reports whether e compares COALESCE(column, constant) with constants,
// and is not true of that constant.
func failsOnDefault(e *expr.Expr, columns columnSet) bool {
	if !e.Op.IsComparison() && e.Op != expr.OpIn || !all(e.Args[1:], isConst) {
		return false
	}
	x := e.Args[0]
	if x.Op != expr.OpCoalesce || len(x.Args) != 2 || !nullWith(x.Args[0], columns) || !isConst(x.Args[1]) {
		return false
	}
	value, err := expr.Eval(e.WithArgs(slices.Concat(x.Args[1:], e.Args[1:])...), new(expr.Env))
	return err == nil && (value.Null || value.Int == 0)
}

// nullWith reports whether e is NULL whenever all the columns are.
func nullWith(e *expr.Expr, columns columnSet) bool {
	isNull := func(arg *expr.Expr) bool { return nullWith(arg, columns) }
	switch e.Op {
	case expr.OpColumn:
		return columns.has(e.Column)
	case expr.OpConst:
		return e.Value.Null
	case expr.OpIn:
		return isNull(e.Args[0])
	case expr.OpAnd, expr.OpOr, expr.OpCoalesce:
		return all(e.Args, isNull)
	case expr.OpCase:
		for i := 1; i < len(e.Args); i += 2 {
			if !isNull(e.Args[i]) {
				return false
			}
		}
		return isNull(e.Args[len(e.Args)-1])
	}
	return e.Strict() && slices.ContainsFunc(e.Args, isNull)
}
