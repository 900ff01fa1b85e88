package expr

import (
	"math"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func (r *registry) addDateArithmetic() {
	for _, symbol := range []string{"+", "-"} {
		r.define(symbol+"(date,int4) date", addDays)
		r.define(symbol+"(timestamp,interval) timestamp", addInterval).vectorized(compileAddInterval)
		r.define(symbol+"(timestamptz,interval) timestamptz", addInterval).vectorized(compileAddInterval)
		r.macro(symbol+"(date,interval) timestamp", func(args []*Expr, env *Env) (*Expr, error) {
			return Operator(symbol, cast(args[0], timestampType, castChecked, env), args[1], env)
		})
		r.define(symbol+"(interval,interval) interval", func(c *call, a []value) (value, error) {
			return types.SpanOf(a[0]).Add(c.signedSpan(a[1]))
		})
		r.define(symbol+"(time,interval) time", func(c *call, a []value) (value, error) {
			_, clock := types.FloorDiv(a[0].Int+c.signedSpan(a[1]).Micros%types.Day, types.Day)
			return integer(clock)
		})
	}
	for _, operands := range []string{"int4,date", "time,date", "interval,date", "interval,time", "interval,timestamp", "interval,timestamptz"} {
		r.commuted("+("+operands+") any", "+")
	}
	r.macro("+(date,time) timestamp", func(args []*Expr, env *Env) (*Expr, error) {
		return Operator("+", args[0], cast(args[1], types.Of(types.Interval), castChecked, env), env)
	})
	r.define("-(date,date) int4", subtractMoments).vectorized(compileMomentDifference)
	for _, t := range []string{"time", "timestamp", "timestamptz"} {
		r.define("-("+t+","+t+") interval", subtractMoments).vectorized(compileMomentDifference)
		r.define("overlaps("+t+","+t+","+t+","+t+") bool", overlaps).onNulls().safe()
		r.macro("overlaps("+t+",interval,"+t+",interval) bool", overlapsByLength)
	}
	r.define("-(interval) interval", func(_ *call, a []value) (value, error) { return types.SpanOf(a[0]).Neg().Value() })
	r.define("*(interval,float8) interval", func(_ *call, a []value) (value, error) { return types.SpanOf(a[0]).Scale(a[1].Float, 1) })
	r.commuted("*(float8,interval) interval", "*")
	r.define("/(interval,float8) interval", func(_ *call, a []value) (value, error) {
		if a[1].Float == 0 {
			return divisionByZero()
		}
		return types.SpanOf(a[0]).Scale(1, a[1].Float)
	})
	r.define("justify_hours(interval) interval", justify(true, false))
	r.define("justify_days(interval) interval", justify(false, true))
	r.define("justify_interval(interval) interval", justify(true, true))
	for _, t := range []string{"timestamp", "timestamptz"} {
		r.define("age("+t+","+t+") interval", age)
		r.macro("age("+t+") interval", func(args []*Expr, env *Env) (*Expr, error) {
			return resolve("age", []*Expr{now(dateType, env), args[0]}, env)
		})
		r.define("date_bin(interval,"+t+","+t+") "+t, dateBin).vectorized(compileDateBin)
	}
	for _, t := range []string{"date", "timestamp", "timestamptz", "interval"} {
		r.define("isfinite("+t+") bool", func(c *call, a []value) (value, error) { return boolean(!c.argType(0).IsInfinite(a[0].Int)) }).safe()
	}
	r.define("round time(any,int8) any", func(c *call, a []value) (value, error) { return types.Round(c.Type, a[0], a[1].Int) })
	for _, zone := range []string{"", ",text"} {
		r.define("date_add(timestamptz,interval"+zone+") timestamptz", addInterval)
		r.define("date_subtract(timestamptz,interval"+zone+") timestamptz", addInterval)
	}
	r.addClocks()
	r.addConstructors()
}

// AtResolution returns a time, timestamp or interval as a modifier leaves it.
func AtResolution(e *Expr, resolution types.Resolution, env *Env) (*Expr, error) {
	switch {
	case resolution.Field != "":
		return Call("date_trunc", []*Expr{textConst(resolution.Field), e}, env)
	case resolution.Micros > 1:
		return internal("round time").node(e.Type, e, Bigint(resolution.Micros)), nil
	}
	return e, nil
}

func now(t types.Type, env *Env) *Expr {
	return cast(env.now(), t, castChecked, env)
}

func (r *registry) addClocks() {
	define := func(names, result string) {
		r.macro(names+"() "+result, func(_ []*Expr, env *Env) (*Expr, error) { return now(parseParam(result).typ, env), nil })
	}
	define("now|current_timestamp|transaction_timestamp|statement_timestamp", "timestamptz")
	define("current_date", "date")
	define("localtime", "time")
	define("localtimestamp", "timestamp")
	r.define("clock_timestamp() timestamptz", func(*call, []value) (value, error) { return integer(time.Now().UnixMicro()) }).volatile = true
	atLocal := func(from string, to types.Type) {
		r.macro("timezone("+from+") any", func(args []*Expr, env *Env) (*Expr, error) { return cast(args[0], to, castChecked, env), nil })
	}
	atLocal("timestamptz", timestampType)
	atLocal("timestamp", timestamptzType)
	for _, zone := range []string{"text", "interval"} {
		r.define("timezone("+zone+",timestamptz) timestamp", atZone(types.ToLocal)).vectorized(compileAtZone)
		r.define("timezone("+zone+",timestamp) timestamptz", atZone(types.ToUTC)).vectorized(compileAtZone)
	}
}

func atZone(convert func(int64, *time.Location) int64) rowFunc {
	return func(c *call, a []value) (value, error) {
		if c.argType(0).ID != types.Interval {
			zone, err := types.LoadZone(a[0].Str)
			return checked(convert(a[1].Int, zone), err)
		}
		offset := types.SpanOf(a[0])
		if offset.Months != 0 || offset.Days != 0 {
			return fail(sqlerr.InvalidParameterValue, "interval time zone must not include months or days")
		}
		return integer(convert(a[1].Int, time.FixedZone("", int(offset.Micros/types.Second))))
	}
}

func (r *registry) addConstructors() {
	const fields = "int4,int4,int4,int4,int4,float8"
	r.define("make_date(int4,int4,int4) date", func(_ *call, a []value) (value, error) { return checked(makeDate(a)) })
	r.define("make_time(int4,int4,float8) time", func(_ *call, a []value) (value, error) { return checked(makeClock(a)) })
	r.define("make_timestamp("+fields+") timestamp", makeTimestamp)
	r.define("make_timestamptz("+fields+") timestamptz", makeTimestamp)
	r.define("make_timestamptz("+fields+",text) timestamptz", makeTimestamp)
	r.define("make_interval(int4...) interval", makeInterval)
	r.define("make_interval(int4,"+fields+") interval", makeInterval)
	r.define("to_timestamp(float8) timestamptz", func(_ *call, a []value) (value, error) {
		switch seconds := a[0].Float; {
		case math.IsInf(seconds, 0):
			return integer(int64(math.Copysign(1, seconds))>>63 ^ types.TimestampInfinity)
		case math.Abs(seconds) < 9.2e12:
			whole, fraction := math.Modf(seconds)
			return checked(types.MakeTimestamp(0, int64(whole)*types.Second+toMicros(fraction)))
		}
		return types.Null, timestampType.Overflow()
	})
}

func toMicros(seconds float64) int64 { return int64(math.RoundToEven(seconds * 1e6)) }

func makeDate(a []value) (int64, error) {
	year := a[0].Int
	date, ok := types.MakeDate(year-year>>63, a[1].Int, a[2].Int) // -1 is 1 BC, the year 0
	if !ok || year == 0 {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "date field value out of range: %d-%02d-%02d", year, a[1].Int, a[2].Int)
	}
	return date, nil
}

