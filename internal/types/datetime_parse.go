package types

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// A datetimeText collects the fields of a date or time as they are read.
type datetimeText struct {
	numbers      [3]string // of the date, in the order written
	count        int
	month        int64 // if given by name
	monthAt      int   // how many numbers came before the name
	clock        int64
	hasClock, bc bool
	meridiem     string
	offset       int64
	hasOffset    bool
	zone         *time.Location
	problem      sqlerr.Code
}

func parseDatetime(t Type, text string, zone *time.Location) (Value, error) {
	s := trimSpace(text)
	if s != "" && !isDigit(s[len(s)-1]) {
		if v, ok := parseSpecial(t, strings.ToLower(s), zone); ok {
			return v, nil
		}
	}
	d := datetimeText{zone: zone}
	d.scan(s, t.ID == Time)
	x := d.resolve(t)
	switch d.problem {
	case "":
		return Value{Int: x}, nil
	case sqlerr.DatetimeFieldOverflow:
		return Null, sqlerr.New(d.problem, `date/time field value out of range: "%s"`, text)
	case sqlerr.InvalidTimeZoneDisplacement:
		return Null, sqlerr.New(d.problem, `time zone displacement out of range: "%s"`, text)
	case sqlerr.InvalidParameterValue:
		return Null, sqlerr.New(d.problem, `time zone not recognized in "%s"`, text)
	}
	return Null, sqlerr.New(d.problem, `invalid input syntax for type %s: "%s"`, strings.TrimSuffix(t.Name(), " without time zone"), text)
}

func parseSpecial(t Type, word string, zone *time.Location) (Value, bool) {
	if t.ID == Time && word != "now" {
		return Value{}, word == "allballs"
	}
	var local int64
	switch word {
	case "epoch":
		return Value{}, true
	case "infinity", "+infinity", "-infinity":
		x := int64(TimestampInfinity)
		if t.ID == Date {
			x = DateInfinity
		}
		if word[0] == '-' {
			x = ^x
		}
		return Value{Int: x}, true
	case "now":
		local = ToLocal(time.Now().UnixMicro(), zone)
	case "yesterday", "today", "tomorrow":
		local = (ToLocal(time.Now().UnixMicro(), zone)/Day + map[string]int64{"yesterday": -1, "tomorrow": 1}[word]) * Day
	default:
		return Null, false
	}
	switch t.ID {
	case Date:
		local /= Day
	case Time:
		local %= Day
	case Timestamptz:
		local = ToUTC(local, zone)
	}
	return Value{Int: local}, true
}

func (d *datetimeText) require(ok bool, code sqlerr.Code) {
	if !ok && d.problem == "" {
		d.problem = code
	}
}

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

// cutClock splits off a run of digits, colons and points.
func cutClock(s string) (run, rest string) {
	i := 0
	for i < len(s) && (isDigit(s[i]) || s[i] == ':' || s[i] == '.') {
		i++
	}
	return s[:i], s[i:]
}

func (d *datetimeText) hasDate() bool { return d.count == 3 || d.count == 2 && d.month != 0 }

func (d *datetimeText) scan(s string, timeOnly bool) {
	for s != "" && d.problem == "" {
		switch c := s[0]; {
		case isDigit(c):
			s = d.scanNumber(s, timeOnly)
		case isLetter(c):
			s = d.scanWord(s)
		case (c == '+' || c == '-') && (d.hasClock || d.hasDate()):
			run, rest := cutClock(trimSpace(s[1:]))
			d.require(run != "" && !d.hasOffset, sqlerr.InvalidDatetimeFormat)
			d.offset, d.hasOffset = parseOffset(run)
			d.require(d.hasOffset, sqlerr.InvalidTimeZoneDisplacement)
			if s = rest; c == '-' {
				d.offset = -d.offset
			}
		default:
			d.require(isSpace(c) || c == ',' || (d.count > 0 || d.month > 0) && strings.IndexByte("-/.", c) >= 0, sqlerr.InvalidDatetimeFormat)
			s = s[1:]
		}
	}
}

func (d *datetimeText) scanNumber(s string, timeOnly bool) string {
	digits, rest := cutDigits(s)
	compact := len(digits) == 6 || len(digits) == 4
	switch {
	case strings.HasPrefix(rest, ":"):
		digits, rest = cutClock(s)
		d.setClock(digits)
	case compact && (d.hasDate() || timeOnly && d.count == 0 && !strings.HasPrefix(rest, "-")):
		digits, rest = cutClock(s)
		d.setClock(strings.TrimSuffix(digits[:2]+":"+digits[2:4]+":"+digits[4:], ":"))
	case d.hasDate():
		d.require(false, sqlerr.InvalidDatetimeFormat)
	case d.count == 0 && d.month == 0 && (len(digits) == 8 || len(digits) == 6) && !strings.HasPrefix(rest, "-"):
		n := len(digits)
		d.numbers, d.count, d.monthAt = [3]string{digits[:n-4], digits[n-4 : n-2], digits[n-2:]}, 3, yearFirst
	default:
		d.numbers[d.count] = digits
		d.count++
	}
	return rest
}

