package segment

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/vector"
)

// A Chain numbers the rows of several segments as one.
type Chain struct {
	Segments []*Segment
	starts   []int   // by segment, and then the end
	blocks   []int32 // the segment that holds the first row of each stretch of 1<<shift
	shift    int
}

// NewChain returns the chain of the segments.
func NewChain(segments []*Segment) *Chain {
	c := &Chain{Segments: segments, starts: make([]int, 1, len(segments)+1)}
	for i, s := range segments {
		c.starts = append(c.starts, c.starts[i]+s.rows)
	}
	// Stretches are shorter than the average segment, so that few start within one.
	c.shift = bits.Len(uint(min(c.Rows()/max(len(segments), 1), BlockRows) / 2))
	for i := range segments {
		for len(c.blocks)<<c.shift < c.starts[i+1] {
			c.blocks = append(c.blocks, int32(i))
		}
	}
	return c
}

// Rows returns the number of rows.
func (c *Chain) Rows() int { return c.starts[len(c.Segments)] }

// Start returns the number of a segment's first row.
func (c *Chain) Start(segment int) int { return c.starts[segment] }

// Locate returns the segment that holds a row, and the row's place in it.
func (c *Chain) Locate(row int) (segment, at int) {
	for segment = int(c.blocks[row>>(c.shift&63)]); row >= c.starts[segment+1]; {
		segment++
	}
	return segment, row - c.starts[segment]
}

// Column returns a column of all the segments. Each must be verified before its
// rows are read.
func (c *Chain) Column(field int) vector.Column {
	if field == PositionField {
		return vector.Sequence{N: c.Rows()}
	}
	if len(c.Segments) == 1 {
		return c.Segments[0].columns[field]
	}
	hasNulls := slices.ContainsFunc(c.Segments, func(s *Segment) bool { return s.columns[field].HasNulls() })
	return &chainedColumn{Chain: c, field: field, hasNulls: hasNulls}
}

type chainedColumn struct {
	*Chain
	field    int
	hasNulls bool
}

func (c *chainedColumn) Len() int { return c.Rows() }

func (c *chainedColumn) HasNulls() bool { return c.hasNulls }

func (c *chainedColumn) Read(dst *vector.Vector, start, n int) {
	if segment, at := c.Locate(start); at+n <= c.Segments[segment].rows {
		c.Segments[segment].columns[c.field].Read(dst, at, n)
		return
	}
	rows := dst.Scratch(n)
	for i := range rows {
		rows[i] = int32(start + i)
	}
	c.Gather(dst, rows)
}

// gatherSpace sorts a batch of rows by segment.
type gatherSpace struct {
	segments, ends, rows, places []int32
	values                       vector.Vector
}

var gatherSpaces = sync.Pool{New: func() any { return new(gatherSpace) }}

func (c *Chain) holdsAll(segment int, rows []int32) bool {
	start, n := int32(c.starts[segment]), uint32(c.Segments[segment].rows)
	for _, row := range rows {
		if uint32(row-start) >= n {
			return false
		}
	}
	return true
}

func (c *chainedColumn) gatherWithin(dst *vector.Vector, segment int, rows []int32) {
	g := gatherSpaces.Get().(*gatherSpace)
	defer gatherSpaces.Put(g)
	g.rows = vector.Sized(g.rows, len(rows))
	kernel.UnpackCodes(g.rows, memory.Cast[uint32](rows), -int32(c.starts[segment]))
	c.Segments[segment].columns[c.field].Gather(dst, g.rows)
}

func (c *chainedColumn) Gather(dst *vector.Vector, rows []int32) {
	if segment, at := c.Locate(int(rows[0])); len(rows) == 1 {
		c.Segments[segment].columns[c.field].Read(dst, at, 1)
		return
	} else if c.holdsAll(segment, rows) {
		c.gatherWithin(dst, segment, rows)
		return
	}
	g := gatherSpaces.Get().(*gatherSpace)
	defer gatherSpaces.Put(g)
	g.segments, g.rows, g.places = vector.Sized(g.segments, len(rows)), vector.Sized(g.rows, len(rows)), vector.Sized(g.places, len(rows))
	g.ends = slices.Grow(g.ends[:0], len(c.starts))[:len(c.starts)]
	clear(g.ends)
	for i, row := range rows {
		segment, _ := c.Locate(int(row))
		g.segments[i] = int32(segment)
		g.ends[segment+1]++
	}
	for segment := range c.Segments {
		g.ends[segment+1] += g.ends[segment]
	}
	for i, segment := range g.segments {
		at := &g.ends[segment]
		g.rows[*at], g.places[*at] = rows[i]-int32(c.starts[segment]), int32(i)
		*at++
	}
	dst.ResetForScatter(dst.Type(), len(rows))
	start := int32(0)
	for segment, end := range g.ends[:len(c.Segments)] {
		if end > start {
			column := c.Segments[segment].columns[c.field]
			g.values.SetView(dst.Type(), column, g.rows[start:end], false)
			if _, transient := column.(*compressedText); transient {
				strs := g.values.Strings()
				for i, s := range strs {
					strs[i] = dst.Keep(memory.Bytes(s))
				}
			}
			dst.Scatter(&g.values, g.places[start:end])
		}
		start = end
	}
}
