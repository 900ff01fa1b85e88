package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

// mergeProjects makes one Project of two, when either computes nothing.
func mergeProjects(node plan.Node) plan.Node {
	upper, ok := node.(*plan.Project)
	if !ok {
		return node
	}
	lower, ok := upper.Input.(*plan.Project)
	if ok && (lower.OnlyPicks() || upper.OnlyPicks() && len(columnSet{}.addReads(upper.Exprs...)) == len(upper.Exprs)) {
		upper.Input, upper.Exprs = lower.Input, substitutionOf(lower.Cols, lower.Exprs).applyAll(upper.Exprs)
	}
	return upper
}

// maxCompared bounds the quadratic search for repeated expressions.
const maxCompared = 200

// shareSubexpressions computes once what a Project would compute for every row
// in several places.
func (o *optimizer) shareSubexpressions(node plan.Node) plan.Node {
	n, ok := node.(*plan.Project)
	if !ok {
		return node
	}
	var seen, repeated []*expr.Expr
	var visit func(e *expr.Expr)
	visit = func(e *expr.Expr) {
		switch {
		case len(e.Args) == 0 || len(seen) > maxCompared || slices.ContainsFunc(repeated, e.Equal):
		case slices.ContainsFunc(seen, func(other *expr.Expr) bool { return endsAlike(e, other) && e.Equal(other) }) && !e.Volatile():
			repeated = append(repeated, e)
		case e.Op == expr.OpCase || e.Op == expr.OpCoalesce || e.Op == expr.OpAnd || e.Op == expr.OpOr:
			seen = append(seen, e) // its arguments are computed for some rows only
		default:
			seen = append(seen, e)
			for _, arg := range e.Args {
				visit(arg)
			}
		}
	}
	for _, e := range n.Exprs {
		visit(e)
	}
	if len(repeated) == 0 {
		return n
	}
	input, columns := o.extend(n.Input, repeated)
	*input.Info() = *n.Input.Info()
	var replace func(e *expr.Expr) *expr.Expr
	replace = func(e *expr.Expr) *expr.Expr {
		if i := slices.IndexFunc(repeated, e.Equal); i >= 0 {
			return columns[i].Ref()
		}
		return e.MapArgs(replace)
	}
	n.Input, n.Exprs = input, (&expr.Expr{Args: n.Exprs}).MapArgs(replace).Args
	return n
}

// endsAlike tells apart at once the links of a chain such as a + b + c, which Equal would
// follow to their far end.
func endsAlike(a, b *expr.Expr) bool {
	return len(a.Args) == len(b.Args) && a.Args[len(a.Args)-1].Equal(b.Args[len(b.Args)-1])
}
