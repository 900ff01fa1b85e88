package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

// maxInlinedScans bounds what the copies of one WITH query may add to a plan.
const maxInlinedScans = 12

// inlineCheapShared gives each reader its own copy of a WITH query that makes about as many rows
// as it reads. Keeping those costs more than making them again, and a copy takes its reader's
// conditions and run-time filters.
func (o *optimizer) inlineCheapShared(main *plan.Shared) {
	for _, shared := range sharedPlans(main) {
		if !shared.Optional {
			continue
		}
		var readers []*plan.SharedScan
		plan.Walk(main.Plan, func(n plan.Node) {
			if scan, ok := n.(*plan.SharedScan); ok && scan.Shared == shared {
				readers = append(readers, scan)
			}
		})
		if !o.isCheapToRepeat(shared.Plan, len(readers)) || guardsReaders(main, shared, readers) {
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
	if !streams || scans*readers > maxInlinedScans || isVolatile(root) {
		return false
	}
	if o.Mode == Always || read < minTransferRows {
		return o.Mode == Always
	}
	trial, _ := o.clone(root)
	return 2*bottomUp(o.simplifyAndPush(trial, nil), o.estimate).Info().EstimatedRows >= read
}

// guardsReaders reports whether a condition on a Shared's rows may fail. In a copy it could
// move below a join, and meet rows that the join would have dropped.
func guardsReaders(main, shared *plan.Shared, readers []*plan.SharedScan) (guards bool) {
	columns, own := shared.Plan.Columns(), riskyColumns(shared.Plan)
	read, risky := columnSet{}, columnSet{}
	for _, reader := range readers {
		for i, c := range reader.Cols {
			if read.add(c); own.has(columns[reader.Fields[i]].ID) {
				risky.add(c)
			}
		}
	}
	for _, each := range sharedPlans(main) {
		read.addDerived(each.Plan, read.touches)
		risky.addDerived(each.Plan, func(e *expr.Expr) bool { return e.CanFail() || risky.touches(e) })
	}
	mayFail := func(cond *expr.Expr) bool { return read.touches(cond) && (cond.CanFail() || risky.touches(cond)) }
	plan.Walk(main.Plan, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Filter:
			guards = guards || slices.ContainsFunc(conjuncts(n.Conds), mayFail)
		case *plan.Join:
			guards = guards || slices.ContainsFunc(conjuncts(n.Conds), mayFail) || n.Test != nil && mayFail(n.Test)
		case *plan.AsOfJoin:
			guards = guards || slices.ContainsFunc(conjuncts(n.Conds), mayFail)
		}
	})
	return guards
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
