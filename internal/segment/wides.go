package segment

import (
	"slices"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// wides holds values that need 128 bits.
type wides struct {
	nullFlags
	values []types.Int128
}

func encodeWides(values *vector.Buffer) *wides {
	c := &wides{nullFlags: slices.Clone(values.Nulls()), values: make([]types.Int128, values.Len())}
	for i := range c.values {
		c.values[i] = values.Wide(i)
	}
	return c
}

func (c *wides) Len() int { return len(c.values) }

func (c *wides) bytes() int { return len(memory.Cast[byte](c.values)) + len(c.nullFlags) }

func (c *wides) Read(dst *vector.Vector, start, n int) {
	dst.Reset(dst.Type(), n)
	copy(dst.Wides(), c.values[start:])
	c.read(dst, start)
}

func (c *wides) Gather(dst *vector.Vector, rows []int32) {
	dst.Reset(dst.Type(), len(rows))
	vector.Gather(dst.Wides(), c.values, rows)
	c.gather(dst, rows)
}

func (c *wides) verifyRow(p *pages, row int) error {
	return p.verify(memory.Cast[byte](c.values[row:row+1]), c.at(row))
}
