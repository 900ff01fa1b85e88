package expr

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func (r *registry) addTemplates() {
	for _, t := range []string{"timestamp", "timestamptz", "interval"} {
		r.define("to_char("+t+",text) text", formatMoment)
	}
	for _, t := range []string{"int4", "int8", "numeric", "float4", "float8"} {
		r.define("to_char("+t+",text) text", formatNumber)
	}
	r.define("to_number(text,text) numeric", scanNumber)
	r.define("to_date(text,text) date", scanMoment)
	r.define("to_timestamp(text,text) timestamptz", scanMoment)
}

// dateKeywords lists each keyword before any that it begins with.
var (
	clockKeywords = strings.Fields(`HH24 HH12 HH MI SSSSS SSSS SS MS US FF1 FF2 FF3 FF4 FF5 FF6 AM PM A.M. P.M. TZH TZM TZ OF`)
	dateKeywords  = slices.Concat(clockKeywords,
		strings.Fields(`Y,YYY YYYY YYY YY Y IYYY IYY IY IW IDDD ID I BC AD MONTH MON MM DAY DY DDD DD D WW W CC J Q RM`))
)

// A dateToken is a keyword of a date template, or else literal text.
type dateToken struct {
	keyword, written string
	unpadded         bool   // after FM
	ordinal          string // TH or th, if one follows
}

func dateTokens(template string) iter.Seq[dateToken] {
	return func(yield func(dateToken) bool) {
		for s := template; s != ""; {
			var t dateToken
			// TM translates names, which in the C locale only drops their padding.
			if t.unpadded = len(s) > 2 && (strings.EqualFold(s[:2], "FM") || s[:2] == "TM"); t.unpadded {
				s = s[2:]
			}
			t.written = s[:1]
			for _, keyword := range dateKeywords {
				if head := s[:min(len(keyword), len(s))]; head == inCaseOf(head, keyword) {
					t.keyword, t.written = keyword, head
					break
				}
			}
			switch s = s[len(t.written):]; {
			case t.written == `"`:
				t.written, s, _ = strings.Cut(s, `"`)
			case t.keyword != "" && (strings.HasPrefix(s, "TH") || strings.HasPrefix(s, "th")):
				t.ordinal, s = s[:2], s[2:]
			}
			if !yield(t) {
				return
			}
		}
	}
}

// inCaseOf writes word in capitals, in small letters or as a name, as model is.
func inCaseOf(model, word string) string {
	switch model {
	case upperASCII(model):
		return upperASCII(word)
	case "Month", "Mon", "Day", "Dy":
		return initcap(word)
	}
	return lowerASCII(word)
}

// number returns a numeric field and its width, which is 0 for any other keyword.
func (m moment) number(keyword string) (n int64, width int) {
	var isoYear, isoWeek int64
	if strings.HasPrefix(keyword, "I") {
		isoYear, isoWeek = m.isoWeek()
	}
	switch keyword {
	case "HH24":
		return m.clock / types.Hour, 2
	case "HH12", "HH":
		return (m.clock/types.Hour+11)%12 + 1, 2
	case "MI":
		return m.clock / types.Minute % 60, 2
	case "SS":
		return m.clock / types.Second % 60, 2
	case "SSSS", "SSSSS":
		return m.clock / types.Second, 1
	case "MS", "US", "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		width = fractionDigits(keyword)
		return m.clock % types.Second / int64(types.Pow10(6-width).Lo), width
	case "YYYY":
		return m.year, 4
	case "YYY", "YY", "Y":
		return m.year % int64(types.Pow10(len(keyword)).Lo), len(keyword)
	case "IYYY":
		return isoYear, 4
	case "IYY", "IY", "I":
		return isoYear % int64(types.Pow10(len(keyword)).Lo), len(keyword)
	case "IDDD":
		return 7*(isoWeek-1) + m.weekday() + 1, 3
	case "IW":
		return isoWeek, 2
	case "ID":
		return m.weekday() + 1, 1
	case "MM":
		return m.month, 2
	case "DDD":
		return m.dayOfYear(), 3
	case "DD":
		return m.day, 2
	case "D":
		return (m.weekday()+1)%7 + 1, 1
	case "WW":
		return (m.dayOfYear()-1)/7 + 1, 2
	case "W":
		return (m.day-1)/7 + 1, 1
	case "CC":
		return skipZero(floorDiv(m.year+99, 100)), 2
	case "J":
		return m.date + types.JulianEpoch, 1
	case "Q":
		return (m.month + 2) / 3, 1
	case "TZM":
		return max(m.offset, -m.offset) / types.Minute % 60, 2
	}
	return 0, 0
}

