package types

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
)

func isDigit(c byte) bool { return c-'0' <= 9 }

func cutSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

// hasRadix reports whether an unsigned number starts with 0x, 0o or 0b.
func hasRadix(s string) bool {
	return len(s) > 2 && s[0] == '0' && (s[1]|0x20 == 'x' || s[1]|0x20 == 'o' || s[1]|0x20 == 'b')
}

// dropSeparators removes each underscore that stands between two digits.
func dropSeparators(s string) string {
	if strings.IndexByte(s, '_') < 0 {
		return s
	}
	for i := range len(s) {
		if s[i] == '_' && (i == 0 || i == len(s)-1 || !isDigit(s[i-1]) || !isDigit(s[i+1])) {
			return s
		}
	}
	return strings.ReplaceAll(s, "_", "")
}

func parseInteger(t Type, text string) (Value, error) {
	s, base := trimSpace(text), 0
	if unsigned, _ := cutSign(s); !hasRadix(unsigned) {
		s, base = dropSeparators(s), 10
	}
	n, err := strconv.ParseInt(s, base, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return Null, invalidText(t, text)
	}
	if lo, hi := t.Range(); err != nil || n < lo || n > hi {
		return Null, sqlerr.New(sqlerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, t.ID)
	}
	return Value{Int: n}, nil
}

func parseFloat(t Type, text string) (Value, error) {
	s := trimSpace(text)
	f, err := strconv.ParseFloat(s, floatBits(t))
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.IndexByte(s, '_') >= 0 {
		return Null, invalidText(t, text)
	}
	underflow := false
	if f == 0 {
		d, _ := scanDecimal(s)
		underflow = strings.Trim(d.whole, "0") != "" || strings.Trim(d.fraction, "0") != ""
	}
	if err != nil || underflow {
		return Null, sqlerr.New(sqlerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, text, t.ID)
	}
	return Value{Float: f}, nil
}

func floatBits(t Type) int {
	if t.ID == Float4 {
		return 32
	}
	return 64
}

func appendFloat(dst []byte, t Type, f float64) []byte {
	format, limit := byte('f'), 1e15
	if t.ID == Float4 {
		limit = 1e6
	}
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case t.ID == Float8 && size >= 1e-4 && size < 1e11 && math.Round(f*1e4)/1e4 == f:
		// No two numbers of up to 15 digits are the same float, so this is the shortest.
		return trimFraction(appendNarrowDecimal(dst, int64(math.Round(f*1e4)), 4))
	case size >= limit || size != 0 && size < 1e-4 && (t.ID == Float8 || float32(size) < 1e-4):
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, floatBits(t))
}

// A decimalText is a number cut into its parts: whole.fraction × 10^exponent.
type decimalText struct {
	negative        bool
	whole, fraction string
	exponent        int
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

func scanDecimal(s string) (d decimalText, ok bool) {
	s, d.negative = cutSign(trimSpace(s))
	if hasRadix(s) {
		n, err := strconv.ParseUint(s, 0, 64)
		d.whole = strconv.FormatUint(n, 10)
		return d, err == nil
	}
	d.whole, s = cutDigits(dropSeparators(s))
	if s != "" && s[0] == '.' {
		d.fraction, s = cutDigits(s[1:])
	}
	if s != "" {
		exponent, err := strconv.ParseInt(s[1:], 10, 32)
		if s[0]|0x20 != 'e' || err != nil {
			return d, false
		}
		d.exponent = int(exponent)
	}
	return d, d.whole != "" || d.fraction != ""
}

// unscaled returns the number × 10^scale, rounded.
func (d decimalText) unscaled(scale int) (x Int128, ok bool) {
	count, keep := len(d.whole)+len(d.fraction), len(d.whole)+d.exponent+scale
	for i := 0; i < count && i <= keep; i++ {
		var digit int64
		if i < len(d.whole) {
			digit = int64(d.whole[i] - '0')
		} else {
			digit = int64(d.fraction[i-len(d.whole)] - '0')
		}
		switch {
		case i == keep:
			x, _ = x.Add(Widen(digit / 5))
		case i < MaxIntPrecision:
			x.Lo = x.Lo*10 + uint64(digit)
		case !x.HasDigits(MaxPrecision - 1):
			return x, false
		default:
			x, _ = x.Shift(1)
			x, _ = x.Add(Widen(digit))
		}
	}
	x, ok = x.Shift(max(keep-count, 0))
	return x.negateIf(d.negative), ok && x.HasDigits(MaxPrecision)
}

func invalidNumeric(s string) error {
	switch word, _ := cutSign(strings.ToLower(trimSpace(s))); word {
	case "nan", "inf", "infinity":
		return sqlerr.Unsupported(`the numeric value "%s"`, s).WithHint("Use double precision.")
	}
	return invalidText(Of(Numeric), s)
}

func parseNumeric(t Type, s string) (Value, error) {
	d, ok := scanDecimal(s)
	if !ok {
		return Null, invalidNumeric(s)
	}
	x, ok := d.unscaled(int(t.Scale))
	if v, fits := t.FromUnscaled(x); ok && fits {
		return v, nil
	}
	return Null, t.Overflow()
}

// ParseDecimal reads a numeric at the precision and scale it is written with.
// Decimals beyond 38 digits are rounded away.
func ParseDecimal(s string) (Type, Value, error) {
	d, ok := scanDecimal(s)
	if !ok {
		return Type{}, Null, invalidNumeric(s)
	}
	for scale := min(max(len(d.fraction)-d.exponent, 0), MaxPrecision); scale >= 0; scale-- {
		x, ok := d.unscaled(scale)
		if !ok {
			continue
		}
		if x.Sign() == 0 && strings.Trim(d.whole+d.fraction, "0") != "" {
			break
		}
		t := Decimal(max(x.Digits(), scale), scale)
		v, _ := t.FromUnscaled(x)
		return t, v, nil
	}
	return Type{}, Null, sqlerr.New(sqlerr.NumericValueOutOfRange, `"%s" does not fit in the %d digits of numeric`, s, MaxPrecision).
		WithHint("Quote it and cast it to double precision.")
}

// ParseNumberLiteral reads a SQL number as an integer, a bigint or a numeric.
// One whose exponent takes it beyond numeric, such as 1e100, is a float.
func ParseNumberLiteral(s string) (Type, Value, error) {
	v, err := parseInteger(Of(Int8), s)
	switch {
	case err != nil:
		t, v, err := ParseDecimal(s)
		if d, _ := scanDecimal(s); err != nil && d.exponent != 0 {
			t = Of(Float8)
			v, err = parseFloat(t, s)
		}
		return t, v, err
	case v.Int == int64(int32(v.Int)):
		return Of(Int4), v, nil
	}
	return Of(Int8), v, nil
}
