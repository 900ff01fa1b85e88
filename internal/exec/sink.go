package exec

import (
	"sync/atomic"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Sink takes the result of one Run.
type Sink struct {
	rows   *atomic.Int64
	target func(columns []types.Type, w spill.Work) target
}

// Rows returns how many rows the sink has taken.
func (s Sink) Rows() int64 { return s.rows.Load() }

func (s Sink) start(columns []types.Type, w spill.Work) target {
	to := s.target(columns, w)
	newConsumer := to.newConsumer
	to.newConsumer = func() consumer {
		c := newConsumer()
		return consumer{endMorsel: c.endMorsel, consume: func(morsel int, b *vector.Batch) error {
			s.rows.Add(int64(b.Len))
			return c.consume(morsel, b)
		}}
	}
	return to
}

// Emit returns a sink that calls emit with the batches in order, one at a time.
// A slow emit holds the query back.
func Emit(emit func(*vector.Batch) error) Sink {
	return Sink{rows: new(atomic.Int64), target: func(columns []types.Type, w spill.Work) target {
		return inOrder(columns, w, maxHeldRows, emit)
	}}
}

// WriteTo returns a sink that encodes rows in parallel and writes them in order.
// The caller closes the writer.
func WriteTo(w format.Writer) Sink {
	t := newTurns()
	newConsumer := func() consumer {
		encoder := w.NewEncoder()
		return consumer{
			consume: func(morsel int, b *vector.Batch) error {
				if full, err := encoder.Encode(b); err != nil || !full {
					return err
				}
				if err := t.await(morsel); err != nil {
					return err
				}
				return encoder.Flush()
			},
			endMorsel: func(morsel int) error { return t.finish(morsel, encoder.Flush) },
		}
	}
	return Sink{rows: new(atomic.Int64), target: func([]types.Type, spill.Work) target {
		return target{turns: t, newConsumer: newConsumer}
	}}
}

// Fill is Load for rows whose order does not matter, which makes fewer and longer segments.
// The caller then calls the loader's Flush.
func Fill(loader *table.Loader) Sink {
	return Sink{rows: new(atomic.Int64), target: func([]types.Type, spill.Work) target {
		return target{newConsumer: func() consumer { return consumer{consume: loader.NewAppender().Append} }}
	}}
}

// Load returns a sink that adds rows to a table. The caller commits or aborts.
func Load(loader *table.Loader) Sink {
	return Sink{rows: new(atomic.Int64), target: func([]types.Type, spill.Work) target {
		return target{newConsumer: func() consumer {
			appender := loader.NewAppender()
			return consumer{consume: appender.Append, endMorsel: appender.Flush}
		}}
	}}
}