// yearFirst, as monthAt, marks a date written without separators.
const yearFirst = -1

func (d *datetimeText) setClock(s string) {
	hours, rest, _ := strings.Cut(s, ":")
	d.require(!d.hasClock, sqlerr.InvalidDatetimeFormat)
	d.require(len(hours) <= 2, sqlerr.DatetimeFieldOverflow)
	micros, problem := parseClock(hours, rest)
	d.require(problem == "", problem)
	d.require(micros <= Day, sqlerr.DatetimeFieldOverflow)
	d.clock, d.hasClock = micros, true
}

// parseClock reads hours and what follows their colon: mm[:ss[.fraction]].
func parseClock(hours, rest string) (micros int64, problem sqlerr.Code) {
	minutes, seconds, hasSeconds := strings.Cut(rest, ":")
	if !hasSeconds && strings.Contains(minutes, ".") {
		hours, minutes, seconds = "0", hours, minutes
	} else if !hasSeconds {
		seconds = "0"
	}
	h, hourErr := strconv.ParseUint(hours, 10, 32)
	m, minuteErr := strconv.ParseUint(minutes, 10, 31)
	s, secondErr := strconv.ParseFloat(seconds, 64)
	switch {
	case hourErr != nil || minuteErr != nil || secondErr != nil:
		return 0, sqlerr.InvalidDatetimeFormat
	case m > 59 || s >= 61 || int64(h) >= math.MaxInt64/Hour:
		return 0, sqlerr.DatetimeFieldOverflow
	}
	return int64(h)*Hour + int64(m)*Minute + int64(math.RoundToEven(s*1e6)), ""
}

// MonthByName returns the month that a name or its abbreviation gives, or 0.
func MonthByName(word string) int64 {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int64(month)
		}
	}
	return 0
}

func isWeekday(word string) bool {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			return true
		}
	}
	return false
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

func (d *datetimeText) scanWord(s string) string {
	end := 0
	for end < len(s) && isLetter(s[end]) {
		end++
	}
	word := s[:end]
	switch is := func(name string) bool { return strings.EqualFold(word, name) }; {
	case is("t") && end < len(s), is("ad"), is("at"), is("on"), isWeekday(word):
	case is("z"):
		d.zone = time.UTC
	case is("bc"):
		d.bc = true
	case is("am"), is("pm"):
		d.meridiem = word
	case d.month == 0 && MonthByName(word) != 0:
		d.month, d.monthAt = MonthByName(word), d.count
	default:
		for end < len(s) && !isSpace(s[end]) {
			end++
		}
		zone, err := LoadZone(s[:end])
		d.require(err == nil || !strings.Contains(s[:end], "/") || !d.hasDate(), sqlerr.InvalidParameterValue)
		d.require(err == nil, sqlerr.InvalidDatetimeFormat)
		d.zone = zone
	}
	return s[end:]
}

// date reads the numbers in PostgreSQL's default order: month, day, year,
// unless the first can only be a year.
func (d *datetimeText) date() int64 {
	number := func(s string) int64 {
		n, err := strconv.ParseInt(s, 10, 32)
		d.require(err == nil, sqlerr.DatetimeFieldOverflow)
		return n
	}
	d.require(d.hasDate() && (d.month == 0 || d.count == 2), sqlerr.InvalidDatetimeFormat)
	n := d.numbers
	var year, day string
	switch long := len(n[0]) > 2 || d.monthAt == yearFirst; {
	case d.month != 0 && long:
		year, day = n[0], n[1]
	case d.month != 0:
		day, year = n[0], n[1]
	case long:
		year, d.month, day = n[0], number(n[1]), n[2]
	default:
		d.month, day, year = number(n[0]), n[1], n[2]
	}
	y := number(year)
	if len(year) <= 2 && !d.bc {
		y = 1970 + (y+30)%100
	}
	d.require(y > 0, sqlerr.DatetimeFieldOverflow)
	if d.bc {
		y = 1 - y
	}
	date, ok := MakeDate(y, d.month, number(day))
	d.require(ok, sqlerr.DatetimeFieldOverflow)
	return date
}

func (d *datetimeText) resolve(t Type) int64 {
	if d.meridiem != "" {
		d.require(d.clock < 13*Hour, sqlerr.DatetimeFieldOverflow)
		if d.clock %= 12 * Hour; d.meridiem[0]|0x20 == 'p' {
			d.clock += 12 * Hour
		}
	}
	if t.ID == Time {
		d.require(d.hasClock, sqlerr.InvalidDatetimeFormat)
		if d.count > 0 {
			d.date()
		}
		return d.clock
	}
	date := d.date()
	if t.ID == Date {
		return date
	}
	if t.ID == Timestamptz && d.hasOffset {
		d.clock, d.zone = d.clock-d.offset, time.UTC
	}
	x, err := MakeTimestamp(date, d.clock)
	d.require(err == nil, sqlerr.DatetimeFieldOverflow)
	if t.ID == Timestamptz {
		return ToUTC(x, d.zone)
	}
	return x
}
