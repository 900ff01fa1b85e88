package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// lowerGroupingSets makes a union with an Aggregate for each set. They share one
// pass over the input, which is first grouped by all keys where the calls allow.
func (o *optimizer) lowerGroupingSets(n *plan.GroupingSets) plan.Node {
	input, calls := n.Input, n.Calls
	if len(n.Keys) > 0 && all(calls, decomposable) {
		var partial []plan.AggCall
		partial, calls = o.decompose(calls)
		input = &plan.Aggregate{Input: input, Keys: appendNew(nil, n.Keys...), Calls: partial}
	}
	shared, union := o.share("grouping input", input), &plan.Union{Cols: n.Columns()}
	for number, set := range n.Sets {
		scan := o.scanOf(shared)
		grouped := &plan.Aggregate{Input: scan, Calls: calls}
		for _, key := range set {
			grouped.Keys = appendNew(grouped.Keys, n.Keys[key])
		}
		renames := substitutionOf(input.Columns(), plan.Refs(scan.Cols))
		for _, call := range calls {
			renames[call.Out.ID] = o.ids.Column(call.Out.Name, call.Out.Type).Ref()
		}
		renames.rename(grouped)

		p := &plan.Project{Input: grouped, Cols: o.fresh(union.Cols)}
		for i, key := range n.Keys {
			value := expr.Const(key.Type, types.Null)
			if slices.Contains(set, i) {
				value = renames.apply(key.Ref())
			}
			p.Exprs = append(p.Exprs, value)
		}
		p.Exprs = append(p.Exprs, expr.Const(n.Set.Type, types.Value{Int: int64(number)}))
		for i, call := range grouped.Calls {
			p.Exprs = append(p.Exprs, resultOnEmpty(n.Calls[i], call.Out.Ref()))
		}
		union.Branches = append(union.Branches, p)
	}
	return union
}
