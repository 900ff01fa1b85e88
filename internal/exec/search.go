package exec

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/plan"
)

// widenForSearch gives each side a column for each operand of the join's search.
func widenForSearch(n *plan.Join, left, right *joinSide) {
	for _, operand := range n.Operands() {
		left.searchBy(operand.Left)
		right.searchBy(operand.Right)
	}
}

// searchBy gives equal operands one column, by which a table knows two bounds on one value.
func (s *joinSide) searchBy(x *expr.Expr) {
	if at := slices.IndexFunc(s.extra, x.Equal); at >= 0 {
		s.searched = append(s.searched, len(s.input)+at)
	} else {
		s.searched = append(s.searched, s.key(x))
	}
}

// searchOf restates the join's search for a table of the given side.
func (j *joinRun) searchOf(side *joinSide) (search join.Search) {
	n, columns := j.node, side.searched
	next := func(keys []plan.JoinKey) (out []join.Key) {
		for _, key := range keys {
			out, columns = append(out, join.Key{Column: columns[0], NullsMatch: key.NullsMatch}), columns[1:]
		}
		return out
	}
	for _, keys := range n.AnyOf {
		search.AnyOf = append(search.AnyOf, next(keys))
	}
	search.Lenient = next(n.Lenient)
	for i, b := range n.Bounds {
		if !side.isLeft {
			b = b.Mirror()
		}
		search.Bounds = append(search.Bounds, join.Bound{
			Column: columns[i], Above: b.Op == expr.OpGt || b.Op == expr.OpGe, Strict: b.Op == expr.OpGt || b.Op == expr.OpLt, Slack: b.Slack,
		})
	}
	search.Nearest = n.Nearest
	search.AnyWillDo = len(n.Lenient) > 0 && len(n.Conds) == 0 && rightReads(n) == len(n.Lenient)
	return search
}

// rightReads counts the parts of a join's Test that read its right side.
func rightReads(n *plan.Join) (parts int) {
	right := n.Right.Columns()
	for _, part := range n.Test.Conjuncts() {
		if part.Contains(func(e *expr.Expr) bool { return e.Op == expr.OpColumn && plan.Position(right, e.Column) >= 0 }) {
			parts++
		}
	}
	return parts
}

// askingOf returns the probing side's columns that a table is asked with, and the
// conditions that its pairs have yet to meet.
func (j *joinRun) askingOf(joinable join.Joinable) (columns []int, residual []*expr.Expr) {
	if !join.Searches(joinable) {
		return j.probe.keys, j.node.Conds
	}
	return slices.Concat(j.probe.keys, j.probe.searched), slices.DeleteFunc(slices.Clone(j.node.Conds), j.node.Settles)
}
