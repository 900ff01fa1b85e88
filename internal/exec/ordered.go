package exec

import (
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// turns lets workers act in the order of their morsels.
type turns struct {
	current atomic.Int64
	mu      sync.Mutex
	changed sync.Cond
	aborted bool
}

func newTurns() *turns {
	t := new(turns)
	t.changed.L = &t.mu
	return t
}

func (t *turns) has(morsel int) bool { return t.current.Load() == int64(morsel) }

// await returns when all earlier morsels have passed, or the run has failed.
func (t *turns) await(morsel int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for !t.has(morsel) && !t.aborted {
		t.changed.Wait()
	}
	if t.aborted {
		return errEnough // the run keeps its first failure
	}
	return nil
}

// finish waits for the morsel's turn, calls last, and passes the turn on.
func (t *turns) finish(morsel int, last func() error) error {
	if err := t.await(morsel); err != nil {
		return err
	}
	if err := last(); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.current.Add(1)
	t.changed.Broadcast()
	return nil
}

func (t *turns) abort() {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.aborted = true
		t.changed.Broadcast()
	}
}

// maxHeldRows is how far a worker may run ahead of its turn.
const maxHeldRows = 64 * vector.BatchSize

// inOrder returns a target that calls emit in the stream's order, one call at a
// time. A worker holds at most about hold rows, and only as many as fit, before it waits.
func inOrder(columns []types.Type, w spill.Work, hold int, emit push) target {
	t := newTurns()
	return target{turns: t, newConsumer: func() consumer {
		held := new(vector.Rows) // most workers never hold a row, and need no buffers
		release := func() error {
			if held.Len == 0 {
				return nil
			}
			defer held.Clear()
			return held.Each(emit)
		}
		return consumer{
			consume: func(morsel int, b *vector.Batch) error {
				if !t.has(morsel) && held.Len < hold && w.Fits(3*w.Memory.Used()+2*spill.TextBytes(b)) {
					if held.Columns == nil {
						held = vector.NewRows(columns, w.Memory)
					}
					held.Append(b)
					return nil
				}
				if err := t.await(morsel); err != nil {
					return err
				}
				if err := release(); err != nil {
					return err
				}
				return emit(b)
			},
			endMorsel: func(morsel int) error { return t.finish(morsel, release) },
		}
	}}
}
