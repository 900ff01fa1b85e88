package guess

import (
	"math"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/types"
)

// An order is a set of ways to read a date such as 01/02/2024.
type order uint8

const (
	dayFirst order = 1 << iota
	monthFirst
	anyOrder = dayFirst | monthFirst
)

// A moment is a date, perhaps with a time and an offset.
type moment struct {
	orders          order    // under which it is a date
	days            [2]int64 // when the day is first, and when the month is
	clock, offset   int64
	hasClock, zoned bool
}

func (m *moment) ambiguous() bool { return m.orders == anyOrder && m.days[0] != m.days[1] }

// A cursor reads the parts of a date. After a mistake, bad stays set.
type cursor struct {
	rest string
	bad  bool
}

func (c *cursor) number(least, most int) (value int64) {
	n := countDigits(c.rest)
	if n < least || n > most {
		c.bad = true
		return 0
	}
	for _, digit := range []byte(c.rest[:n]) {
		value = value*10 + int64(digit-'0')
	}
	c.rest = c.rest[n:]
	return value
}

func (c *cursor) accept(prefix string) (found bool) {
	c.rest, found = strings.CutPrefix(c.rest, prefix)
	return found
}

func (c *cursor) expect(prefix string) { c.bad = !c.accept(prefix) || c.bad }

func (c *cursor) separator(choices string) (separator string) {
	if c.rest == "" || strings.IndexByte(choices, c.rest[0]) < 0 {
		c.bad = true
		return ""
	}
	separator, c.rest = c.rest[:1], c.rest[1:]
	return separator
}

func (c *cursor) monthName() int64 {
	n := 0
	for n < len(c.rest) && c.rest[n]|0x20-'a' < 26 {
		n++
	}
	month := types.MonthByName(c.rest[:n])
	c.rest, c.bad = c.rest[n:], c.bad || month == 0
	c.accept(".")
	return month
}

func (m *moment) setDate(o order, year, month, day int64) {
	if days, ok := types.MakeDate(year, month, day); ok && year > 0 {
		m.orders |= o
		if o&dayFirst != 0 {
			m.days[0] = days
		}
		if o&monthFirst != 0 {
			m.days[1] = days
		}
	}
}

// readMoment knows the usual spellings that have a year of four digits.
func readMoment(s string, isoOnly bool) (m moment, ok bool) {
	c := cursor{rest: s}
	switch lead := countDigits(s); {
	case isoOnly && (lead != 4 || len(s) < 10 || s[4] != '-' || s[7] != '-' || !isDigit(s[9])):
		return m, false
	case lead == 4:
		year, separator := c.number(4, 4), c.separator("-/.")
		month := c.number(1, 2)
		c.expect(separator)
		m.setDate(anyOrder, year, month, c.number(1, 2))
	case lead == 0:
		month := c.monthName()
		c.separator(" -")
		day := c.number(1, 2)
		c.accept(",")
		c.separator(" -")
		m.setDate(anyOrder, c.number(4, 4), month, day)
	default:
		m.readDayOrMonthFirst(&c)
	}
	if c.rest != "" && !c.bad {
		c.accept(",")
		c.separator("T ")
		m.readClock(&c)
		m.readOffset(&c)
	}
	return m, !c.bad && c.rest == "" && m.orders != 0
}

func (m *moment) readDayOrMonthFirst(c *cursor) {
	first, separator := c.number(1, 2), c.separator("-/. ")
	if countDigits(c.rest) == 0 {
		month := c.monthName()
		c.expect(separator)
		m.setDate(anyOrder, c.number(4, 4), month, first)
		return
	}
	second := c.number(1, 2)
	c.expect(separator)
	year := c.number(4, 4)
	if separator == "." { // only those who put the day first write dots
		m.setDate(anyOrder, year, second, first)
	} else if separator != " " {
		m.setDate(dayFirst, year, second, first)
		m.setDate(monthFirst, year, first, second)
	}
}

