// Package optimize owns the rewriting of a bound plan into one that exec can run,
// and run fast. Each file holds one rule. Rules change nodes in place.
package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

// Options is the session's say in planning.
type Options struct {
	Env      *expr.Env
	Strategy plan.Strategy
	Mode     Mode
	// CollapseLimit is the most items that explicit JOINs may have and still be reordered; 0 is any.
	CollapseLimit int
	// MemoryBytes is the budget, or 0 for none. CacheBytes is how much of it joins may
	// keep between queries.
	MemoryBytes, CacheBytes int64
	// Cluster is nil if the plan is to run on one node.
	Cluster *Cluster
}

type optimizer struct {
	Options
	ids     *plan.IDs
	columns map[expr.ColumnID]*columnStats
	// unnested holds the Shared plans whose subqueries are joins already.
	unnested map[*plan.Shared]bool
	linked   bool
	// forView says that the plan is a materialized view's, whose stored state has its shape.
	forView bool
	// recursive says that estimate has met a WorkScan.
	recursive bool
	// groupings has what an Aggregate keeps apart of the join below it.
	groupings map[plan.Node][]*expr.Expr
}

// Plan returns the plan to run, with root's columns in root's order. It may rely
// on the statistics of the table versions that root was bound to.
func Plan(root plan.Node, ids *plan.IDs, options Options) (plan.Node, error) {
	if _, constant := root.(*plan.Values); constant {
		return root, nil
	}
	o := newOptimizer(ids, options)
	if o.Mode == Off {
		main := &plan.Shared{Plan: o.unoptimized(root)}
		addInlets(o.distribute(main))
		return main.Plan, nil
	}
	main := o.unnestAll(root)
	o.inlineCheapShared(main)
	o.pushAllFilters(main)
	eachPlan(main, func(n plan.Node) plan.Node { return bottomUp(bottomUp(n, dropInnerDistinct), o.simplifyAggregate) })
	o.shareCommonGroupings(main)
	pruneColumns(main, dropNone)
	eachPlan(main, func(n plan.Node) plan.Node { return o.orderJoins(bottomUp(bottomUp(n, boundSort), boundWindow)) })
	pruneColumns(main, dropMost)
	eachPlan(main, func(n plan.Node) plan.Node {
		n = bottomUp(n, o.aggregateBeforeJoin)
		n = bottomUp(n, o.closeCycle)
		n = bottomUp(n, mergeProjects)
		n = bottomUp(n, o.shareSubexpressions)
		n = bottomUp(n, o.finish)
		return bottomUp(n, o.seekScans)
	})
	exchanges := o.distribute(main) // before links, whose slots mean nothing on another node
	eachPlan(main, func(n plan.Node) plan.Node { return bottomUp(n, o.useLink) })
	if o.linked {
		pruneColumns(main, dropMost)
	}
	o.transferWithin(main, exchanges)
	return main.Plan, nil
}

// Normalize returns root with joins for its subqueries, each condition as low as it can
// go, and no unread column. It makes no choice that depends on the size of a table.
func Normalize(root plan.Node, ids *plan.IDs, env *expr.Env) plan.Node {
	o := newOptimizer(ids, Options{Env: env})
	o.forView = true
	main := o.unnestAll(root)
	eachPlan(main, func(n plan.Node) plan.Node { return o.simplifyAndPush(n, nil) })
	pruneColumns(main, dropAll)
	return main.Plan
}

func newOptimizer(ids *plan.IDs, options Options) *optimizer {
	return &optimizer{Options: options, ids: ids, columns: map[expr.ColumnID]*columnStats{}, unnested: map[*plan.Shared]bool{}}
}

func (o *optimizer) unnestAll(root plan.Node) *plan.Shared {
	return &plan.Shared{Plan: o.unnest(plan.Pick(root, root.Columns()))}
}