func makeClock(a []value) (int64, error) {
	hour, minute, second := a[0].Int, a[1].Int, a[2].Float
	clock := hour*types.Hour + minute*types.Minute + toMicros(second)
	if valid := hour >= 0 && minute >= 0 && minute < 60 && second >= 0 && second <= 60 && clock <= types.Day; !valid {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "time field value out of range: %d:%02d:%02g", hour, minute, second)
	}
	return clock, nil
}

func makeTimestamp(c *call, a []value) (value, error) {
	date, err := makeDate(a)
	if err != nil {
		return types.Null, err
	}
	clock, err := makeClock(a[3:])
	if err != nil {
		return types.Null, err
	}
	local, err := types.MakeTimestamp(date, clock)
	if err != nil || c.Type == timestampType {
		return checked(local, err)
	}
	if len(a) == 7 { // the zone is read as in a literal, where +02 is east
		return types.Parse(c.Type, castToText(timestampType, value{Int: local}, c.env)+" "+a[6].Str, nil)
	}
	return integer(types.ToUTC(local, c.env.Zone))
}

func makeInterval(c *call, given []value) (value, error) {
	var a [7]value // years, months, weeks, days, hours, minutes, seconds
	if copy(a[:], given) < len(given) {
		return types.Null, undefined(c.Func, c.Args)
	}
	if valid := math.Abs(a[6].Float) < 9e12; !valid {
		return types.Null, c.Type.Overflow()
	}
	span := types.Span{Months: 12*a[0].Int + a[1].Int, Days: 7*a[2].Int + a[3].Int, Micros: a[4].Int*types.Hour + a[5].Int*types.Minute}
	return span.Add(types.Span{Micros: toMicros(a[6].Float)})
}

// signedSpan returns the right operand of + or -, as something to add.
func (c *call) signedSpan(v value) types.Span {
	if c.Func == "-" || c.Func == "date_subtract" {
		return types.SpanOf(v).Neg()
	}
	return types.SpanOf(v)
}

