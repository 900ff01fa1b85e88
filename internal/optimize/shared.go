package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

// pushAllFilters moves the conditions of each plan down. A Shared keeps only the rows that
// one of its readers wants, so it has its turn after them.
//
//	Filter year = 1, Filter year = 2        Filter year = 1, Filter year = 2
//	  Shared                           =>     Shared
//	    Aggregate year                          Aggregate year
//	                                              Filter year = 1 OR year = 2
func (o *optimizer) pushAllFilters(main *plan.Shared) {
	plans, wanted := sharedPlans(main), map[*plan.Shared][]*expr.Expr{}
	var push func(shared *plan.Shared, conds []*expr.Expr)
	var noteReaders func(node plan.Node, conds []*expr.Expr)
	push = func(shared *plan.Shared, conds []*expr.Expr) {
		columns := shared.Plan.Columns()
		shared.Plan = exactly(o.simplifyAndPush(shared.Plan, conds), columns)
		noteReaders(shared.Plan, nil)
	}
	noteReaders = func(node plan.Node, conds []*expr.Expr) {
		switch n := node.(type) {
		case *plan.Filter:
			noteReaders(n.Input, n.Conds)
		case *plan.SharedScan:
			// A copy that a rule has just made has no turn, yet may read others that do.
			if wanted[n.Shared] == nil && !slices.Contains(plans, n.Shared) {
				push(n.Shared, nil)
			}
			wanted[n.Shared] = append(wanted[n.Shared], wantedBy(n, conds))
		default:
			for _, input := range n.Inputs() {
				noteReaders(*input, nil)
			}
		}
	}
	for _, shared := range slices.Backward(plans) {
		switch arms := wanted[shared]; {
		case arms == nil && shared != main: // its readers are gone
		case arms == nil || slices.ContainsFunc(arms, expr.True.Equal) || isVolatile(shared.Plan):
			push(shared, nil)
		default:
			push(shared, []*expr.Expr{o.simplify(expr.Or(withoutRepeats(arms)...))})
		}
	}
}

// wantedBy restates a reader's conditions in the columns of its Shared. It leaves out those that
// could fail on rows which only the Shared's own conditions keep from them.
func wantedBy(reader *plan.SharedScan, conds []*expr.Expr) *expr.Expr {
	if len(conds) == 0 {
		return expr.True
	}
	columns, safe, renames := reader.Shared.Plan.Columns(), columnSet{}, substitution{}
	risky := riskyColumns(reader.Shared.Plan)
	for i, c := range reader.Cols {
		if own := columns[reader.Fields[i]]; !risky.has(own.ID) {
			renames[c.ID] = own.Ref()
			safe.add(c)
		}
	}
	kept, _ := lists.Partition(conds, func(c *expr.Expr) bool { return safe.covers(c) && !c.CanFail() && !c.Volatile() })
	return expr.And(renames.applyAll(kept)...)
}

// riskyColumns returns those whose computing may fail.
func riskyColumns(root plan.Node) columnSet {
	risky := columnSet{}
	risky.addDerived(root, func(e *expr.Expr) bool { return e.CanFail() || risky.touches(e) })
	return risky
}

// addDerived adds, from the bottom up, the columns whose expressions pass a test, and those
// that unions make of the columns in s.
func (s columnSet) addDerived(node plan.Node, test func(*expr.Expr) bool) {
	for _, input := range node.Inputs() {
		s.addDerived(*input, test)
	}
	switch n := node.(type) {
	case *plan.Project:
		for i, e := range n.Exprs {
			if test(e) {
				s.add(n.Cols[i])
			}
		}
	case *plan.Union:
		for _, branch := range n.Branches {
			s.add(keepAt(n.Cols, branch.Columns(), s)...)
		}
	}
}

func isVolatile(root plan.Node) (found bool) {
	plan.Walk(root, plan.Parts{Expr: func(e **expr.Expr) { found = found || (*e).Volatile() }}.Visit)
	return found
}
