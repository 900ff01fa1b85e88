package types

import (
	"math"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// CanonicalUnit returns the usual name of a lower-case unit of time, or the
// word itself if it is no other spelling of one.
func CanonicalUnit(word string) string {
	switch word {
	case "us", "usec", "usecs", "usecond", "useconds", "microseconds":
		return "microsecond"
	case "ms", "msec", "msecs", "msecond", "mseconds", "milliseconds":
		return "millisecond"
	case "s", "sec", "secs", "seconds":
		return "second"
	case "m", "min", "mins", "minutes":
		return "minute"
	case "h", "hr", "hrs", "hours":
		return "hour"
	case "d", "days":
		return "day"
	case "w", "weeks":
		return "week"
	case "mon", "mons", "months":
		return "month"
	case "qtr":
		return "quarter"
	case "y", "yr", "yrs", "years":
		return "year"
	case "dec", "decs", "decades":
		return "decade"
	case "c", "cent", "centuries":
		return "century"
	case "mil", "mils", "millennia":
		return "millennium"
	}
	return word
}

var unitSpans = map[string]Span{
	"microsecond": {Micros: 1}, "millisecond": {Micros: 1000}, "second": {Micros: Second}, "minute": {Micros: Minute},
	"hour": {Micros: Hour}, "day": {Days: 1}, "week": {Days: 7}, "month": {Months: 1}, "year": {Months: 12},
	"decade": {Months: 120}, "century": {Months: 1200}, "millennium": {Months: 12000},
}

// UnitSpan returns the length of a unit, given by its usual name.
func UnitSpan(unit string) (Span, bool) {
	span, ok := unitSpans[unit]
	return span, ok
}

// An intervalText sums the fields of an interval as they are read.
type intervalText struct {
	total    Span
	seen     map[string]bool
	bad      bool
	overflow bool
}

func parseInterval(text string) (Value, error) {
	s := strings.ToLower(trimSpace(text))
	if word, _ := cutSign(s); word == "infinity" {
		return Null, sqlerr.Unsupported("an infinite interval")
	}
	r := intervalText{seen: map[string]bool{}}
	if iso, ok := strings.CutPrefix(s, "p"); ok {
		r.scanISO(iso)
	} else {
		r.scan(strings.TrimPrefix(s, "@"))
	}
	switch {
	case r.overflow:
		return Null, sqlerr.New(sqlerr.IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	case r.bad || len(r.seen) == 0:
		return Null, sqlerr.New(sqlerr.InvalidDatetimeFormat, `invalid input syntax for type interval: "%s"`, text)
	}
	return r.total.Value()
}

func (r *intervalText) add(span Span, units ...string) {
	for _, unit := range units {
		r.bad = r.bad || r.seen[unit]
		r.seen[unit] = true
	}
	sum, err := r.total.Add(span)
	r.total, r.overflow = SpanOf(sum), r.overflow || err != nil
}

func (r *intervalText) addAmount(number string, negative bool, unit string) {
	span, known := unitSpans[unit]
	d, ok := scanDecimal(number)
	if !known || !ok {
		r.bad = true
		return
	}
	whole, err := strconv.ParseInt("0"+d.whole, 10, 64)
	if err != nil || whole > math.MaxInt64/4/max(span.Months, span.Days, span.Micros) {
		r.overflow = true
		return
	}
	fraction, _ := strconv.ParseFloat("0."+d.fraction, 64)
	part := Span{Months: int64(math.RoundToEven(fraction * float64(span.Months)))}
	if span.Months < 12 { // only a fraction of a year stops at whole months
		v, _ := span.Scale(fraction, 1)
		part = SpanOf(v)
	}
	span = Span{part.Months + whole*span.Months, part.Days + whole*span.Days, part.Micros + whole*span.Micros}
	if negative {
		span = span.Neg()
	}
	r.add(span, unit)
}

func cutWord(s string) (word, rest string) {
	i := 0
	for i < len(s) && isLetter(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

func (r *intervalText) scan(s string) {
	s, ago := strings.CutSuffix(s, " ago")
	for s = trimSpace(s); s != "" && !r.bad; s = strings.TrimLeft(s, " \t\n,") {
		var number string
		var negative bool
		s, negative = cutSign(s)
		number, s = cutClock(trimSpace(s))
		word, rest := cutWord(trimSpace(s))
		switch hours, clock, isClock := strings.Cut(number, ":"); {
		case isClock:
			micros, problem := parseClock(hours, clock)
			r.bad, r.overflow = problem != "", r.overflow || problem == sqlerr.DatetimeFieldOverflow
			if negative {
				micros = -micros
			}
			r.add(Span{Micros: micros}, "hour", "minute", "second")
		case strings.HasPrefix(s, "-"): // years-months
			r.addAmount(number, negative, "year")
			number, s = cutDigits(s[1:])
			months, _ := strconv.Atoi(number)
			r.overflow = r.overflow || months > 11
			r.addAmount(number, negative, "month")
		case word != "":
			r.addAmount(number, negative, CanonicalUnit(word))
			s = rest
		case rest == "":
			r.addAmount(number, negative, "second")
		default: // days, which a clock must follow
			r.addAmount(number, negative, "day")
			unsigned, _ := cutSign(rest)
			next, _ := cutClock(unsigned)
			r.bad = r.bad || !strings.Contains(next, ":")
		}
	}
	if ago {
		r.total = r.total.Neg()
	}
}

// scanISO reads what follows the P of an ISO 8601 duration.
func (r *intervalText) scanISO(s string) {
	for inTime := false; s != "" && !r.bad; s = s[1:] {
		if s[0] == 't' && !inTime {
			inTime = true
			continue
		}
		var number string
		var negative bool
		s, negative = cutSign(s)
		if number, s = cutClock(s); s == "" {
			r.bad = true
			return
		}
		unit := CanonicalUnit(s[:1])
		if unit == "minute" && !inTime {
			unit = "month"
		}
		r.bad = inTime != (unitSpans[unit].Micros != 0)
		r.addAmount(number, negative, unit)
	}
}
