package spill

import (
	"sort"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/vector"
)

// A merge is the Source of the rows of several runs, in order.
//
// Rows are ordered by key, then run, then place, so no two tie. The blocks' last rows
// are sorted in that order, and every so many of them make a cut. A morsel reads each
// run between two cuts and sorts that in memory, so workers merge side by side.
type merge struct {
	work   Work
	keys   []order.Key
	runs   []*run
	fences *vector.Rows
	cuts   []cut
	next   atomic.Int64
}

// A cut comes after the last row of one block.
type cut struct {
	run int
	// before is how many blocks of each run lie wholly before it.
	before []int32
}

func (s *Sorter) newMerge(w Work, runs []*run) *merge {
	m := &merge{work: w, keys: s.keys, runs: runs, fences: s.fences}
	fences, keys := s.newFences(), make([]order.Key, len(s.keys))
	defer fences.Free()
	var runOf []int32
	for i, r := range runs {
		copyRows(fences, s.fences, r.firstFence, len(r.list))
		for range r.list {
			runOf = append(runOf, int32(i))
		}
	}
	for i, key := range s.keys {
		keys[i], keys[i].Column = key, i
	}
	sorted := order.Sort(fences, keys, w.Threads, w.Memory)
	defer memory.Free(w.Memory, sorted)
	// The block of each run that a cut passes through is read twice, so steps are long.
	step, before := max(min(max(4*len(runs), 32), s.longest/3), 1), make([]int32, len(runs))
	for i, fence := range sorted {
		if before[runOf[fence]]++; (i+1)%step == 0 || i == len(sorted)-1 {
			m.cuts = append(m.cuts, cut{run: int(runOf[fence]), before: append([]int32(nil), before...)})
		}
	}
	return m
}

func (m *merge) Morsels() int { return len(m.cuts) }

func (m *merge) NewReader() vector.Reader {
	columns := m.runs[0].columns
	return &mergeReader{
		merge: m, reader: newBlockReader(columns), batch: vector.NewBatch(len(columns)),
		rows: vector.NewRows(columns, m.work.Memory), edge: vector.NewRows(columns, m.work.Memory),
	}
}

type mergeReader struct {
	*merge
	reader *blockReader
	// edge is a block that a cut may pass through.
	rows, edge *vector.Rows
	sorted     []int32
	sent       int
	batch      *vector.Batch
}

func (r *mergeReader) Claim() (int, error) {
	memory.Free(r.work.Memory, r.sorted)
	r.rows.Clear()
	r.sorted, r.sent = nil, 0
	morsel := int(r.next.Add(1) - 1)
	if morsel >= len(r.cuts) {
		r.rows.Free()
		return -1, nil
	}
	for run := range r.runs {
		if err := r.readRun(run, morsel); err != nil {
			return -1, err
		}
	}
	r.sorted = order.Sort(r.rows, r.keys, 1, r.work.Memory)
	return morsel, nil
}

func (r *mergeReader) readRun(run, morsel int) error {
	blocks, first, last := &r.runs[run].Blocks, 0, int(r.cuts[morsel].before[run])
	if morsel > 0 {
		first = int(r.cuts[morsel-1].before[run])
	}
	for i := first; i <= last && i < len(blocks.list); i++ {
		b, err := r.reader.read(blocks.file, blocks.list[i])
		if err != nil {
			return err
		}
		if i != first && i != last {
			r.rows.Append(b)
			continue
		}
		r.edge.Clear()
		r.edge.Append(b)
		start, end := 0, b.Len
		if i == first && morsel > 0 {
			start = r.rowsBefore(r.cuts[morsel-1], run)
		}
		if i == last {
			end = r.rowsBefore(r.cuts[morsel], run)
		}
		if start < end {
			r.edge.Span(r.batch, start, end-start)
			r.rows.Append(r.batch)
		}
	}
	return nil
}

// rowsBefore counts the rows that come before a cut in the edge, which is the first block
// of its run to end after it.
func (r *mergeReader) rowsBefore(c cut, run int) int {
	if run == c.run {
		return 0
	}
	fence := int32(r.runs[c.run].firstFence) + c.before[c.run] - 1
	return sort.Search(r.edge.Len, func(row int) bool {
		for i, key := range r.keys {
			if sign := key.CompareAcross(r.edge.Columns[key.Column], int32(row), r.fences.Columns[i], fence); sign != 0 {
				return sign > 0
			}
		}
		return run > c.run
	})
}

func (r *mergeReader) Next() (*vector.Batch, error) {
	n := min(len(r.sorted)-r.sent, vector.BatchSize)
	if n == 0 {
		return nil, nil
	}
	r.rows.View(r.batch, r.sorted[r.sent:][:n])
	r.sent += n
	return r.batch, nil
}
