package segment

import (
	"math"
	"slices"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// plainText holds value i as data[ends[i]:ends[i+1]].
type plainText struct {
	nullFlags
	ends []uint32
	data string
}

func encodeText(values *vector.Buffer) (*plainText, error) {
	ends, data := values.Text()
	if len(data) > math.MaxUint32 {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "%d neighbouring values of one column exceed 4 GiB together", vector.BatchSize)
	}
	c := &plainText{nullFlags: slices.Clone(values.Nulls()), ends: make([]uint32, values.Len()+1), data: string(data)}
	for i, end := range ends {
		c.ends[i] = uint32(end)
	}
	return c, nil
}

func (c *plainText) Len() int { return len(c.ends) - 1 }

func (c *plainText) bytes() int { return 4*len(c.ends) + len(c.data) + len(c.nullFlags) }

func (c *plainText) Read(dst *vector.Vector, start, n int) {
	dst.Reset(dst.Type(), n)
	strs, from := dst.Strings()[:n], c.ends[start]
	for i, end := range c.ends[start+1:][:n] {
		strs[i], from = c.data[from:end], end
	}
	c.read(dst, start)
}

func (c *plainText) Gather(dst *vector.Vector, rows []int32) {
	dst.Reset(dst.Type(), len(rows))
	strs := dst.Strings()[:len(rows)]
	for i, row := range rows {
		strs[i] = c.data[c.ends[row]:c.ends[row+1]]
	}
	c.gather(dst, rows)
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
		strs[i], nulls[i] = d.data[d.ends[max(code, 0)]:d.ends[code+1]], code < 0
	}
}
