package expr

import (
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/joda"
	"github.com/tenondb/tenon/internal/vector"
)

// The instants that Druid's functions work on. The margin leaves room for any bucket.
const (
	firstInstant = types.MinDate * types.Day
	lastInstant  = 5 << 60
)

func (r *registry) addDruidTime() {
	r.defineOnInstants("time_floor", 1, 3, "timestamptz", compileTimeRounding)
	r.defineOnInstants("time_ceil", 1, 3, "timestamptz", compileTimeRounding)
	r.defineOnInstants("time_format", 0, 2, "text", compileTimeFormat)
	r.defineOnInstants("timestamp_to_millis", 0, 0, "int8", compileToMillis)
	r.defineOnInstants("time_shift", 2, 3, "timestamptz", compileShift)
	r.defineOnInstants("time field", 1, 2, "int8", compileTimeField)
	r.defineOnInstants("time difference", 2, 2, "int8", compileDifference)
	r.defineOnInstants("time buckets", 4, 4, "timestamptz[]", compileBuckets)
	r.defineCompiled("millis_to_timestamp(int8) timestamptz", compileFromMillis)
	r.defineCompiled("time_parse(text,text...) timestamptz", compileTimeParse)
	r.macro("timestampadd(text,any,raw) any", func(args []*Expr, env *Env) (*Expr, error) {
		period, err := unitPeriod(args[0])
		if err != nil {
			return nil, err
		}
		return resolve("time_shift", []*Expr{args[2], period, args[1]}, env)
	})
	r.macro("timestampdiff(text,raw,raw) any", func(args []*Expr, env *Env) (*Expr, error) {
		period, err := unitPeriod(args[0])
		if err != nil {
			return nil, err
		}
		return resolve("time difference", []*Expr{args[1], args[2], period}, env)
	})
	r.macro("time_extract(raw,text,text...) any", timeExtract)
	r.macro("time_in_interval(raw,text) any", timeInInterval)
}

// A compileFunc makes the loop of a call whose options are constants.
type compileFunc func(e *Expr, env *Env) (batchFunc, error)

func (r *registry) defineCompiled(signature string, compile compileFunc) *function {
	return r.define(signature, nil).onNulls().vectorized(func(e *Expr, env *Env) batchFunc {
		run, err := compile(e, env)
		return func(out *vector.Vector, args []*vector.Vector, n int) error {
			if err != nil {
				return err
			}
			return run(out, args, n)
		}
	})
}

// operandTypes gives the arguments after the first, where they are not all text.
var operandTypes = map[string][]types.ID{
	"time_floor": {types.Text, types.Timestamptz}, "time_ceil": {types.Text, types.Timestamptz}, "time_shift": {types.Text, types.Int8},
	"time difference": {types.Timestamptz}, "time buckets": {types.Text, types.Timestamptz, types.Text, types.Timestamptz},
}

// defineOnInstants adds a function of an instant and from least to most other arguments.
func (r *registry) defineOnInstants(name string, least, most int, result string, compile compileFunc) {
	f := r.defineCompiled(name+" compiled(raw...) "+result, compile)
	f.name = name
	r.macro(name+"(raw,raw...) any", func(args []*Expr, env *Env) (_ *Expr, err error) {
		if len(args) <= least || len(args) > most+1 {
			return nil, undefined(name, args)
		}
		for i, arg := range args {
			want := types.Text
			if i == 0 {
				want = types.Timestamptz
			} else if i <= len(operandTypes[name]) {
				want = operandTypes[name][i-1]
			}
			if want == types.Timestamptz {
				arg, err = asInstant(arg, env)
			} else {
				arg, err = Coerce(arg, types.Of(want), Implicit, env)
			}
			if err != nil {
				return nil, err
			}
			args[i] = fold(arg, env)
		}
		e := f.node(f.result.typ, args...)
		_, err = compile(e, env) // a bad option is reported even if there are no rows
		return e, err
	})
}

// asInstant returns a value that is held as a timestamptz is.
func asInstant(e *Expr, env *Env) (*Expr, error) {
	if env.Zone == time.UTC && (e.Type.ID == types.Date || e.Type.ID == types.Timestamp) {
		return Coerce(e, timestampType, Implicit, env)
	}
	return Coerce(e, timestamptzType, Implicit, env)
}

