package table

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// A Loader makes runs of new rows. Workers fill it together, each through its
// own Appender.
type Loader struct {
	layout *layout
	Work
	// NewIDs returns the first of n ids that no row has had.
	NewIDs func(n int) int64
	// Check, which may be nil, refuses a batch.
	Check func(*vector.Batch) error
	// Spill, unless nil, takes the rows so far off the heap whenever making a run of
	// them would need SpillBytes. It is not called twice at once. Without it, there
	// is one run.
	Spill      func(*segment.Run) (*segment.Run, error)
	SpillBytes int64

	mu       sync.Mutex
	runs     []*segment.Run
	rows     int
	need     int64 // the bytes for making a run of the pieces
	pieces   []piece
	builders []*segment.Builder
}

type piece struct {
	morsel  int
	segment *segment.Segment
}

// NewLoader starts on new rows for v's table. The caller sets the fields, and closes it.
func (v *Version) NewLoader() *Loader { return &Loader{layout: v.layout} }

// An Appender takes the rows of one worker.
type Appender struct {
	loader  *Loader
	builder *segment.Builder
}

// NewAppender returns the appender for one worker.
func (l *Loader) NewAppender() *Appender {
	l.mu.Lock()
	defer l.mu.Unlock()
	builder := segment.NewBuilder(l.layout.types, l.Memory)
	l.builders = append(l.builders, builder)
	return &Appender{loader: l, builder: builder}
}

// Append adds a batch of the given morsel. Each run keeps morsels in order.
func (a *Appender) Append(morsel int, b *vector.Batch) error {
	if check := a.loader.Check; check != nil {
		if err := check(b); err != nil {
			return err
		}
	}
	if a.builder.Append(b); a.builder.Full() {
		return a.Flush(morsel)
	}
	return nil
}

// Flush ends a morsel.
func (a *Appender) Flush(morsel int) error {
	if a.builder.Rows() == 0 {
		return nil
	}
	l := a.loader
	a.builder.Number(l.NewIDs(a.builder.Rows()))
	s, err := a.builder.Finish()
	if err != nil {
		return err
	}
	return l.add(piece{morsel: morsel, segment: s})
}

// Flush ends the last morsel of every appender. None may be in use.
func (l *Loader) Flush() error {
	failures := make([]error, len(l.builders))
	rows := 0
	for _, builder := range l.builders {
		rows += builder.Rows()
	}
	l.Threads.For(rows).Each(len(l.builders), func(i int) { failures[i] = (&Appender{l, l.builders[i]}).Flush(0) })
	return cmp.Or(failures...)
}

// sortBytes is about what sorting or indexing takes for each row.
const sortBytes = 64

// add holds the other workers back while it spills, which bounds their memory.
func (l *Loader) add(p piece) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rows += p.segment.Rows(); l.rows > vector.MaxRows {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "one statement may add at most %d rows", vector.MaxRows)
	}
	l.pieces, l.need = append(l.pieces, p), l.need+int64(p.segment.Bytes())
	if len(l.layout.order)+len(l.layout.indexes) > 0 || l.layout.hashing != nil {
		l.need += int64(p.segment.Rows()) * sortBytes
	}
	if l.Memory.Add(int64(p.segment.Bytes())); l.Spill != nil && l.need >= l.SpillBytes {
		if err := l.spill(); err != nil {
			return err
		}
	}
	return l.Memory.Err()
}

func (l *Loader) spill() error {
	held := 0
	for _, p := range l.pieces {
		held += p.segment.Bytes()
	}
	defer l.Memory.Add(-int64(held))
	// Like a compaction it has its own count, or it would fail the other workers.
	run, err := l.makeRun(Work{Context: l.Context, Threads: l.Threads, Memory: memory.NewBudget(0)})
	if err == nil {
		run, err = l.Spill(run)
	}
	l.runs = append(l.runs, run)
	return err
}

// Close returns the appenders' working space.
func (l *Loader) Close() {
	for _, builder := range l.builders {
		builder.Close()
	}
	l.builders = nil
}

// Finish returns the runs, sorted and indexed.
func (l *Loader) Finish() ([]*segment.Run, error) {
	if l.Close(); len(l.pieces) == 0 {
		return l.runs, nil
	}
	run, err := l.makeRun(l.Work)
	return append(l.runs, run), err
}

func (l *Loader) makeRun(w Work) (*segment.Run, error) {
	slices.SortStableFunc(l.pieces, func(a, b piece) int { return cmp.Compare(a.morsel, b.morsel) })
	var parts []Part
	for _, p := range l.pieces {
		parts = append(parts, Part{Run: segment.NewRun(segment.NewChain([]*segment.Segment{p.segment}), nil)})
	}
	l.pieces, l.need = nil, 0
	return l.layout.merge(parts, l.NewIDs, w)
}
