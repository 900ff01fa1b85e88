package types

import (
	"math"
	"math/bits"
)

// MulDivRound returns x × m / y, rounding halves away from zero, and false if that overflows.
// The product may have 256 bits. m is positive, and y is not zero.
func (x Int128) MulDivRound(m, y Int128) (Int128, bool) {
	if product, ok := x.Mul(m); ok && y.Abs().Hi == 0 {
		return product.DivRound(y), true
	}
	n, divisor := longProduct(x.Abs(), m), y.Abs()
	d := [4]uint64{divisor.Lo, uint64(divisor.Hi)}
	if n[3] > d[1] || n[3] == d[1] && n[2] >= d[0] {
		return Int128{}, false
	}
	// A digit can be guessed only from a divisor whose top bit is set.
	if d[1] == 0 {
		n, d = [4]uint64{0, n[0], n[1], n[2]}, [4]uint64{0, d[0]}
	}
	shift := bits.LeadingZeros64(d[1])
	n, d = shiftLeft(n, shift), shiftLeft(d, shift)
	hi, r1, r0 := divideStep(n[3], n[2], n[1], d[1], d[0])
	lo, r1, r0 := divideStep(r1, r0, n[0], d[1], d[0])
	// It rounds up unless the remainder is less than what it lacks of the divisor.
	lack0, borrow := bits.Sub64(d[0], r0, 0)
	lack1, _ := bits.Sub64(d[1], r1, borrow)
	_, borrow = bits.Sub64(r0, lack0, 0)
	_, borrow = bits.Sub64(r1, lack1, borrow)
	quotient, ok := Int128{Lo: lo, Hi: int64(hi)}.Add(Widen(int64(1 - borrow)))
	return quotient.negateIf(x.Hi^y.Hi < 0), ok && hi <= math.MaxInt64
}

// longProduct multiplies two magnitudes. The lowest word is first.
func longProduct(a, b Int128) (p [4]uint64) {
	for i, x := range [2]uint64{a.Lo, uint64(a.Hi)} {
		for j, y := range [2]uint64{b.Lo, uint64(b.Hi)} {
			hi, lo := bits.Mul64(x, y)
			lo, first := bits.Add64(lo, p[i+2], 0) // the carry so far
			lo, second := bits.Add64(lo, p[i+j], 0)
			p[i+j], p[i+2] = lo, hi+first+second
		}
	}
	return p
}

func shiftLeft(x [4]uint64, n int) [4]uint64 {
	return [4]uint64{x[0] << n, x[1]<<n | x[0]>>(64-n), x[2]<<n | x[1]>>(64-n), x[3]<<n | x[2]>>(64-n)}
}

// divideStep divides three words by two, which are greater than the first two.
func divideStep(u2, u1, u0, d1, d0 uint64) (quotient, r1, r0 uint64) {
	quotient = math.MaxUint64
	if u2 < d1 {
		quotient, _ = bits.Div64(u2, u1, d1)
	}
	carry, p0 := bits.Mul64(quotient, d0)
	p2, p1 := bits.Mul64(quotient, d1)
	p1, carry = bits.Add64(p1, carry, 0)
	r0, borrow := bits.Sub64(u0, p0, 0)
	r1, borrow = bits.Sub64(u1, p1, borrow)
	r2, _ := bits.Sub64(u2, p2+carry, borrow)
	for ; r2 != 0; quotient-- { // the guess is at most two too high
		r0, carry = bits.Add64(r0, d0, 0)
		r1, carry = bits.Add64(r1, d1, carry)
		r2 += carry
	}
	return quotient, r1, r0
}