func fractionDigits(keyword string) int {
	switch keyword {
	case "MS":
		return 3
	case "US":
		return 6
	}
	return int(keyword[2] - '0')
}

// word returns a field that is no plain number, and the width it is padded to.
func (m moment) word(keyword string, zone *time.Location) (string, int) {
	month, weekday := time.Month(m.month).String(), time.Weekday((m.weekday()+1)%7).String()
	switch keyword {
	case "Y,YYY":
		return fmt.Sprintf("%d,%03d", m.year/1000, m.year%1000), 0
	case "MONTH":
		return month, 9
	case "MON":
		return month[:3], 0
	case "DAY":
		return weekday, 9
	case "DY":
		return weekday[:3], 0
	case "RM":
		return strings.Fields("- I II III IV V VI VII VIII IX X XI XII")[max(m.month, 0)], 4
	case "BC", "AD":
		return [...]string{"AD", "BC"}[types.BoolValue(m.date < types.DateOf(1, 1, 1)).Int], 0
	case "OF":
		return string(types.AppendOffset(nil, m.offset, false)), 0
	case "TZH":
		return string(types.AppendOffset(nil, m.offset, false)[:3]), 0
	case "TZ":
		if zone == nil {
			return "", 0
		}
		name, _ := time.UnixMicro(m.date*types.Day + m.clock - m.offset).In(zone).Zone()
		return name, 0
	}
	return string("AP"[types.BoolValue(m.clock%types.Day >= 12*types.Hour).Int]) + keyword[1:], 0
}

func ordinalSuffix(n int64) string {
	if last := n % 10; last >= 1 && last <= 3 && n/10%10 != 1 {
		return [...]string{1: "st", 2: "nd", 3: "rd"}[last]
	}
	return "th"
}

// A dateTemplate is one that has been read, and the text that it last made.
type dateTemplate struct {
	source string
	tokens []dateToken
	// ofDays says that it shows nothing of the clock or the zone, so a day has one text.
	ofDays   bool
	lastDate int64
	lastText string
}

func (c *call) dateTemplate(source string) *dateTemplate {
	if c.template == nil || c.template.source != source {
		source = strings.Clone(source)
		c.template = &dateTemplate{source: source, tokens: slices.Collect(dateTokens(source))}
		c.template.ofDays = !slices.ContainsFunc(c.template.tokens, func(t dateToken) bool { return slices.Contains(clockKeywords, t.keyword) })
	}
	return c.template
}

func formatMoment(c *call, a []value) (value, error) {
	isInterval := c.argType(0).ID == types.Interval
	if a[1].Str == "" || c.argType(0).IsInfinite(a[0].Int) {
		return types.Null, nil
	}
	m := momentOf(a[0].Int, c.zoneOf(0))
	if s := types.SpanOf(a[0]); isInterval {
		m = moment{year: s.Months / 12, month: s.Months % 12, day: s.Days, clock: s.Micros}
	}
	template, out := c.dateTemplate(a[1].Str), c.buffer()
	if template.lastText != "" && template.lastDate == m.date {
		return text(template.lastText)
	}
	for _, t := range template.tokens {
		n, width := m.number(t.keyword)
		if !isInterval && m.year <= 0 && strings.HasPrefix(t.keyword, "Y") {
			n, _ = moment{year: 1 - m.year}.number(t.keyword)
		}
		switch {
		case t.keyword == "":
			out = append(out, t.written...)
		case width > 0:
			if t.unpadded {
				width = 0
			}
			if out = appendField(out, n, width); t.ordinal != "" {
				out = append(out, inCaseOf(t.ordinal, ordinalSuffix(n))...)
			}
		case isInterval && !strings.Contains("AM PM A.M. P.M.", t.keyword):
			return fail(sqlerr.InvalidDatetimeFormat, "invalid format specification for an interval value")
		default:
			word, width := m.word(t.keyword, c.zoneOf(0))
			if t.unpadded {
				width = 0
			}
			out = fmt.Appendf(out, "%-*s", width, inCaseOf(t.written, word))
		}
	}
	if template.ofDays && !isInterval {
		template.lastDate, template.lastText = m.date, string(out)
	}
	return c.keep(out)
}

// appendField prints a sign, if n is negative, and at least so many digits.
func appendField(dst []byte, n int64, digits int) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	for ; digits > 1 && n < int64(types.Pow10(digits-1).Lo); digits-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

func isAlphanumeric(c byte) bool { return c-'0' <= 9 || c|0x20-'a' < 26 }

