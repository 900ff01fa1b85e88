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
	wanted := map[*plan.Shared][]*expr.Expr{}
	var noteReaders func(node plan.Node, conds []*expr.Expr)
	noteReaders = func(node plan.Node, conds []*expr.Expr) {
		switch n := node.(type) {
		case *plan.Filter:
			noteReaders(n.Input, n.Conds)
		case *plan.SharedScan:
			wanted[n.Shared] = append(wanted[n.Shared], wantedBy(n, conds))
		default:
			for _, input := range n.Inputs() {
				noteReaders(*input, nil)
			}
		}
	}
	for _, shared := range slices.Backward(sharedPlans(main)) {
		var conds []*expr.Expr
		if arms := wanted[shared]; len(arms) > 0 && !slices.ContainsFunc(arms, expr.True.Equal) && !isVolatile(shared.Plan) {
			conds = append(conds, o.simplify(expr.Or(withoutRepeats(arms)...)))
		}
		columns := shared.Plan.Columns()
		if shared.Plan = exactly(o.simplifyAndPush(shared.Plan, conds), columns); shared == main || wanted[shared] != nil {
			noteReaders(shared.Plan, nil)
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
	var visit func(node plan.Node)
	visit = func(node plan.Node) {
		for _, input := range node.Inputs() {
			visit(*input)
		}
		switch n := node.(type) {
		case *plan.Project:
			for i, e := range n.Exprs {
				if e.CanFail() || risky.touches(e) {
					risky.add(n.Cols[i])
				}
			}
		case *plan.Union:
			for _, branch := range n.Branches {
				risky.add(keepAt(n.Cols, branch.Columns(), risky)...)
			}
		}
	}
	visit(root)
	return risky
}

func anyExpr(root plan.Node, test func(*expr.Expr) bool) (found bool) {
	plan.Walk(root, func(n plan.Node) {
		plan.Parts{Expr: func(e **expr.Expr) { found = found || test(*e) }}.Visit(n)
	})
	return found
}

func isVolatile(root plan.Node) bool { return anyExpr(root, (*expr.Expr).Volatile) }

// maxInlinedScans bounds what the copies of one WITH query may add to a plan.
const maxInlinedScans = 12

// inlineCheapShared gives each reader its own copy of a WITH query that makes about as many rows
// as it reads. Keeping those costs more than making them again, and a copy takes its reader's
// conditions and run-time filters.
func (o *optimizer) inlineCheapShared(main *plan.Shared) {
	plans := sharedPlans(main)
	for _, shared := range plans {
		if !shared.Optional {
			continue
		}
		readers := 0
		plan.Walk(main.Plan, func(n plan.Node) {
			if scan, ok := n.(*plan.SharedScan); ok && scan.Shared == shared {
				readers++
			}
		})
		if !o.isCheapToRepeat(shared.Plan, readers) {
			continue
		}
		eachPlan(main, func(root plan.Node) plan.Node {
			return bottomUp(root, func(n plan.Node) plan.Node {
				if scan, ok := n.(*plan.SharedScan); ok && scan.Shared == shared {
					return o.ownCopy(scan)
				}
				return n
			})
		})
	}
}

func (o *optimizer) isCheapToRepeat(root plan.Node, readers int) bool {
	scans, read, streams := 0, 0.0, true
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Scan:
			scans, read, streams = scans+1, read+n.Stats.Rows(), streams && n.Table != nil
		case *plan.Filter, *plan.Project, *plan.Join, *plan.Union:
		default:
			streams = false
		}
	})
	if !streams || scans*readers > maxInlinedScans || isVolatile(root) || anyExpr(root, mayDivideByZero) {
		return false
	}
	if o.Mode == Always || read < minTransferRows {
		return o.Mode == Always
	}
	trial, _ := o.clone(root)
	return 2*bottomUp(o.simplifyAndPush(trial, nil), o.estimate).Info().EstimatedRows >= read
}

// ownCopy returns a plan for the rows of a reader that shares nothing.
func (o *optimizer) ownCopy(reader *plan.SharedScan) plan.Node {
	copied, _ := o.clone(reader.Shared.Plan)
	p, columns := &plan.Project{Input: copied}, copied.Columns()
	for i, c := range reader.Cols {
		p.Add(c, columns[reader.Fields[i]].Ref())
	}
	return p
}
