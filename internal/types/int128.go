package types

import (
	"cmp"
	"math/bits"
)

// An Int128 is a signed integer in two's complement.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Widen returns x as an Int128.
func Widen(x int64) Int128 { return Int128{Lo: uint64(x), Hi: x >> 63} }

// Int64 returns x, if it fits in 64 bits.
func (x Int128) Int64() (int64, bool) { return int64(x.Lo), x.Hi == int64(x.Lo)>>63 }

// Add returns x + y, and false if that overflows.
func (x Int128) Add(y Int128) (Int128, bool) {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	hi := x.Hi + y.Hi + int64(carry)
	return Int128{Lo: lo, Hi: hi}, (x.Hi^hi)&(y.Hi^hi) >= 0
}

// Cmp returns -1, 0 or 1 as x is less than, equal to or greater than y.
func (x Int128) Cmp(y Int128) int {
	if x.Hi != y.Hi {
		return cmp.Compare(x.Hi, y.Hi)
	}
	return cmp.Compare(x.Lo, y.Lo)
}
