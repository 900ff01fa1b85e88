package vector

import (
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
)

// A Selector picks rows from batches without copying their values.
type Selector struct {
	vectors []Vector
	batch   Batch
	// Columns that view the same rows share one composed list.
	composed []composition
	used     int
}

type composition struct {
	first *int32
	start int
	rows  []int32
}

// Select returns the given rows of in, which may repeat. The result is valid
// until the next call, while in and rows do not change.
func (s *Selector) Select(in *Batch, rows []int32) *Batch {
	if len(s.vectors) != len(in.Columns) {
		s.vectors = make([]Vector, len(in.Columns))
		s.batch.Columns = make([]*Vector, len(in.Columns))
	}
	s.used, s.batch.Len = 0, len(rows)
	for i, src := range in.Columns {
		dst := &s.vectors[i]
		s.batch.Columns[i] = dst
		switch {
		case src.isConst:
			dst.SetConst(src.typ, src.constant, len(rows))
		// Text stays a view even once read, so that it keeps its codes.
		case src.view.column != nil && (!src.flat || src.kind == types.BytesKind):
			dst.SetView(src.typ, src.view.column, s.compose(&src.view, rows), src.view.padded)
		default:
			dst.SetView(src.typ, src, rows, false)
		}
	}
	return &s.batch
}

func (s *Selector) compose(from *view, rows []int32) []int32 {
	var first *int32
	if len(from.rows) > 0 {
		first = &from.rows[0]
	}
	for i := range s.used {
		if c := &s.composed[i]; c.first == first && c.start == from.start {
			return c.rows
		}
	}
	if s.used == len(s.composed) {
		s.composed = append(s.composed, composition{})
	}
	c := &s.composed[s.used]
	s.used++
	c.first, c.start, c.rows = first, from.start, Sized(c.rows, len(rows))
	if first != nil {
		Gather(c.rows, from.rows, rows)
		return c.rows
	}
	kernel.UnpackCodes(c.rows, memory.Cast[uint32](rows), int32(from.start))
	return c.rows
}

// Keep is Select for rising rows. It returns in itself if they are all of it.
func (s *Selector) Keep(in *Batch, rows []int32) *Batch {
	if len(rows) == in.Len {
		return in
	}
	return s.Select(in, rows)
}
