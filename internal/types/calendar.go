package types

import (
	"math"
	"time"
)

// JulianEpoch is the Julian day of 1970-01-01.
const JulianEpoch = 2440588

// Lengths of time in microseconds.
const (
	Second int64 = 1e6
	Minute       = 60 * Second
	Hour         = 60 * Minute
	Day          = 24 * Hour
)

// How infinity and -infinity are held.
const (
	DateInfinity         = math.MaxInt32
	DateNegInfinity      = math.MinInt32
	TimestampInfinity    = math.MaxInt64
	TimestampNegInfinity = math.MinInt64
)

// The finite dates run from 4714-11-24 BC to 5874897-12-31. Timestamps end
// sooner, where 64 bits leave room for a zone's offset.
const (
	MinDate          = -2440588
	MaxDate          = 2145042905
	maxTimestampDate = math.MaxInt64/Day - 2
)

// IsInfinite reports whether x, a date or timestamp of type t, is infinite.
func (t Type) IsInfinite(x int64) bool {
	if t.ID == Date {
		return x == DateInfinity || x == DateNegInfinity
	}
	return x == TimestampInfinity || x == TimestampNegInfinity
}

// FloorDiv returns x / y rounded down, and the remainder. y is positive.
func FloorDiv(x, y int64) (quotient, remainder int64) {
	quotient, remainder = x/y, x%y
	if remainder < 0 {
		return quotient - 1, remainder + y
	}
	return quotient, remainder
}

// The calendar repeats every era of 400 years. Counting years from March puts
// the leap day last.
const (
	daysPerEra    = 146097
	daysToEpoch   = 719468 // from 0000-03-01
	erasBeforeAll = 20000  // keeps every 32-bit date positive
)

// Civil returns the year, month and day of a date. The year 0 is 1 BC.
func Civil(date int64) (year, month, day int64) {
	quarters := 4*uint64(date+daysToEpoch+erasBeforeAll*daysPerEra) + 3
	century, inCentury := quarters/daysPerEra, quarters%daysPerEra|3
	dayOfYear := inCentury % 1461 / 4
	fromMarch := (5*dayOfYear + 2) / 153
	year = int64(100*century+inCentury/1461) - 400*erasBeforeAll
	month, day = int64(fromMarch)+3, int64(dayOfYear-(153*fromMarch+2)/5)+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// DateOf is the inverse of Civil. Months and days out of range carry over.
func DateOf(year, month, day int64) int64 {
	carry, fromMarch := FloorDiv(month-3, 12)
	era, y := FloorDiv(year+carry, 400)
	return era*daysPerEra + y*365 + y/4 - y/100 + (153*fromMarch+2)/5 + day - 1 - daysToEpoch
}

// DaysInMonth returns the length of a month.
func DaysInMonth(year, month int64) int64 { return DateOf(year, month+1, 1) - DateOf(year, month, 1) }

// MakeDate is DateOf, and reports whether there is such a day.
func MakeDate(year, month, day int64) (int64, bool) {
	date := DateOf(year, month, day)
	return date, month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= DaysInMonth(year, month)) &&
		year == int64(int32(year)) && date >= MinDate && date <= MaxDate
}

// MakeTimestamp returns the moment some microseconds after a date's midnight.
func MakeTimestamp(date, micros int64) (int64, error) {
	days, micros := FloorDiv(micros, Day)
	if date += days; date < MinDate || date > maxTimestampDate {
		return 0, Of(Timestamp).Overflow()
	}
	return date*Day + micros, nil
}

// appendClock prints hours, minutes, seconds and any fraction.
func appendClock(dst []byte, micros uint64) []byte {
	seconds := micros / 1e6
	dst = appendPair(appendPair(appendPadded(dst, seconds/3600, 2), ':', seconds/60%60), ':', seconds%60)
	if micros%1e6 == 0 {
		return dst
	}
	return trimFraction(appendPadded(append(dst, '.'), micros%1e6, 6))
}

// AppendOffset prints a zone's offset in microseconds, such as +05:30.
func AppendOffset(dst []byte, offset int64, withMinutes bool) []byte {
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	if offset%Hour == 0 && !withMinutes {
		return appendPadded(append(dst, sign), uint64(offset/Hour), 2)
	}
	if dst = appendClock(append(dst, sign), uint64(offset)); offset%Minute == 0 {
		return dst[:len(dst)-len(":00")]
	}
	return dst
}

func appendDatetime(dst []byte, t Type, x int64, zone *time.Location, forJSON bool) []byte {
	if t.IsInfinite(x) {
		if x < 0 {
			dst = append(dst, '-')
		}
		return append(dst, "infinity"...)
	}
	var offset, clock int64
	if t.ID == Timestamptz {
		offset = ZoneOffset(x, zone)
	}
	if t.ID != Date {
		x, clock = FloorDiv(x+offset, Day)
	}
	year, month, day := Civil(x)
	dst = appendPair(appendPair(appendPadded(dst, uint64(max(year, 1-year)), 4), '-', uint64(month)), '-', uint64(day))
	if t.ID != Date {
		separator := byte(' ')
		if forJSON {
			separator = 'T'
		}
		dst = appendClock(append(dst, separator), uint64(clock))
	}
	if t.ID == Timestamptz {
		dst = AppendOffset(dst, offset, forJSON)
	}
	if year <= 0 {
		dst = append(dst, " BC"...)
	}
	return dst
}
