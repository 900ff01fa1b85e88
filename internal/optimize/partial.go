package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// aggregate has each data node group its own rows first.
//
//	Aggregate k: count(*)         Aggregate k: sum(n)
//	  rows                  =>      Gather, or Shuffle by k
//	                                  Aggregate k: n = count(*)
func (d *distributor) aggregate(n *plan.Aggregate, input placed) placed {
	if input.site == Spread && slices.Contains(d.inParts, plan.Node(n)) {
		if !input.together(plan.Refs(n.Keys)) {
			n.EstimatedRows = min(n.EstimatedRows*d.nodes, input.node.Info().EstimatedRows)
		}
		return d.above(n, input)
	}
	// On few rows it costs little, and is a guard against a low estimate.
	rows := n.Input.Info().EstimatedRows
	shrinks := len(n.Keys) == 0 || d.Cluster.Mode != ByCost || 2*n.EstimatedRows <= rows || rows < d.Cluster.MinRows
	if input.site == Spread && !input.together(plan.Refs(n.Keys)) && all(n.Calls, decomposable) && shrinks {
		partial := &plan.Aggregate{Input: input.node, Keys: slices.Clone(n.Keys)}
		partial.EstimatedRows = min(n.EstimatedRows*d.nodes, max(input.node.Info().EstimatedRows, d.nodes))
		partial.Calls, n.Calls = d.decompose(n.Calls)
		input = placed{node: partial, site: Spread}
	}
	return d.byGroups(n, input, n.Keys, all(n.Keys, isExact) && all(n.Calls, isRepeatable))
}

// isRepeatable reports whether a call's result is the same in whatever order rows come.
func isRepeatable(c plan.AggCall) bool {
	return decomposable(plan.AggCall{Func: c.Func}) && c.Func != "any_value" && c.Out.Type.Kind() != types.FloatKind && !c.Out.Type.NeedsKey()
}

// byGroups places a node that needs the rows that agree on some keys to be together.
func (d *distributor) byGroups(n plan.Node, input placed, keys []expr.Column, repeatable bool) placed {
	by := slices.DeleteFunc(plan.Refs(keys), func(key *expr.Expr) bool { return !hashable(key) })
	many := d.Cluster.Mode == ByShuffle || d.nodes > 1 && input.node.Info().EstimatedRows >= d.nodes*d.Cluster.MinRows
	switch {
	case input.site == Anywhere && repeatable, input.together(by):
		return d.above(n, input)
	case input.site == Spread && len(by) > 0 && many:
		return d.above(n, d.shuffle(input, hashing{keys: by}))
	}
	return d.onBroker(n, input)
}

// firstRows places a Sort or Limit on the broker. Each data node sends only the rows that
// may be among the first. Which those are may differ from run to run, so no other node repeats it.
func (d *distributor) firstRows(node plan.Node, input placed) placed {
	if input.site != Spread {
		return d.onBroker(node, input)
	}
	expect := func(rows int64) plan.Estimate {
		return plan.Estimate{EstimatedRows: min(float64(rows)*d.nodes, input.node.Info().EstimatedRows)}
	}
	switch n := node.(type) {
	case *plan.Sort:
		if n.Top > 0 {
			input.node = &plan.Sort{Estimate: expect(n.Top), Input: input.node, Keys: slices.Clone(n.Keys), Top: n.Top}
		}
	case *plan.Limit:
		if rows := n.Count + n.Offset; n.Count >= 0 && rows >= 0 {
			input.node = &plan.Limit{Estimate: expect(rows), Input: input.node, Count: rows}
		}
	}
	return d.onBroker(node, input)
}
