package joda

import (
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A Pattern prints and reads instants, as in yyyy-MM-dd'T'HH:mm.
type Pattern []field

// A field is a run of one letter, or else literal text.
type field struct {
	letter  byte
	width   int
	literal string
}

const (
	readLetters  = "yYMdDHhkKmsSaEZ"
	printLetters = readLetters + "xwez"
)

// Compile reads a pattern, which is to be used for reading or else for printing.
func Compile(text string, reads bool) (p Pattern, err error) {
	letters := printLetters
	if reads {
		letters = readLetters
	}
	for rest, quoted := text, false; rest != ""; {
		c, n := rest[0], 1
		switch {
		case strings.HasPrefix(rest, "''"):
			p, n = append(p, field{literal: "'"}), 2
		case c == '\'':
			quoted = !quoted
		case quoted || c|0x20 < 'a' || c|0x20 > 'z':
			p = append(p, field{literal: rest[:1]})
		case strings.IndexByte(letters, c) < 0:
			return nil, sqlerr.Unsupported("the letter %c in the time pattern %q", c, text)
		default:
			n = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			p = append(p, field{letter: c, width: n})
		}
		rest = rest[n:]
	}
	return p, nil
}

// Append prints an instant as the clocks of a zone show it.
func (p Pattern) Append(dst []byte, instant int64, zone *time.Location) []byte {
	t := time.UnixMicro(instant).In(zone)
	for _, f := range p {
		switch layout := f.layout(); {
		case f.letter == 0:
			dst = append(dst, f.literal...)
		case layout != "":
			dst = t.AppendFormat(dst, layout)
		case f.letter == 'Z':
			dst = append(dst, zone.String()...)
		case f.letter == 'S':
			dst = types.AppendPaddedInt(dst, int64(t.Nanosecond()), 9)[:len(dst)+min(f.width, 9)]
		default:
			dst = types.AppendPaddedInt(dst, int64(f.number(t)), f.width)
		}
	}
	return dst
}

// Step returns a length of time, counted from a midnight in UTC, within which all
// instants print alike.
func (p Pattern) Step(zone *time.Location) int64 {
	has := func(letters string) bool {
		return slices.ContainsFunc(p, func(f field) bool { return strings.IndexByte(letters, f.letter) >= 0 })
	}
	switch {
	case p == nil || has("S"):
		return 1
	case zone != time.UTC || has("s"):
		return types.Second
	case has("mHhkKa"):
		return types.Minute
	}
	return types.Day
}

// layout returns Go's layout for a field that is no plain number.
func (f field) layout() string {
	switch {
	case f.letter == 'M' && f.width > 3:
		return "January"
	case f.letter == 'M' && f.width == 3:
		return "Jan"
	case f.letter == 'E' && f.width > 3:
		return "Monday"
	case f.letter == 'E':
		return "Mon"
	case f.letter == 'a':
		return "PM"
	case f.letter == 'z':
		return "MST"
	case f.letter == 'Z' && f.width == 1:
		return "-0700"
	case f.letter == 'Z' && f.width == 2:
		return "-07:00"
	}
	return ""
}

func (f field) number(t time.Time) int {
	switch f.letter {
	case 'M':
		return int(t.Month())
	case 'd':
		return t.Day()
	case 'D':
		return t.YearDay()
	case 'e':
		return (int(t.Weekday())+6)%7 + 1
	case 'H':
		return t.Hour()
	case 'k':
		return (t.Hour()+23)%24 + 1
	case 'K':
		return t.Hour() % 12
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	case 's':
		return t.Second()
	case 'w':
		_, week := t.ISOWeek()
		return week
	}
	year := t.Year()
	if f.letter == 'x' {
		year, _ = t.ISOWeek()
	}
	if f.width == 2 {
		return (year%100 + 100) % 100
	}
	return year
}

// A match is one reading of a text by a pattern.
type match struct {
	cursor
	reading
	yearDay, halfDay int64
	zone             *time.Location
}

// Parse reads a whole text. With no offset in it, the clock is that of zone.
func (p Pattern) Parse(text string, zone *time.Location) (instant int64, ok bool) {
	m := match{cursor: cursor(text), reading: reading{year: 1970, month: 1, day: 1}, zone: zone}
	for i, f := range p {
		most := 9
		if i+1 < len(p) && p[i+1].letter != 0 { // nothing marks the number's end
			most = min(max(f.width, 2), most)
		}
		if !m.read(f, most) {
			return 0, false
		}
	}
	if m.hour < 12 {
		m.hour += 12 * m.halfDay
	}
	if m.yearDay > 0 {
		var year int64
		if year, m.month, m.day = types.Civil(types.DateOf(m.year, 1, 1) + m.yearDay - 1); year != m.year {
			return 0, false
		}
	}
	instant, ok = m.instant(m.zone)
	return instant, ok && m.cursor == ""
}

var (
	monthNames = strings.Fields("January February March April May June July August September October November December")
	dayNames   = strings.Fields("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
	halfNames  = []string{"AM", "PM"}
)

func (m *match) word(word string) bool {
	if len(m.cursor) < len(word) || !strings.EqualFold(string(m.cursor[:len(word)]), word) {
		return false
	}
	m.cursor = m.cursor[len(word):]
	return true
}

// name reads one of some names, or its first three letters.
func (m *match) name(names []string) (index int64, ok bool) {
	for i, name := range names {
		if m.word(name) || m.word(name[:min(3, len(name))]) {
			return int64(i), true
		}
	}
	return 0, false
}

func (m *match) read(f field, most int) (ok bool) {
	switch {
	case f.letter == 0:
		return m.word(f.literal)
	case f.letter == 'M' && f.width > 2:
		m.month, ok = m.name(monthNames)
		m.month++
	case f.letter == 'E':
		_, ok = m.name(dayNames)
	case f.letter == 'a':
		m.halfDay, ok = m.name(halfNames)
	case f.letter == 'S':
		m.micros, ok = m.fraction(most)
	case f.letter == 'Z' && f.width > 2:
		name, _, _ := strings.Cut(string(m.cursor), " ")
		zone, err := Zone(name)
		m.zone, m.cursor, ok = zone, m.cursor[len(name):], err == nil
	case f.letter == 'Z':
		m.east, ok = m.offset()
		m.hasOffset = true
	default:
		n, length := m.digits(most)
		return length > 0 && m.set(f, n, length)
	}
	return ok
}

func (m *match) set(f field, n int64, length int) (inRange bool) {
	switch f.letter {
	case 'M':
		m.month = n
	case 'd':
		m.day = n
	case 'D':
		m.yearDay = n
		return n > 0
	case 'H':
		m.hour = n
	case 'k':
		m.hour = n % 24
		return n >= 1 && n <= 24
	case 'h', 'K':
		m.hour = n % 12
		return n <= 12
	case 'm':
		m.minute = n
	case 's':
		m.second = n
	default:
		if m.year = n; f.width == 2 && length == 2 {
			m.year = 1950 + (n+50)%100
		}
	}
	return true
}
