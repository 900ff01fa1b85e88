package spill

import (
	"errors"
	"slices"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// SortBytes is what sorting takes for each row.
const SortBytes = 36

const (
	// A run is cut into at least runBlocks blocks, and at most maxMerged runs are merged at
	// once. A step of the merge then takes no more memory than sorting one run did.
	runBlocks = 128
	maxMerged = 64
)

// A Sorter sorts rows in memory if they fit, and otherwise in runs that it merges. With
// one writer, ties keep their order.
type Sorter struct {
	holder
	keys []order.Key
	// Top, unless 0, is how many first rows are wanted. It is set before the first row.
	Top int64

	file *file
	runs []*run
	// fences has the keys of the last row of each block. Its memory is paged, or it would
	// leave each run less room than the last.
	fences      *vector.Rows
	fenceMemory *memory.Account
	// longest is the most blocks that were made of rows in memory at once.
	longest int
}

// A run is sorted blocks.
type run struct {
	Blocks
	firstFence int
}

// NewSorter returns an empty sorter.
func NewSorter(w Work, columns []types.Type, keys []order.Key) *Sorter {
	s := &Sorter{keys: keys}
	s.init(w, columns, SortBytes)
	return s
}

// NewWriter returns the way in for one worker.
func (s *Sorter) NewWriter() Push {
	own := s.newShare()
	return s.InBites(s.columns, func(b *vector.Batch) error {
		// A worker with few of the rows leaves it to the others to make room.
		if s.add(own, b); s.fits(SortBytes) || own.rows*2*int64(s.Threads) < s.held.Load() {
			return nil
		}
		// However full the budget is, shorter runs would cost more memory than they free.
		if (own.bytes()+own.rows*SortBytes)*int64(s.Threads) < min(s.Space.workBytes(), smallBytes) {
			return nil
		}
		return s.writeRun(own, 1)
	})
}

func (s *Sorter) sort(shares []*share, threads parallel.Threads) (rows *vector.Rows, sorted []int32, err error) {
	if rows, err = s.take(shares, threads); err != nil {
		return nil, nil, err
	}
	if sorted = order.Sort(rows, s.keys, threads, s.Memory); s.Top > 0 {
		sorted = sorted[:min(int64(len(sorted)), s.Top)]
	}
	return rows, sorted, nil
}

func (s *Sorter) writeRun(own *share, threads parallel.Threads) error {
	rows, sorted, err := s.sort([]*share{own}, threads)
	if err != nil {
		return err
	}
	defer rows.Free()
	defer memory.Free(s.Memory, sorted)
	s.mu.Lock()
	if s.file == nil {
		s.file, s.fenceMemory = s.newFile(), s.pagedPast(s.biteBytes()).Memory
		s.fences = s.newFences()
	}
	w := s.newRunWriter(s.file, min(max(rows.Len/runBlocks, 1), vector.BatchSize))
	s.runs, s.longest = append(s.runs, w.run), max(s.longest, rows.Len/w.blockRows)
	s.mu.Unlock()
	if err := s.Alone().Drain(viewOf(rows, sorted), func() Push { return w.add }); err != nil {
		return err
	}
	return s.endRun(w, s.fences)
}

// endRun writes the last blocks of a run, and moves its fences to those of the others.
func (s *Sorter) endRun(w *runWriter, all *vector.Rows) error {
	defer w.fences.Free()
	if err := w.flush(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w.run.firstFence = all.Len
	copyRows(all, w.fences, 0, w.fences.Len)
	return nil
}

func copyRows(to, from *vector.Rows, start, n int) {
	b := vector.NewBatch(len(from.Columns))
	for end := start + n; start < end; start += vector.BatchSize {
		from.Span(b, start, min(vector.BatchSize, end-start))
		to.Append(b)
	}
}

func viewOf(rows *vector.Rows, sorted []int32) vector.Source {
	return vector.Ranges(len(sorted), func() vector.RangeFunc {
		b := vector.NewBatch(len(rows.Columns))
		return func(start, n int) (*vector.Batch, error) {
			rows.View(b, sorted[start:start+n])
			return b, nil
		}
	})
}

type runWriter struct {
	blockWriter
	run       *run
	keys      []order.Key
	blockRows int
	selector  vector.Selector
	fence     *vector.Batch
	fences    *vector.Rows
}

func (s *Sorter) newRunWriter(f *file, blockRows int) *runWriter {
	r := &run{Blocks: Blocks{columns: s.columns, file: f}}
	return &runWriter{blockWriter: blockWriter{file: f}, run: r, keys: s.keys, blockRows: blockRows, fence: vector.NewBatch(len(s.keys)), fences: s.newFences()}
}

func (s *Sorter) newFences() *vector.Rows {
	columns := make([]types.Type, len(s.keys))
	for i, key := range s.keys {
		columns[i] = s.columns[key.Column]
	}
	return vector.NewRows(columns, s.fenceMemory)
}

func (w *runWriter) add(b *vector.Batch) error {
	for rows := range slices.Chunk(vector.Identity(b.Len), w.blockRows) {
		block := w.selector.Keep(b, rows)
		if err := w.write(&w.run.Blocks, block); err != nil {
			return err
		}
		w.fence.Len = 1
		for i, key := range w.keys {
			v := block.Columns[key.Column]
			w.fence.Columns[i].SetSpan(v.Type(), v, block.Len-1, 1)
		}
		w.fences.Append(w.fence)
	}
	return nil
}

// Spilled reports whether there are runs. Finish may then give more rows than Top.
func (s *Sorter) Spilled() bool { return len(s.runs) > 0 }

// Finish returns the rows in order, once the writers have finished.
func (s *Sorter) Finish() (vector.Source, error) {
	if !s.Spilled() {
		rows, sorted, err := s.sort(s.shares, s.Threads)
		if err != nil {
			return nil, err
		}
		return viewOf(rows, sorted), nil
	}
	for _, own := range s.shares {
		if own.rows > 0 {
			if err := s.writeRun(own, s.Threads); err != nil {
				return nil, err
			}
		}
	}
	for len(s.runs) > maxMerged {
		if err := s.mergeRuns(); err != nil {
			return nil, err
		}
	}
	return s.newMerge(s.Work, s.runs), nil
}

// mergeRuns replaces each few neighbouring runs by one.
func (s *Sorter) mergeRuns() error {
	groups := slices.Collect(slices.Chunk(s.runs, maxMerged))
	f, merged, failures := s.newFile(), make([]*run, len(groups)), make([]error, len(groups))
	fences := s.newFences()
	s.Threads.Each(len(groups), func(i int) {
		work, blockRows := s.Child().Alone(), int32(1)
		defer work.Memory.Close()
		for _, r := range groups[i] {
			blockRows = max(blockRows, r.list[0].rows)
		}
		w := s.newRunWriter(f, int(blockRows))
		merged[i] = w.run
		if failures[i] = work.Drain(s.newMerge(work, groups[i]), func() Push { return w.add }); failures[i] == nil {
			failures[i] = s.endRun(w, fences)
		}
	})
	s.file.close()
	s.fences.Free()
	s.file, s.runs, s.fences = f, merged, fences
	return errors.Join(failures...)
}
