package types

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// looseScale is the scale at which a bare "numeric" is held.
const looseScale = 16

// AnyNumeric returns the type of a bare "numeric".
func AnyNumeric() Type {
	return Type{ID: Numeric, Precision: MaxPrecision, Scale: looseScale, Loose: true}
}

var powersOfTen = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = Widen(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].Mul(Widen(10))
	}
	return powers
}()

// Pow10 returns 10^n, for n up to MaxPrecision.
func Pow10(n int) Int128 { return powersOfTen[n] }

// Unscaled returns the digits of v, an integer or a numeric of type t.
func (t Type) Unscaled(v Value) Int128 {
	if t.Kind() == WideKind {
		return v.Wide
	}
	return Widen(v.Int)
}

// FromUnscaled is the inverse of Unscaled. It reports whether t holds x.
func (t Type) FromUnscaled(x Int128) (Value, bool) {
	if t.Kind() == WideKind {
		return Value{Wide: x}, x.HasDigits(int(t.Precision))
	}
	n, ok := x.Int64()
	lo, hi := t.Range()
	return Value{Int: n}, ok && n >= lo && n <= hi
}

// Range returns the least and greatest int64 that an integer or numeric holds.
func (t Type) Range() (lo, hi int64) {
	switch {
	case t.ID == Int2:
		return math.MinInt16, math.MaxInt16
	case t.ID == Int4:
		return math.MinInt32, math.MaxInt32
	case t.ID == Numeric && t.Precision <= MaxIntPrecision:
		limit := int64(powersOfTen[t.Precision].Lo) - 1
		return -limit, limit
	}
	return math.MinInt64, math.MaxInt64
}

// Overflow returns the error for a value that t cannot hold.
func (t Type) Overflow() *sqlerr.Error {
	switch t.ID {
	case Numeric:
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric field overflow").WithDetail(
			"A field with precision %d, scale %d must round to an absolute value less than 10^%d.",
			t.Precision, t.Scale, int(t.Precision)-int(t.Scale))
	case Float4, Float8:
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
	case Date, Interval:
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, "%s out of range", t.ID)
	case Timestamp, Timestamptz:
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, "timestamp out of range")
	}
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "%s out of range", t.ID)
}

// SumOverflow returns the error for a sum that no numeric can hold.
func SumOverflow() error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric value out of range").
		WithDetail("The sum needs more than %d digits.", MaxPrecision)
}

// Neg returns -x.
func (x Int128) Neg() Int128 {
	lo, borrow := bits.Sub64(0, x.Lo, 0)
	return Int128{Lo: lo, Hi: -x.Hi - int64(borrow)}
}

// Abs returns the magnitude of x.
func (x Int128) Abs() Int128 { return x.negateIf(x.Hi < 0) }

func (x Int128) negateIf(negate bool) Int128 {
	if negate {
		return x.Neg()
	}
	return x
}

// Sign returns -1, 0 or 1.
func (x Int128) Sign() int { return x.Cmp(Int128{}) }

// HasDigits reports whether x has at most n digits.
func (x Int128) HasDigits(n int) bool {
	x = x.Abs()
	return x.Hi >= 0 && x.Cmp(powersOfTen[n]) < 0
}

// Digits returns the number of digits in x, which is at least 1.
func (x Int128) Digits() int {
	n := 1
	for n < MaxPrecision && !x.HasDigits(n) {
		n++
	}
	return n
}

// Mul returns x * y, and false if that overflows.
func (x Int128) Mul(y Int128) (Int128, bool) {
	a, b := x.Abs(), y.Abs()
	if b.Hi != 0 {
		a, b = b, a
	}
	carry, lo := bits.Mul64(a.Lo, b.Lo)
	over, hi := bits.Mul64(uint64(a.Hi), b.Lo)
	hi, carry = bits.Add64(hi, carry, 0)
	return Int128{Lo: lo, Hi: int64(hi)}.negateIf(x.Hi^y.Hi < 0), b.Hi == 0 && over|carry|hi>>63 == 0
}

