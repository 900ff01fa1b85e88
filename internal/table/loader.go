package table

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

// A Loader makes one run of new rows. Workers fill it together, each through its
// own Appender.
type Loader struct {
	layout *layout
	Work
	// NewIDs returns the first of n ids that no row has had.
	NewIDs func(n int) int64
	// Check, which may be nil, refuses a batch.
	Check func(*vector.Batch) error

	mu       sync.Mutex
	pieces   []piece
	builders []*segment.Builder
}

type piece struct {
	morsel  int
	segment *segment.Segment
}

// NewLoader starts a run for v's table. The caller sets the fields, and closes it.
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

// Append adds a batch of the given morsel. The run keeps morsels in order.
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
	l.mu.Lock()
	l.pieces = append(l.pieces, piece{morsel: morsel, segment: s})
	l.mu.Unlock()
	l.Memory.Add(int64(s.Bytes()))
	return l.Memory.Err()
}

// Close returns the appenders' working space.
func (l *Loader) Close() {
	for _, builder := range l.builders {
		builder.Close()
	}
	l.builders = nil
}

// Finish returns the run, sorted and indexed; nil if it has no rows.
func (l *Loader) Finish() (*segment.Run, error) {
	l.Close()
	slices.SortStableFunc(l.pieces, func(a, b piece) int { return cmp.Compare(a.morsel, b.morsel) })
	var parts []Part
	rows := 0
	for _, p := range l.pieces {
		parts, rows = append(parts, Part{Run: segment.NewRun(segment.NewChain([]*segment.Segment{p.segment}), nil)}), rows+p.segment.Rows()
	}
	if rows > vector.MaxRows {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "one statement may add at most %d rows", vector.MaxRows)
	}
	l.pieces = nil
	return l.layout.merge(parts, l.NewIDs, l.Work)
}
