package liveview

import (
	"maps"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

// inner is an inner join of several inputs, in no order.
type inner struct {
	inputs []searchable
	conds  []*expr.Expr
}

func (n *inner) columns() []expr.Column {
	return slices.Concat(mapped(n.inputs, searchable.columns)...)
}

func (n *inner) identity() []expr.Column {
	return slices.Concat(mapped(n.inputs, searchable.identity)...)
}

func (n *inner) origin(id expr.ColumnID) (*stored, bool) {
	for _, input := range n.inputs {
		if rows, padded := input.origin(id); rows != nil {
			return rows, padded
		}
	}
	return nil, false
}

// unique follows equalities: an input that is known to be one row makes known the
// columns that equal its own.
func (n *inner) unique(known columnSet) bool {
	known, open := maps.Clone(known), slices.Clone(n.inputs)
	for progress := true; progress && len(open) > 0; {
		count := len(open) - len(known)
		addEquals(known, n.conds)
		open = slices.DeleteFunc(open, func(input searchable) bool {
			if !input.unique(known) {
				return false
			}
			known.add(input.columns()...)
			return true
		})
		progress = len(open)-len(known) < count
	}
	return len(open) == 0
}

func addEquals(known columnSet, conds []*expr.Expr) {
	for _, cond := range conds {
		if cond.Op == expr.OpEq && cond.Args[0].Op == expr.OpColumn && cond.Args[1].Op == expr.OpColumn {
			if a, b := cond.Args[0].Column, cond.Args[1].Column; known[a] || known[b] {
				known[a], known[b] = true, true
			}
		}
	}
}

// changed counts each changed row of the join under the first input whose row in it
// has changed. The inputs before that one are therefore read as kept.
func (n *inner) changed(p *planner, at moment) (plans []plan.Node) {
	for first, input := range n.inputs {
		if first > 0 && p.building { // nothing is kept
			p.try(input, at)
			continue
		}
		var others []search
		for i, other := range n.inputs {
			if i < first {
				others = append(others, search{other, kept})
			} else if i > first {
				others = append(others, search{other, at})
			}
		}
		for _, rows := range input.changed(p, at) {
			plans = append(plans, joinAll(p, rows, others, n.conds))
		}
	}
	return plans
}

func (n *inner) find(p *planner, at moment, from plan.Node, conds []*expr.Expr) plan.Node {
	return joinAll(p, from, mapped(n.inputs, func(input searchable) search { return search{input, at} }), slices.Concat(n.conds, conds))
}

type search struct {
	input searchable
	at    moment
}

// joinAll takes next whichever input the rows so far narrow best.
func joinAll(p *planner, rows plan.Node, searches []search, conds []*expr.Expr) plan.Node {
	searches = slices.Clone(searches)
	for len(searches) > 0 {
		next, best := 0, -1
		var now, later []*expr.Expr
		for i, s := range searches {
			known := setOf(rows.Columns(), s.input.columns())
			ready, rest := lists.Partition(conds, func(cond *expr.Expr) bool { return known.covers(cond) && (len(searches) == 1 || isSafe(cond)) })
			if score := narrowing(s.input, ready); score > best {
				next, best, now, later = i, score, ready, rest
			}
		}
		rows, conds = searches[next].input.find(p, searches[next].at, rows, now), later
		searches = slices.Delete(searches, next, next+1)
	}
	return filter(rows, conds...)
}
