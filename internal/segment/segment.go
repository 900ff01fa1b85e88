// Package segment owns the immutable, encoded runs of rows that tables are made
// of. Package table decides which segments are live.
//
// A Segment never changes, so readers need no lock.
package segment

import (
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const (
	// BlockRows is the number of rows that share a minimum and a maximum.
	BlockRows = vector.BatchSize
	// TargetRows is the size of a full segment.
	TargetRows = 64 * BlockRows
	// PositionField is the column of a Chain that holds each row's number.
	PositionField = -1
	// MaxRows is the size of the largest.
	MaxRows = TargetRows + BlockRows
)

// A Segment is a run of rows, held by column.
type Segment struct {
	rows    int
	bucket  int
	types   []types.Type
	columns []column
	bitmaps []*Bitmap
	extents []extent // by column; nil unless s was decoded
}

type column interface {
	vector.Column
	bytes() int
	encode(e *encoder)
	// verifyRow checks what a Gather of one row reads.
	verifyRow(p *pages, row int) error
}

func newSegment(rows int, columnTypes []types.Type, columns []column) *Segment {
	return &Segment{rows: rows, types: columnTypes, columns: columns}
}

// Rows returns the number of rows.
func (s *Segment) Rows() int { return s.rows }

// Bucket returns the hash partition of all its rows, if its table has them.
func (s *Segment) Bucket() int { return s.bucket }

// InBucket returns s as a segment of a hash partition.
func (s *Segment) InBucket(bucket int) *Segment {
	placed := *s
	placed.bucket = bucket
	return &placed
}

// Verify checks columns against their checksums, once. Until it has succeeded, only
// their bounds and whether they have NULLs may be read.
func (s *Segment) Verify(fields ...int) (err error) {
	for i := 0; i < len(fields) && s.extents != nil && err == nil; i++ {
		if fields[i] != PositionField {
			err = s.extents[fields[i]].verify()
		}
	}
	return err
}

func (s *Segment) extent(field int) *extent {
	if s.extents == nil {
		return nil
	}
	return &s.extents[field]
}

// Column returns a column's values.
func (s *Segment) Column(field int) vector.Column { return s.columns[field] }

// Ints returns a column of IntKind, which can be filtered without decoding it.
func (s *Segment) Ints(field int) *Ints { return s.columns[field].(*Ints) }

// Codes returns a column of text as the entries of its dictionary, with -1 for
// NULL; nil if it is not coded.
func (s *Segment) Codes(field int) (codes *Ints, dictionary vector.Column) {
	if coded, ok := s.columns[field].(*codedText); ok {
		return coded.codes, coded.dictionary
	}
	return nil, nil
}

// Bytes returns the memory that s holds.
func (s *Segment) Bytes() (n int) {
	for _, c := range s.columns {
		n += c.bytes()
	}
	for _, b := range s.bitmaps {
		n += b.Bytes()
	}
	return n
}

// addTo counts the distinct values of a verified column.
func (s *Segment) addTo(sketch *stats.Sketch, field int, v *vector.Vector) {
	var values vector.Column = s.columns[field]
	if coded, ok := values.(*codedText); ok {
		values = coded.dictionary
	}
	for start := 0; start < values.Len(); start += vector.BatchSize {
		v.SetSpan(s.types[field], values, start, min(vector.BatchSize, values.Len()-start))
		sketch.Add(v)
	}
}

// Span makes dst read all columns of n rows from start.
func (s *Segment) Span(dst *vector.Batch, start, n int) {
	dst.Len = n
	for i, c := range s.columns {
		dst.Columns[i].SetSpan(s.types[i], c, start, n)
	}
}

// nullFlags is nil for a column with no NULL.
type nullFlags []bool

func (f nullFlags) HasNulls() bool { return f != nil }

func (f nullFlags) read(dst *vector.Vector, start int) {
	if f != nil {
		dst.AddNulls(f[start:])
	}
}

func (f nullFlags) gather(dst *vector.Vector, rows []int32) {
	if f != nil {
		vector.Gather(dst.WriteNulls(), f, rows)
	}
}

// at returns the byte that holds a row's flag, if any does.
func (f nullFlags) at(row int) []byte {
	if f == nil {
		return nil
	}
	return memory.Cast[byte](f[row : row+1])
}
