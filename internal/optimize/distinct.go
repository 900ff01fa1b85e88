package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// splitDistinct groups by a DISTINCT argument first, which workers can share.
//
//	Aggregate k: count(DISTINCT x) FILTER f, sum(y)  =>  Aggregate k: count(x) FILTER m, sum(s)
//	                                                       Aggregate k, x: m = max(f), s = sum(y)
//
// A value passes a filter if any of its rows does.
func (o *optimizer) splitDistinct(n *plan.Aggregate) plan.Node {
	distinct, others := lists.Partition(n.Calls, func(call plan.AggCall) bool { return call.Distinct })
	if len(distinct) == 0 || !all(others, decomposable) || !all(distinct, func(call plan.AggCall) bool { return call.Func == "count" || call.Func == "sum" }) {
		return n
	}
	input := n.Input
	if !shareArgument(distinct) {
		if input, distinct = o.casesAsFilters(input, distinct); !shareArgument(distinct) {
			return n
		}
	}
	// A group keeps one of its equal values, such as 1 month and 30 days, which a filter may reject.
	if distinct[0].Args[0].Type.NeedsKey() && slices.ContainsFunc(distinct, func(call plan.AggCall) bool { return call.Func == "sum" && call.Filter.ID != 0 }) {
		return n
	}
	input, value := o.nullIfRejected(input, distinct)
	partial, final := o.decompose(others)
	inner := &plan.Aggregate{Input: input, Keys: appendNew(n.Keys, value), Calls: partial}
	outer := &plan.Aggregate{Keys: n.Keys, Input: inner}
	for _, call := range distinct {
		if call.Distinct, call.Args = false, []expr.Column{value}; call.Filter.ID != 0 {
			passes := plan.AggCall{Out: o.ids.Column(call.Filter.Name, expr.Boolean), Func: "max", Args: []expr.Column{call.Filter}}
			inner.Calls, call.Filter = append(inner.Calls, passes), passes.Out
		}
		call.Order = nil
		outer.Calls = append(outer.Calls, call)
	}
	outer.Calls = append(outer.Calls, final...)
	return emptyGroups(outer, n.Keys, n.Calls, o.renameCalls(outer))
}

func shareArgument(calls []plan.AggCall) bool {
	return all(calls, func(call plan.AggCall) bool { return slices.Equal(call.Args, calls[0].Args) })
}

// casesAsFilters restates each count(DISTINCT CASE WHEN f THEN x END) as one of x with the filter f.
func (o *optimizer) casesAsFilters(input plan.Node, calls []plan.AggCall) (plan.Node, []plan.AggCall) {
	old, ok := input.(*plan.Project)
	if !ok {
		return input, calls
	}
	p := &plan.Project{Input: old.Input, Cols: slices.Clone(old.Cols), Exprs: slices.Clone(old.Exprs)}
	calls = slices.Clone(calls)
	for i, call := range calls {
		e := old.Exprs[plan.Position(old.Cols, call.Args[0].ID)]
		if e.Op != expr.OpCase || len(e.Args) != 3 || call.Filter.ID != 0 || e.Volatile() {
			continue
		}
		// x is now computed for every row.
		if f, x, rest := e.Args[0], e.Args[1], e.Args[2]; rest.Op == expr.OpConst && rest.Value.Null && x.Type == e.Type && !x.CanFail() {
			calls[i].Args, calls[i].Filter = []expr.Column{o.columnOf(p, x)}, o.columnOf(p, f)
		}
	}
	return p, calls
}

// nullIfRejected returns the calls' argument, made NULL where no filter takes it, so
// that those rows add no groups.
func (o *optimizer) nullIfRejected(input plan.Node, calls []plan.AggCall) (plan.Node, expr.Column) {
	x := calls[0].Args[0]
	var filters []*expr.Expr
	for _, call := range calls {
		if call.Filter.ID == 0 {
			return input, x
		}
		filters = append(filters, call.Filter.Ref())
	}
	input, columns := o.extend(input, []*expr.Expr{expr.Case(expr.Or(filters...), x.Ref(), expr.Const(x.Type, types.Null))})
	return input, columns[0]
}
