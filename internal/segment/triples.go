package segment

import "github.com/tenondb/tenon/internal/kernel"

// triples is the packed form of width 3.
type triples struct{ values kernel.Triples }

func (triples) width() int { return 3 }

func (t triples) stored() []byte { return t.values }

func (t triples) unpack(dst []int64, start int, base int64) {
	t.values.Slice(start, len(dst)).Unpack(dst, base)
}

func (t triples) unpackAt(dst []int64, rows []int32, base int64) {
	kernel.UnpackTriplesAt(dst, t.values, rows, base)
}

func (t triples) unpackCodes(dst []int32, start int, base int32) {
	t.values.Slice(start, len(dst)).UnpackCodes(dst, base)
}

func (t triples) unpackCodesAt(dst, rows []int32, base int32) {
	kernel.UnpackTriplesAt(dst, t.values, rows, base)
}

func (t triples) maskRange(mask []uint64, start, n int, lo, span uint64) {
	t.values.Slice(start, n).MaskRange(mask, uint32(lo), uint32(span))
}

func (t triples) maskBitmap(mask []uint64, start, n int, offset uint32, bitmap []uint64, _ []byte) {
	t.values.Slice(start, n).MaskBitmap(mask, offset, bitmap)
}
