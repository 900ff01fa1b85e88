package optimize

import (
	"math"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// The bounds here are implied by other ways of writing a range. They may let more pairs
// pass than their condition does, which is then tested on those.

func isCall(e *expr.Expr, name string) bool { return e.Op == expr.OpCall && e.Func == name }

// overlapBounds restates OVERLAPS, which takes the ends of a period in either order.
func overlapBounds(cond *expr.Expr) (bounds []plan.JoinBound) {
	periods := [2][]*expr.Expr{cond.Args[:2], cond.Args[2:]}
	for i, period := range periods {
		if start, end := extreme("least", period), extreme("greatest", periods[1-i]); start != nil && end != nil {
			bounds = append(bounds, plan.JoinBound{Left: start, Right: end, Op: expr.OpLe})
		}
	}
	return bounds
}

// extreme returns the least or greatest of some values, or nil unless they are all held alike.
func extreme(name string, values []*expr.Expr) *expr.Expr {
	first := values[0]
	if all(values, first.Equal) {
		return first
	}
	if !all(values, func(e *expr.Expr) bool { return comparesWith(e, first) }) || first.Type.Kind() == types.BytesKind {
		return nil
	}
	if e, err := expr.Call(name, slices.Clone(values), &expr.Env{}); err == nil && comparesWith(e, first) {
		return e
	}
	return nil
}

func comparesWith(a, b *expr.Expr) bool {
	x, y := a.Type, b.Type
	return x.IsInteger() && y.IsInteger() || x.ID == y.ID && x.Kind() == y.Kind() && x.Scale == y.Scale
}

// orEnd returns e with a value in place of NULL that none is above, or else below. It is nil
// if the type has no such value.
func orEnd(e *expr.Expr, top bool) *expr.Expr {
	t, least, greatest := e.Type, types.Value{Int: math.MinInt64}, types.Value{Int: math.MaxInt64}
	switch {
	case t.IsInteger():
		t = bigint
	case t.ID == types.Date:
		least.Int, greatest.Int = types.DateNegInfinity, types.DateInfinity
	case t.ID == types.Float8:
		least, greatest = types.Value{Float: math.Inf(-1)}, types.Value{Float: math.NaN()}
	case t.ID == types.Numeric && t.Kind() == types.IntKind:
		least.Int, greatest.Int = 1-1e18, 1e18-1
	case t.ID != types.Timestamp && t.ID != types.Timestamptz:
		return nil
	}
	end := least
	if top {
		end = greatest
	}
	return &expr.Expr{Op: expr.OpCoalesce, Type: t, Args: []*expr.Expr{e, expr.Const(t, end)}}
}

// metByNull returns a bound that is also met where either operand is NULL.
func metByNull(b plan.JoinBound) (_ plan.JoinBound, ok bool) {
	b.Left, b.Right = orEnd(b.Left, !isUpper(b.Op)), orEnd(b.Right, isUpper(b.Op))
	b.Op = orEqual(b.Op)
	return b, b.Left != nil && b.Right != nil
}

func orEqual(op expr.Op) expr.Op {
	if isUpper(op) {
		return expr.OpLe
	}
	return expr.OpGe
}

// extremeBounds takes apart a comparison of greatest and least, which pass over NULLs.
//
//	greatest(a.s, b.s) < least(a.e, b.e)  =>  a.s <= b.e AND b.s <= a.e, or those are NULL
func extremeBounds(cond *expr.Expr) (bounds []plan.JoinBound) {
	low, high := cond.Args[0], cond.Args[1]
	if !isUpper(cond.Op) {
		low, high = high, low
	}
	parts := func(e *expr.Expr, name string) []*expr.Expr {
		if isCall(e, name) {
			return e.Args
		}
		return []*expr.Expr{e}
	}
	if !isCall(low, "greatest") && !isCall(high, "least") {
		return nil
	}
	for _, x := range parts(low, "greatest") {
		for _, y := range parts(high, "least") {
			if b, ok := metByNull(plan.JoinBound{Left: x, Right: y, Op: expr.OpLe}); ok && comparesWith(x, y) {
				bounds = append(bounds, b)
			}
		}
	}
	return bounds
}

// boundsOfAny returns the bounds that hold whichever arm of an OR does.
//
//	a.t < b.ends OR b.ends IS NULL       =>  a.t <= b.ends, or those are NULL
//	a.t BETWEEN SYMMETRIC b.x AND b.y    =>  a.t >= least(b.x, b.y) AND a.t <= greatest(b.x, b.y)
func boundsOfAny(arms []*expr.Expr, left, right columnSet) (bounds []plan.JoinBound) {
	var nulls []*expr.Expr
	var ofArms [][]plan.JoinBound
	for _, arm := range arms {
		if arm.Op == expr.OpIsNull {
			nulls = append(nulls, arm.Args[0])
			continue
		}
		var own []plan.JoinBound
		for _, part := range arm.Conjuncts() {
			own = append(own, boundsOf(part, left, right)...)
		}
		ofArms = append(ofArms, own)
	}
	for _, op := range []expr.Op{expr.OpGe, expr.OpLe} {
		if b, ok := commonBound(ofArms, nulls, op); ok {
			bounds = append(bounds, b)
		}
	}
	return bounds
}

// commonBound returns one in the direction of op that each arm implies, as does a NULL in any of nulls.
func commonBound(arms [][]plan.JoinBound, nulls []*expr.Expr, op expr.Op) (_ plan.JoinBound, ok bool) {
	var lefts, rights, operands []*expr.Expr
	for _, arm := range arms {
		at := slices.IndexFunc(arm, func(b plan.JoinBound) bool { return orEqual(b.Op) == op && b.Slack == 0 })
		if at < 0 {
			return plan.JoinBound{}, false
		}
		b := arm[at]
		if operands = append(operands, b.Left, b.Right); len(nulls) > 0 {
			if b, ok = metByNull(b); !ok {
				return b, false
			}
		}
		lefts, rights = append(lefts, b.Left), append(rights, b.Right)
	}
	isOperand := func(e *expr.Expr) bool {
		return slices.ContainsFunc(operands, func(x *expr.Expr) bool { return x.Equal(e) || x.Op == expr.OpCast && x.Args[0].Equal(e) })
	}
	if len(arms) == 0 || !all(nulls, isOperand) {
		return plan.JoinBound{}, false
	}
	ofLeft, ofRight := "least", "greatest"
	if !isUpper(op) {
		ofLeft, ofRight = ofRight, ofLeft
	}
	b := plan.JoinBound{Left: extreme(ofLeft, lefts), Right: extreme(ofRight, rights), Op: op}
	return b, b.Left != nil && b.Right != nil
}

// floatBand restates abs(x - y) <= limit, a little wider for the rounding of the difference.
func floatBand(x, y *expr.Expr, limit float64) (bounds []plan.JoinBound) {
	const margin, largest = 1 + 1e-9, 1e290 // beside which no finite sum overflows
	if !(limit >= 0 && limit <= largest) {
		return nil
	}
	for i, op := range []expr.Op{expr.OpLe, expr.OpGe} {
		end, err := expr.Operator("+-"[i:i+1], y, expr.Const(y.Type, types.Value{Float: limit * margin}), &expr.Env{})
		if err != nil {
			return nil
		}
		bounds = append(bounds, plan.JoinBound{Left: x, Right: end, Op: op})
	}
	return bounds
}

// beforeWidening returns a number without the cast that gave it the scale of a constant, and
// the constant rounded down to its own.
func beforeWidening(number, limit *expr.Expr) (_, _ *expr.Expr) {
	if number.Op != expr.OpCast || number.Type.ID != types.Numeric || !isConst(limit) || limit.Value.Null {
		return number, limit
	}
	from, units, ok := number.Args[0].Type, limit.Value.Int, true
	if limit.Type.Kind() == types.WideKind {
		units, ok = limit.Value.Wide.Int64()
	}
	if !ok || !from.IsInteger() && from.ID != types.Numeric || from.Scale > number.Type.Scale || limit.Type.Scale != number.Type.Scale {
		return number, limit
	}
	for range number.Type.Scale - from.Scale {
		units, _ = types.FloorDiv(units, 10)
	}
	return number.Args[0], expr.Const(from, types.Value{Int: units, Wide: types.Widen(units)})
}
