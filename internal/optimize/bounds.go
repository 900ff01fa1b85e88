package optimize

import (
	"math"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

func isInequality(e *expr.Expr) bool { return e.Op >= expr.OpLt && e.Op <= expr.OpGe }

func isUpper(op expr.Op) bool { return op == expr.OpLt || op == expr.OpLe }

// boundsOf returns the inequalities between the two sides that cond is or implies.
func boundsOf(cond *expr.Expr, left, right columnSet) []plan.JoinBound {
	switch {
	case cond.Op == expr.OpOr:
		return boundsOfAny(cond.Args, left, right)
	case isCall(cond, "overlaps"):
		return betweenSides(overlapBounds(cond), left, right)
	case !isInequality(cond):
		return nil
	}
	own := plan.JoinBound{Left: cond.Args[0], Right: cond.Args[1], Op: cond.Op}
	if bounds := betweenSides(append(differenceBounds(cond), own), left, right); len(bounds) > 0 {
		return bounds
	}
	return betweenSides(extremeBounds(cond), left, right)
}

// betweenSides returns those that compare one side with the other, with the left side first.
func betweenSides(candidates []plan.JoinBound, left, right columnSet) (bounds []plan.JoinBound) {
	for _, b := range candidates {
		if !left.touches(b.Left) {
			b = b.Mirror()
		}
		if left.touches(b.Left) && left.covers(b.Left) && right.touches(b.Right) && right.covers(b.Right) &&
			isSafeOperand(b.Left) && isSafeOperand(b.Right) {
			bounds = append(bounds, b)
		}
	}
	return bounds
}

// differenceBounds restates a comparison of x - y or abs(x - y) with a constant.
//
//	abs(x - y) < 5  =>  x <= y + 5 AND x >= y - 5
func differenceBounds(cond *expr.Expr) []plan.JoinBound {
	difference, limit := beforeWidening(cond.Args[0], cond.Args[1])
	absolute := difference.Op == expr.OpCall && difference.Func == "abs"
	if absolute || difference.IsSortKey() {
		difference = difference.Args[0]
	}
	if difference.Op != expr.OpCall || difference.Func != "-" || len(difference.Args) != 2 || !isConst(limit) || limit.Value.Null {
		return nil
	}
	x, y := difference.Args[0], difference.Args[1]
	if absolute && isUpper(cond.Op) && x.Type.ID == types.Float8 && y.Type.ID == types.Float8 {
		return floatBand(x, y, limit.Value.Float)
	}
	switch slack, ok := inUnitsOf(x.Type, y.Type, limit); {
	case !ok || slack == math.MinInt64:
		return nil
	case isUpper(cond.Op) && absolute:
		return []plan.JoinBound{{Left: x, Right: y, Op: expr.OpLe, Slack: slack}, {Left: x, Right: y, Op: expr.OpGe, Slack: -slack}}
	case isUpper(cond.Op):
		return []plan.JoinBound{{Left: x, Right: y, Op: expr.OpLe, Slack: slack}}
	case !absolute:
		return []plan.JoinBound{{Left: x, Right: y, Op: expr.OpGe, Slack: slack}}
	}
	return nil
}

// inUnitsOf returns a constant that is compared with a difference of two types, in the units
// of the integers that both are held as, if they are.
func inUnitsOf(x, y types.Type, limit *expr.Expr) (_ int64, ok bool) {
	isNumber := func(t types.Type) bool {
		return (t.IsInteger() || t.ID == types.Numeric) && t.Kind() == types.IntKind && t.Scale == limit.Type.Scale
	}
	switch {
	case x.ID == y.ID && (x.ID == types.Timestamp || x.ID == types.Timestamptz || x.ID == types.Time):
		return types.LengthOfKey(limit.Value.Str).Int64()
	case (x.ID != types.Date || y.ID != types.Date) && (!isNumber(x) || !isNumber(y)):
		return 0, false
	case limit.Type.Kind() == types.WideKind:
		return limit.Value.Wide.Int64()
	}
	return limit.Value.Int, true
}

// bestBounds returns the two that are likeliest to close a range: those that point in
// opposite directions, and above all from the same value.
func bestBounds(bounds []plan.JoinBound) []plan.JoinBound {
	best, most := bounds, -1
	for i, a := range bounds {
		for _, b := range bounds[:i] {
			score := 0
			if isUpper(a.Op) != isUpper(b.Op) {
				score = 1 + kernel.Bit(a.Left.Equal(b.Left) || a.Right.Equal(b.Right))
			}
			if score > most {
				best, most = []plan.JoinBound{b, a}, score
			}
		}
	}
	return best
}
