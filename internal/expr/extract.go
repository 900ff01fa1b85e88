package expr

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A moment is a finite timestamp as the clocks of some zone show it.
type moment struct{ date, year, month, day, clock, offset int64 }

func momentOf(x int64, zone *time.Location) moment {
	offset := types.ZoneOffset(x, zone)
	date, clock := types.FloorDiv(x+offset, types.Day)
	m := momentOn(date)
	m.clock, m.offset = clock, offset
	return m
}

func momentOn(date int64) moment {
	year, month, day := types.Civil(date)
	return moment{date: date, year: year, month: month, day: day}
}

// weekday counts from Monday as 0.
func (m moment) weekday() int64 {
	_, day := types.FloorDiv(m.date+3, 7)
	return day
}

func (m moment) dayOfYear() int64 { return m.date - types.DateOf(m.year, 1, 1) + 1 }

func (m moment) isoWeek() (year, week int64) {
	thursday := momentOn(m.date - m.weekday() + 3)
	return thursday.year, (thursday.dayOfYear()-1)/7 + 1
}

// skipZero numbers years and centuries as history does: 0 is -1.
func skipZero(n int64) int64 { return n - int64(kernel.Bit(n <= 0)) }

func floorDiv(x, y int64) int64 {
	quotient, _ := types.FloorDiv(x, y)
	return quotient
}

func (r *registry) addExtract() {
	for _, t := range []string{"date", "time", "timestamp", "timestamptz", "interval"} {
		r.define("extract(text,"+t+") numeric", extract).typed(extractedType).vectorized(compileExtract)
		r.define("date_part(text,"+t+") float8", extract).vectorized(compileExtract)
	}
	for _, t := range []string{"timestamp", "timestamptz"} {
		r.define("date_trunc(text,"+t+") "+t, truncateTimestamp).vectorized(compileTruncation)
	}
	r.define("date_trunc(text,timestamptz,text) timestamptz", truncateTimestamp)
	r.define("date_trunc(text,interval) interval", truncateInterval)
}

func unitOf(v value) string { return types.CanonicalUnit(lowerASCII(v.Str)) }

// fieldScale returns the decimals that a field of type t has.
func fieldScale(unit string, t types.Type) int {
	switch {
	case unit == "millisecond":
		return 3
	case t.ID == types.Date:
		return 0
	case unit == "second" || unit == "epoch":
		return 6
	case unit == "julian":
		return 20
	}
	return 0
}

func extractedType(args []*Expr) types.Type {
	if args[0].Op != OpConst {
		return types.AnyNumeric()
	}
	unit := unitOf(args[0].Value)
	scale := fieldScale(unit, args[1].Type)
	if unit == "epoch" {
		return numericType(17, scale, false)
	}
	return numericType(10, scale, false)
}

var otherUnits = strings.Fields("quarter epoch dow isodow doy isoyear julian timezone timezone_hour timezone_minute")

func badUnit(unit string, t types.Type) (value, error) {
	if _, ok := types.UnitSpan(unit); ok || slices.Contains(otherUnits, unit) {
		return fail(sqlerr.FeatureNotSupported, `unit "%s" not supported for type %s`, unit, t)
	}
	return fail(sqlerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, unit, t)
}

func extract(c *call, a []value) (value, error) {
	unit, t, x := unitOf(a[0]), c.argType(1), a[1].Int
	if t.ID == types.Date && c.Type == float8Type {
		midnight, err := castTime(t, timestampType, a[1], c.env)
		if err != nil {
			return midnight, err
		}
		t, x = timestampType, midnight.Int
	}
	var field types.Int128
	var ok bool
	switch {
	case t.ID == types.Interval:
		field, ok = intervalField(unit, types.SpanOf(a[1]))
	case t.ID == types.Time && unit == "epoch":
		field, ok = types.Widen(x), true
	case t.ID == types.Time:
		field, ok = clockField(unit, x)
	case t.IsInfinite(x):
		return infiniteField(c, unit, x)
	case t.ID == types.Date:
		field, ok = dateField(unit, momentOn(x))
	default:
		field, ok = timestampField(unit, momentOf(x, c.zoneOf(1)), t.ID == types.Timestamptz)
	}
	if !ok {
		return badUnit(unit, t)
	}
	return castNumber(types.Decimal(types.MaxPrecision, fieldScale(unit, t)), c.Type, value{Wide: field}, castChecked)
}

func infiniteField(c *call, unit string, x int64) (value, error) {
	switch grows := slices.Contains(strings.Fields("year isoyear decade century millennium julian epoch"), unit); {
	case !grows:
		return types.Null, nil
	case c.Type == float8Type:
		return float(math.Inf(int(x)))
	}
	return types.Null, sqlerr.Unsupported("an infinite numeric").WithHint("Use date_part, which returns double precision.")
}

// The field functions return digits at fieldScale, and whether there is such a field.

