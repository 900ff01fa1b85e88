package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

var bigint = types.Of(types.Int8)

// unnest turns every subquery and lateral reference into plain joins, innermost
// first. It returns new nodes, as one subquery may stand in several places.
func (o *optimizer) unnest(original plan.Node) plan.Node {
	if asOf, ok := original.(*plan.AsOfJoin); ok {
		return o.unnestAsOf(asOf)
	}
	n := plan.Copy(original)
	if f, ok := n.(*plan.Filter); ok {
		f.Conds = conjuncts(f.Conds)
		sinkBelowLateral(f)
	}
	mapInputs(n, o.unnest)
	switch n := n.(type) {
	case *plan.SharedScan:
		if shared := n.Shared; !o.unnested[shared] {
			o.unnested[shared] = true
			shared.Plan = exactly(o.unnest(shared.Plan), shared.Plan.Columns())
		}
	case *plan.Filter:
		return o.unnestFilter(n.Input, n.Conds)
	case *plan.Project:
		for i := range n.Exprs {
			n.Exprs[i] = o.unnestExpr(&n.Input, n.Exprs[i], nil)
		}
	case *plan.Join:
		return o.unnestJoin(n)
	case *plan.GroupingSets:
		return o.lowerGroupingSets(n)
	}
	return n
}

func conjuncts(conds []*expr.Expr) []*expr.Expr {
	if len(conds) == 0 {
		return nil
	}
	return expr.And(conds...).Conjuncts()
}

// sinkBelowLateral filters the left of a lateral join early, because that side may
// have to be computed whole.
func sinkBelowLateral(f *plan.Filter) {
	join, ok := f.Input.(*plan.Join)
	if !ok || !leadsToLateral(join) {
		return
	}
	left, join := setOf(join.Left.Columns()), plan.Copy(join).(*plan.Join)
	sunk, kept := lists.Partition(f.Conds, func(c *expr.Expr) bool { return !c.HasSubquery() && !c.Volatile() && left.covers(c) })
	f.Input, f.Conds, join.Left = join, kept, filter(join.Left, sunk)
}

func leadsToLateral(n plan.Node) bool {
	join, ok := n.(*plan.Join)
	if !ok || join.Kind.PadsLeft() {
		return false
	}
	_, plain := join.Right.(*plan.Scan)
	return !plain && len(freeColumns(join.Right)) > 0 || leadsToLateral(join.Left)
}

// unnestFilter makes semi and anti joins of the conditions that are only a subquery.
func (o *optimizer) unnestFilter(input plan.Node, conds []*expr.Expr) plan.Node {
	nested, plain := lists.Partition(conds, (*expr.Expr).HasSubquery)
	if input = filter(input, plain); len(nested) == 0 {
		return input
	}
	columns := input.Columns()
	for _, cond := range nested {
		kind, inner := plan.SemiJoin, cond
		for inner.Op == expr.OpNot {
			kind, inner = plan.SemiJoin+plan.AntiJoin-kind, inner.Args[0]
		}
		sub, _ := inner.Subquery.(*plan.Subquery)
		if sub != nil && (sub.Kind == plan.ExistsSubquery || sub.Kind == plan.AnySubquery && kind == plan.SemiJoin && !isRangeTest(sub)) {
			right, test := o.prepare(&input, sub)
			input = o.apply(&plan.Join{Kind: kind, Left: input, Right: right, Conds: test})
		} else {
			cond = o.unnestExpr(&input, cond, nil)
			input = filter(input, []*expr.Expr{cond})
		}
	}
	return exactly(input, columns)
}

// prepare returns a subquery's plan, unnested and under ids of its own, and its
// test if it has one.
func (o *optimizer) prepare(input *plan.Node, sub *plan.Subquery) (right plan.Node, test []*expr.Expr) {
	right, renames := o.clone(exactly(o.unnest(sub.Plan), sub.Plan.Columns()))
	if sub.Kind == plan.ExistsSubquery {
		right = anyRowOf(right)
	}
	if sub.Test != nil {
		test = []*expr.Expr{renames.apply(o.unnestExpr(input, sub.Test, nil))}
	}
	return right, test
}

