package liveview

import (
	"maps"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

type columnSet map[expr.ColumnID]bool

func setOf(columns ...[]expr.Column) columnSet {
	s := columnSet{}
	for _, list := range columns {
		s.add(list...)
	}
	return s
}

func (s columnSet) add(columns ...expr.Column) {
	for _, c := range columns {
		s[c.ID] = true
	}
}

func (s columnSet) with(columns ...expr.Column) columnSet {
	s = maps.Clone(s)
	s.add(columns...)
	return s
}

// covers reports whether e reads no column outside s.
func (s columnSet) covers(e *expr.Expr) bool {
	return !e.Contains(func(e *expr.Expr) bool { return e.Op == expr.OpColumn && !s[e.Column] })
}

// touches reports whether e reads a column in s.
func (s columnSet) touches(e *expr.Expr) bool {
	return e.Contains(func(e *expr.Expr) bool { return e.Op == expr.OpColumn && s[e.Column] })
}

// An equality ties a value of one side of a join to a value of something else.
type equality struct {
	own, other *expr.Expr
	nullsMatch bool
}

// equalityOf reads a condition as one, from the side that has the given columns.
func equalityOf(cond *expr.Expr, side columnSet) (equality, bool) {
	for i := 0; i < 2 && (cond.Op == expr.OpEq || cond.Op == expr.OpNotDistinct); i++ {
		own, other := cond.Args[i], cond.Args[1-i]
		if side.touches(own) && side.covers(own) && !side.touches(other) && !(columnSet{}).covers(other) {
			return equality{own, other, cond.Op == expr.OpNotDistinct}, true
		}
	}
	return equality{}, false
}

func (e equality) condition() *expr.Expr {
	return plan.JoinKey{Left: e.other, Right: e.own, NullsMatch: e.nullsMatch}.Condition()
}

// isSafe reports whether a condition may be tested on pairs that the rest of a join
// would drop. One that failed there might let a row in, and then not let it out.
func isSafe(cond *expr.Expr) bool {
	b, isBound := boundOf(cond)
	return isBound && b.low.Op == expr.OpColumn && b.high.Op == expr.OpColumn || !cond.CanFail()
}

func distinct(columns []expr.Column) (out []expr.Column) {
	for _, c := range columns {
		if plan.Position(out, c.ID) < 0 {
			out = append(out, c)
		}
	}
	return out
}

func mapped[From, To any](items []From, f func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func filter(rows plan.Node, conds ...*expr.Expr) plan.Node {
	if len(conds) == 0 {
		return rows
	}
	return &plan.Filter{Input: rows, Conds: conds}
}

func extend(rows plan.Node, added []expr.Column, exprs []*expr.Expr) plan.Node {
	passed := distinct(rows.Columns())
	return &plan.Project{Input: rows, Cols: slices.Concat(passed, added), Exprs: slices.Concat(plan.Refs(passed), exprs)}
}

// renaming replaces columns by others.
type renaming map[expr.ColumnID]expr.Column

func (r renaming) column(c expr.Column) expr.Column {
	if to, ok := r[c.ID]; ok {
		return to
	}
	return c
}

func (r renaming) expr(e *expr.Expr) *expr.Expr {
	return e.Rewrite(func(e *expr.Expr) *expr.Expr {
		if to, ok := r[e.Column]; ok && e.Op == expr.OpColumn {
			return to.Ref()
		}
		return e
	})
}

// replace changes the list in place.
func replace(conds []*expr.Expr, old, by *expr.Expr) {
	for i, cond := range conds {
		conds[i] = cond.Rewrite(func(e *expr.Expr) *expr.Expr {
			if e.Equal(old) {
				return by
			}
			return e
		})
	}
}

func isNull(e *expr.Expr) *expr.Expr { return expr.Predicate(expr.OpIsNull, e) }
