package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

// apply returns a plan for a join whose right side may read its left. The result
// has at least the join's columns, and no such reference. It tries the cheap
// rewrites before the one that always works.
func (o *optimizer) apply(j *plan.Join) plan.Node {
	if _, plain := j.Right.(*plan.Scan); plain {
		return j
	}
	outer := setOf(j.Left.Columns()).keep(freeColumns(j.Right))
	if len(outer) == 0 {
		return j
	}
	j.Conds = slices.DeleteFunc(conjuncts(j.Conds), expr.True.Equal)
	if j.Kind == plan.LeftJoin && len(j.Conds) == 0 && hasOneRow(j.Right) {
		j.Kind = plan.InnerJoin
	}
	if lifted := o.lift(j, outer); lifted != nil {
		return lifted
	}
	copied, renames := o.clone(j.Right)
	if right, conds, ok := (puller{o, setOf(outer)}).pull(copied); ok {
		restored := &plan.Project{Input: right, Cols: j.Right.Columns(), Exprs: renames.applyAll(plan.Refs(j.Right.Columns()))}
		passThrough(restored, columnSet{}.addReads(conds...).keep(right.Columns()))
		j.Right, j.Conds = restored, append(conds, j.Conds...)
		return j
	}
	return o.applyByDomain(j, outer)
}

// lift moves the top of the right side above the join, where that is the same.
func (o *optimizer) lift(j *plan.Join, outer []expr.Column) plan.Node {
	if p, ok := j.Right.(*plan.Project); ok && !j.Kind.KeepsRight() && computingLayers(p) <= 3 && !slices.ContainsFunc(p.Exprs, (*expr.Expr).Volatile) {
		inline := substitutionOf(p.Cols, p.Exprs)
		if j.Right, j.Conds = p.Input, inline.applyAll(j.Conds); j.Test != nil {
			j.Test = inline.apply(j.Test)
		}
		return o.apply(j)
	}
	if j.Kind != plan.InnerJoin {
		return nil
	}
	leftColumns := j.Left.Columns()
	below := func(input plan.Node) plan.Node {
		if one, ok := input.(*plan.Values); ok && len(one.Rows) == 1 && len(one.Cols) == 0 {
			return j.Left
		}
		return o.apply(&plan.Join{Left: j.Left, Right: input})
	}
	switch right := j.Right.(type) {
	case *plan.Filter:
		right.Input = below(right.Input)
	case *plan.Expand:
		right.Input = below(right.Input)
	case *plan.Project:
		right.Input = below(right.Input)
		passThrough(right, leftColumns)
	case *plan.Aggregate:
		if len(right.Keys) > 0 {
			return nil
		}
		copied, renames := o.clone(right)
		grouped := copied.(*plan.Aggregate)
		conds, ok := (puller{o, setOf(outer)}).pullThroughGroups(grouped, &grouped.Input, &grouped.Keys)
		if !ok {
			return nil
		}
		joined := &plan.Join{Kind: plan.LeftJoin, Left: j.Left, Right: grouped, Conds: conds}
		return filter(emptyGroups(joined, leftColumns, right.Calls, renames), j.Conds)
	default:
		return nil
	}
	return filter(j.Right, j.Conds)
}

// emptyGroups produces the calls' results from an outer join to their renamed
// groups. A row with no group counts 0, not NULL.
func emptyGroups(joined plan.Node, passed []expr.Column, calls []plan.AggCall, renames substitution) plan.Node {
	p := plan.Pick(joined, passed)
	for _, call := range calls {
		p.Add(call.Out, resultOnEmpty(call, renames.apply(call.Out.Ref())))
	}
	return p
}

func resultOnEmpty(call plan.AggCall, result *expr.Expr) *expr.Expr {
	if call.Func != "count" {
		return result
	}
	return &expr.Expr{Op: expr.OpCoalesce, Type: result.Type, Args: []*expr.Expr{result, expr.Bigint(0)}}
}

// A puller moves the conditions that read outer columns to the top of a plan.
// When it fails, the plan is left spoilt.
type puller struct {
	*optimizer
	outer columnSet
}

func (p puller) readsOuter(n plan.Node) (reads bool) {
	eachOwnRead(n, func(c expr.Column) { reads = reads || p.outer.has(c.ID) })
	return reads
}

func (p puller) depends(n plan.Node) bool { return len(p.outer.keep(freeColumns(n))) > 0 }

