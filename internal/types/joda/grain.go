package joda

import (
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A Grain cuts time into buckets of one period. Days and months follow the
// calendar of a zone; shorter periods are of fixed length.
type Grain struct {
	months, stride int64 // one of them is 0
	// origin starts a bucket. It is a reading of the zone's clocks, unless zone is nil.
	origin int64
	zone   *time.Location
	// byOffset keeps apart the buckets of an hour that the clocks repeat.
	byOffset bool
}

var unitPeriods = map[string]string{
	"millisecond": "PT0.001S", "second": "PT1S", "minute": "PT1M", "hour": "PT1H",
	"day": "P1D", "week": "P1W", "month": "P1M", "quarter": "P3M", "year": "P1Y",
}

// UnitPeriod returns the period of a unit such as DAY, or nothing.
func UnitPeriod(unit string) string { return unitPeriods[strings.ToLower(unit)] }

// NewGrain returns the buckets of a period. With no origin, they are counted from
// the start of 1970 in zone, or for weeks from the Monday before.
func NewGrain(period string, origin *int64, zone *time.Location) (Grain, error) {
	span, err := ParsePeriod(period)
	g := Grain{months: span.Months, stride: span.Days*types.Day + span.Micros, zone: zone}
	switch {
	case err != nil:
		return g, err
	case min(span.Months, span.Days, span.Micros) < 0 || g.months == 0 && g.stride == 0:
		return g, sqlerr.New(sqlerr.InvalidParameterValue, "period %q must be greater than zero", period)
	case g.months != 0 && g.stride != 0:
		return g, sqlerr.Unsupported("a bucket of both months and days or hours (%s)", period)
	case origin != nil:
		g.origin = types.ToLocal(*origin, zone)
	case strings.ContainsAny(period, "Ww"):
		g.origin = -3 * types.Day
	}
	switch short := g.months == 0 && span.Days == 0; {
	case short && origin != nil:
		g.origin, g.zone = *origin, nil
	case short && types.Hour%g.stride == 0 && zone != time.UTC:
		g.byOffset = true
	case short, zone == time.UTC:
		g.origin, g.zone = types.ToUTC(g.origin, zone), nil
	}
	return g, nil
}

// Fixed returns the length of every bucket and the start of one, if all are as long.
func (g Grain) Fixed() (stride, origin int64, ok bool) {
	return g.stride, g.origin, g.months == 0 && g.zone == nil
}

// Bucket returns the bucket that holds an instant.
func (g Grain) Bucket(instant int64) Interval {
	offset := types.ZoneOffset(instant, g.zone)
	local := g.localBucket(instant + offset)
	if g.zone == nil || g.byOffset {
		return Interval{local.Start - offset, local.End - offset}
	}
	return Interval{g.firstShowing(local.Start), g.firstShowing(local.End)}
}

// firstShowing returns when the clocks first reach a reading.
func (g Grain) firstShowing(local int64) int64 {
	if before := types.ZoneOffset(local-types.Day, g.zone); types.ZoneOffset(local-before, g.zone) == before {
		return local - before
	}
	return types.ToUTC(local, g.zone)
}

func (g Grain) localBucket(local int64) Interval {
	if g.months == 0 {
		_, past := types.FloorDiv(local%g.stride-g.origin%g.stride, g.stride)
		return Interval{local - past, local - past + g.stride}
	}
	n, _ := types.FloorDiv(MonthsBetween(g.origin, local), g.months)
	return Interval{addMonths(g.origin, n*g.months), addMonths(g.origin, (n+1)*g.months)}
}

func addMonths(local, n int64) int64 {
	date, clock := types.FloorDiv(local, types.Day)
	year, month, day := types.Civil(date)
	year, month = types.FloorDiv(12*year+month-1+n, 12)
	if day > 28 {
		day = min(day, types.DaysInMonth(year, month+1))
	}
	return types.DateOf(year, month+1, day)*types.Day + clock
}

// MonthsBetween returns the most months that can be added to one reading of the
// clocks without passing another.
func MonthsBetween(from, to int64) int64 {
	number := func(local int64) int64 {
		date, _ := types.FloorDiv(local, types.Day)
		year, month, _ := types.Civil(date)
		return 12*year + month
	}
	n := number(to) - number(from)
	if addMonths(from, n) > to {
		n--
	}
	return n
}
