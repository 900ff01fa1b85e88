package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

// decomposable reports whether a call's results for parts of a group give the whole's.
func decomposable(call plan.AggCall) bool {
	return !call.Distinct && slices.Contains([]string{"count", "sum", "min", "max", "any_value", "bit_and", "bit_or", "bit_xor"}, call.Func)
}

// decompose returns calls for the parts of a group, and those that combine them
// under the old ids. A count over no parts comes out NULL: see resultOnEmpty.
func (o *optimizer) decompose(calls []plan.AggCall) (partial, final []plan.AggCall) {
	for _, call := range calls {
		part := call
		part.Out = o.ids.Column(call.Out.Name, call.Out.Type)
		whole := plan.AggCall{Out: call.Out, Func: call.Func, Args: []expr.Column{part.Out}}
		if call.Func == "count" {
			whole.Func = "sum"
		}
		partial, final = append(partial, part), append(final, whole)
	}
	return partial, final
}

func sameCall(a, b plan.AggCall) bool {
	return a.Func == b.Func && a.Distinct == b.Distinct && a.Filter == b.Filter && slices.Equal(a.Args, b.Args) && slices.Equal(a.Order, b.Order)
}

func (o *optimizer) simplifyAggregate(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if !ok || len(n.Calls) == 0 {
		return node
	}
	out := plan.Pick(n, n.Keys)
	var kept []plan.AggCall
	for _, call := range n.Calls {
		if call.Func == "min" || call.Func == "max" {
			call.Distinct = false
		}
		if call.Func == "count" && !call.Distinct && all(call.Args, func(c expr.Column) bool { return columnNeverNull(n.Input, c.ID) }) {
			call.Args = nil
		}
		same := slices.IndexFunc(kept, func(other plan.AggCall) bool { return sameCall(other, call) })
		if same < 0 {
			same, kept = len(kept), append(kept, call)
		}
		out.Add(call.Out, kept[same].Out.Ref())
	}
	n.Calls = kept
	out.Input = o.splitDistinct(n)
	return out
}

// dropInnerDistinct removes a DISTINCT whose rows go through a union straight into another,
// as in a chain of UNION.
func dropInnerDistinct(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if !ok || len(n.Calls) > 0 {
		return node
	}
	if union, ok := n.Input.(*plan.Union); ok {
		for i := range union.Branches {
			place := &union.Branches[i]
			for p, ok := (*place).(*plan.Project); ok && p.OnlyPicks(); p, ok = (*place).(*plan.Project) {
				place = &p.Input
			}
			if inner, ok := (*place).(*plan.Aggregate); ok && len(inner.Calls) == 0 && len(inner.Keys) > 0 {
				*place = exactly(inner.Input, inner.Keys)
			}
		}
	}
	return node
}

// splitDistinct groups by a DISTINCT argument first, which workers can share.
//
//	Aggregate k: count(DISTINCT x), sum(y)  =>  Aggregate k: count(x), sum(s)
//	                                              Aggregate k, x: s = sum(y)
func (o *optimizer) splitDistinct(n *plan.Aggregate) plan.Node {
	distinct, others := lists.Partition(n.Calls, func(call plan.AggCall) bool { return call.Distinct })
	if len(distinct) == 0 || !all(others, decomposable) || !all(distinct, func(call plan.AggCall) bool {
		return (call.Func == "count" || call.Func == "sum") && call.Filter.ID == 0 && slices.Equal(call.Args, distinct[0].Args)
	}) {
		return n
	}
	partial, final := o.decompose(others)
	outer := &plan.Aggregate{Keys: n.Keys, Input: &plan.Aggregate{Input: n.Input, Keys: appendNew(n.Keys, distinct[0].Args...), Calls: partial}}
	for _, call := range slices.Concat(distinct, final) {
		call.Distinct = false
		outer.Calls = append(outer.Calls, call)
	}
	return emptyGroups(outer, n.Keys, n.Calls, o.renameCalls(outer))
}

// renameCalls gives n's calls new ids, and returns the way from the old to them.
func (o *optimizer) renameCalls(n *plan.Aggregate) substitution {
	renames := substitution{}
	n.Calls = slices.Clone(n.Calls)
	for i, call := range n.Calls {
		n.Calls[i].Out = o.ids.Column(call.Out.Name, call.Out.Type)
		renames[call.Out.ID] = n.Calls[i].Out.Ref()
	}
	return renames
}
