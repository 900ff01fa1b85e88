// Package segment owns the immutable, encoded runs of rows that tables are made
// of. Package table decides which segments are live.
//
// A Segment never changes, so readers need no lock.
package segment

import (
	"sync"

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
	rows     int
	types    []types.Type
	columns  []column
	sketches []func() *stats.Sketch
	checks   []*check // by column; nil unless s was read from a file
}

type column interface {
	vector.Column
	bytes() int
	encode(e *encoder)
}

func newSegment(rows int, columnTypes []types.Type, columns []column) *Segment {
	s := &Segment{rows: rows, types: columnTypes, columns: columns}
	for i := range columns {
		s.sketches = append(s.sketches, sync.OnceValue(func() *stats.Sketch { return s.sketch(i) }))
	}
	return s
}

// Rows returns the number of rows.
func (s *Segment) Rows() int { return s.rows }

// Verify checks columns against their checksums, once. Until it has succeeded, only
// their bounds and whether they have NULLs may be read.
func (s *Segment) Verify(fields ...int) (err error) {
	for i := 0; i < len(fields) && s.checks != nil && err == nil; i++ {
		if fields[i] != PositionField {
			err = s.checks[fields[i]].run()
		}
	}
	return err
}

// Column returns a column's values.
func (s *Segment) Column(field int) vector.Column { return s.columns[field] }

// Ints returns a column of IntKind, which can be filtered without decoding it.
func (s *Segment) Ints(field int) *Ints { return s.columns[field].(*Ints) }

// Bytes returns the memory that s holds.
func (s *Segment) Bytes() (n int) {
	for _, c := range s.columns {
		n += c.bytes()
	}
	return n
}

// Sketch returns a summary of a column's distinct values, made on first use.
func (s *Segment) Sketch(field int) *stats.Sketch { return s.sketches[field]() }

func (s *Segment) sketch(field int) *stats.Sketch {
	var values vector.Column = s.columns[field]
	if coded, ok := values.(*codedText); ok {
		values = coded.dictionary
	}
	sketch, v := new(stats.Sketch), new(vector.Vector)
	for start := 0; start < values.Len(); start += vector.BatchSize {
		v.SetSpan(s.types[field], values, start, min(vector.BatchSize, values.Len()-start))
		sketch.Add(v)
	}
	return sketch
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
