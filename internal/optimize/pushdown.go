package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// pushFilters returns the rows of n that meet conds, with each condition as low
// in the plan as it can go.
func (o *optimizer) pushFilters(node plan.Node, conds []*expr.Expr) plan.Node {
	conds = slices.DeleteFunc(conjuncts(conds), expr.True.Equal)
	if slices.ContainsFunc(conds, isConst) {
		return &plan.Values{Cols: node.Columns()}
	}
	var stuck []*expr.Expr
	// through pushes the conditions that read only the given columns of n's one input.
	through := func(columns []expr.Column) {
		input := node.Inputs()[0]
		conds, stuck = lists.Partition(conds, func(c *expr.Expr) bool { return len(columns) > 0 && setOf(columns).covers(c) })
		if !o.forView && len(columns) > 0 && len(impliedBy(stuck, setOf(columns))) > 0 {
			// Further down, a column that may fail could meet rows that a join would drop.
			risky := riskyColumns(*input)
			_, safe := lists.Partition(columns, func(c expr.Column) bool { return risky.has(c.ID) })
			conds = append(conds, impliedBy(stuck, setOf(safe))...)
		}
		*input = o.pushFilters(*input, conds)
	}
	switch n := node.(type) {
	case *plan.Scan:
		n.Conds = cheapFirst(withoutRepeats(conds))
	case *plan.Filter:
		stuck, conds = lists.Partition(append(conjuncts(n.Conds), conds...), (*expr.Expr).Volatile)
		node = o.pushFilters(n.Input, conds)
	case *plan.Project:
		inline := substitutionOf(n.Cols, n.Exprs)
		stuck, conds = lists.Partition(conds, func(c *expr.Expr) bool { return !inlinable(inline.apply(c)) })
		n.Input = o.pushFilters(n.Input, o.substitute(conds, inline))
	case *plan.Union:
		for i, branch := range n.Branches {
			columns := branch.Columns()
			n.Branches[i] = exactly(o.pushFilters(branch, o.substitute(conds, substitutionOf(n.Cols, plan.Refs(columns)))), columns)
		}
	case *plan.Join:
		return o.pushIntoJoin(n, conds)
	case *plan.AsOfJoin:
		return o.pushIntoAsOf(n, conds)
	case *plan.Sort:
		through(n.Columns())
	case *plan.Expand:
		through(n.Input.Columns())
	case *plan.Aggregate:
		through(n.Keys)
	case *plan.Window:
		through(n.Partition)
	default:
		mapInputs(n, func(input plan.Node) plan.Node { return o.pushFilters(input, nil) })
		stuck = conds
	}
	return filter(node, cheapFirst(stuck))
}

func (o *optimizer) substitute(conds []*expr.Expr, s substitution) []*expr.Expr {
	out := make([]*expr.Expr, len(conds))
	for i, cond := range conds {
		if out[i] = s.apply(cond); out[i] != cond {
			out[i] = o.simplify(out[i])
		}
	}
	return out
}

func withoutRepeats(conds []*expr.Expr) (out []*expr.Expr) {
	for _, cond := range conds {
		if !slices.ContainsFunc(out, cond.Equal) {
			out = append(out, cond)
		}
	}
	return out
}

// cheapFirst orders conditions so that those that call functions see fewer rows,
// and any that may fail come after all that could guard them.
func cheapFirst(conds []*expr.Expr) []*expr.Expr {
	rank := func(e *expr.Expr) int {
		switch {
		case e.CanFail():
			return 3
		case e.Contains(func(e *expr.Expr) bool { return e.Op == expr.OpCall }):
			return 2
		case e.Contains(func(e *expr.Expr) bool { return e.Type.IsText() }):
			return 1
		}
		return 0
	}
	slices.SortStableFunc(conds, func(a, b *expr.Expr) int { return rank(a) - rank(b) })
	return conds
}

func (o *optimizer) pushIntoJoin(n *plan.Join, above []*expr.Expr) plan.Node {
	if n.Kind == plan.MarkJoin {
		if rewritten := o.resolveMark(n, above); rewritten != nil {
			return rewritten
		}
	}
	if n.Kind == plan.LeftJoin && !n.KeepsOrder && !o.forView {
		if rewritten := o.keepUnmatched(n, above); rewritten != nil {
			return rewritten
		}
	}
	left, right := sides(n, slices.Concat(n.Conds, above)...)
	own := slices.DeleteFunc(conjuncts(n.Conds), expr.True.Equal)
	if n.Kind == plan.InnerJoin {
		own, above = append(own, above...), nil
	}
	var toLeft, toRight []*expr.Expr
	move := func(from []*expr.Expr, side columnSet, to *[]*expr.Expr) []*expr.Expr {
		moved, kept := lists.Partition(from, func(c *expr.Expr) bool { return side.covers(c) && !c.Volatile() })
		*to = slices.Concat(*to, moved, impliedBy(kept, side))
		return kept
	}
	// A condition of the join may thin a side whose unmatched rows are dropped. One
	// from above may thin a side that is never padded.
	if n.Kind == plan.InnerJoin || n.Kind == plan.SemiJoin {
		own = move(own, left, &toLeft)
	}
	if n.Kind != plan.FullJoin {
		own, above = move(own, right, &toRight), move(above, left, &toLeft)
		fromLeft := acrossEqualities(toLeft, own, right)
		if n.Kind == plan.InnerJoin || n.Kind == plan.SemiJoin {
			toLeft = append(toLeft, acrossEqualities(toRight, own, left)...)
		}
		toRight = append(toRight, fromLeft...)
	}
	n.Left, n.Right, n.Conds = o.pushFilters(n.Left, toLeft), o.pushFilters(n.Right, toRight), cheapFirst(own)
	return filter(n, cheapFirst(above))
}

