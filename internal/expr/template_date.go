package expr

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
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
			if t.unpadded = len(s) >= 2 && (strings.EqualFold(s[:2], "FM") || s[:2] == "TM"); t.unpadded {
				if s = s[2:]; s == "" {
					return
				}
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
		isoYear = max(isoYear, 1-isoYear) // the year 0 is 1 BC
	}
	switch keyword {
	case "HH24":
		return m.clock / types.Hour, 2
	case "HH12", "HH":
		return cmp.Or(m.clock/types.Hour%12, 12), 2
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
		return string(types.AppendOffset(nil, m.offset-m.offset%types.Minute, false)), 0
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
			} else if n < 0 && slices.Contains(signInWidth, t.keyword) {
				width--
			}
			if out = types.AppendPaddedInt(out, n, width); t.ordinal != "" {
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

var signInWidth = strings.Fields("DD MS US FF1 FF2 FF3 FF4 FF5 FF6")
