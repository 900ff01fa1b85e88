package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// Grouping early must shrink a side by this much, and the join must grow as much.
const eagerGain = 3

// aggregateBeforeJoin groups one side of a join that multiplies rows, when all the
// calls read only that side.
//
//	Aggregate b.g: sum(a.v)         Aggregate b.g: sum(s)
//	  Join a.k = b.k          =>      Join a.k = b.k
//	    a                               Aggregate a.k: s = sum(a.v)
//	    b                               b
//
// Rows that agree on all that is read of them have the same matches, so their
// partial result is repeated exactly as often as each of them was.
func (o *optimizer) aggregateBeforeJoin(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if !ok || n.Paced || len(n.Calls) == 0 || !all(n.Calls, decomposable) {
		return node
	}
	input := n.Input
	for p, ok := input.(*plan.Project); ok && len(substitutionOf(p.Cols, p.Exprs)) == 0; p, ok = input.(*plan.Project) {
		input = p.Input
	}
	join, ok := input.(*plan.Join)
	if !ok || join.Kind != plan.InnerJoin || slices.ContainsFunc(join.Conds, (*expr.Expr).Volatile) ||
		join.EstimatedRows < eagerGain*max(join.Left.Info().EstimatedRows, join.Right.Info().EstimatedRows) {
		return node
	}
	args, read := columnSet{}, setOf(n.Keys).addReads(join.Conds...)
	eachOwnRead(&plan.Aggregate{Calls: n.Calls}, func(c expr.Column) { args.add(c) })
	for _, side := range join.Inputs() {
		columns := (*side).Columns()
		early := &plan.Aggregate{Input: *side, Keys: read.keep(columns)}
		// Without keys an empty side would gain a row, and grouping merges values
		// that are equal but print differently.
		if len(args.keep(columns)) < len(args) || len(early.Keys) == 0 || !all(early.Keys, isExact) ||
			o.estimate(early).Info().EstimatedRows*eagerGain > (*side).Info().EstimatedRows {
			continue
		}
		late := &plan.Aggregate{Input: join, Keys: n.Keys}
		early.Calls, late.Calls = o.decompose(n.Calls)
		renames := o.renameCalls(late)
		*side = o.estimate(early)
		o.estimate(join)
		return o.estimate(emptyGroups(o.estimate(late), n.Keys, n.Calls, renames))
	}
	return node
}

func isExact(c expr.Column) bool { return !c.Type.NeedsKey() && c.Type.Kind() != types.FloatKind }
