package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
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
