package liveview

import (
	"math"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/types"
)

// A bound says that low is at most slack above high.
type bound struct {
	low, high *expr.Expr
	slack     float64
}

// boundOf reads a comparison of two integers or times, each a column that a constant
// may have been added to.
func boundOf(cond *expr.Expr) (b bound, ok bool) {
	if cond.Op < expr.OpLt || cond.Op > expr.OpGe {
		return b, false
	}
	low, lowShift := shifted(cond.Args[0])
	high, highShift := shifted(cond.Args[1])
	if cond.Op == expr.OpGt || cond.Op == expr.OpGe {
		low, high = high, low
	}
	if low == nil || high == nil || !sameUnit(low.Type, high.Type) {
		return b, false
	}
	return bound{low, high, lowShift + highShift}, true
}

func sameUnit(a, b types.Type) bool { return a.ID == b.ID || a.IsInteger() && b.IsInteger() }

// shifted returns the column that e is, give or take at most the given distance; nil if
// it is nothing of the kind.
func shifted(e *expr.Expr) (column *expr.Expr, distance float64) {
	switch t := e.Type; {
	case !t.IsInteger() && t.ID != types.Date && t.ID != types.Timestamp && t.ID != types.Timestamptz:
	case e.Op == expr.OpColumn:
		return e, 0
	case e.Op == expr.OpCast && t.IsInteger() && e.Args[0].Type.IsInteger():
		return shifted(e.Args[0])
	case e.Op == expr.OpCall && len(e.Args) == 2 && (e.Func == "+" || e.Func == "-"):
		moved, by := e.Args[0], e.Args[1]
		if moved.Op == expr.OpConst && e.Func == "+" {
			moved, by = by, moved
		}
		if by.Op == expr.OpConst && !by.Value.Null && sameUnit(moved.Type, t) {
			column, distance = shifted(moved)
			return column, distance + length(by)
		}
	}
	return column, distance
}

// length returns the most that a constant can move a value.
func length(by *expr.Expr) float64 {
	if by.Type.IsInteger() {
		return math.Abs(float64(by.Value.Int))
	}
	if by.Type.ID != types.Interval {
		return math.Inf(1)
	}
	span := types.SpanOf(by.Value)
	days := 31*math.Abs(float64(span.Months)) + math.Abs(float64(span.Days))
	if days > 0 {
		days += 2 // a zone's offset may change, and has by as much as a day
	}
	return days*float64(types.Day) + math.Abs(float64(span.Micros))
}

// A band says that two columns are at most width apart.
type band struct {
	equality
	width int64
}

// bandOf finds one between a column of the given side and another.
func bandOf(conds []*expr.Expr, side columnSet) (band, bool) {
	const maxWidth = 1 << 52 // up to which the sums above are exact
	for _, first := range conds {
		above, ok := boundOf(first)
		if !ok || !side[above.low.Column] || side[above.high.Column] {
			continue
		}
		for _, second := range conds {
			below, ok := boundOf(second)
			if width := max(above.slack, below.slack, 1); ok && below.high.Column == above.low.Column && below.low.Column == above.high.Column && width < maxWidth {
				return band{equality{own: above.low, other: above.high}, int64(width)}, true
			}
		}
	}
	return band{}, false
}