// anyRowOf drops what cannot change whether n has a row.
func anyRowOf(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Project:
		return anyRowOf(n.Input)
	case *plan.Sort:
		return anyRowOf(n.Input)
	case *plan.Limit:
		if n.Count != 0 && n.Offset == 0 {
			return anyRowOf(n.Input)
		}
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return anyRowOf(n.Input)
		}
	}
	if len(freeColumns(node)) == 0 {
		return &plan.Limit{Input: node, Count: 1}
	}
	return node
}

// unnestExpr joins e's subqueries to input, and returns e over the result. guard,
// unless nil, holds for the rows that need e.
func (o *optimizer) unnestExpr(input *plan.Node, e, guard *expr.Expr) *expr.Expr {
	if e.Op != expr.OpSubquery {
		if !e.HasSubquery() {
			return e
		}
		args := slices.Clone(e.Args)
		for i, arg := range args {
			if arg.HasSubquery() {
				args[i] = o.unnestExpr(input, arg, guardOf(e, args[:i], guard))
			}
		}
		return e.WithArgs(args...)
	}
	sub := e.Subquery.(*plan.Subquery)
	right, test := o.prepare(input, sub)
	test = o.mask(input, right, test, guard)
	switch {
	case sub.Kind == plan.ScalarSubquery:
		return o.unnestScalar(input, right, guard != nil)
	case isRangeTest(sub):
		return o.unnestRangeTest(input, right, test[0])
	}
	join := &plan.Join{Kind: plan.MarkJoin, Left: *input, Right: right, Mark: o.ids.Column("subquery", expr.Boolean)}
	if len(test) > 0 {
		join.Test = test[0]
	}
	*input = o.apply(join)
	return join.Mark.Ref()
}

// unnestScalar makes the subquery an aggregate, which has one row for each outer
// row. Having several is an error only where the value is read.
func (o *optimizer) unnestScalar(input *plan.Node, right plan.Node, guarded bool) *expr.Expr {
	value := right.Columns()[0].Ref()
	if !hasOneRow(right) && hasAtMostOneRow(right) && len(freeColumns(right)) > 0 {
		*input = o.apply(&plan.Join{Kind: plan.LeftJoin, Left: *input, Right: right})
		return value
	}
	if !hasOneRow(right) {
		rows, first := o.ids.Column("rows", bigint), o.ids.Column(value.Name, value.Type)
		right = &plan.Aggregate{Input: right, Calls: []plan.AggCall{
			{Out: rows, Func: "count"}, {Out: first, Func: "any_value", Args: right.Columns()[:1]},
		}}
		value = first.Ref()
		if !hasAtMostOneRow(*right.Inputs()[0]) {
			value = expr.OnlyRow(rows.Ref(), value)
		}
	}
	correlated := len(freeColumns(right)) > 0
	if !correlated && !guarded {
		// Computed once, the value can be a join key.
		var columns []expr.Column
		right, columns = o.extend(right, []*expr.Expr{value})
		value = columns[0].Ref()
	}
	for p, ok := right.(*plan.Project); ok && (correlated || guarded && !slices.ContainsFunc(p.Exprs, (*expr.Expr).Volatile)); p, ok = right.(*plan.Project) {
		if computingLayers(p) > 3 {
			break
		}
		right, value = p.Input, substitutionOf(p.Cols, p.Exprs).apply(value)
	}
	*input = o.apply(&plan.Join{Left: *input, Right: right})
	return value
}

// isRangeTest reports whether sub is x < ANY (…) or its kin, on a plain column.
func isRangeTest(sub *plan.Subquery) bool {
	if sub.Kind != plan.AnySubquery || sub.Test.HasSubquery() {
		return false
	}
	test, own := negationFree(sub.Test), setOf(sub.Plan.Columns())
	return test.Op >= expr.OpLt && test.Op <= expr.OpGe && !own.touches(test.Args[0]) && own.covers(test.Args[1]) && !test.Volatile()
}

func negationFree(test *expr.Expr) *expr.Expr {
	if test.Op == expr.OpNot && test.Args[0].Op.IsComparison() {
		return expr.Predicate(test.Args[0].Op.Negate(), test.Args[0].Args...)
	}
	return test
}

