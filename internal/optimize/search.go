package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// maxLenientKeys bounds the hash tables of IN on nullable columns, which may need one for
// each subset of them. Further columns are tested on the matches.
const maxLenientKeys = 6

// chooseSearch finds what, beside its Keys, can spare a join from testing every pair.
func chooseSearch(n *plan.Join) {
	if len(n.Conds) == 0 && n.Test == nil || hasFewPairs(n) {
		return
	}
	left, right := setOf(n.Left.Columns()), setOf(n.Right.Columns())
	if n.Test != nil {
		keys := equalitiesOf(n.Test, right)
		if keys = slices.DeleteFunc(keys, func(key plan.JoinKey) bool { return key.NullsMatch }); len(keys) > 0 {
			n.Lenient = keys[:min(len(keys), maxLenientKeys)]
			return
		}
	}
	var bounds []plan.JoinBound
	exact, loose := lists.Partition(n.Conds, isInequality)
	for _, cond := range slices.Concat(exact, loose) {
		if n.AnyOf = alternativesOf(cond, left, right); n.AnyOf != nil {
			return
		}
		bounds = append(bounds, boundsOf(cond, left, right)...)
	}
	n.Bounds = bestBounds(bounds)
}

// hasFewPairs reports whether the keys leave the rows of some side one partner each.
func hasFewPairs(n *plan.Join) bool {
	fixed := columnSet{}
	for _, key := range n.Keys {
		for _, e := range []*expr.Expr{key.Left, key.Right} {
			if e.Op == expr.OpColumn {
				fixed.addReads(e)
			}
		}
	}
	return uniqueOn(n.Right, fixed) || uniqueOn(n.Left, fixed)
}

// isSearchable reports whether a join could search by cond, whichever way its columns are
// split between the sides.
func isSearchable(cond *expr.Expr) bool {
	if cond.Op == expr.OpOr {
		return all(cond.Args, func(arm *expr.Expr) bool {
			return slices.ContainsFunc(arm.Conjuncts(), func(c *expr.Expr) bool {
				return (c.Op == expr.OpEq || c.Op == expr.OpNotDistinct) && !c.Args[0].IsFixed() && !c.Args[1].IsFixed()
			})
		})
	}
	return isCall(cond, "overlaps") || isInequality(cond) && (!cond.Args[0].IsFixed() && !cond.Args[1].IsFixed() || len(differenceBounds(cond)) > 0)
}

// isSafeOperand reports whether e may be computed for rows that another condition would
// have kept from it. Only arithmetic can then fail, and only at the end of its type's range.
func isSafeOperand(e *expr.Expr) bool {
	isSum := e.Op == expr.OpCall && (e.Func == "+" || e.Func == "-" || e.Func == "*")
	divides := isCall(e, "/") && isNonzero(e.Args[1])
	chooses := e.Op == expr.OpCoalesce || isCall(e, "least") || isCall(e, "greatest")
	widens := e.Op == expr.OpCast && !e.Args[0].Type.IsText() && !e.Type.IsInteger()
	return !e.Volatile() && (!e.CanFail() || (isSum || divides || chooses || widens) && all(e.Args, isSafeOperand))
}

func isNonzero(e *expr.Expr) bool {
	return isConst(e) && e.Type.Kind() != types.BytesKind && !e.Value.Null && types.Compare(e.Type, e.Value, types.Value{}) != 0
}

// equalitiesOf returns those parts of cond that could be keys.
func equalitiesOf(cond *expr.Expr, right columnSet) (keys []plan.JoinKey) {
	for _, part := range cond.Conjuncts() {
		if key, ok := splitKey(part, right); ok && !mayDivideByZero(part) {
			keys = append(keys, plan.JoinKey{Left: key.Right, Right: key.Left, NullsMatch: key.NullsMatch})
		}
	}
	return keys
}

// alternativesOf returns keys for each arm of an OR, or nil. An arm that only tests each
// side by itself, such as a.x IS NULL AND b.x IS NULL, pairs all rows that pass.
func alternativesOf(cond *expr.Expr, left, right columnSet) (arms [][]plan.JoinKey) {
	if cond.Op != expr.OpOr || cond.Volatile() {
		return nil
	}
	anyEquality := false
	for _, arm := range cond.Args {
		keys := equalitiesOf(arm, right)
		if anyEquality = anyEquality || len(keys) > 0; len(keys) == 0 {
			ofLeft, rest := lists.Partition(arm.Conjuncts(), left.covers)
			if arm.CanFail() || !all(rest, right.covers) {
				return nil
			}
			keys = []plan.JoinKey{{Left: trueOrNull(ofLeft), Right: trueOrNull(rest)}}
		}
		arms = append(arms, keys)
	}
	if !anyEquality {
		return nil
	}
	return arms
}

func trueOrNull(conds []*expr.Expr) *expr.Expr {
	if len(conds) == 0 {
		return expr.True
	}
	return expr.Case(expr.And(conds...), expr.True, expr.Const(expr.Boolean, types.Null))
}

// wantsRightBuilt reports whether a join that needs one match for each left row would
// list many if it built its left side.
func (o *optimizer) wantsRightBuilt(n *plan.Join) bool {
	if !n.MustBuildRight() {
		return false
	}
	keys, _ := sidesOf(n.Keys)
	rows := n.Left.Info().EstimatedRows
	return rows > lopsided*o.values(keys, rows) || rows*lopsided > n.Right.Info().EstimatedRows
}
