package optimize

import (
	"github.com/tenondb/tenon/internal/plan"
)

// A Mode says how much the optimiser does.
type Mode uint8

// The modes. Off and Always are for finding faults: each must give the answer that On does.
const (
	On     Mode = iota
	Off         // only what a plan needs in order to run
	Always      // also the rewrites that are valid but not expected to pay
)

// unoptimized returns root with joins for its subqueries, and keys and a build side for
// each join.
func (o *optimizer) unoptimized(root plan.Node) plan.Node {
	if o.Strategy != plan.BuildLeft && o.Strategy != plan.BuildRight && o.Strategy != plan.Symmetric {
		o.Strategy = plan.Hash
	}
	main := o.unnestAll(root)
	eachPlan(main, func(n plan.Node) plan.Node { return bottomUp(bottomUp(n, o.estimate), o.finish) })
	return main.Plan
}

// isPinned reports whether a join must stay where it was written, between its two sides.
func (o *optimizer) isPinned(n *plan.Join) bool {
	return n.Written && o.CollapseLimit > 0 && o.CollapseLimit < MaxRelations && writtenRelations(n) > o.CollapseLimit
}

// writtenRelations counts the items that a tree of explicit JOINs brings together.
func writtenRelations(node plan.Node) int {
	switch n := node.(type) {
	case *plan.Join:
		if n.Written {
			return writtenRelations(n.Left) + writtenRelations(n.Right)
		}
	case *plan.Project, *plan.Filter:
		return writtenRelations(*n.Inputs()[0])
	}
	return 1
}