// resolveMark makes a mark join a semi or anti join, if a filter wants one answer.
func (o *optimizer) resolveMark(n *plan.Join, above []*expr.Expr) plan.Node {
	if n.Test != nil {
		// A part of the test that is never NULL decides which rows match at all.
		pairs := &plan.Join{Left: n.Left, Right: n.Right}
		certain, rest := lists.Partition(n.Test.Conjuncts(), func(c *expr.Expr) bool { return neverNull(pairs, c) })
		if n.Conds, n.Test = append(n.Conds, certain...), nil; len(rest) > 0 {
			n.Test = expr.And(rest...)
		}
	}
	mark, answer := n.Mark, expr.True
	switch {
	case slices.ContainsFunc(above, mark.Ref().Equal):
		if n.Kind = plan.SemiJoin; n.Test != nil {
			n.Conds = append(n.Conds, n.Test)
		}
	case n.Test == nil && slices.ContainsFunc(above, expr.Not(mark.Ref()).Equal):
		n.Kind, answer = plan.AntiJoin, expr.False
	default:
		return nil
	}
	n.Mark, n.Test = expr.Column{}, nil
	p := plan.Pick(n, n.Columns())
	p.Add(mark, answer)
	return o.pushFilters(p, above)
}

// keepUnmatched makes a left join an anti join, if a filter wants only its padded rows.
func (o *optimizer) keepUnmatched(n *plan.Join, above []*expr.Expr) plan.Node {
	if !slices.ContainsFunc(above, func(c *expr.Expr) bool {
		return c.Op == expr.OpIsNull && c.Args[0].Op == expr.OpColumn && produces(n.Right, c.Args[0].Column) &&
			rejectNulls(n.Conds, columnSet{}.addReads(c))
	}) {
		return nil
	}
	// The right side's ids now name the NULLs, so it takes others.
	padded := n.Right.Columns()
	right, renames := o.clone(n.Right)
	n.Kind, n.Right, n.Conds = plan.AntiJoin, right, renames.applyAll(n.Conds)
	p := plan.Pick(n, n.Columns())
	for _, c := range padded {
		p.Add(c, expr.Const(c.Type, types.Null))
	}
	return o.pushFilters(p, above)
}

// impliedBy returns what each OR requires of one side, whichever arm holds.
func impliedBy(conds []*expr.Expr, side columnSet) (implied []*expr.Expr) {
	for _, cond := range conds {
		if cond.Op != expr.OpOr {
			continue
		}
		weaker := cond.MapArgs(func(arm *expr.Expr) *expr.Expr {
			own, _ := lists.Partition(arm.Conjuncts(), func(c *expr.Expr) bool { return side.covers(c) && !c.CanFail() && !c.Volatile() })
			return expr.And(own...)
		})
		if !slices.ContainsFunc(weaker.Args, expr.True.Equal) {
			implied = append(implied, factorOr(weaker))
		}
	}
	return implied
}

// isEquivalence reports whether cond says that two columns are interchangeable.
func isEquivalence(cond *expr.Expr) bool {
	if cond.Op != expr.OpEq || cond.Args[0].Op != expr.OpColumn || cond.Args[1].Op != expr.OpColumn {
		return false
	}
	a, b := cond.Args[0].Type, cond.Args[1].Type
	return a.ID == b.ID || a.IsInteger() && b.IsInteger() || a.IsText() && b.IsText()
}

// acrossEqualities restates bounds on a column for the columns of a side that equal it.
func acrossEqualities(conds, equalities []*expr.Expr, side columnSet) (implied []*expr.Expr) {
	for _, cond := range conds {
		_, ok := plan.BoundOf(cond)
		if _, fixes := fixedKey(cond); fixes && cond.Args[1].IsParameter() {
			ok = true
		}
		for _, equality := range equalities {
			for i := 0; ok && i < 2 && isEquivalence(equality); i++ {
				if other := equality.Args[1-i]; equality.Args[i].Column == cond.Args[0].Column && side.covers(other) {
					implied = append(implied, substitution{cond.Args[0].Column: other}.apply(cond))
				}
			}
		}
	}
	return implied
}