// unnestRangeTest compares with the set's extreme, and not with each of its rows:
//
//	x < ANY (S)  =>  count(*) > 0 AND (x < max(S) OR (S has a NULL AND NULL))
func (o *optimizer) unnestRangeTest(input *plan.Node, right plan.Node, test *expr.Expr) *expr.Expr {
	test = negationFree(test)
	right, args := o.extend(right, test.Args[1:])
	function := "min"
	if test.Op == expr.OpLt || test.Op == expr.OpLe {
		function = "max"
	}
	rows, values, extreme := o.ids.Column("rows", bigint), o.ids.Column("values", bigint), o.ids.Column(function, args[0].Type)
	*input = o.apply(&plan.Join{Left: *input, Right: &plan.Aggregate{Input: right, Calls: []plan.AggCall{
		{Out: rows, Func: "count"}, {Out: values, Func: "count", Args: args}, {Out: extreme, Func: function, Args: args},
	}}})
	unknown := expr.And(expr.Predicate(expr.OpLt, values.Ref(), rows.Ref()), expr.Const(expr.Boolean, types.Null))
	return expr.And(expr.Predicate(expr.OpGt, rows.Ref(), expr.Bigint(0)), expr.Or(test.WithArgs(test.Args[0], extreme.Ref()), unknown))
}

// unnestJoin attaches each subquery of a join's condition to the side that it reads.
func (o *optimizer) unnestJoin(n *plan.Join) plan.Node {
	nested, plain := lists.Partition(conjuncts(n.Conds), (*expr.Expr).HasSubquery)
	if n.Conds = plain; len(nested) == 0 {
		return o.apply(n)
	}
	if n.Kind == plan.InnerJoin {
		return o.unnestFilter(o.apply(n), nested)
	}
	columns, left, right := n.Columns(), setOf(n.Left.Columns()), setOf(n.Right.Columns())
	var attach func(e *expr.Expr) *expr.Expr
	attach = func(e *expr.Expr) *expr.Expr {
		if e.Op != expr.OpSubquery {
			return e.MapArgs(attach)
		}
		var readsLeft, readsRight bool
		eachRead(e, func(c expr.Column) {
			readsLeft, readsRight = readsLeft || left.has(c.ID), readsRight || right.has(c.ID)
		})
		switch {
		case !readsRight:
			return o.unnestExpr(&n.Left, e, expr.True)
		case !readsLeft:
			return o.unnestExpr(&n.Right, e, expr.True)
		}
		return e
	}
	for i := range nested {
		nested[i] = attach(nested[i])
	}
	if n.Conds = append(n.Conds, nested...); !slices.ContainsFunc(nested, (*expr.Expr).HasSubquery) {
		return exactly(o.apply(n), columns)
	}
	return exactly(o.joinAsLateral(n), columns)
}

// joinAsLateral runs an outer join whose subquery reads both sides, as a lateral
// join to the rows that meet the condition.
func (o *optimizer) joinAsLateral(n *plan.Join) plan.Node {
	if n.Kind == plan.RightJoin {
		n.Kind, n.Left, n.Right = plan.LeftJoin, n.Right, n.Left
	}
	if n.Kind != plan.FullJoin {
		return o.apply(&plan.Join{Kind: n.Kind, Left: n.Left, Right: o.unnestFilter(n.Right, n.Conds)})
	}
	// The right rows that match nothing are added by an anti join the other way.
	columns, leftCount := n.Columns(), len(n.Left.Columns())
	original := []plan.Node{n.Left, n.Right}
	branch := func(kind plan.JoinKind, outer int) plan.Node {
		var sides [2]plan.Node
		for i, side := range original {
			copied, _ := o.clone(side)
			sides[i] = &plan.Project{Input: copied, Cols: side.Columns(), Exprs: plan.Refs(copied.Columns())}
		}
		joined := o.apply(&plan.Join{Kind: kind, Left: sides[outer], Right: o.unnestFilter(sides[1-outer], n.Conds)})
		out := &plan.Project{Input: joined, Cols: o.fresh(columns), Exprs: plan.Refs(columns)}
		for i := 0; kind == plan.AntiJoin && i < leftCount; i++ {
			out.Exprs[i] = expr.Const(columns[i].Type, types.Null)
		}
		renamed, _ := o.clone(out)
		return renamed
	}
	return &plan.Union{Cols: columns, Branches: []plan.Node{branch(plan.LeftJoin, 0), branch(plan.AntiJoin, 1)}}
}