// scanFields reads text by a template, and returns the value for each keyword.
func scanFields(s, template string) (map[string]int64, error) {
	fields := map[string]int64{"YYYY": -1, "MM": 1, "DD": 1}
	for t := range dateTokens(template) {
		if t.keyword == "" {
			if s != "" && (!isAlphanumeric(s[0]) || t.written != "" && isAlphanumeric(t.written[0])) && (t.written != " " || s[0] == ' ' || s[0] > '-') {
				s = s[min(len(t.written), len(s)):]
			}
			continue
		}
		if s = strings.TrimLeft(s, " "); s == "" {
			break
		}
		rest, err := scanField(fields, t.keyword, s)
		if err != nil {
			return nil, err
		}
		s = rest[min(len(t.ordinal), len(rest)):]
	}
	return fields, nil
}

func scanField(fields map[string]int64, keyword, s string) (rest string, _ error) {
	_, width := moment{}.number(keyword)
	n, rest := cutNumber(s, width)
	word := s[:len(s)-len(strings.TrimLeft(lowerASCII(s), "abcdefghijklmnopqrstuvwxyz"))]
	switch keyword {
	case "YYYY", "MM", "DD", "DDD", "HH24", "MI", "SS", "TZM", "D", "ID", "Q", "IYYY", "IW", "WW":
	case "J":
		n, rest = cutNumber(s, 7)
	case "HH12", "HH":
		keyword = "HH12"
	case "YY":
		if keyword = "YYYY"; n >= 0 {
			n = 1970 + (n+30)%100
		}
	case "MS", "US", "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		keyword, n = "US", n*int64(types.Pow10(6-len(s)+len(rest)).Lo)
	case "MONTH", "MON":
		if keyword == "MON" {
			word = word[:min(3, len(word))]
		}
		if keyword, n, rest = "MM", types.MonthByName(word), s[len(word):]; n == 0 {
			n = -1
		}
	case "DAY", "DY":
		n, rest = 0, s[len(word):]
	case "AM", "PM":
		keyword, n, rest = "PM", int64(strings.Index("ampm", lowerASCII(s[:min(2, len(s))])))>>1, s[min(2, len(s)):]
	case "TZH":
		fields["west"] = types.BoolValue(s[0] == '-').Int
		n, rest = cutNumber(strings.TrimLeft(s, "+-"), 2)
	default:
		return "", sqlerr.Unsupported(`reading the template field "%s"`, keyword)
	}
	if n < 0 {
		return "", sqlerr.New(sqlerr.InvalidDatetimeFormat, `invalid value "%s" for "%s"`, s, keyword)
	}
	fields[keyword] = n
	return rest, nil
}

func scanMoment(c *call, a []value) (value, error) {
	f, err := scanFields(a[0].Str, a[1].Str)
	if err != nil {
		return types.Null, err
	}
	hour, year := f["HH24"], max(f["YYYY"], 0)
	if hour12, ok := f["HH12"]; ok {
		if hour12 < 1 || hour12 > 12 {
			return fail(sqlerr.InvalidDatetimeFormat, `hour "%d" is invalid for the 12-hour clock`, hour12)
		}
		hour = hour12%12 + 12*f["PM"]
	}
	date, ok := types.MakeDate(year, f["MM"], f["DD"])
	if day, given := f["DDD"]; given {
		date = types.DateOf(year, 1, day)
		ok = momentOn(date).year == year
	}
	if week, given := f["WW"]; given {
		date = types.DateOf(year, 1, 7*week-6)
	}
	if isoYear, given := f["IYYY"]; given {
		fourth := momentOn(types.DateOf(isoYear, 1, 4)) // always in week 1
		date = fourth.date - fourth.weekday() + 7*(max(f["IW"], 1)-1) + max(f["ID"], 1) - 1
	}
	if day, given := f["J"]; given {
		date = day - types.JulianEpoch
	}
	_, hasWeek := f["IW"]
	if _, isISO := f["IYYY"]; isISO && f["YYYY"] >= 0 || hasWeek && !isISO {
		return fail(sqlerr.InvalidDatetimeFormat, "invalid combination of date conventions")
	}
	if !ok || hour > 23 || f["MI"] > 59 || f["SS"] > 59 {
		return fail(sqlerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, a[0].Str)
	}
	if c.Type == dateType {
		return integer(date)
	}
	local := date*types.Day + hour*types.Hour + f["MI"]*types.Minute + f["SS"]*types.Second + f["US"]
	if hours, zoned := f["TZH"]; zoned {
		return integer(local - (1-2*f["west"])*(hours*types.Hour+f["TZM"]*types.Minute))
	}
	return integer(types.ToUTC(local, c.env.Zone))
}
