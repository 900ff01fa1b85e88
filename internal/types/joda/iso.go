// Package joda owns time as Druid writes it, after the Joda-Time library: ISO 8601
// instants, periods and intervals, patterns, and the buckets that a period makes.
//
// An instant is microseconds since 1970 in UTC, as a timestamptz is.
package joda

import (
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// Milli is a millisecond, which is Druid's unit of time.
const Milli = types.Second / 1000

// maxYear keeps an instant within 64 bits. Druid's "eternity" lies beyond it.
const maxYear = 200_000

func invalid(what, text string) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "invalid %s %q", what, text)
}

// A cursor is the text that is still to be read.
type cursor string

func (c *cursor) skip(oneOf string) bool {
	if *c == "" || strings.IndexByte(oneOf, (*c)[0]) < 0 {
		return false
	}
	*c = (*c)[1:]
	return true
}

// digits reads a number of at most the given length.
func (c *cursor) digits(most int) (n int64, length int) {
	for s := *c; length < min(most, len(s)) && s[length] >= '0' && s[length] <= '9'; length++ {
		n = 10*n + int64(s[length]-'0')
	}
	*c = (*c)[length:]
	return n, length
}

// fraction reads the decimals of a second, as microseconds.
func (c *cursor) fraction(most int) (micros int64, ok bool) {
	micros, length := c.digits(min(most, 6))
	c.digits(min(most, 18) - length)
	return micros * int64(types.Pow10(6-length).Lo), length > 0
}

// offset reads Z, or a sign and hh[[:]mm], as microseconds east.
func (c *cursor) offset() (east int64, ok bool) {
	if c.skip("Zz") {
		return 0, true
	}
	west := strings.HasPrefix(string(*c), "-")
	if !c.skip("+-") {
		return 0, false
	}
	hours, length := c.digits(2)
	c.skip(":")
	minutes, _ := c.digits(2)
	if east = hours*types.Hour + minutes*types.Minute; west {
		east = -east
	}
	return east, length > 0 && hours < 24 && minutes < 60
}

// Zone returns the zone of a name, or of an offset such as +08:00, which lies east.
func Zone(name string) (*time.Location, error) {
	if c := cursor(name); strings.IndexAny(name, "+-") == 0 {
		east, ok := c.offset()
		if !ok || c != "" {
			return nil, invalid("time zone", name)
		}
		return time.FixedZone(name, int(east/types.Second)), nil
	}
	return types.LoadZone(name)
}

// A reading is what a calendar and a clock show.
type reading struct {
	year, month, day, hour, minute, second, micros int64

	east      int64
	hasOffset bool
}

func (r reading) instant(zone *time.Location) (int64, bool) {
	r.year = min(max(r.year, -maxYear), maxYear)
	if r.month < 1 || r.month > 12 || r.day < 1 || r.day > types.DaysInMonth(r.year, r.month) || r.hour > 23 || r.minute > 59 || r.second > 59 {
		return 0, false
	}
	local := types.DateOf(r.year, r.month, r.day)*types.Day + r.hour*types.Hour + r.minute*types.Minute + r.second*types.Second + r.micros
	if r.hasOffset {
		return local - r.east, true
	}
	return types.ToUTC(local, zone), true
}

// ParseISO reads a year, and as much of a date, a time and an offset as follows it.
// A space may stand for the T. With no offset, the clock is that of zone.
func ParseISO(text string, zone *time.Location) (instant int64, ok bool) {
	c, r := cursor(text), reading{month: 1, day: 1}
	negative := c.skip("-")
	year, length := c.digits(9)
	if r.year, ok = year, length > 0; negative {
		r.year = -year
	}
	field := func(separators string, into *int64) bool {
		if !c.skip(separators) {
			return false
		}
		*into, length = c.digits(2)
		ok = ok && length > 0
		return true
	}
	_ = field("-", &r.month) && field("-", &r.day)
	if field("Tt ", &r.hour) && field(":", &r.minute) && field(":", &r.second) && c.skip(".,") && ok {
		r.micros, ok = c.fraction(18)
	}
	if ok && c != "" {
		c.skip(" ")
		r.east, ok = c.offset()
		r.hasOffset = true
	}
	if !ok || c != "" {
		return 0, false
	}
	return r.instant(zone)
}

// AppendISO prints an instant to the millisecond, as in 2031-05-06T07:08:09.000Z.
func AppendISO(dst []byte, instant int64, zone *time.Location) []byte {
	return time.UnixMicro(instant).In(zone).AppendFormat(dst, "2006-01-02T15:04:05.000Z07:00")
}

// ParsePeriod reads a period such as P1DT12H.
func ParsePeriod(text string) (span types.Span, err error) {
	c, units := cursor(strings.ToUpper(text)), "YMWD"
	if !c.skip("P") || c == "" {
		return span, invalid("period", text)
	}
	for inTime := false; c != ""; {
		if !inTime && c.skip("T") {
			inTime, units = true, "HMS"
		}
		sign := int64(1)
		if c.skip("-") {
			sign = -1
		}
		n, length := c.digits(9)
		if c.skip(".") {
			micros, ok := c.fraction(18)
			if span.Micros += sign * micros; !ok || c != "S" {
				return span, invalid("period", text)
			}
		}
		if length == 0 || c == "" || !strings.Contains(units, string(c[:1])) {
			return span, invalid("period", text)
		}
		switch n *= sign; {
		case c[0] == 'Y':
			span.Months += 12 * n
		case c[0] == 'M' && !inTime:
			span.Months += n
		case c[0] == 'W':
			span.Days += 7 * n
		case c[0] == 'D':
			span.Days += n
		default:
			span.Micros += n * map[byte]int64{'H': types.Hour, 'M': types.Minute, 'S': types.Second}[c[0]]
		}
		units, c = units[strings.IndexByte(units, c[0])+1:], c[1:]
	}
	if max(span.Months, -span.Months) > 12*maxYear/10 || max(span.Days, -span.Days) > 365*maxYear/10 {
		return span, invalid("period", text)
	}
	return span, nil
}

// An Interval holds the instants from Start up to, and not including, End.
type Interval struct{ Start, End int64 }

// ParseInterval reads start/end, where a period may stand for either.
func ParseInterval(text string, zone *time.Location) (i Interval, err error) {
	first, second, _ := strings.Cut(text, "/")
	start, hasStart := ParseISO(first, zone)
	end, hasEnd := ParseISO(second, zone)
	var span types.Span
	switch {
	case hasStart && !hasEnd:
		if span, err = ParsePeriod(second); err == nil {
			end, err = span.AddTo(start, zone)
		}
	case hasEnd && !hasStart:
		if span, err = ParsePeriod(first); err == nil {
			start, err = span.Neg().AddTo(end, zone)
		}
	}
	if err != nil || !hasStart && !hasEnd || start > end {
		return i, invalid("interval", text)
	}
	return Interval{start, end}, nil
}

// String returns the interval in UTC.
func (i Interval) String() string {
	return string(AppendISO(append(AppendISO(nil, i.Start, time.UTC), '/'), i.End, time.UTC))
}
