package expr

import (
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A momentLoop computes integers from ordinary dates or timestamps. It must not change xs.
type momentLoop func(dst, xs []int64)

// over runs the loop on one argument of a call, whose others are constants.
func (loop momentLoop) over(arg int, result types.Type) fastFunc {
	return func(out *vector.Vector, args []*vector.Vector, n int) bool {
		if !areOrdinary(args[arg]) {
			return false
		}
		loop(out.ResetInts(result, n), args[arg].Ints())
		return true
	}
}

// momentCast casts between a date, a timestamp and a timestamptz. It does not take a date to a timestamp.
func momentCast(from, to types.Type, env *Env) momentLoop {
	clock := wallClockOf(from, env)
	switch {
	case to.ID == types.Date:
		return func(dst, xs []int64) { datesOf(dst, clock.local(dst, xs)) }
	case from.ID == types.Timestamptz:
		return func(dst, xs []int64) { copy(dst, clock.local(dst, xs)) }
	case from.ID == types.Timestamp:
		clock = wallClockOf(to, env)
		return func(dst, xs []int64) { copy(dst, clock.utc(dst, xs)) }
	}
	midnights := dayCache{of: func(date int64) int64 { return types.ToUTC(date*types.Day, env.Zone) }}
	return func(dst, xs []int64) {
		copy(dst, xs)
		midnights.apply(dst)
	}
}

func compileAtZone(e *Expr, env *Env) batchFunc {
	if name := e.Args[0]; !name.isValue() || !name.Type.IsText() {
		return nil
	}
	zone, err := types.LoadZone(e.Args[0].Value.Str)
	if err != nil {
		return nil
	}
	return momentCast(e.Args[1].Type, e.Type, &Env{Zone: zone}).over(1, e.Type).orByRow(e, env)
}

func compileExtract(e *Expr, env *Env) batchFunc {
	if !e.Args[0].isValue() {
		return nil
	}
	unit, t := unitOf(e.Args[0].Value), e.Args[1].Type
	digits := e.Type
	if digits == float8Type {
		digits = types.Decimal(types.MaxPrecision, fieldScale(unit, t))
	} else if int(digits.Scale) != fieldScale(unit, t) {
		return nil
	}
	var fast fastFunc
	if t.ID == types.Interval && unit == "epoch" {
		fast = intervalLengths(digits)
	} else if loop := fieldLoop(unit, t, env); loop != nil {
		fast = loop.over(1, digits)
	} else {
		return nil
	}
	if e.Type != float8Type {
		return fast.orByRow(e, env)
	}
	exact := []*vector.Vector{{}}
	return fastFunc(func(out *vector.Vector, args []*vector.Vector, n int) bool {
		return fast(exact[0], args, n) && exactToFloat(out, exact, n)
	}).orByRow(e, env)
}

// fieldLoop gives the digits of a field, or is nil.
func fieldLoop(unit string, t types.Type, env *Env) momentLoop {
	_, ofDate := dateField(unit, moment{})
	fields := dayCache{of: func(date int64) int64 {
		field, _ := dateField(unit, momentOn(date))
		return int64(field.Lo)
	}}
	switch {
	case !t.IsMoment() || unit == "julian":
		return nil
	case t.ID == types.Date && ofDate:
		return func(dst, xs []int64) {
			copy(dst, xs)
			fields.apply(dst)
		}
	case t.ID == types.Date:
		return nil
	case unit == "epoch":
		return func(dst, xs []int64) { copy(dst, xs) }
	}
	wall := wallClockOf(t, env)
	if ofDate {
		return func(dst, xs []int64) {
			datesOf(dst, wall.local(dst, xs))
			fields.apply(dst)
		}
	}
	if _, ok := clockField(unit, 0); !ok {
		return nil
	}
	hours, minutes := unit == "hour", unit == "minute"
	return func(dst, xs []int64) {
		for i, x := range wall.local(dst, xs) {
			switch _, clock := splitDay(x); {
			case hours:
				dst[i] = clock / types.Hour
			case minutes:
				dst[i] = clock / types.Minute % 60
			default:
				dst[i] = clock % types.Minute
			}
		}
	}
}

// shortLength returns the microseconds of an interval without months, unless it is vast.
func shortLength(interval types.Int128) (micros int64, ok bool) {
	s := types.SpanOf(value{Wide: interval})
	return s.Days*types.Day + s.Micros, s.Months == 0 && max(s.Days, -s.Days) < 1<<20 && s.Micros < 1<<59 && s.Micros > -1<<59
}

func intervalLengths(result types.Type) fastFunc {
	return func(out *vector.Vector, args []*vector.Vector, n int) (ok bool) {
		dst := out.ResetInts(result, n)
		for i, interval := range args[1].Wides() {
			if dst[i], ok = shortLength(interval); !ok {
				return false
			}
		}
		return true
	}
}

func compileTruncation(e *Expr, env *Env) batchFunc {
	unit := unitOf(e.Args[0].Value)
	span, ok := truncationSpan(unit)
	if !ok || !e.Args[0].isValue() {
		return nil
	}
	wall := wallClockOf(e.Type, env)
	starts := dayCache{of: func(date int64) int64 {
		return types.ToUTC(firstDayOf(span, momentOn(date))*types.Day, wall.zone)
	}}
	return momentLoop(func(dst, xs []int64) {
		locals := wall.local(dst, xs)
		if span.Micros == 0 {
			datesOf(dst, locals)
			starts.apply(dst)
			return
		}
		for i, local := range locals {
			_, clock := splitDay(local)
			dst[i] = xs[i] - clock%span.Micros
		}
	}).over(1, e.Type).orByRow(e, env)
}

// longestStep takes no ordinary timestamp out of range.
const longestStep = 1e6 * types.Day

func compileDateBin(e *Expr, env *Env) batchFunc {
	stride, ok := shortLength(e.Args[0].Value.Wide)
	if !e.Args[0].isValue() || !ok || stride <= 0 || stride > longestStep || !e.Args[2].isValue() || e.Type.IsInfinite(e.Args[2].Value.Int) {
		return nil
	}
	_, phase := types.FloorDiv(e.Args[2].Value.Int, stride)
	return momentLoop(func(dst, xs []int64) {
		for i, x := range xs {
			_, past := types.FloorDiv(x-phase, stride)
			dst[i] = x - past
		}
	}).over(1, e.Type).orByRow(e, env)
}

// compileAddInterval adds a constant that has the same length wherever it is added.
func compileAddInterval(e *Expr, env *Env) batchFunc {
	step, ok := shortLength(e.Args[1].Value.Wide)
	if !e.Args[1].isValue() || !ok || max(step, -step) > longestStep ||
		types.SpanOf(e.Args[1].Value).Days != 0 && wallClockOf(e.Type, env).zone != nil {
		return nil
	}
	if e.Func == "-" {
		step = -step
	}
	return momentLoop(func(dst, xs []int64) { kernel.MulAdd(dst, xs, 1, step) }).over(0, e.Type).orByRow(e, env)
}

func compileMomentDifference(e *Expr, env *Env) batchFunc {
	if !e.Args[0].Type.IsMoment() {
		return nil
	}
	return fastFunc(func(out *vector.Vector, args []*vector.Vector, n int) bool {
		if !areOrdinary(args[0]) || !areOrdinary(args[1]) {
			return false
		}
		xs, ys := args[0].Ints(), args[1].Ints()
		if e.Type.IsInteger() {
			kernel.Sub(out.ResetInts(e.Type, n), xs, ys)
			return true
		}
		out.Reset(e.Type, n)
		dst := out.Wides()
		for i, x := range xs {
			dst[i] = types.Span{Days: (x - ys[i]) / types.Day, Micros: (x - ys[i]) % types.Day}.Packed()
		}
		return true
	}).orByRow(e, env)
}

func compileSortKey(e *Expr, env *Env) batchFunc {
	if e.Args[0].Type.ID != types.Interval {
		return nil
	}
	return fastFunc(func(out *vector.Vector, args []*vector.Vector, n int) bool {
		out.Reset(e.Type, n)
		var space [16]byte
		dst := out.Strings()
		for i, interval := range args[0].Wides() {
			length, ok := shortLength(interval)
			if !ok {
				return false
			}
			dst[i] = out.Keep(types.AppendWideKey(space[:0], types.Widen(length)))
		}
		return true
	}).orByRow(e, env)
}
