package segment

import (
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/vector"
)

// counting is the packed form of values that count up from the least. It stores
// nothing, since each value's distance from the least is its row.
type counting struct{}

// inBlocks calls f with the rows of each block of n, counted from that block's start.
func (counting) inBlocks(n int, f func(start int, rows []uint32)) {
	for start := 0; start < n; start += BlockRows {
		f(start, memory.Cast[uint32](vector.Identity(min(BlockRows, n-start))))
	}
}

func (counting) width() int { return 0 }

func (counting) stored() []byte { return nil }

func (c counting) unpack(dst []int64, start int, base int64) {
	c.inBlocks(len(dst), func(at int, rows []uint32) { kernel.Unpack(dst[at:], rows, base+int64(start+at)) })
}

func (counting) unpackAt(dst []int64, rows []int32, base int64) {
	kernel.Unpack(dst, memory.Cast[uint32](rows), base)
}

func (c counting) unpackCodes(dst []int32, start int, base int32) {
	c.inBlocks(len(dst), func(at int, rows []uint32) { kernel.UnpackCodes(dst[at:], rows, base+int32(start+at)) })
}

func (counting) unpackCodesAt(dst, rows []int32, base int32) {
	kernel.UnpackCodes(dst, memory.Cast[uint32](rows), base)
}

func (c counting) maskRange(mask []uint64, start, n int, lo, span uint64) {
	c.inBlocks(n, func(at int, rows []uint32) {
		kernel.MaskRange(mask[at/64:], rows, uint32(lo)-uint32(start+at), uint32(span))
	})
}

func (c counting) maskBitmap(mask []uint64, start, n int, offset uint32, bitmap []uint64, soon []byte) {
	c.inBlocks(n, func(at int, rows []uint32) {
		kernel.MaskBitmap(mask[at/64:], rows, offset+uint32(start+at), bitmap, soon)
	})
}

// CountsUp reports whether a column of IntKind is first in row 0, and one more in
// each row after.
func (c *Chain) CountsUp(field int) (first int64, ok bool) {
	first, _ = c.Segments[0].Ints(field).Bounds()
	for i, s := range c.Segments {
		column := s.Ints(field)
		if _, counts := column.packed.(counting); !counts || column.all.lo != first+int64(c.starts[i]) {
			return 0, false
		}
	}
	return first, true
}
