package kernel

import (
	"math/bits"
	"unsafe"
)

// A mask has a bit for each row, lowest first. The Mask functions only clear
// bits, so that several conditions combine in one mask.

// FillMask returns a mask of n set bits, in the given space.
func FillMask(space []uint64, n int) []uint64 {
	mask := space[:(n+63)/64]
	for i := range mask {
		mask[i] = ^uint64(0)
	}
	if n%64 != 0 {
		mask[len(mask)-1] = 1<<(n%64) - 1
	}
	return mask
}

// CountMask returns the number of set bits.
func CountMask(mask []uint64) (n int) {
	done := vectorised(len(mask), 8)
	if done > 0 {
		n = countMaskAVX2(mask[:done])
	}
	for _, word := range mask[done:] {
		n += bits.OnesCount64(word)
	}
	return n
}

// MaskRange keeps the rows whose x - lo, wrapping, is at most span.
func MaskRange[P Packed](mask []uint64, xs []P, lo, span P) {
	mask = mask[:(len(xs)+63)/64]
	done := vectorised(len(xs), 64)
	if done > 0 {
		switch start, width := untyped(xs); width {
		case 1:
			maskRange8AVX2(mask[:done/64], start, uint64(lo), uint64(span))
		case 2:
			maskRange16AVX2(mask[:done/64], start, uint64(lo), uint64(span))
		case 4:
			maskRange32AVX2(mask[:done/64], start, uint64(lo), uint64(span))
		default:
			maskRange64AVX2(mask[:done/64], start, uint64(lo), uint64(span))
		}
	}
	for ; done < len(xs); done += 64 {
		var word uint64
		for i, x := range xs[done:min(done+64, len(xs))] {
			word |= uint64(Bit(x-lo <= span)) << (i & 63)
		}
		mask[done/64] &= word
	}
}

// MaskBitmap keeps the rows for which bit x + offset, wrapping at 32 bits, is
// set. The last bit of the bitmap must be clear: it stands for all beyond it.
// There are at most 2^32 bits, and no x has more than 32.
//
// While it computes it may fetch soon into the cache, which the caller will read next.
func MaskBitmap[P Packed](mask []uint64, xs []P, offset uint32, bitmap []uint64, soon []byte) {
	mask = mask[:(len(xs)+63)/64]
	last := uint32(len(bitmap)*64 - 1)
	done := vectorised(len(xs), 64)
	if done > 0 && !maskSmallBitmap(mask[:done/64], xs, offset, bitmap, soon) {
		switch start, width := untyped(xs); width {
		case 1:
			maskBitmap8AVX2(mask[:done/64], start, offset, last, &bitmap[0])
		case 2:
			maskBitmap16AVX2(mask[:done/64], start, offset, last, &bitmap[0])
		case 4:
			maskBitmap32AVX2(mask[:done/64], start, offset, last, &bitmap[0])
		default:
			done = 0
		}
	}
	for ; done < len(xs); done += 64 {
		var word uint64
		for i, x := range xs[done:min(done+64, len(xs))] {
			slot := min(uint32(x)+offset, last)
			word |= bitmap[slot/64] >> (slot % 64) & 1 << (i & 63)
		}
		mask[done/64] &= word
	}
}

// smallBitmapWords is the longest bitmap whose bytes one byte can number.
const smallBitmapWords = 256 / 8

// IsSmallBitmap reports whether MaskBitmap takes a fraction of its usual time.
func IsSmallBitmap(bitmap []uint64) bool { return useAVX2 && len(bitmap) <= smallBitmapWords }

// maskSmallBitmap is MaskBitmap for whole words, unless it reports false.
func maskSmallBitmap[P Packed](mask []uint64, xs []P, offset uint32, bitmap []uint64, soon []byte) bool {
	start, width := untyped(xs)
	up, down := uint64(max(int32(offset), 0)), uint64(max(-int64(int32(offset)), 0))
	// Narrow values are moved in 16 bits, where one below the bitmap must wrap to above it.
	if !IsSmallBitmap(bitmap) || width == 8 || width < 4 && up+down > 1<<16-64*smallBitmapWords {
		return false
	}
	tables, last := shuffleTables(bitmap), uint64(len(bitmap)*64-1)
	next, step := start, uint64(len(soon)/(4*len(mask))) // it takes four steps for each word
	if step > 0 {
		next = &soon[0]
	}
	switch width {
	case 1:
		maskSmallBitmap8AVX2(mask, start, up, down, last, &tables[0], next, step)
	case 2:
		maskSmallBitmap16AVX2(mask, start, up, down, last, &tables[0], next, step)
	default:
		maskSmallBitmap32AVX2(mask, start, uint64(offset), 0, last, &tables[0], next, step)
	}
	return true
}

