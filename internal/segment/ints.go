package segment

import (
	"math"
	"slices"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/vector"
)

// Ints is a column of 64-bit words, each stored as its distance from the least,
// in the narrowest width that holds them all.
type Ints struct {
	nullFlags
	packed
	n      int
	all    bounds
	blocks []bounds
}

// bounds are those of the values that are not NULL; lo > hi if there are none.
type bounds struct{ lo, hi int64 }

// packed hides the width. Its methods are called once for a batch.
type packed interface {
	width() int
	stored() []byte
	unpack(dst []int64, start int, base int64)
	unpackAt(dst []int64, rows []int32, base int64)
	unpackCodes(dst []int32, start int, base int32)
	unpackCodesAt(dst, rows []int32, base int32)
	maskRange(mask []uint64, start, n int, lo, span uint64)
	maskBitmap(mask []uint64, start, n int, offset uint32, bitmap []uint64, soon []byte)
}

type packedAs[P kernel.Packed] []P

func pack[P kernel.Packed](values []int64, base int64) packed {
	p := make(packedAs[P], len(values))
	kernel.Pack(p, values, base)
	return p
}

func (p packedAs[P]) width() int { return len(memory.Cast[byte](p[:1])) }

func (p packedAs[P]) stored() []byte { return memory.Cast[byte](p) }

func (p packedAs[P]) unpack(dst []int64, start int, base int64) {
	kernel.Unpack(dst, p[start:start+len(dst)], base)
}

func (p packedAs[P]) unpackAt(dst []int64, rows []int32, base int64) {
	kernel.UnpackRows(dst, p, rows, base)
}

func (p packedAs[P]) unpackCodes(dst []int32, start int, base int32) {
	kernel.UnpackCodes(dst, p[start:start+len(dst)], base)
}

func (p packedAs[P]) unpackCodesAt(dst, rows []int32, base int32) {
	kernel.UnpackAt(dst, p, rows, base)
}

func (p packedAs[P]) maskRange(mask []uint64, start, n int, lo, span uint64) {
	kernel.MaskRange(mask, p[start:start+n], P(lo), P(span))
}

func (p packedAs[P]) maskBitmap(mask []uint64, start, n int, offset uint32, bitmap []uint64, soon []byte) {
	kernel.MaskBitmap(mask, p[start:start+n], offset, bitmap, soon)
}

// encodeInts copies one or more values.
func encodeInts(values []int64, nulls []bool) *Ints {
	c := &Ints{nullFlags: slices.Clone(nulls), n: len(values), all: bounds{lo: math.MaxInt64, hi: math.MinInt64}}
	for start := 0; start < len(values); start += BlockRows {
		block := hashtable.Input{Keys: values[start:min(start+BlockRows, len(values))]}
		if nulls != nil {
			block.Skip = nulls[start:]
		}
		lo, hi, _ := block.Bounds()
		c.blocks = append(c.blocks, bounds{lo: lo, hi: hi})
		c.all = bounds{lo: min(c.all.lo, lo), hi: max(c.all.hi, hi)}
	}
	switch span := uint64(c.all.hi - c.all.lo); {
	case nulls == nil && span == uint64(c.n-1) && countsUp(values):
		c.packed = counting{}
	case span <= math.MaxUint8:
		c.packed = pack[uint8](values, c.all.lo)
	case span <= math.MaxUint16:
		c.packed = pack[uint16](values, c.all.lo)
	case span <= kernel.MaxTriple:
		c.packed = triples{kernel.PackTriples(values, c.all.lo)}
	case span <= math.MaxUint32:
		c.packed = pack[uint32](values, c.all.lo)
	default:
		c.packed = pack[uint64](values, c.all.lo)
	}
	return c
}

func countsUp(values []int64) bool {
	for i, x := range values {
		if x != values[0]+int64(i) {
			return false
		}
	}
	return true
}

// Len implements vector.Column.
func (c *Ints) Len() int { return c.n }

func (c *Ints) bytes() int {
	return len(c.stored()) + len(c.nullFlags) + 16*len(c.blocks)
}

