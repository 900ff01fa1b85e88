package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// A level is the rows that a grouping set is made from: those of the input, or the groups of
// a set with more keys.
type level struct {
	shared *plan.Shared
	set    []int
	// keys has a column for each key of the GroupingSets that the set has, and calls is what
	// makes a coarser set's results from the level's rows.
	keys  []expr.Column
	calls []plan.AggCall
	// grouped says that the rows are the set's own groups.
	grouped bool
}

// lowerGroupingSets makes a union with an Aggregate for each set. They share one pass over
// the input. Where the calls allow, that is first grouped by all keys, and each set is made
// from the smallest before it that has its keys.
func (o *optimizer) lowerGroupingSets(n *plan.GroupingSets) plan.Node {
	finest, input := level{keys: n.Keys, calls: n.Calls}, n.Input
	for key := range n.Keys {
		finest.set = append(finest.set, key)
	}
	cascades := false
	if len(n.Keys) > 0 && all(n.Calls, decomposable) {
		var partial []plan.AggCall
		partial, finest.calls = o.decompose(n.Calls)
		input, cascades = &plan.Aggregate{Input: input, Keys: appendNew(nil, n.Keys...), Calls: partial}, !o.forView
	}
	finest.shared, finest.grouped = o.share("grouping input", input), cascades
	levels, union := []level{finest}, &plan.Union{Cols: n.Columns()}
	for number, set := range n.Sets {
		from := finest
		for _, l := range levels {
			if len(l.set) < len(from.set) && isSubset(set, l.set) {
				from = l
			}
		}
		rows, keys, results := o.groupsOf(from, set)
		isSource := func(later []int) bool { return len(later) > 0 && isSubset(later, set) }
		if cascades && !isSubset(from.set, set) && slices.ContainsFunc(n.Sets[number+1:], isSource) {
			from = level{shared: o.share("grouping set", rows), set: set, keys: keys, calls: slices.Clone(from.calls), grouped: true}
			for i := range from.calls {
				from.calls[i].Args = results[i : i+1 : i+1]
			}
			levels = append(levels, from)
			rows, keys, results = o.groupsOf(from, set)
		}
		p := &plan.Project{Input: rows, Cols: o.fresh(union.Cols)}
		for i, key := range n.Keys {
			value := expr.Const(key.Type, types.Null)
			if slices.Contains(set, i) {
				value = keys[i].Ref()
			}
			p.Exprs = append(p.Exprs, value)
		}
		p.Exprs = append(p.Exprs, expr.Const(n.Set.Type, types.Value{Int: int64(number)}))
		for i, result := range results {
			p.Exprs = append(p.Exprs, resultOnEmpty(n.Calls[i], result.Ref()))
		}
		union.Branches = append(union.Branches, p)
	}
	return union
}

func isSubset(part, whole []int) bool {
	return all(part, func(key int) bool { return slices.Contains(whole, key) })
}

// groupsOf returns a set's groups, their keys as a level has them, and their calls' results.
func (o *optimizer) groupsOf(from level, set []int) (_ plan.Node, keys, results []expr.Column) {
	scan := o.scanOf(from.shared)
	renames := substitutionOf(from.shared.Plan.Columns(), plan.Refs(scan.Cols))
	keys = make([]expr.Column, len(from.keys))
	grouped := &plan.Aggregate{Input: scan, Calls: from.calls}
	for _, key := range set {
		keys[key], grouped.Keys = renames.apply(from.keys[key].Ref()).AsColumn(), appendNew(grouped.Keys, from.keys[key])
	}
	if from.grouped && isSubset(from.set, set) {
		for _, call := range from.calls {
			results = append(results, renames.apply(call.Args[0].Ref()).AsColumn())
		}
		return scan, keys, results
	}
	for _, call := range from.calls {
		results = append(results, o.ids.Column(call.Out.Name, call.Out.Type))
		renames[call.Out.ID] = results[len(results)-1].Ref()
	}
	renames.rename(grouped)
	return grouped, keys, results
}
