package vector

import (
	"math"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
)

// MaxRows is the most rows that one Rows may hold, as row numbers have 32 bits.
const MaxRows = math.MaxInt32 - BatchSize

// Rows keeps batches, in a Buffer for each column.
type Rows struct {
	Len     int
	Columns []*Buffer
}

// NewRows returns empty rows of the given column types.
func NewRows(columns []types.Type, account *memory.Account) *Rows {
	r := &Rows{Columns: make([]*Buffer, len(columns))}
	for i, t := range columns {
		r.Columns[i] = NewBuffer(t, account)
	}
	return r
}

// Append copies b to the end.
func (r *Rows) Append(b *Batch) {
	r.Len += b.Len
	for i, column := range r.Columns {
		column.Append(b.Columns[i])
	}
}

// Bytes returns the size of the values, without spare space.
func (r *Rows) Bytes() (n int64) {
	for _, column := range r.Columns {
		n += column.Bytes()
	}
	return n
}

// Clear empties r and keeps its space.
func (r *Rows) Clear() {
	r.Len = 0
	for _, column := range r.Columns {
		column.Clear()
	}
}

// Free empties r and returns its space.
func (r *Rows) Free() {
	r.Len = 0
	for _, column := range r.Columns {
		column.Free()
	}
}

// Span makes dst read n rows from start.
func (r *Rows) Span(dst *Batch, start, n int) {
	dst.Len = n
	for i, column := range r.Columns {
		dst.Columns[i].SetSpan(column.typ, column, start, n)
	}
}

// View makes dst read the given rows.
func (r *Rows) View(dst *Batch, rows []int32) {
	dst.Len = len(rows)
	for i, column := range r.Columns {
		dst.Columns[i].SetView(column.typ, column, rows, false)
	}
}

// Each calls f with every row in order, a batch at a time.
func (r *Rows) Each(f func(*Batch) error) error {
	b := NewBatch(len(r.Columns))
	for start := 0; start < r.Len; start += BatchSize {
		r.Span(b, start, min(BatchSize, r.Len-start))
		if err := f(b); err != nil {
			return err
		}
	}
	return nil
}

// Source streams the rows, which must not change meanwhile.
func (r *Rows) Source() Source {
	return Ranges(r.Len, func() RangeFunc {
		b := NewBatch(len(r.Columns))
		return func(start, n int) (*Batch, error) {
			r.Span(b, start, n)
			return b, nil
		}
	})
}

// A RangeFunc makes the batch for n positions from start. It may be empty.
type RangeFunc func(start, n int) (*Batch, error)

// Ranges returns a Source over the positions 0 to n-1. Each worker gets its own
// RangeFunc, and calls it for at most BatchSize positions at a time.
func Ranges(n int, newFunc func() RangeFunc) Source {
	// Long morsels make long segments when they are loaded into a table.
	return &rangeSource{n: n, newFunc: newFunc, step: min(max(n/(16*BatchSize), 1), 64) * BatchSize}
}

type rangeSource struct {
	n, step int
	newFunc func() RangeFunc
	next    atomic.Int64
}

func (s *rangeSource) Morsels() int { return (s.n + s.step - 1) / s.step }

func (s *rangeSource) NewReader() Reader { return &rangeReader{source: s, read: s.newFunc()} }

type rangeReader struct {
	source  *rangeSource
	read    RangeFunc
	at, end int
}

func (r *rangeReader) Claim() (int, error) {
	s := r.source
	morsel := int(s.next.Add(1) - 1)
	if morsel >= s.Morsels() {
		return -1, nil
	}
	r.at = morsel * s.step
	r.end = min(r.at+s.step, s.n)
	return morsel, nil
}

func (r *rangeReader) Next() (*Batch, error) {
	for r.at < r.end {
		start, n := r.at, min(BatchSize, r.end-r.at)
		r.at += n
		if b, err := r.read(start, n); err != nil || b.Len > 0 {
			return b, err
		}
	}
	return nil, nil
}