func addInterval(c *call, a []value) (value, error) {
	zone, err := c.zoneGivenAt(2, a)
	if err != nil {
		return types.Null, err
	}
	return checked(c.signedSpan(a[1]).AddTo(a[0].Int, zone))
}

func addDays(c *call, a []value) (value, error) {
	date := a[0].Int + a[1].Int
	if c.Func == "-" {
		date = a[0].Int - a[1].Int
	}
	switch {
	case dateType.IsInfinite(a[0].Int):
		return a[0], nil
	case date < types.MinDate || date > types.MaxDate:
		return types.Null, dateType.Overflow()
	}
	return integer(date)
}

func (c *call) checkFinite(a []value) error {
	if t := c.argType(0); t.IsInfinite(a[0].Int) || t.IsInfinite(a[1].Int) {
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, "cannot subtract infinite values of type %s", t)
	}
	return nil
}

func subtractMoments(c *call, a []value) (value, error) {
	x, y := a[0].Int, a[1].Int
	switch err := c.checkFinite(a); {
	case err != nil || c.argType(0).ID == types.Date:
		return checked(x-y, err)
	case c.argType(0).ID == types.Time:
		return types.Span{Micros: x - y}.Value()
	case (x^y)&(x^(x-y)) < 0:
		return types.Null, c.Type.Overflow()
	}
	return types.Span{Days: (x - y) / types.Day, Micros: (x - y) % types.Day}.Value()
}

// carry moves whole units from low to high, and gives both the same sign.
func carry(high, low, unit int64) (_, _ int64) {
	high, low = high+low/unit, low%unit
	switch {
	case high > 0 && low < 0:
		return high - 1, low + unit
	case high < 0 && low > 0:
		return high + 1, low - unit
	}
	return high, low
}

func justify(hours, days bool) rowFunc {
	return func(_ *call, a []value) (value, error) {
		s := types.SpanOf(a[0])
		if hours && days {
			s.Months, s.Days = 0, s.Days+s.Months*types.DaysPerMonth
		}
		if hours {
			s.Days, s.Micros = carry(s.Days, s.Micros, types.Day)
		}
		if days {
			s.Months, s.Days = carry(s.Months, s.Days, types.DaysPerMonth)
		}
		return s.Value()
	}
}

func age(c *call, a []value) (value, error) {
	if err := c.checkFinite(a); err != nil {
		return types.Null, err
	}
	later, earlier := momentOf(max(a[0].Int, a[1].Int), c.zoneOf(0)), momentOf(min(a[0].Int, a[1].Int), c.zoneOf(0))
	s := types.Span{
		Months: 12*(later.year-earlier.year) + later.month - earlier.month,
		Days:   later.day - earlier.day,
		Micros: later.clock - earlier.clock,
	}
	if s.Micros < 0 {
		s.Days, s.Micros = s.Days-1, s.Micros+types.Day
	}
	if s.Days < 0 {
		s.Months, s.Days = s.Months-1, s.Days+types.DaysInMonth(earlier.year, earlier.month)
	}
	if a[0].Int < a[1].Int {
		s = s.Neg()
	}
	return s.Value()
}

func dateBin(c *call, a []value) (value, error) {
	span := types.SpanOf(a[0])
	stride, fits := span.Length().Int64()
	switch {
	case c.Type.IsInfinite(a[1].Int):
		return a[1], nil
	case span.Months != 0:
		return fail(sqlerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	case !fits || stride <= 0:
		return fail(sqlerr.DatetimeFieldOverflow, "stride must be greater than zero")
	case c.Type.IsInfinite(a[2].Int):
		return fail(sqlerr.DatetimeFieldOverflow, "origin out of range")
	}
	_, phase := types.FloorDiv(a[2].Int, stride)
	_, past := types.FloorDiv(a[1].Int%stride-phase, stride)
	return checked(types.MakeTimestamp(0, a[1].Int-past))
}

func overlapsByLength(args []*Expr, env *Env) (_ *Expr, err error) {
	for i := 1; i < len(args) && err == nil; i += 2 {
		args[i], err = Operator("+", args[i-1], args[i], env)
	}
	if err != nil {
		return nil, err
	}
	return resolve("overlaps", args, env)
}

func overlaps(_ *call, a []value) (value, error) {
	// Each period starts at its known, earlier end; the earlier period is first.
	for i := 0; i < len(a); i += 2 {
		if a[i].Null || !a[i+1].Null && a[i].Int > a[i+1].Int {
			a[i], a[i+1] = a[i+1], a[i]
		}
	}
	if a[0].Int > a[2].Int {
		a[0], a[1], a[2], a[3] = a[2], a[3], a[0], a[1]
	}
	if !a[0].Null && !a[2].Null && a[0].Int < a[2].Int && !a[1].Null && a[2].Int < a[1].Int {
		return boolean(true)
	}
	if countNulls(a) > 0 {
		return types.Null, nil
	}
	return boolean(a[0].Int == a[2].Int)
}
