package expr

import (
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/joda"
	"github.com/tenondb/tenon/internal/vector"
)

// within returns the values of v, or an error if one that is not NULL is out of range.
func within(v *vector.Vector, lo, hi int64) ([]int64, error) {
	xs := v.Ints()
	if least, most := kernel.MinMax(xs); least >= lo && most <= hi {
		return xs, nil
	}
	nulls := v.Nulls()
	for i, x := range xs {
		if (x < lo || x > hi) && (nulls == nil || !nulls[i]) {
			return nil, timestamptzType.Overflow()
		}
	}
	return xs, nil
}

// mapInstants runs a loop from the first argument's instants to integers.
func mapInstants(e *Expr, loop func(dst, instants []int64)) batchFunc {
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		instants, err := within(args[0], firstInstant, lastInstant)
		if err == nil {
			loop(out.ResetInts(e.Type, n), instants[:n])
			out.AddNulls(args[0].Nulls())
		}
		return err
	}
}

func compileTimeRounding(e *Expr, env *Env) (batchFunc, error) {
	grain, err := grainOf(e, env)
	up := e.Func == "time_ceil"
	if stride, origin, fixed := grain.Fixed(); fixed && err == nil {
		// Counting from a bucket before all instants makes the remainder unsigned.
		base, lift := grain.Bucket(min(firstInstant, origin)).Start, int64(0)
		if up {
			lift = stride - 1
		}
		return mapInstants(e, func(dst, instants []int64) {
			for i, t := range instants {
				dst[i] = t + lift - int64(uint64(t+lift-base)%uint64(stride))
			}
		}), nil
	}
	var recent [256]joda.Interval // by day, so that the calendar is seldom needed
	return mapInstants(e, func(dst, instants []int64) {
		for i, t := range instants {
			bucket := &recent[uint8(t/types.Day)]
			if t < bucket.Start || t >= bucket.End {
				*bucket = grain.Bucket(t)
			}
			if dst[i] = bucket.Start; up && t > bucket.Start {
				dst[i] = bucket.End
			}
		}
	}), err
}

// compileBuckets lists the starts of the buckets from the first argument to the last.
func compileBuckets(e *Expr, env *Env) (batchFunc, error) {
	const maxBuckets = 1_000_000
	grain, err := grainOf(e, env)
	return byRow(e, env, func(c *call, a []value) (value, error) {
		var starts []value
		for t := a[0].Int; !a[0].Null && t <= a[4].Int; t = grain.Bucket(t).End {
			if starts = append(starts, value{Int: t}); len(starts) > maxBuckets {
				return fail(sqlerr.ProgramLimitExceeded, "the result has more than %d time buckets: set skipEmptyBuckets, or a coarser granularity", maxBuckets)
			}
		}
		return c.array(starts)
	}, true), err
}

// timeFields holds the usual units of time_extract, as functions of a day and its clock.
var timeFields = map[string]func(date, clock int64) int64{
	"epoch":  func(date, clock int64) int64 { return date*(types.Day/types.Second) + clock/types.Second },
	"second": func(_, clock int64) int64 { return clock / types.Second % 60 },
	"minute": func(_, clock int64) int64 { return clock / types.Minute % 60 },
	"hour":   func(_, clock int64) int64 { return clock / types.Hour },
	"dow":    func(date, _ int64) int64 { return (date%7+10)%7 + 1 }, // day 0 was a Thursday
	"day": func(date, _ int64) int64 {
		_, _, day := types.Civil(date)
		return day
	},
	"month": func(date, _ int64) int64 {
		_, month, _ := types.Civil(date)
		return month
	},
	"year": func(date, _ int64) int64 {
		year, _, _ := types.Civil(date)
		return year
	},
}

func compileTimeField(e *Expr, env *Env) (batchFunc, error) {
	unit := e.Args[1].Value.Str
	field := timeFields[unit]
	if field == nil {
		return nil, undefined(e.Func, e.Args)
	}
	zone, err := zoneOption(e, 2, env)
	if unit == "epoch" {
		zone = time.UTC
	}
	return mapInstants(e, func(dst, instants []int64) {
		for i, t := range instants {
			dst[i] = field(types.FloorDiv(t+types.ZoneOffset(t, zone), types.Day))
		}
	}), err
}

func compileToMillis(e *Expr, _ *Env) (batchFunc, error) {
	return mapInstants(e, func(dst, instants []int64) {
		for i, t := range instants {
			dst[i] = (t-firstInstant)/joda.Milli + firstInstant/joda.Milli
		}
	}), nil
}

