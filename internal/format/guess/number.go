package guess

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tenondb/tenon/internal/types"
)

// A number is what the spelling of a number shows.
type number struct {
	whole, scale int  // digits before and after the decimal mark
	group        rune // the thousands separator, or 0
	float        bool // has an exponent, or is NaN or infinite
	word         bool // is NaN or infinite
	code         bool // has a leading zero, or looks like a telephone number
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func countDigits(s string) (n int) {
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

const minusSign = "\u2212"

// readNumber reports whether s is a number when mark is the decimal mark.
func readNumber(s string, mark byte) (n number, ok bool) {
	const shortestTelephone = 7
	rest, plus := s, s[0] == '+'
	if plus || s[0] == '-' {
		rest = s[1:]
	} else if !isDigit(s[0]) {
		rest = strings.TrimPrefix(s, minusSign)
	}
	n.whole = countDigits(rest)
	if n.whole == len(rest) {
		n.code = n.whole > 1 && rest[0] == '0' || plus && n.whole >= shortestTelephone
		return n, n.whole > 0
	}
	if n.whole == 0 && rest[0] != mark {
		n.word = strings.EqualFold(s, "nan") || strings.EqualFold(rest, "inf") || strings.EqualFold(rest, "infinity")
		return number{float: true, word: true}, n.word
	}
	mayGroup := n.whole > 0 && n.whole <= 3 && rest[0] != '0'
	n.code, rest = n.whole > 1 && rest[0] == '0', rest[n.whole:]
	if mayGroup && rest[0] != mark {
		rest = n.readGroups(rest)
	}
	if rest != "" && rest[0] == mark {
		if n.scale = countDigits(rest[1:]); n.scale == 0 {
			return n, false
		}
		rest = rest[1+n.scale:]
	}
	if rest != "" && rest[0]|0x20 == 'e' && n.group == 0 {
		_, err := strconv.ParseInt(rest[1:], 10, 16)
		n.float = true
		return n, err == nil && fitsFloat(plainNumber(s, mark))
	}
	return n, rest == ""
}

// fitsFloat reports whether a number neither overflows nor vanishes as a float.
func fitsFloat(s string) bool {
	f, err := strconv.ParseFloat(s, 64)
	return err == nil && (f != 0 || !strings.ContainsAny(s[:strings.IndexAny(s, "eE")], "123456789"))
}

// readGroups takes groups of three digits, each after the same separator.
func (n *number) readGroups(s string) string {
	group, size := utf8.DecodeRuneInString(s)
	if !strings.ContainsRune(",. '\u2019\u00a0\u202f", group) {
		return s
	}
	for separator := s[:size]; strings.HasPrefix(s, separator) && countDigits(s[size:]) == 3; s = s[size+3:] {
		n.group, n.whole = group, n.whole+3
	}
	return s
}

// plainNumber respells a number that readNumber accepts as PostgreSQL would.
func plainNumber(s string, mark byte) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == rune(mark):
			return '.'
		case r == '\u2212':
			return '-'
		case r == ',' || r == '.' || r == ' ' || r == '\'' || r >= utf8.RuneSelf:
			return -1
		}
		return r
	}, s)
}

// numbers sums up a column's values, read with one decimal mark.
type numbers struct {
	whole, scale       int
	float, digits      bool
	beyondBigint       bool
	code               bool
	marked, grouped    bool // whether any has the decimal mark, or thousands separators
	spaced, dotGrouped bool // separators that lists and addresses also have
}

func (ns *numbers) add(s string, mark byte) bool {
	n, ok := readNumber(s, mark)
	if !ok {
		return false
	}
	ns.merge(numbers{
		whole: n.whole, scale: n.scale, float: n.float, digits: !n.word, code: n.code, marked: n.scale > 0,
		grouped: n.group != 0, spaced: n.group == ' ', dotGrouped: n.group == '.',
	})
	if n.whole > types.MaxIntPrecision {
		_, err := strconv.ParseInt(plainNumber(s, mark), 10, 64)
		ns.beyondBigint = ns.beyondBigint || err != nil
	}
	return true
}

func (ns *numbers) merge(o numbers) {
	*ns = numbers{
		whole: max(ns.whole, o.whole), scale: max(ns.scale, o.scale), float: ns.float || o.float, digits: ns.digits || o.digits,
		beyondBigint: ns.beyondBigint || o.beyondBigint, code: ns.code || o.code, marked: ns.marked || o.marked,
		grouped: ns.grouped || o.grouped, spaced: ns.spaced || o.spaced, dotGrouped: ns.dotGrouped || o.dotGrouped,
	}
}

// sqlType returns the type that holds every value, which is text for codes.
func (ns *numbers) sqlType() types.Type {
	const floatRange = 300
	switch digits := ns.whole + ns.scale; {
	case ns.code, !ns.digits, ns.spaced && !ns.marked, max(ns.whole, ns.scale) > floatRange:
	case ns.float, ns.marked && digits > types.MaxPrecision:
		return types.Of(types.Float8)
	case !ns.marked && !ns.beyondBigint:
		return types.Of(types.Int8)
	case digits <= types.MaxIntPrecision:
		return types.Decimal(types.MaxIntPrecision, ns.scale)
	case digits <= types.MaxPrecision:
		return types.Decimal(types.MaxPrecision, ns.scale)
	}
	return types.Of(types.Text)
}
