package segment

import (
	"math"
	"slices"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// plainText holds value i as data[ends.at(i):ends.at(i+1)].
type plainText struct {
	nullFlags
	ends offsets
	data string
}

// offsets are ascending. Each is held in 16 bits, as its distance from the first of
// its group of 1<<shift.
type offsets struct {
	shift     uint
	bases     []uint32
	distances []uint16
}

const maxOffsetShift = 6

func encodeOffsets(all []int64) offsets {
	o := offsets{shift: maxOffsetShift, distances: make([]uint16, len(all))}
	for i := 0; i < len(all); i++ {
		distance := all[i] - all[i>>o.shift<<o.shift]
		if o.distances[i] = uint16(distance); distance > math.MaxUint16 {
			o.shift, i = o.shift-1, 0 // again, in smaller groups
		}
	}
	for i := 0; i < len(all); i += 1 << o.shift {
		o.bases = append(o.bases, uint32(all[i]))
	}
	return o
}

func (o *offsets) at(i int) int { return int(o.bases[i>>(o.shift&63)]) + int(o.distances[i]) }

func encodeText(values *vector.Buffer) (*plainText, error) {
	ends, data := values.Text()
	if len(data) > math.MaxUint32 {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "%d neighbouring values of one column exceed 4 GiB together", vector.BatchSize)
	}
	if len(ends) == 0 {
		ends = []int64{0}
	}
	return &plainText{nullFlags: slices.Clone(values.Nulls()), ends: encodeOffsets(ends), data: string(data)}, nil
}

func (c *plainText) Len() int { return len(c.ends.distances) - 1 }

func (c *plainText) bytes() int {
	return 4*len(c.ends.bases) + 2*len(c.ends.distances) + len(c.data) + len(c.nullFlags)
}

func (c *plainText) value(row int) string { return c.data[c.ends.at(row):c.ends.at(row+1)] }

func (c *plainText) Read(dst *vector.Vector, start, n int) {
	dst.Reset(dst.Type(), n)
	strs, from := dst.Strings()[:n], c.ends.at(start)
	for i := range strs {
		end := c.ends.at(start + i + 1)
		strs[i], from = c.data[from:end], end
	}
	c.read(dst, start)
}

func (c *plainText) Gather(dst *vector.Vector, rows []int32) {
	dst.Reset(dst.Type(), len(rows))
	strs := dst.Strings()[:len(rows)]
	for i, row := range rows {
		strs[i] = c.value(int(row))
	}
	if c.Len() > vector.BatchSize { // a smaller column is likely a dictionary, and cached
		kernel.PrefetchStrings(strs)
	}
	c.gather(dst, rows)
}

func (c *plainText) verifyRow(p *pages, row int) error {
	bases := c.ends.bases[row>>c.ends.shift : (row+1)>>c.ends.shift+1]
	if err := p.verify(memory.Cast[byte](bases), memory.Cast[byte](c.ends.distances[row:row+2]), c.at(row)); err != nil {
		return err
	}
	return p.verify(memory.Bytes(c.value(row)))
}

// codedText holds each value as its place in a dictionary, or -1 for NULL.
type codedText struct {
	dictionary *plainText
	codes      *Ints
}

func (c *codedText) Len() int { return c.codes.n }

func (c *codedText) bytes() int { return c.dictionary.bytes() + c.codes.bytes() }

func (c *codedText) HasNulls() bool { return c.codes.all.lo < 0 }

func (c *codedText) Dictionary() vector.Column { return c.dictionary }

func (c *codedText) ReadCodes(dst []int32, start int) {
	c.codes.unpackCodes(dst, start, int32(c.codes.all.lo))
}

func (c *codedText) GatherCodes(dst, rows []int32) {
	c.codes.unpackCodesAt(dst, rows, int32(c.codes.all.lo))
}

func (c *codedText) Read(dst *vector.Vector, start, n int) {
	codes := dst.Scratch(n)
	c.ReadCodes(codes, start)
	c.decode(dst, codes)
}

func (c *codedText) Gather(dst *vector.Vector, rows []int32) {
	codes := dst.Scratch(len(rows))
	c.GatherCodes(codes, rows)
	c.decode(dst, codes)
}

func (c *codedText) decode(dst *vector.Vector, codes []int32) {
	if !c.HasNulls() {
		c.dictionary.Gather(dst, codes)
		return
	}
	dst.Reset(dst.Type(), len(codes))
	strs, nulls, d := dst.Strings(), dst.WriteNulls(), c.dictionary
	for i, code := range codes {
		strs[i], nulls[i] = d.data[d.ends.at(int(max(code, 0))):d.ends.at(int(code+1))], code < 0
	}
}

// verifyRow checks the whole dictionary, which readers of codes may go through.
func (c *codedText) verifyRow(p *pages, row int) error {
	d := c.dictionary
	if err := p.verify(memory.Cast[byte](d.ends.bases), memory.Cast[byte](d.ends.distances), memory.Bytes(d.data)); err != nil {
		return err
	}
	return c.codes.verifyRow(p, row)
}
