package table

import (
	"math/bits"
	"slices"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/vector"
)

// A Part is a run, less the rows that have been deleted from it.
type Part struct {
	Run     *segment.Run
	deleted [][]uint64 // by segment; a bitmap is copied before it is changed
	dead    int
	bytes   int // on the heap, or once copied there
	late    *lateIndexes
}

// NewPart returns all of a run. If deleted is not nil, it has a bitmap or nil for
// each segment.
func NewPart(run *segment.Run, deleted [][]uint64) Part {
	p := Part{Run: run, deleted: deleted, bytes: run.PlainBytes(), late: new(lateIndexes)}
	for _, bitmap := range deleted {
		p.dead += kernel.CountMask(bitmap)
	}
	return p
}

// Live returns the number of rows that are not deleted.
func (p Part) Live() int { return p.Run.Rows() - p.dead }

// Deleted returns a segment's delete bitmap, or nil.
func (p Part) Deleted(segment int) []uint64 {
	if p.deleted == nil {
		return nil
	}
	return p.deleted[segment]
}

func (p Part) isDeleted(row int32) bool {
	segment, at := p.Run.Locate(int(row))
	bitmap := p.Deleted(segment)
	return bitmap != nil && bitmap[at/64]>>(at%64)&1 != 0
}

// without returns p less the rows, and how many of them it had.
func (p Part) without(rows []int32) (_ Part, found int) {
	shared := p
	if p.deleted = slices.Clone(p.deleted); p.deleted == nil {
		p.deleted = make([][]uint64, len(p.Run.Segments))
	}
	for _, row := range rows {
		segment, at := p.Run.Locate(int(row))
		bitmap := p.deleted[segment]
		if sameBitmap(bitmap, shared.Deleted(segment)) {
			bitmap = make([]uint64, (p.Run.Segments[segment].Rows()+63)/64)
			copy(bitmap, p.deleted[segment])
			p.deleted[segment] = bitmap
		}
		found += int(^bitmap[at/64] >> (at % 64) & 1)
		bitmap[at/64] |= 1 << (at % 64)
	}
	p.dead += found
	return p, found
}

func sameBitmap(a, b []uint64) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// deletedSince returns the rows that an earlier state of the same run still had.
func (p Part) deletedSince(earlier Part) (rows []int32) {
	for segment, bitmap := range p.deleted {
		before := earlier.Deleted(segment)
		if sameBitmap(bitmap, before) {
			continue
		}
		for i, word := range bitmap {
			if before != nil {
				word &^= before[i]
			}
			for ; word != 0; word &= word - 1 {
				rows = append(rows, int32(p.Run.Start(segment)+i*64+bits.TrailingZeros64(word)))
			}
		}
	}
	return rows
}

// appendLive appends first plus the number of each row that is not deleted.
func (p Part) appendLive(rows []int32, first int) []int32 {
	rows = slices.Grow(rows, p.Live())
	for i, s := range p.Run.Segments {
		bitmap, start := p.Deleted(i), first+p.Run.Start(i)
		for at := range s.Rows() {
			if bitmap == nil || bitmap[at/64]>>(at%64)&1 == 0 {
				rows = append(rows, int32(start+at))
			}
		}
	}
	return rows
}

// A reader gives batches of some fields of a chain, for one worker.
type reader struct {
	layout  *layout
	fields  []int
	columns []vector.Column
	batch   *vector.Batch
}

func (l *layout) newReader(chain *segment.Chain, fields []int) (*reader, error) {
	return l.uncheckedReader(chain, fields), chain.Verify(fields...)
}

// uncheckedReader leaves it to its caller to verify the rows.
func (l *layout) uncheckedReader(chain *segment.Chain, fields []int) *reader {
	r := &reader{layout: l, fields: fields, columns: make([]vector.Column, len(fields)), batch: vector.NewBatch(len(fields))}
	for i, field := range fields {
		r.columns[i] = chain.Column(field)
	}
	return r
}

func (r *reader) read(rows []int32) *vector.Batch {
	r.batch.Len = len(rows)
	for i, v := range r.batch.Columns {
		v.SetView(r.layout.types[r.fields[i]], r.columns[i], rows, false)
	}
	return r.batch
}
