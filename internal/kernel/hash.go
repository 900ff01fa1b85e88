package kernel

import (
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// Hash mixes a word so that every bit of the result depends on all of it. It is
// the same on every CPU, and scalar: AVX2 has no wide multiply to beat it with.
func Hash(x uint64) uint64 {
	hi, lo := bits.Mul64(x^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	return (hi ^ lo) * 0xd6e8feb86659fd93
}

// Combine adds a word to a running hash.
func Combine(hash, x uint64) uint64 { return Hash(bits.RotateLeft64(hash, 29) ^ x) }

// HashString hashes bytes, the same on every CPU.
func HashString(s string) uint64 { return xxh3.HashString(s) }

// OrderFloat turns the bits of a float into an integer that equals and orders as
// SQL does: -0 is 0, and all NaNs are one value, above infinity.
func OrderFloat(floatBits int64) int64 {
	magnitude := floatBits & math.MaxInt64
	switch {
	case magnitude > 0x7ff<<52:
		return math.MaxInt64
	case floatBits < 0:
		return -magnitude
	}
	return magnitude
}

// OrderFloats applies OrderFloat to each of xs.
func OrderFloats(dst, xs []int64) {
	dst = dst[:len(xs)]
	for i, x := range xs {
		dst[i] = OrderFloat(x)
	}
}
