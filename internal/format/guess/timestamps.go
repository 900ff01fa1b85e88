package guess

import "github.com/tenondb/tenon/internal/types"

// parseTimestamps reads RFC 3339, and the same with a space for its T or with no offset.
// Only a zoned type heeds an offset, and it needs one unless its zone is UTC.
func parseTimestamps(dst []int64, cells []string, zoned, inUTC bool, hard []int32) []int32 {
	dst = dst[:len(cells)]
	for row, s := range cells {
		local, rest, ok := isoTimestamp(s)
		offset, known := isoOffset(rest)
		if dst[row] = local; !ok || !known || zoned && rest == "" && !inUTC {
			hard = append(hard, int32(row))
		} else if zoned {
			dst[row] -= offset
		}
	}
	return hard
}

// digitPair reads the two digits at a position, which must be less than limit.
func digitPair(s string, at int, limit int64) (n int64, ok bool) {
	n = int64(s[at]-'0')*10 + int64(s[at+1]-'0')
	return n, isDigit(s[at+1]) && n < limit
}

func isoTimestamp(s string) (micros int64, rest string, ok bool) {
	const whole = len("2006-01-02T15:04:05")
	if len(s) < whole || s[10] != 'T' && s[10] != ' ' || s[13] != ':' || s[16] != ':' {
		return 0, "", false
	}
	date, isDate := isoDate(s[:10])
	hour, isHour := digitPair(s, 11, 24)
	minute, isMinute := digitPair(s, 14, 60)
	second, isSecond := digitPair(s, 17, 60)
	micros, rest = (((date*24+hour)*60+minute)*60+second)*types.Second, s[whole:]
	if len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]) {
		rest = rest[1:]
		// A seventh digit stays in rest, and so leaves the rounding to the input function.
		for unit := types.Second / 10; unit > 0 && rest != "" && isDigit(rest[0]); unit /= 10 {
			micros, rest = micros+int64(rest[0]-'0')*unit, rest[1:]
		}
	}
	return micros, rest, isDate && isHour && isMinute && isSecond
}

// isoOffset reads nothing, Z, ±hh or ±hh:mm.
func isoOffset(s string) (micros int64, ok bool) {
	if s == "" || s == "Z" {
		return 0, true
	}
	if len(s) != 3 && (len(s) != 6 || s[3] != ':') || s[0] != '+' && s[0] != '-' {
		return 0, false
	}
	hour, isHour := digitPair(s, 1, 15)
	minute, isMinute := int64(0), true
	if len(s) == 6 {
		minute, isMinute = digitPair(s, 4, 60)
	}
	if micros = (hour*60 + minute) * 60 * types.Second; s[0] == '-' {
		micros = -micros
	}
	return micros, isHour && isMinute
}
