package table

import (
	"slices"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/vector"
)

// morselRows is small, as each removed row may go on to look up others.
const morselRows = 8 * vector.BatchSize

// RemovedSource streams some fields of the removed rows.
func (d Difference) RemovedSource(fields []int) vector.Source {
	s := &removedSource{layout: d.Added.layout, fields: fields}
	for _, deletion := range d.Removed {
		for rows := range slices.Chunk(deletion.Rows, morselRows) {
			s.morsels, s.rows = append(s.morsels, Deletion{Run: deletion.Run, Rows: rows}), s.rows+len(rows)
		}
	}
	return s
}

type removedSource struct {
	*layout
	fields  []int
	morsels []Deletion
	rows    int
	claimed atomic.Int64
}

// Morsels goes by the rows, so that a few from each of many runs wake no worker.
func (s *removedSource) Morsels() int { return (s.rows + morselRows - 1) / morselRows }

func (s *removedSource) NewReader() vector.Reader { return &removedReader{removedSource: s} }

type removedReader struct {
	*removedSource
	morsel   Deletion
	reader   *reader
	verifier *segment.Verifier
}

func (r *removedReader) Claim() (int, error) {
	number := int(r.claimed.Add(1)) - 1
	if number >= len(r.morsels) {
		return -1, nil
	}
	if run := r.morsels[number].Run; run != r.morsel.Run {
		r.reader, r.verifier = r.uncheckedReader(run.Chain, r.fields), run.NewVerifier(r.fields)
	}
	r.morsel = r.morsels[number]
	return number, nil
}

func (r *removedReader) Next() (*vector.Batch, error) {
	rows := r.morsel.Rows[:min(len(r.morsel.Rows), vector.BatchSize)]
	if r.morsel.Rows = r.morsel.Rows[len(rows):]; len(rows) == 0 {
		return nil, nil
	}
	if err := r.verifier.Verify(rows); err != nil {
		return nil, err
	}
	return r.reader.read(rows), nil
}
