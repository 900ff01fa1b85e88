package kernel

import (
	"math"
	"math/bits"
)

// The arithmetic here wraps. Callers rule out overflow with MagnitudeBits first.

// MagnitudeBits returns the least b for which every x is in [-2^b, 2^b).
func MagnitudeBits(xs []int64) int {
	var all uint64
	done := vectorised(len(xs), 16)
	if done > 0 {
		all = magnitudeAVX2(xs[:done])
	}
	for _, x := range xs[done:] {
		all |= uint64(x ^ x>>63)
	}
	return bits.Len64(all)
}

// MinMax returns the least and the greatest x; lo > hi if there is none.
func MinMax(xs []int64) (lo, hi int64) {
	lo, hi = math.MaxInt64, math.MinInt64
	done := vectorised(len(xs), 16)
	if done > 0 {
		lo, hi = minMaxAVX2(xs[:done])
	}
	for _, x := range xs[done:] {
		lo, hi = min(lo, x), max(hi, x)
	}
	return lo, hi
}

// Sum returns the sum of xs.
func Sum(xs []int64) (sum int64) {
	done := vectorised(len(xs), 16)
	if done > 0 {
		sum = sumAVX2(xs[:done])
	}
	for _, x := range xs[done:] {
		sum += x
	}
	return sum
}

// Add sets dst[i] to a[i] + b[i].
func Add(dst, a, b []int64) {
	dst, b = dst[:len(a)], b[:len(a)]
	done := vectorised(len(a), 16)
	if done > 0 {
		addAVX2(dst, a[:done], b)
	}
	for i := done; i < len(a); i++ {
		dst[i] = a[i] + b[i]
	}
}

// Sub sets dst[i] to a[i] - b[i].
func Sub(dst, a, b []int64) {
	dst, b = dst[:len(a)], b[:len(a)]
	done := vectorised(len(a), 16)
	if done > 0 {
		subAVX2(dst, a[:done], b)
	}
	for i := done; i < len(a); i++ {
		dst[i] = a[i] - b[i]
	}
}

// Mul sets dst[i] to a[i] * b[i].
func Mul(dst, a, b []int64) {
	dst, b = dst[:len(a)], b[:len(a)]
	done := vectorised(len(a), 16)
	if done > 0 {
		mulAVX2(dst, a[:done], b)
	}
	for i := done; i < len(a); i++ {
		dst[i] = a[i] * b[i]
	}
}

// MulAdd sets dst[i] to a[i]*m + c.
func MulAdd(dst, a []int64, m, c int64) {
	dst = dst[:len(a)]
	done := vectorised(len(a), 16)
	if done > 0 {
		mulAddAVX2(dst, a[:done], m, c)
	}
	for i := done; i < len(a); i++ {
		dst[i] = a[i]*m + c
	}
}
