package types

import (
	"math"
	"strconv"
	"time"
)

// DaysPerMonth is the length of a month wherever an interval needs one.
const DaysPerMonth = 30

// A Span is an interval taken apart. Its months and days fit in 32 bits.
type Span struct{ Months, Days, Micros int64 }

// SpanOf takes an interval apart.
func SpanOf(v Value) Span {
	return Span{Months: v.Wide.Hi >> 32, Days: int64(int32(v.Wide.Hi)), Micros: int64(v.Wide.Lo)}
}

// Value returns s as an interval, if it is in range.
func (s Span) Value() (Value, error) {
	if s.Months != int64(int32(s.Months)) || s.Days != int64(int32(s.Days)) || s.Micros == math.MinInt64 {
		return Null, Of(Interval).Overflow()
	}
	return Value{Wide: s.Packed()}, nil
}

// Packed returns the held form of an interval that is in range.
func (s Span) Packed() Int128 {
	return Int128{Hi: s.Months<<32 | int64(uint32(s.Days)), Lo: uint64(s.Micros)}
}

// Length returns the microseconds by which intervals compare.
func (s Span) Length() Int128 {
	days, _ := Widen(s.Months*DaysPerMonth + s.Days).Mul(Widen(Day))
	total, _ := days.Add(Widen(s.Micros))
	return total
}

// Neg returns -s.
func (s Span) Neg() Span { return Span{-s.Months, -s.Days, -s.Micros} }

// Add returns the interval s + o.
func (s Span) Add(o Span) (Value, error) {
	micros := s.Micros + o.Micros
	if (s.Micros^micros)&(o.Micros^micros) < 0 {
		return Null, Of(Interval).Overflow()
	}
	return Span{s.Months + o.Months, s.Days + o.Days, micros}.Value()
}

// Scale returns the interval s × times / over. Fractions of months spill into
// days, and those of days into time.
func (s Span) Scale(times, over float64) (Value, error) {
	scale := func(n int64) float64 { return float64(n) * times / over }
	toMicros := func(f float64) float64 { return math.RoundToEven(f*1e6) / 1e6 }
	months, monthFraction := math.Modf(scale(s.Months))
	days, dayFraction := math.Modf(scale(s.Days))
	spilledDays, spilledFraction := math.Modf(toMicros(monthFraction * DaysPerMonth))
	seconds := toMicros((dayFraction + spilledFraction) * 86400)
	wholeDays := math.Trunc(seconds / 86400)
	days += spilledDays + wholeDays
	micros := math.RoundToEven(scale(s.Micros) + (seconds-wholeDays*86400)*1e6)
	if inRange := math.Abs(months) < 1<<32 && math.Abs(days) < 1<<32 && math.Abs(micros) < 1<<63; !inRange {
		return Null, Of(Interval).Overflow()
	}
	return Span{int64(months), int64(days), int64(micros)}.Value()
}

// AddTo returns a timestamp moved by s. Months and days follow the calendar of
// zone, which is nil for a timestamp without one.
func (s Span) AddTo(x int64, zone *time.Location) (int64, error) {
	if Of(Timestamp).IsInfinite(x) {
		return x, nil
	}
	if s.Months != 0 || s.Days != 0 {
		date, clock := FloorDiv(ToLocal(x, zone), Day)
		if s.Months != 0 {
			year, month, day := Civil(date)
			month += s.Months
			date = DateOf(year, month, min(day, DaysInMonth(year, month)))
		}
		local, err := MakeTimestamp(date+s.Days, clock)
		if err != nil {
			return 0, err
		}
		x = ToUTC(local, zone)
	}
	date, clock := FloorDiv(x, Day)
	return MakeTimestamp(date+s.Micros/Day, clock+s.Micros%Day)
}

func (s Span) appendText(dst []byte) []byte {
	start, afterNegative := len(dst), false
	begin := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if n < 0 {
			dst = append(dst, '-')
		} else if afterNegative {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	for i, n := range [...]int64{s.Months / 12, s.Months % 12, s.Days} {
		if n == 0 {
			continue
		}
		begin(n)
		dst = append(strconv.AppendInt(dst, max(n, -n), 10), [...]string{" year", " mon", " day"}[i]...)
		if n != 1 {
			dst = append(dst, 's')
		}
	}
	if s.Micros != 0 || len(dst) == start {
		begin(s.Micros)
		dst = appendClock(dst, uint64(max(s.Micros, -s.Micros)))
	}
	return dst
}
