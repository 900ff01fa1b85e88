package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// applyByDomain decorrelates any right side (Neumann and Kemper, "Unnesting
// Arbitrary Queries", 2015). It runs it once for all distinct values of the outer
// columns, which it carries along, and joins on those.
func (o *optimizer) applyByDomain(j *plan.Join, outer []expr.Column) plan.Node {
	j.Left, outer = o.withSpellings(j.Left, outer)
	leftColumns := j.Left.Columns()
	left := o.share("outer rows", j.Left)
	source := o.scanOf(left)
	distinct := &plan.Aggregate{Input: source}
	for _, c := range outer {
		distinct.Keys = append(distinct.Keys, source.Cols[plan.Position(leftColumns, c.ID)])
	}
	// The scan takes over the ids by which the rest of the plan knows the left side.
	left.Plan, _ = o.clone(left.Plan)
	rows := o.scanOf(left)
	rows.Cols = leftColumns

	d := &domain{optimizer: o, outer: outer, values: o.share("outer values", distinct)}
	right, carried := d.push(j.Right)
	j.Left, j.Right, j.Conds = rows, right, append(sameValues(outer, carried), j.Conds...)
	return j
}

// withSpellings adds the text of each column whose equal values can still be told
// apart, such as '1 day' and '24 hours', so that each gets its own answer.
func (o *optimizer) withSpellings(n plan.Node, columns []expr.Column) (plan.Node, []expr.Column) {
	exprs := plan.Refs(columns)
	for _, c := range columns {
		if text, err := expr.Coerce(c.Ref(), types.Of(types.Text), expr.Explicit, o.Env); err == nil && c.Type.NeedsKey() {
			exprs = append(exprs, text)
		}
	}
	return o.extend(n, exprs)
}

func (o *optimizer) share(name string, n plan.Node) *plan.Shared {
	shared := &plan.Shared{Name: name, Plan: n}
	o.unnested[shared] = true
	return shared
}

func sameValues(a, b []expr.Column) []*expr.Expr {
	conds := make([]*expr.Expr, len(a))
	for i := range a {
		conds[i] = expr.Predicate(expr.OpNotDistinct, a[i].Ref(), b[i].Ref())
	}
	return conds
}

// A domain is the distinct values of some outer columns.
type domain struct {
	*optimizer
	outer  []expr.Column
	values *plan.Shared
	// widened holds the Recursives whose work tables now carry the values.
	widened []expr.ColumnID
}

func (d *domain) depends(n plan.Node) (found bool) {
	plan.Walk(n, func(n plan.Node) {
		work, ok := n.(*plan.WorkScan)
		found = found || ok && slices.Contains(d.widened, work.ID)
	})
	return found || len(setOf(d.outer).keep(freeColumns(n))) > 0
}

// push returns n's rows for every value of the domain, and the columns that say which.
func (d *domain) push(node plan.Node) (_ plan.Node, carried []expr.Column) {
	if !d.depends(node) {
		values := d.scanOf(d.values)
		return &plan.Join{Left: values, Right: node}, values.Cols
	}
	switch n := node.(type) {
	case *plan.Join:
		return d.pushJoin(n)
	case *plan.AsOfJoin:
		return d.pushAsOf(n)
	case *plan.Limit:
		return d.push(d.limitAsWindow(n))
	case *plan.Union:
		carried = d.fresh(d.outer)
		n.Cols = slices.Concat(n.Cols, carried)
		d.pushPositional(n)
		return n, carried
	case *plan.Recursive:
		carried, d.widened = d.fresh(d.outer), append(d.widened, n.ID)
		n.Cols = slices.Concat(n.Cols, carried)
		d.pushPositional(n)
		return n, carried
	case *plan.WorkScan:
		carried = d.fresh(d.outer)
		n.Cols = slices.Concat(n.Cols, carried)
		return n, carried
	case *plan.SharedScan:
		return d.push(d.ownCopy(n))
	}
	input := node.Inputs()[0]
	*input, carried = d.push(*input)
	d.bind(node, carried)
	switch n := node.(type) {
	case *plan.Project:
		passThrough(n, carried)
	case *plan.Window:
		n.Partition = appendNew(n.Partition, carried...)
	case *plan.Aggregate:
		scalar := len(n.Keys) == 0
		if n.Keys = appendNew(n.Keys, carried...); scalar {
			return d.keepEmptyGroups(n, carried)
		}
	}
	return node, carried
}

// bind makes n read the carried columns in place of the outer ones.
func (d *domain) bind(n plan.Node, carried []expr.Column) {
	substitutionOf(d.outer, plan.Refs(carried)).rename(n)
}

func (d *domain) pushPositional(n plan.Node) {
	for _, input := range n.Inputs() {
		columns := (*input).Columns()
		pushed, carried := d.push(*input)
		*input = plan.Pick(pushed, slices.Concat(columns, carried))
	}
}

// keepEmptyGroups gives a row to each value for which an aggregate had no input.
func (d *domain) keepEmptyGroups(n *plan.Aggregate, carried []expr.Column) (plan.Node, []expr.Column) {
	calls := n.Calls
	renames := d.renameCalls(n)
	values := d.scanOf(d.values)
	joined := &plan.Join{Kind: plan.LeftJoin, Left: values, Right: n, Conds: sameValues(values.Cols, carried)}
	return emptyGroups(joined, values.Cols, calls, renames), values.Cols
}

func (d *domain) pushJoin(n *plan.Join) (_ plan.Node, carried []expr.Column) {
	switch {
	case !n.Kind.PadsLeft() && !d.depends(n.Right):
		n.Left, carried = d.push(n.Left)
	case (n.Kind == plan.InnerJoin || n.Kind == plan.RightJoin) && !d.depends(n.Left):
		n.Right, carried = d.push(n.Right)
	default:
		var right []expr.Column
		n.Left, carried = d.push(n.Left)
		n.Right, right = d.push(n.Right)
		d.bind(n, carried)
		n.Conds = append(n.Conds, sameValues(carried, right)...)
		if !n.Kind.PadsLeft() {
			return n, carried
		}
		either := make([]*expr.Expr, len(right))
		for i := range right {
			either[i] = &expr.Expr{Op: expr.OpCoalesce, Type: right[i].Type, Args: []*expr.Expr{right[i].Ref(), carried[i].Ref()}}
		}
		return d.extend(n, either)
	}
	d.bind(n, carried)
	return n, carried
}
