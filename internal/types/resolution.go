package types

// A Resolution is the modifier of a time type, as in timestamp(0) or interval
// day. It is no part of a Type, as it acts only when a value is cast or stored.
// The zero Resolution keeps all.
type Resolution struct {
	Field  string // the last that an interval keeps, if above seconds
	Micros int64  // what a value is rounded to a multiple of
}

// postgresEpoch is 2000-01-01, away from which PostgreSQL rounds halves.
const postgresEpoch = 10957 * Day

// Round returns a time, timestamp or interval at the nearest multiple of micros.
func Round(t Type, v Value, micros int64) (Value, error) {
	round := func(x, origin int64) int64 {
		whole, rest := FloorDiv(x, micros)
		if 2*rest > micros || 2*rest == micros && x >= origin {
			whole++
		}
		return whole * micros
	}
	switch {
	case t.ID == Interval:
		span := SpanOf(v)
		rest := span.Micros % micros
		span.Micros -= rest
		return span.Add(Span{Micros: round(rest, 0)})
	case t.ID == Time:
		v.Int = round(v.Int, 0)
	case !t.IsInfinite(v.Int):
		v.Int = round(v.Int, postgresEpoch)
	}
	return v, nil
}