// shuffleTables XORs each 16 bytes with the 16 before them in the same half.
func shuffleTables(bitmap []uint64) (tables [smallBitmapWords]uint64) {
	copy(tables[:], bitmap)
	for i := len(bitmap) - 1; i >= 2; i-- {
		if i%(smallBitmapWords/2) >= 2 {
			tables[i] ^= tables[i-2]
		}
	}
	return tables
}

// setBits lists, a byte each, the set bits of every byte.
var setBits = func() (table [256]uint64) {
	for b := range table {
		for bit := 7; bit >= 0; bit-- {
			if b>>bit&1 == 1 {
				table[b] = table[b]<<8 | uint64(bit)
			}
		}
	}
	return table
}()

// MaskRows writes base plus the position of each set bit to rows, and returns
// those written. It may overwrite the rest of rows.
func MaskRows(rows []int32, mask []uint64, base int32) []int32 {
	n, done := 0, vectorised(min(len(mask), len(rows)/64), 1)
	// A sparse mask is quicker bit by bit than byte by byte.
	switch count := CountMask(mask[:done]); {
	case count > 4*done:
		n = maskRowsAVX2(&rows[0], mask[:done], base, &setBits[0])
	case count > done/8:
		n = sparseRowsAVX2(&rows[0], mask[:done], base)
	default:
		done = 0
	}
	for i := done; i < len(mask); i++ {
		for word := mask[i]; word != 0; word &= word - 1 {
			rows[n] = base + int32(i*64+bits.TrailingZeros64(word))
			n++
		}
	}
	return rows[:n]
}

// KeepMasked moves the xs whose bits are set to the front, and returns them.
func KeepMasked(xs []int32, mask []uint64) []int32 {
	n, done := 0, vectorised(len(xs), 64)/64
	if done > 0 {
		n = keepMaskedAVX2(&xs[0], mask[:done], &setBits[0])
	}
	for i := done; i < len(mask); i++ {
		for word := mask[i]; word != 0; word &= word - 1 {
			xs[n] = xs[i*64+bits.TrailingZeros64(word)]
			n++
		}
	}
	return xs[:n]
}

// SelectRange returns the positions of the xs from lo to hi, in rows, which has
// room for all.
func SelectRange(rows []int32, xs []int64, lo, hi int64) []int32 {
	rows = rows[:len(xs)]
	if lo > hi {
		return rows[:0]
	}
	var space [32]uint64
	words := unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(xs))), len(xs))
	n := 0
	for start := 0; start < len(xs); start += 64 * len(space) {
		part := words[start:min(start+64*len(space), len(xs))]
		mask := FillMask(space[:], len(part))
		MaskRange(mask, part, uint64(lo), uint64(hi-lo))
		n += len(MaskRows(rows[n:], mask, int32(start)))
	}
	return rows[:n]
}

// SelectBitmap is SelectRange for the xs whose bit x - base is set. The last bit
// of the bitmap must be clear.
func SelectBitmap(rows []int32, xs []int64, base int64, bitmap []uint64) []int32 {
	rows = rows[:len(xs)]
	n, last := 0, uint64(len(bitmap)*64-1)
	for i, x := range xs {
		slot := Clamp(uint64(x-base), last)
		rows[n] = int32(i)
		n += int(bitmap[slot/64] >> (slot % 64) & 1)
	}
	return rows[:n]
}

// Clamp returns min(x, limit). The compiler turns min into a branch when the
// result feeds an address; this stays arithmetic.
func Clamp(x, limit uint64) uint64 {
	excess, below := bits.Sub64(x, limit, 0)
	return limit + excess&-below
}

// SelectFlags is SelectRange for the flags that equal want.
func SelectFlags(rows []int32, flags []bool, want bool) []int32 {
	rows = rows[:len(flags)]
	n := 0
	for i, flag := range flags {
		rows[n] = int32(i)
		n += Bit(flag == want)
	}
	return rows[:n]
}