// QuoRem returns x / y, cut toward zero, and the remainder. y is not zero.
func (x Int128) QuoRem(y Int128) (quotient, remainder Int128) {
	a, b := x.Abs(), y.Abs()
	if b.Hi != 0 {
		q, r := new(big.Int).QuoRem(x.Big(), y.Big(), new(big.Int))
		quotient, _ = FromBig(q)
		remainder, _ = FromBig(r)
		return quotient, remainder
	}
	var hi, rest uint64 = 0, uint64(a.Hi)
	if rest >= b.Lo {
		hi, rest = rest/b.Lo, rest%b.Lo
	}
	lo, rest := bits.Div64(rest, a.Lo, b.Lo)
	return Int128{Lo: lo, Hi: int64(hi)}.negateIf(x.Hi^y.Hi < 0), Int128{Lo: rest}.negateIf(x.Hi < 0)
}

// DivRound returns x / y, rounding halves away from zero. y is not zero.
func (x Int128) DivRound(y Int128) Int128 {
	quotient, remainder := x.QuoRem(y)
	remainder = remainder.Abs()
	if rest, _ := y.Abs().Add(remainder.Neg()); remainder.Cmp(rest) >= 0 {
		quotient, _ = quotient.Add(Widen(1).negateIf(x.Hi^y.Hi < 0))
	}
	return quotient
}

// Shift returns x × 10^n, rounded, and false if that overflows.
func (x Int128) Shift(n int) (Int128, bool) {
	switch {
	case n == 0:
		return x, true
	case n > MaxPrecision:
		return x, x == Int128{}
	case n > 0:
		return x.Mul(powersOfTen[n])
	case n < -MaxPrecision:
		return Int128{}, true
	}
	return x.DivRound(powersOfTen[-n]), true
}

// Big returns x as a big.Int.
func (x Int128) Big() *big.Int {
	z := big.NewInt(x.Hi)
	return z.Lsh(z, 64).Add(z, new(big.Int).SetUint64(x.Lo))
}

// FromBig returns z, if it fits.
func FromBig(z *big.Int) (Int128, bool) {
	magnitude := new(big.Int).Abs(z)
	lo := new(big.Int).And(magnitude, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	return Int128{Lo: lo, Hi: magnitude.Rsh(magnitude, 64).Int64()}.negateIf(z.Sign() < 0), z.BitLen() < 128
}

// Float returns the float64 nearest to x / 10^scale.
func (x Int128) Float(scale int) float64 {
	// Both operands are exact here, so the quotient is correctly rounded.
	if n, ok := x.Int64(); ok && (scale == 0 || n > -1<<53 && n < 1<<53 && scale <= 22) {
		return float64(n) / math.Pow10(scale)
	}
	var space [48]byte
	f, _ := strconv.ParseFloat(string(AppendDecimal(space[:0], x, scale)), 64)
	return f
}

// AppendDecimal prints x / 10^scale with exactly scale decimals.
func AppendDecimal(dst []byte, x Int128, scale int) []byte {
	if x.Hi < 0 {
		dst, x = append(dst, '-'), x.Neg()
	}
	var space [48]byte
	var digits []byte
	if x.Hi == 0 {
		digits = strconv.AppendUint(space[:0], x.Lo, 10)
	} else {
		hi, lo := bits.Div64(uint64(x.Hi), x.Lo, 1e19)
		digits = appendPadded(strconv.AppendUint(space[:0], hi, 10), lo, 19)
	}
	whole := len(digits) - scale
	switch {
	case scale == 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	return append(appendRepeated(append(dst, "0."...), '0', -whole), digits...)
}

func appendRepeated(dst []byte, c byte, n int) []byte {
	for range n {
		dst = append(dst, c)
	}
	return dst
}

// trimFraction drops the trailing zeros of a number that has a point.
func trimFraction(dst []byte) []byte {
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	if dst[len(dst)-1] == '.' {
		dst = dst[:len(dst)-1]
	}
	return dst
}
