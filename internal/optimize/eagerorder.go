package optimize

import (
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

// noteGrouping tells the joins below an Aggregate which of their columns its groups keep apart.
func (o *optimizer) noteGrouping(n *plan.Aggregate) {
	bottom, conds, computed := belowComputation(n.Input)
	if _, ok := bottom.(*plan.Join); !ok || !mayGroupEarly(n) {
		return
	}
	kept := append(conds, computed.applyAll(plan.Refs(n.Keys))...)
	for _, call := range n.Calls {
		for _, arg := range computed.applyAll(plan.Refs(call.Args)) {
			if call.Distinct || arg.CanFail() {
				kept = append(kept, arg)
			}
		}
	}
	if o.groupings == nil {
		o.groupings = map[plan.Node][]*expr.Expr{}
	}
	o.groupings[bottom] = kept
}

// searchForGroups returns the given tree or, if that multiplies rows under an Aggregate, the
// one that is cheapest when each of its parts is grouped first.
func (g *joinGraph) searchForGroups(root plan.Node, tree *joinTree) *joinTree {
	if len(g.groupings) == 0 || len(g.relations) < 3 {
		return tree
	}
	kept, grouped := g.groupings[root]
	if joined, largest := tree.extremes(); !grouped || joined < eagerGain*largest {
		return tree
	}
	// A column is needed for as long as some relation that it waits for is not joined.
	const forever = ^relSet(0)
	wait := func(e *expr.Expr, until relSet) {
		eachRead(e, func(c expr.Column) {
			if in := g.reads(c.Ref()); in != 0 {
				g.needs = append(g.needs, need{c.ID, in, until, g.domain(c.Ref())})
			}
		})
	}
	for _, e := range kept {
		wait(e, forever)
	}
	for _, c := range g.conds {
		wait(c.cond, c.reads)
	}
	for i, r := range g.relations {
		if r.join != nil {
			wait(expr.And(r.join.Conds...), r.requires|1<<i)
		}
	}
	g.grouped = true
	return g.search()
}

// A need is a column of one relation that is read once some others have joined.
type need struct {
	column    expr.ColumnID
	in, until relSet
	domain    float64
}

// extremes returns the most rows of any join in t, and of any relation.
func (t *joinTree) extremes() (joined, leaf float64) {
	if t.left == nil {
		return 0, t.rows
	}
	leftJoined, leftLeaf := t.left.extremes()
	rightJoined, rightLeaf := t.right.extremes()
	return max(t.rows, leftJoined, rightJoined), max(leftLeaf, rightLeaf)
}

// shrinkage returns the share of a set's rows that is left when they are grouped by all that
// is still needed of them.
func (g *joinGraph) shrinkage(set relSet, rows float64) float64 {
	if !g.grouped {
		return 1
	}
	groups, counted := 1.0, columnSet{}
	for _, c := range g.classes {
		if c.in&set != 0 && !set.contains(c.in) {
			groups *= c.memberIn(set).domain
			for _, m := range c.members {
				counted.add(m.column.AsColumn())
			}
		}
	}
	for _, n := range g.needs {
		if set.contains(n.in) && !set.contains(n.until) && !counted.has(n.column) {
			groups, counted[n.column] = groups*n.domain, struct{}{}
		}
	}
	if groups*eagerGain > rows {
		return 1
	}
	return groups / rows
}