func (m *moment) readClock(c *cursor) {
	hour := c.number(1, 2)
	c.expect(":")
	minute, second, nanos := c.number(2, 2), int64(0), int64(0)
	if c.accept(":") {
		if second = c.number(2, 2); c.accept(".") {
			digits := countDigits(c.rest)
			nanos = c.number(1, 9) * powersOfTen[max(9-digits, 0)]
		}
	}
	if word := strings.TrimPrefix(c.rest, " "); len(word) >= 2 && word[1]|0x20 == 'm' && (word[0]|0x20 == 'a' || word[0]|0x20 == 'p') {
		c.rest, c.bad = word[2:], c.bad || hour > 12
		if hour %= 12; word[0]|0x20 == 'p' {
			hour += 12
		}
	}
	c.bad = c.bad || hour > 23 || minute > 59 || second > 59
	m.clock, m.hasClock = hour*types.Hour+minute*types.Minute+second*types.Second+int64(math.RoundToEven(float64(nanos)/1000)), true
}

func (m *moment) readOffset(c *cursor) {
	if m.zoned = c.rest != ""; !m.zoned {
		return
	}
	if c.accept(" "); c.accept("Z") || c.accept("UTC") || c.accept("GMT") {
		return
	}
	sign := c.separator("+-")
	var hours, minutes int64
	if countDigits(c.rest) == 4 {
		both := c.number(4, 4)
		hours, minutes = both/100, both%100
	} else if hours = c.number(2, 2); c.accept(":") {
		minutes = c.number(2, 2)
	}
	c.bad = c.bad || hours > 15 || minutes > 59
	if m.offset = hours*types.Hour + minutes*types.Minute; sign == "-" {
		m.offset = -m.offset
	}
}

// readTime wants seconds, because 12:30 is as often a duration or a score.
func readTime(s string) (micros int64, ok bool) {
	var m moment
	c := cursor{rest: s}
	m.readClock(&c)
	return m.clock, !c.bad && c.rest == "" && strings.Count(s, ":") == 2
}

// A layout is the option dateformat or timestampformat.
type layout struct {
	pattern         string // for package time
	hasClock, zoned bool
}

var directives = strings.NewReplacer(
	"%Y", "2006", "%y", "06", "%m", "1", "%-m", "1", "%d", "2", "%-d", "2", "%b", "Jan", "%B", "January", "%a", "Mon", "%A", "Monday",
	"%H", "15", "%-H", "15", "%I", "3", "%-I", "3", "%M", "4", "%S", "5", ".%f", "", "%p", "PM", "%z", "Z07:00",
)

// newLayout reads a pattern of strftime's, and finds which of day and month is first.
func newLayout(pattern string) (l layout, o order, ok bool) {
	l = layout{pattern: directives.Replace(pattern), zoned: strings.Contains(pattern, "%z")}
	pattern = strings.ReplaceAll(pattern, "%-", "%")
	l.hasClock = strings.Contains(pattern, "%H") || strings.Contains(pattern, "%I")
	day, month := strings.Index(pattern, "%d"), strings.Index(pattern, "%m")
	switch o = anyOrder; {
	case day < 0 || month < 0 || strings.HasPrefix(strings.ToLower(pattern), "%y"):
	case day < month:
		o = dayFirst
	default:
		o = monthFirst
	}
	return l, o, strings.Contains(strings.ToLower(pattern), "%y") && !strings.Contains(l.pattern, "%") && !strings.ContainsAny(pattern, "0123456789_")
}

func (l layout) read(s string) (m moment, ok bool) {
	t, err := time.Parse(l.pattern, s)
	if err != nil && l.zoned {
		t, err = time.Parse(strings.Replace(l.pattern, "Z07:00", "Z0700", 1), s)
	}
	_, offset := t.Zone()
	m = moment{hasClock: l.hasClock, zoned: l.zoned, offset: int64(offset) * types.Second}
	days, clock := types.FloorDiv(t.UnixMicro()+m.offset, types.Day)
	m.orders, m.days, m.clock = anyOrder, [2]int64{days, days}, clock
	return m, err == nil
}