func (p puller) pull(node plan.Node) (_ plan.Node, conds []*expr.Expr, ok bool) {
	if !p.depends(node) {
		return node, nil, true
	}
	switch n := node.(type) {
	case *plan.Filter:
		n.Input, conds, ok = p.pull(n.Input)
		pulled, kept := lists.Partition(conjuncts(n.Conds), p.outer.touches)
		return filter(n.Input, kept), append(conds, pulled...), ok && !slices.ContainsFunc(pulled, (*expr.Expr).Volatile)
	case *plan.Project:
		if n.Input, conds, ok = p.pull(n.Input); !ok || p.readsOuter(n) {
			return nil, nil, false
		}
		// A computed column might fail on rows that the conditions no longer keep from it.
		ok = all(n.Exprs, func(e *expr.Expr) bool { return !mayDivideByZero(e) })
		passThrough(n, columnSet{}.addReads(conds...).keep(n.Input.Columns()))
	case *plan.Sort:
		n.Input, conds, ok = p.pull(n.Input)
	case *plan.Join:
		return p.pullFromJoin(n)
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			conds, ok = p.pullThroughGroups(n, &n.Input, &n.Keys)
		}
	case *plan.Window:
		conds, ok = p.pullThroughGroups(n, &n.Input, &n.Partition)
	case *plan.Limit:
		return p.pull(p.limitAsWindow(n))
	}
	return node, conds, ok && !p.readsOuter(node)
}

// mayDivideByZero looks for the failures that queries commonly guard against.
func mayDivideByZero(e *expr.Expr) bool {
	return e.Contains(func(e *expr.Expr) bool {
		return e.Op == expr.OpCall && (e.Func == "/" || e.Func == "%") && e.Args[1].Op != expr.OpConst ||
			e.Op == expr.OpCast && e.Args[0].Type.IsText() && !e.Type.IsText()
	})
}

func (p puller) pullFromJoin(n *plan.Join) (_ plan.Node, conds []*expr.Expr, ok bool) {
	if n.Kind.PadsLeft() {
		return nil, nil, false
	}
	if n.Left, conds, ok = p.pull(n.Left); !ok || n.Kind != plan.InnerJoin {
		return n, conds, ok && !p.readsOuter(n) && !p.depends(n.Right)
	}
	var fromRight, own []*expr.Expr
	n.Right, fromRight, ok = p.pull(n.Right)
	own, n.Conds = lists.Partition(conjuncts(n.Conds), p.outer.touches)
	return n, slices.Concat(conds, fromRight, own), ok
}

// pullThroughGroups pulls equalities past a grouping, by grouping on their inner
// sides too: each outer row then reads whole groups.
func (p puller) pullThroughGroups(n plan.Node, input *plan.Node, keys *[]expr.Column) (conds []*expr.Expr, ok bool) {
	if *input, conds, ok = p.pull(*input); !ok || p.readsOuter(n) {
		return nil, false
	}
	inner := setOf((*input).Columns())
	for i, cond := range conds {
		if !inner.touches(cond) {
			continue
		}
		key, isKey := splitKey(cond, inner)
		if !isKey || p.outer.touches(key.Left) {
			return nil, false
		}
		var added []expr.Column
		*input, added = p.extend(*input, []*expr.Expr{key.Left})
		*keys, conds[i] = appendNew(*keys, added...), cond.WithArgs(key.Right, added[0].Ref())
	}
	return conds, true
}

// limitAsWindow numbers the rows, so that the limit can apply to each outer row.
func (o *optimizer) limitAsWindow(n *plan.Limit) plan.Node {
	number := o.ids.Column("row_number", bigint)
	window := &plan.Window{Calls: []plan.WindowCall{{AggCall: plan.AggCall{Out: number, Func: "row_number"}}}}
	columns := n.Columns()
	window.Input, window.Order = takeOrder(n.Input)
	conds := []*expr.Expr{expr.Predicate(expr.OpGt, number.Ref(), expr.Bigint(n.Offset))}
	if last := n.Offset + n.Count; n.Count >= 0 && last >= 0 {
		conds = append(conds, expr.Predicate(expr.OpLe, number.Ref(), expr.Bigint(last)))
	}
	return plan.Pick(filter(window, conds), columns)
}

// takeOrder removes the Sort that orders n, and returns its keys, which n then has.
func takeOrder(node plan.Node) (plan.Node, []plan.SortKey) {
	var keys []plan.SortKey
	switch n := node.(type) {
	case *plan.Sort:
		return n.Input, n.Keys
	case *plan.Filter:
		n.Input, keys = takeOrder(n.Input)
	case *plan.Project:
		n.Input, keys = takeOrder(n.Input)
		for _, key := range keys {
			passThrough(n, []expr.Column{key.Column})
		}
	}
	return node, keys
}