func clockField(unit string, micros int64) (types.Int128, bool) {
	switch unit {
	case "hour":
		return types.Widen(micros / types.Hour), true
	case "minute":
		return types.Widen(micros / types.Minute % 60), true
	}
	return types.Widen(micros % types.Minute), unit == "second" || unit == "millisecond" || unit == "microsecond"
}

func dateField(unit string, m moment) (types.Int128, bool) {
	var n int64
	switch unit {
	case "year":
		n = skipZero(m.year)
	case "month":
		n = m.month
	case "day":
		n = m.day
	case "quarter":
		n = (m.month + 2) / 3
	case "week":
		_, n = m.isoWeek()
	case "isoyear":
		n, _ = m.isoWeek()
		n = skipZero(n)
	case "dow":
		n = (m.weekday() + 1) % 7
	case "isodow":
		n = m.weekday() + 1
	case "doy":
		n = m.dayOfYear()
	case "decade":
		n = floorDiv(m.year, 10)
	case "century":
		n = skipZero(floorDiv(m.year+99, 100))
	case "millennium":
		n = skipZero(floorDiv(m.year+999, 1000))
	case "julian":
		n = m.date + types.JulianEpoch
	case "epoch":
		n = m.date * (types.Day / types.Second)
	default:
		return types.Int128{}, false
	}
	return types.Widen(n), true
}

func timestampField(unit string, m moment, zoned bool) (types.Int128, bool) {
	switch unit {
	case "epoch":
		return types.Widen(m.date*types.Day + m.clock - m.offset), true
	case "julian":
		micros, _ := types.Span{Days: m.date + types.JulianEpoch, Micros: m.clock}.Length().Shift(fieldScale(unit, timestampType) - 8)
		return micros.DivRound(types.Widen(types.Day / 1e8)), true
	case "timezone":
		return types.Widen(m.offset / types.Second), zoned
	case "timezone_hour":
		return types.Widen(m.offset / types.Hour), zoned
	case "timezone_minute":
		return types.Widen(m.offset / types.Minute % 60), zoned
	}
	if field, ok := clockField(unit, m.clock); ok {
		return field, true
	}
	return dateField(unit, m)
}

func intervalField(unit string, s types.Span) (types.Int128, bool) {
	switch span, _ := types.UnitSpan(unit); {
	case unit == "month":
		return types.Widen(s.Months % 12), true
	case unit == "quarter":
		return types.Widen(s.Months%12/3 + (s.Months>>63 | 1)), true
	case unit == "epoch": // a year has 365.25 days
		return s.Length().Add(types.Span{Days: s.Months / 12 * 21 / 4, Micros: s.Months / 12 * 21 % 4 * 6 * types.Hour}.Length())
	case span.Months > 0:
		return types.Widen(s.Months / span.Months), true
	case span.Days > 0:
		return types.Widen(s.Days / span.Days), true
	}
	return clockField(unit, s.Micros)
}

func truncationSpan(unit string) (types.Span, bool) {
	if unit == "quarter" {
		return types.Span{Months: 3}, true
	}
	return types.UnitSpan(unit)
}

func truncateTimestamp(c *call, a []value) (_ value, err error) {
	unit, zone := unitOf(a[0]), c.zoneOf(1)
	span, ok := truncationSpan(unit)
	if !ok {
		return badUnit(unit, c.Type)
	}
	if len(a) == 3 {
		zone, err = types.LoadZone(a[2].Str)
	}
	if err != nil || c.Type.IsInfinite(a[1].Int) {
		return a[1], err
	}
	m := momentOf(a[1].Int, zone)
	if span.Micros > 0 {
		return integer(a[1].Int - m.clock%span.Micros)
	}
	local, err := types.MakeTimestamp(firstDayOf(span, m), 0)
	return checked(types.ToUTC(local, zone), err)
}

// firstDayOf returns the date on which the day, week or longer unit that holds m begins.
func firstDayOf(unit types.Span, m moment) int64 {
	switch {
	case unit.Days == 7:
		return m.date - m.weekday()
	case unit.Months > 0:
		origin := int64(kernel.Bit(unit.Months >= 1200)) // centuries start in a year 1
		return types.DateOf(origin, 1+floorDiv(12*(m.year-origin)+m.month-1, unit.Months)*unit.Months, 1)
	}
	return m.date
}

func truncateInterval(c *call, a []value) (value, error) {
	unit, s := unitOf(a[0]), types.SpanOf(a[1])
	switch span, _ := truncationSpan(unit); {
	case span.Months > 0:
		s = types.Span{Months: s.Months - s.Months%span.Months}
	case span.Days == 1:
		s.Micros = 0
	case span.Micros > 0:
		s.Micros -= s.Micros % span.Micros
	default:
		return badUnit(unit, c.Type)
	}
	return s.Value()
}
