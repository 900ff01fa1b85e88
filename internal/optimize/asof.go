package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

// unnestAsOf leaves an ASOF join with Keys, and with Conds that read only its left side.
// A condition of ON that reads only the right side chooses the candidates, so it goes below.
func (o *optimizer) unnestAsOf(n *plan.AsOfJoin) plan.Node {
	left, right := setOf(n.Left.Columns()), setOf(n.Right.Columns())
	all := append(conjuncts(n.Conds), n.Bounds[0].Condition())
	plain := !slices.ContainsFunc(all, (*expr.Expr).HasSubquery) && !slices.ContainsFunc(all, (*expr.Expr).Volatile) &&
		setOf(n.Columns()).covers(expr.And(all...)) && len(left.keep(freeColumns(n.Right))) == 0

	search := plan.Copy(n).(*plan.AsOfJoin)
	var ofRight []*expr.Expr
	ofRight, search.Conds = lists.Partition(conjuncts(n.Conds), right.covers)
	if takeKeys(&search.Join); !plain || slices.ContainsFunc(search.Conds, right.touches) {
		return o.unnest(o.rankAllPairs(n, all))
	}
	search.Left, search.Right, search.Strategy = o.unnest(n.Left), o.unnest(filter(n.Right, ofRight)), plan.BuildRight
	return search
}

// rankAllPairs spells out an ASOF join that one search cannot answer: it numbers the left
// rows, joins on all conditions, and keeps the nearest pair of each number.
func (o *optimizer) rankAllPairs(n *plan.AsOfJoin, conds []*expr.Expr) plan.Node {
	numbered := func(input plan.Node) (*plan.Window, expr.Column) {
		number := o.ids.Column("row_number", bigint)
		return &plan.Window{Input: input, Calls: []plan.WindowCall{{AggCall: plan.AggCall{Out: number, Func: "row_number"}}}}, number
	}
	left, row := numbered(n.Left)
	pairs, at := o.extend(&plan.Join{Kind: n.Kind, Left: left, Right: n.Right, Conds: conds}, []*expr.Expr{n.Bounds[0].Right})
	ranked, rank := numbered(pairs)
	ranked.Partition, ranked.Order = []expr.Column{row}, []plan.SortKey{{Column: at[0], Descending: !isUpper(n.Bounds[0].Op)}}
	return plan.Pick(filter(ranked, []*expr.Expr{expr.Predicate(expr.OpEq, rank.Ref(), expr.Bigint(1))}), n.Columns())
}

// pushIntoAsOf thins the right side only by whole keys. Any other condition on its
// columns must see the row that was nearest.
func (o *optimizer) pushIntoAsOf(n *plan.AsOfJoin, above []*expr.Expr) plan.Node {
	toLeft, above := lists.Partition(above, setOf(n.Left.Columns()).covers)
	if n.Kind == plan.InnerJoin {
		toLeft, n.Conds = append(toLeft, n.Conds...), nil
	}
	var equalities []*expr.Expr
	for _, key := range n.Keys {
		equalities = append(equalities, key.Condition())
	}
	toRight := acrossEqualities(toLeft, equalities, setOf(n.Right.Columns()))
	n.Left, n.Right = o.pushFilters(n.Left, toLeft), o.pushFilters(n.Right, toRight)
	return filter(n, cheapFirst(above))
}

// pushAsOf is push for an ASOF join, which reads no outer column itself.
func (d *domain) pushAsOf(n *plan.AsOfJoin) (_ plan.Node, carried []expr.Column) {
	if n.Left, carried = d.push(n.Left); d.depends(n.Right) {
		var right []expr.Column
		n.Right, right = d.push(n.Right)
		for i := range right {
			n.Keys = append(slices.Clip(n.Keys), plan.JoinKey{Left: carried[i].Ref(), Right: right[i].Ref(), NullsMatch: true})
		}
	}
	return n, carried
}
