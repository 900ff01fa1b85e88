package types

import (
	"encoding/binary"
	"math/bits"
)

// AppendInt is strconv.AppendInt in base 10, but makes eight digits at a time.
func AppendInt(dst []byte, x int64) []byte { return AppendPaddedInt(dst, x, 1) }

// AppendPaddedInt prints a sign, if x is negative, and at least so many digits.
func AppendPaddedInt(dst []byte, x int64, digits int) []byte {
	size := uint64(x)
	if x < 0 {
		dst, size = append(dst, '-'), -size
	}
	return appendPadded(dst, size, max(digits, 1))
}

// appendPadded prints n with at least width digits, which is 1 or more. It may write
// on up to seven bytes of dst's capacity beyond them.
func appendPadded(dst []byte, n uint64, width int) []byte {
	if n >= 1e8 || width > 8 {
		dst, n, width = appendPadded(dst, n/1e8, max(width-8, 1)), n%1e8, 8
	}
	// Each step halves the lanes, dividing by multiplication. The first digit is the lowest byte.
	fours := n/1e4 | n%1e4<<32
	high := fours * 10486 >> 20 & 0x7f_0000007f
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f_000f_000f_000f
	digits := high | (twos-10*high)<<8
	zeros := min(bits.TrailingZeros64(digits)/8, 8-width)
	dst = binary.LittleEndian.AppendUint64(dst, (digits|0x3030_3030_3030_3030)>>(8*zeros&63))
	return dst[:len(dst)-zeros]
}

// appendPair prints a separator and the two digits of n.
func appendPair(dst []byte, separator byte, n uint64) []byte {
	return append(dst, separator, '0'+byte(n/10), '0'+byte(n%10))
}

// appendNarrowDecimal is AppendDecimal for 64 bits, with a scale of up to MaxIntPrecision.
func appendNarrowDecimal(dst []byte, x int64, scale int) []byte {
	size := uint64(x)
	if x < 0 {
		dst, size = append(dst, '-'), -size
	}
	if scale == 0 {
		return appendPadded(dst, size, 1)
	}
	unit := Pow10(scale).Lo
	return appendPadded(append(appendPadded(dst, size/unit, 1), '.'), size%unit, scale)
}
