package expr

import (
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func isAlphanumeric(c byte) bool { return c-'0' <= 9 || c|0x20-'a' < 26 }

// scanFields reads text by a template, and returns the value for each keyword.
func scanFields(s string, template []dateToken) (map[string]int64, error) {
	fields := map[string]int64{"YYYY": -1, "MM": 1, "DD": 1}
	for _, t := range template {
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
	f, err := scanFields(a[0].Str, c.dateTemplate(a[1].Str).tokens)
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