// option returns argument i of a call, which is NULL if it is left out.
func option(e *Expr, i int, env *Env) (value, error) {
	if i >= len(e.Args) {
		return types.Null, nil
	}
	if arg := fold(e.Args[i], env); arg.Op == OpConst {
		return arg.Value, nil
	}
	return types.Null, sqlerr.Unsupported("a period, origin, pattern or zone of %s that is not a constant", e.Func)
}

func zoneOption(e *Expr, i int, env *Env) (*time.Location, error) {
	name, err := option(e, i, env)
	if err != nil || name.Null {
		return env.Zone, err
	}
	return joda.Zone(name.Str)
}

func unitPeriod(unit *Expr) (*Expr, error) {
	period := joda.UnitPeriod(unit.Value.Str)
	if !unit.isValue() || period == "" {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the unit must be one of MILLISECOND, SECOND, MINUTE, HOUR, DAY, WEEK, MONTH, QUARTER and YEAR")
	}
	return textConst(period), nil
}

// grainOf reads a period, an origin and a zone from the second argument on.
func grainOf(e *Expr, env *Env) (g joda.Grain, err error) {
	period, err := option(e, 1, env)
	if err != nil {
		return g, err
	}
	given, err := option(e, 2, env)
	if err != nil {
		return g, err
	}
	zone, err := zoneOption(e, 3, env)
	if err != nil {
		return g, err
	}
	if given.Null {
		return joda.NewGrain(period.Str, nil, zone)
	}
	if given.Int < firstInstant || given.Int > lastInstant {
		return g, timestamptzType.Overflow()
	}
	return joda.NewGrain(period.Str, &given.Int, zone)
}

// timeExtract gives a whole number, and numbers the days from Monday.
func timeExtract(args []*Expr, env *Env) (*Expr, error) {
	if len(args) > 3 || !args[1].isValue() {
		return nil, sqlerr.Unsupported("time_extract, other than of a constant unit and zone,")
	}
	t, unit := args[0], strings.ToLower(args[1].Value.Str)
	if timeFields[unit] != nil && t.Type.IsMoment() {
		return resolve("time field", append([]*Expr{t, textConst(unit)}, args[2:]...), env)
	}
	var err error
	if t.Type.ID == types.Unknown || t.Type.ID == types.Date {
		t, err = asInstant(t, env)
	}
	if len(args) == 3 && !args[2].isNull() && unit != "epoch" && err == nil {
		zone := args[2]
		if zone.isValue() && strings.IndexAny(zone.Value.Str, "+-") == 0 { // PostgreSQL counts offsets westward
			zone = textConst(map[byte]string{'+': "-", '-': "+"}[zone.Value.Str[0]] + zone.Value.Str[1:])
		}
		if t, err = Coerce(t, timestamptzType, Implicit, env); err == nil {
			t, err = Call("timezone", []*Expr{zone, t}, env)
		}
	}
	if unit == "dow" {
		unit = "isodow"
	}
	if err == nil {
		t, err = Call("extract", []*Expr{textConst(unit), t}, env)
	}
	if err == nil && t.Type.Scale > 0 {
		t, err = Call("floor", []*Expr{t}, env)
	}
	if err == nil {
		t, err = Coerce(t, int8Type, Explicit, env)
	}
	if err == nil && unit == "millisecond" {
		return Operator("%", t, Bigint(1000), env)
	}
	return t, err
}

func timeInInterval(args []*Expr, env *Env) (*Expr, error) {
	if !args[1].isValue() {
		return nil, sqlerr.Unsupported("an interval of time_in_interval that is not a constant")
	}
	interval, err := joda.ParseInterval(args[1].Value.Str, env.Zone)
	if err != nil {
		return nil, err
	}
	t, err := asInstant(args[0], env)
	if err != nil {
		return nil, err
	}
	end := func(op Op, instant int64) *Expr {
		return Predicate(op, t, Const(t.Type, value{Int: max(instant, firstInstant)}))
	}
	return And(end(OpGe, interval.Start), end(OpLt, interval.End)), nil
}
