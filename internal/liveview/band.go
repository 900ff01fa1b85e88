package liveview

import (
	"encoding/binary"
	"math"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/types"
)

// A bound says that low is at most slack above high.
type bound struct {
	low, high *expr.Expr
	slack     float64
}

// boundOf reads a comparison of two integers or times, each of which a constant may
// have been added to.
func boundOf(cond *expr.Expr) (b bound, ok bool) {
	less, more := ordered(cond)
	if less == nil {
		return b, false
	}
	low, lowShift := shifted(less)
	high, highShift := shifted(more)
	if low == nil || high == nil || !sameUnit(low.Type, high.Type) {
		return b, false
	}
	return bound{low, high, lowShift + highShift}, true
}

// differenceBoundOf reads a comparison of a constant with the difference of two such values.
func differenceBoundOf(cond *expr.Expr) (b bound, ok bool) {
	difference, limit := ordered(cond)
	if difference == nil {
		return b, false
	}
	first := 0
	if difference.Op == expr.OpConst {
		difference, limit, first = limit, difference, 1
	}
	if difference.Op != expr.OpCall || len(difference.Args) == 0 || limit.Op != expr.OpConst || limit.Value.Null {
		return b, false
	}
	most := length(limit)
	if span := difference.Args[0]; span.Type.ID == types.Interval && difference.Equal(expr.SortKey(span)) {
		difference, most = span, keyLength(limit.Value.Str)
	}
	if difference.Op != expr.OpCall || difference.Func != "-" || len(difference.Args) != 2 {
		return b, false
	}
	b, ok = boundOf(expr.Predicate(expr.OpLe, difference.Args[first], difference.Args[1-first]))
	b.slack += most
	return b, ok
}

// ordered returns the operands of an inequality, the lesser first; nil for anything else.
func ordered(cond *expr.Expr) (less, more *expr.Expr) {
	switch cond.Op {
	case expr.OpLt, expr.OpLe:
		return cond.Args[0], cond.Args[1]
	case expr.OpGt, expr.OpGe:
		return cond.Args[1], cond.Args[0]
	}
	return nil, nil
}

func sameUnit(a, b types.Type) bool { return a.ID == b.ID || a.IsInteger() && b.IsInteger() }

// shifted returns the value that e is, give or take at most the given distance; nil if
// it is a constant, or neither an integer nor a time.
func shifted(e *expr.Expr) (value *expr.Expr, distance float64) {
	switch t := e.Type; {
	case e.Op == expr.OpConst, !t.IsInteger() && t.ID != types.Date && t.ID != types.Timestamp && t.ID != types.Timestamptz:
		return nil, 0
	case e.Op == expr.OpCast && t.IsInteger() && e.Args[0].Type.IsInteger():
		return shifted(e.Args[0])
	case e.Op == expr.OpCall && len(e.Args) == 2 && (e.Func == "+" || e.Func == "-"):
		moved, by := e.Args[0], e.Args[1]
		if moved.Op == expr.OpConst && e.Func == "+" {
			moved, by = by, moved
		}
		if by.Op == expr.OpConst && !by.Value.Null && sameUnit(moved.Type, t) {
			value, distance = shifted(moved)
			return value, distance + length(by)
		}
	}
	return e, 0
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

// keyLength is length for the sort key that an interval is compared as: its microseconds,
// in 16 big-endian bytes with the sign flipped.
func keyLength(key string) float64 {
	if len(key) != 16 {
		return math.Inf(1)
	}
	high, low := int64(binary.BigEndian.Uint64([]byte(key))^1<<63), int64(binary.BigEndian.Uint64([]byte(key[8:])))
	if high != low>>63 {
		return math.Inf(1)
	}
	return math.Abs(float64(low))
}

// A band says that two values are at most width apart.
type band struct {
	equality
	width int64
}

// bandsOf finds those between a value of the given side and another.
func bandsOf(conds []*expr.Expr, side columnSet) (bands []band) {
	const maxWidth = 1 << 52 // up to which the sums above are exact
	var bounds []bound
	for _, cond := range conds {
		if b, ok := boundOf(cond); ok {
			bounds = append(bounds, b)
		} else if b, ok := differenceBoundOf(cond); ok {
			bounds = append(bounds, b)
		}
	}
	for _, above := range bounds {
		if !side.touches(above.low) || !side.covers(above.low) || side.touches(above.high) {
			continue
		}
		for _, below := range bounds {
			if width := max(above.slack, below.slack, 1); below.high.Equal(above.low) && below.low.Equal(above.high) && width < maxWidth {
				bands = append(bands, band{equality{own: above.low, other: above.high}, int64(width)})
			}
		}
	}
	return bands
}

// bandOf finds one between two columns, which an index can serve.
func bandOf(conds []*expr.Expr, side columnSet) (band, bool) {
	for _, b := range bandsOf(conds, side) {
		if b.own.Op == expr.OpColumn && b.other.Op == expr.OpColumn {
			return b, true
		}
	}
	return band{}, false
}

// soleBands returns a side's bands if it has no equality to be searched by.
func soleBands(conds []*expr.Expr, side columnSet) []band {
	for _, cond := range conds {
		if _, ok := equalityOf(cond, side); ok {
			return nil
		}
	}
	return bandsOf(conds, side)
}
