package kernel

import (
	"encoding/binary"
	"unsafe"
)

// Triples are integers of three bytes each, and then TriplesPadding bytes, into which a
// wider load may reach. Each method is like the function of its name.
type Triples []byte

// The limits of Triples.
const (
	MaxTriple      = 1<<24 - 1
	TriplesPadding = 4
)

// PackTriples returns each x - base, which fits.
func PackTriples(xs []int64, base int64) Triples {
	t := make(Triples, 3*len(xs)+TriplesPadding)
	for i, x := range xs {
		binary.LittleEndian.PutUint32(t[3*i:], uint32(x-base)&MaxTriple)
	}
	return t
}

// Slice returns n from start.
func (t Triples) Slice(start, n int) Triples { return t[3*start:][:3*n+TriplesPadding] }

func (t Triples) len() int { return (len(t) - TriplesPadding) / 3 }

func (t Triples) at(i int) uint32 { return binary.LittleEndian.Uint32(t[3*i:]) & MaxTriple }

// Unpack sets dst[i] to base + t[i].
func (t Triples) Unpack(dst []int64, base int64) {
	done := vectorised(t.len(), 16)
	if done > 0 {
		unpack24AVX2(dst[:done], &t[0], base)
	}
	for i := done; i < t.len(); i++ {
		dst[i] = base + int64(t.at(i))
	}
}

// UnpackCodes sets dst[i] to base + t[i].
func (t Triples) UnpackCodes(dst []int32, base int32) {
	done := vectorised(t.len(), 16)
	if done > 0 {
		unpackCodes24AVX2(dst[:done], &t[0], int64(base))
	}
	for i := done; i < t.len(); i++ {
		dst[i] = base + int32(t.at(i))
	}
}

// UnpackTriplesAt sets dst[i] to base + t[rows[i]].
func UnpackTriplesAt[T int32 | int64](dst []T, t Triples, rows []int32, base T) {
	// Each element begins a value, so that a row needs one bounds check and one load.
	values := unsafe.Slice((*[3]byte)(unsafe.Pointer(&t[0])), t.len())
	prefetchBeyond(coldBytes, values, rows)
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = base + T(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Pointer(&values[row]))[:])&MaxTriple)
	}
}

// MaskRange keeps the rows from lo to lo + span.
func (t Triples) MaskRange(mask []uint64, lo, span uint32) {
	done := vectorised(t.len(), 64)
	if done > 0 {
		maskRange24AVX2(mask[:done/64], &t[0], uint64(lo), uint64(span))
	}
	t.eachWord(done, func(word int, xs []uint32) { MaskRange(mask[word:], xs, lo, span) })
}

// MaskBitmap keeps the rows for which bit x + offset is set.
func (t Triples) MaskBitmap(mask []uint64, offset uint32, bitmap []uint64) {
	done := vectorised(t.len(), 64)
	if done > 0 {
		maskBitmap24AVX2(mask[:done/64], &t[0], offset, uint32(len(bitmap)*64-1), &bitmap[0])
	}
	t.eachWord(done, func(word int, xs []uint32) { MaskBitmap(mask[word:], xs, offset, bitmap, nil) })
}

// eachWord widens the values from start on, as many at a time as a word of a mask has.
func (t Triples) eachWord(start int, f func(word int, xs []uint32)) {
	if start == t.len() {
		return
	}
	var space [64]uint32
	for ; start < t.len(); start += 64 {
		xs := space[:min(64, t.len()-start)]
		for i := range xs {
			xs[i] = t.at(start + i)
		}
		f(start/64, xs)
	}
}