func compileFromMillis(e *Expr, _ *Env) (batchFunc, error) {
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		millis, err := within(args[0], firstInstant/joda.Milli, lastInstant/joda.Milli)
		if err == nil {
			kernel.MulAdd(out.ResetInts(e.Type, n), millis, joda.Milli, 0)
			inheritNulls(out, args)
		}
		return err
	}, nil
}

func periodOption(e *Expr, i int, env *Env) (types.Span, error) {
	period, err := option(e, i, env)
	if err != nil {
		return types.Span{}, err
	}
	return joda.ParsePeriod(period.Str)
}

func compileShift(e *Expr, env *Env) (batchFunc, error) {
	span, err := periodOption(e, 1, env)
	if err != nil {
		return nil, err
	}
	zone, err := zoneOption(e, 3, env)
	slow := byRow(e, env, func(_ *call, a []value) (value, error) {
		if a[0].Null || a[2].Null {
			return types.Null, nil
		}
		scaled, err := span.Scale(float64(a[2].Int), 1)
		if err != nil {
			return types.Null, err
		}
		return checked(types.SpanOf(scaled).AddTo(a[0].Int, zone))
	}, true)
	stride := span.Days*types.Day + span.Micros
	if span.Months != 0 || span.Days != 0 && zone != time.UTC || stride <= 0 {
		return slow, err
	}
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		const reach = -firstInstant / 2
		instants, far := within(args[0], -reach, lastInstant)
		steps, many := within(args[2], -reach/stride, reach/stride)
		if far != nil || many != nil {
			return slow(out, args, n)
		}
		for i, dst := 0, out.ResetInts(e.Type, n); i < n; i++ {
			dst[i] = instants[i] + steps[i]*stride
		}
		inheritNulls(out, args[:3])
		return nil
	}, err
}

// compileDifference counts the whole periods from the first argument to the second.
func compileDifference(e *Expr, env *Env) (batchFunc, error) {
	span, err := periodOption(e, 2, env)
	stride := max(span.Days*types.Day+span.Micros, 1)
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		from, err := within(args[0], firstInstant, lastInstant)
		if err != nil {
			return err
		}
		to, err := within(args[1], firstInstant, lastInstant)
		for i, dst := 0, out.ResetInts(e.Type, n); i < n && err == nil; i++ {
			if span.Months == 0 {
				dst[i] = (to[i] - from[i]) / stride
			} else if a, b := types.ToLocal(from[i], env.Zone), types.ToLocal(to[i], env.Zone); a <= b {
				dst[i] = joda.MonthsBetween(a, b) / span.Months
			} else {
				dst[i] = -joda.MonthsBetween(b, a) / span.Months
			}
		}
		inheritNulls(out, args)
		return err
	}, err
}

// patternOf reads the pattern, which is nil for ISO 8601, and the zone.
func patternOf(e *Expr, reads bool, env *Env) (pattern joda.Pattern, zone *time.Location, err error) {
	if len(e.Args) > 3 {
		return nil, nil, undefined(e.Func, e.Args)
	}
	text, err := option(e, 1, env)
	if err == nil && !text.Null {
		pattern, err = joda.Compile(text.Str, reads)
	}
	if err == nil {
		zone, err = zoneOption(e, 2, env)
	}
	return pattern, zone, err
}

func compileTimeFormat(e *Expr, env *Env) (batchFunc, error) {
	pattern, zone, err := patternOf(e, false, env)
	print := pattern.Append
	if pattern == nil {
		print = joda.AppendISO
	}
	var text []byte
	step := pattern.Step(zone)
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		instants, err := within(args[0], firstInstant, lastInstant)
		out.Reset(textType, n)
		dst := out.Strings()
		for i, t := range instants {
			if i > 0 && (t-firstInstant)/step == (instants[i-1]-firstInstant)/step {
				dst[i] = dst[i-1]
				continue
			}
			text = print(text[:0], t, zone)
			dst[i] = out.Keep(text)
		}
		out.AddNulls(args[0].Nulls())
		return err
	}, err
}

func compileTimeParse(e *Expr, env *Env) (batchFunc, error) {
	pattern, zone, err := patternOf(e, true, env)
	read := pattern.Parse
	if pattern == nil {
		read = joda.ParseISO
	}
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		dst, nulls := out.ResetInts(e.Type, n), args[0].Nulls()
		for i, text := range args[0].Strings() {
			t, ok := int64(0), nulls == nil || !nulls[i]
			if ok {
				t, ok = read(strings.TrimSpace(text), zone)
			}
			if dst[i] = t; !ok || t < firstInstant || t > lastInstant {
				dst[i] = 0
				out.SetNull(i)
			}
		}
		return nil
	}, err
}