func (c *Ints) verifyRow(p *pages, row int) error {
	return p.verify(c.stored()[row*c.width():][:c.width()], c.at(row))
}

// Read implements vector.Column.
func (c *Ints) Read(dst *vector.Vector, start, n int) {
	c.unpack(dst.ResetInts(dst.Type(), n), start, c.all.lo)
	c.read(dst, start)
}

// Gather implements vector.Column.
func (c *Ints) Gather(dst *vector.Vector, rows []int32) {
	c.unpackAt(dst.ResetInts(dst.Type(), len(rows)), rows, c.all.lo)
	c.gather(dst, rows)
}

// Distances implements vector.NarrowColumn.
func (c *Ints) Distances() ([]uint8, int64) {
	if distances, ok := c.packed.(packedAs[uint8]); ok && c.nullFlags == nil {
		return distances, c.all.lo
	}
	return nil, 0
}

// ReadOffsets implements vector.BoundedColumn.
func (c *Ints) ReadOffsets(dst []int32, start int, base int64) {
	c.unpackCodes(dst, start, int32(c.all.lo-base))
}

// GatherOffsets implements vector.BoundedColumn.
func (c *Ints) GatherOffsets(dst, rows []int32, base int64) {
	c.unpackCodesAt(dst, rows, int32(c.all.lo-base))
}

// Bounds returns the least and greatest value; lo > hi if all are NULL.
func (c *Ints) Bounds() (lo, hi int64) { return c.all.lo, c.all.hi }

// BlockMayHold is false if no value of the block at start is from lo to hi.
func (c *Ints) BlockMayHold(start int, lo, hi int64) bool {
	block := c.blocks[start/BlockRows]
	return max(lo, block.lo) <= min(hi, block.hi)
}

// MaskRange keeps, of the n rows of the block at start, those from lo to hi. The
// block must be one that may hold them.
func (c *Ints) MaskRange(mask []uint64, start, n int, lo, hi int64) {
	if block := c.blocks[start/BlockRows]; block.lo < lo || block.hi > hi {
		lo, hi = max(lo, c.all.lo), min(hi, c.all.hi)
		c.maskRange(mask, start, n, uint64(lo-c.all.lo), uint64(hi-lo))
	}
	if c.nullFlags != nil {
		kernel.MaskRange(mask, memory.Cast[uint8](c.nullFlags[start:start+n]), 0, 0)
	}
}

// MaskSet keeps the rows whose value is in the set's bitmap, and maybe NULLs. It
// reports false, having done nothing, if the values are too far apart for that.
// The same rows of next, unless it is nil, may be fetched into the cache meanwhile.
func (c *Ints) MaskSet(mask []uint64, start, n int, set *hashtable.KeySet, next *Ints) bool {
	if !c.isNear(set) {
		return false
	}
	var soon []byte
	if next != nil {
		width := next.width()
		soon = next.stored()[start*width:][:n*width]
	}
	c.maskBitmap(mask, start, n, uint32(c.all.lo-set.Min), set.Bits, soon)
	return true
}

// KeepInSet is MaskSet for a batch of rows, which it returns in the same space. The
// scratch is as long.
func (c *Ints) KeepInSet(rows []int32, set *hashtable.KeySet, scratch []int32) (kept []int32, ok bool) {
	if !c.isNear(set) {
		return nil, false
	}
	var space [vector.BatchSize / 64]uint64
	mask := kernel.FillMask(space[:], len(rows))
	c.GatherOffsets(scratch, rows, set.Min)
	kernel.MaskBitmap(mask, memory.Cast[uint32](scratch), 0, set.Bits, nil)
	return kernel.KeepMasked(rows, mask), true
}

func (c *Ints) isNear(set *hashtable.KeySet) bool {
	return uint64(max(c.all.hi, set.Max)-min(c.all.lo, set.Min)) < math.MaxInt32
}

// Width returns the bytes that each value takes.
func (c *Ints) Width() int { return c.width() }