// simplifyAndPush returns the rows of n that meet conds. A plan may go through it only once.
func (o *optimizer) simplifyAndPush(n plan.Node, conds []*expr.Expr) plan.Node {
	n = bottomUp(n, o.simplifyNode)
	strengthenJoins(n, conds)
	return o.pushFilters(n, conds)
}

// iterates is plan.Iterates for an estimated plan. Most have no recursion, and need no walk.
func (o *optimizer) iterates(n plan.Node) bool { return o.recursive && plan.Iterates(n) }

// sharedPlans lists main and all that it reads, each after those that it reads.
func sharedPlans(main *plan.Shared) (all []*plan.Shared) {
	var visit func(n plan.Node)
	visit = func(n plan.Node) {
		if scan, ok := n.(*plan.SharedScan); ok && !slices.Contains(all, scan.Shared) {
			visit(scan.Shared.Plan)
			all = append(all, scan.Shared)
		}
		for _, input := range n.Inputs() {
			visit(*input)
		}
	}
	visit(main.Plan)
	return append(all, main)
}

// eachPlan rewrites each plan, and keeps its columns in their order.
func eachPlan(main *plan.Shared, rewrite func(plan.Node) plan.Node) {
	for _, shared := range sharedPlans(main) {
		columns := shared.Plan.Columns()
		shared.Plan = exactly(rewrite(shared.Plan), columns)
	}
}

func bottomUp(n plan.Node, rule func(plan.Node) plan.Node) plan.Node {
	mapInputs(n, func(input plan.Node) plan.Node { return bottomUp(input, rule) })
	return rule(n)
}

// mapInputs rewrites n's inputs. Those read by position keep their columns' order.
func mapInputs(n plan.Node, rewrite func(plan.Node) plan.Node) {
	for _, input := range n.Inputs() {
		switch n.(type) {
		case *plan.Union, *plan.Recursive:
			columns := (*input).Columns()
			*input = exactly(rewrite(*input), columns)
		default:
			*input = rewrite(*input)
		}
	}
}

// exactly returns n with just the given columns, in their order.
func exactly(n plan.Node, columns []expr.Column) plan.Node {
	if slices.EqualFunc(n.Columns(), columns, func(a, b expr.Column) bool { return a.ID == b.ID }) {
		return n
	}
	pick := plan.Pick(n, columns)
	pick.Estimate = *n.Info()
	return pick
}

func filter(n plan.Node, conds []*expr.Expr) plan.Node {
	if len(conds) == 0 {
		return n
	}
	return &plan.Filter{Input: n, Conds: conds}
}

// extend returns n's columns and then a new one for each expression.
func (o *optimizer) extend(n plan.Node, exprs []*expr.Expr) (plan.Node, []expr.Column) {
	p, columns := plan.Pick(n, n.Columns()), make([]expr.Column, len(exprs))
	for i, e := range exprs {
		if columns[i] = e.AsColumn(); e.Op != expr.OpColumn {
			columns[i] = o.ids.Column(e.String(), e.Type)
			p.Add(columns[i], e)
		}
	}
	if p.OnlyPicks() {
		return n, columns
	}
	return p, columns
}

// columnOf returns the column in which p computes e, adding one if there is none.
func (o *optimizer) columnOf(p *plan.Project, e *expr.Expr) expr.Column {
	at := slices.IndexFunc(p.Exprs, e.Equal)
	if at < 0 {
		at = len(p.Cols)
		p.Add(o.ids.Column(e.String(), e.Type), e)
	}
	return p.Cols[at]
}

func (o *optimizer) fresh(columns []expr.Column) []expr.Column {
	out := make([]expr.Column, len(columns))
	for i, c := range columns {
		out[i] = o.ids.Column(c.Name, c.Type)
	}
	return out
}

// scanOf returns a new reader of all columns of a Shared.
func (o *optimizer) scanOf(shared *plan.Shared) *plan.SharedScan {
	scan := &plan.SharedScan{Shared: shared, Cols: o.fresh(shared.Plan.Columns())}
	for field := range scan.Cols {
		scan.Fields = append(scan.Fields, field)
	}
	return scan
}
