package segment

import (
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/vector"
)

// A summary is what a file holds for the planner, which then reads no column.
type summary struct {
	sketches []*stats.Sketch // by column; nil in a short run
	sample   *Segment        // nil in a run of one segment

	mu       sync.Mutex
	computed map[int]*stats.Sketch // of a run that stores none
}

const (
	// Fewer rows are sketched when they are needed, and not ahead.
	minSketchedRows = 2 * BlockRows
	minSampledRows  = TargetRows
)

// Sketch returns a summary of a column's distinct values.
func (r *Run) Sketch(field int, threads parallel.Threads) (*stats.Sketch, error) {
	if r.sketches != nil && r.Decoded() {
		return r.sketches[field], r.pages.verify(r.sketches[field][:])
	}
	r.mu.Lock()
	known := r.computed[field]
	r.mu.Unlock()
	if known != nil {
		return known, nil
	}
	if err := r.Verify(field); err != nil {
		return nil, err
	}
	threads = max(threads.For(r.Rows()), 1)
	shares := make([]stats.Sketch, threads)
	threads.Split(len(r.Segments), func(share, start, end int) {
		var values vector.Vector
		for _, s := range r.Segments[start:end] {
			s.addTo(&shares[share], field, &values)
		}
	})
	for i := range shares[1:] {
		shares[0].Merge(&shares[i+1])
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.computed == nil {
		r.computed = map[int]*stats.Sketch{}
	}
	r.computed[field] = &shares[0]
	return &shares[0], nil
}

// Verify checks whole columns of all the segments.
func (c *Chain) Verify(fields ...int) error {
	for _, s := range c.Segments {
		if err := s.Verify(fields...); err != nil {
			return err
		}
	}
	return nil
}

// Sample returns a chain of rows that stand for the run's, in their order: some of
// them, or else all.
func (r *Run) Sample() *Chain {
	if r.sample == nil {
		return r.Chain
	}
	return NewChain([]*Segment{r.sample})
}

// Spread returns one row from each of n equal stretches of the chain; n is at most
// its number of rows.
func (c *Chain) Spread(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		start, end := c.Rows()*i/n, c.Rows()*(i+1)/n
		rows[i] = int32(start + int(kernel.Hash(uint64(i))>>16%uint64(end-start)))
	}
	return rows
}

// ForFile returns the run in the form that a file holds, which takes longer to make:
// with its text compressed, and with a summary. A run is written without those too.
func (r *Run) ForFile(threads parallel.Threads) (_ *Run, err error) {
	if r.Decoded() {
		return r, nil
	}
	segments := make([]*Segment, len(r.Segments))
	threads.For(r.Rows()).Each(len(segments), func(i int) { segments[i] = r.Segments[i].compressed() })
	stored := NewRun(NewChain(segments), r.indexes)
	for field := 0; field < len(segments[0].columns) && r.Rows() >= minSketchedRows && err == nil; field++ {
		var sketch *stats.Sketch
		sketch, err = r.Sketch(field, threads)
		stored.sketches = append(stored.sketches, sketch)
	}
	if err == nil && r.Rows() > minSampledRows {
		stored.sample, err = r.drawSample()
	}
	return stored, err
}

func (s *Segment) compressed() *Segment {
	stored := *s
	stored.columns = slices.Clone(s.columns)
	for field, c := range s.columns {
		if text, ok := c.(*plainText); ok {
			stored.columns[field] = text.compressed()
		}
	}
	return &stored
}

func (r *Run) drawSample() (*Segment, error) {
	columnTypes, rows := r.Segments[0].types, r.Spread(vector.BatchSize)
	b := vector.NewBatch(len(columnTypes))
	b.Len = len(rows)
	for field, v := range b.Columns {
		v.SetView(columnTypes[field], r.Column(field), rows, false)
	}
	builder := NewBuilder(columnTypes, memory.NewBudget(0))
	defer builder.Close()
	builder.Append(b)
	return builder.Finish()
}
