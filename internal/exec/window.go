package exec

import (
	"github.com/tenondb/tenon/internal/exec/window"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func (e *executor) openWindow(n *plan.Window, at site) (stream, error) {
	w := &widening{input: n.Input.Columns()}
	spec := window.Spec{Columns: len(w.input), Order: w.orderKeys(n.Order), Threads: e.threads, Check: e.check}
	partitionBy := make([]int, len(n.Partition))
	for i, column := range n.Partition {
		partitionBy[i] = w.key(column.Ref())
		spec.Partition = append(spec.Partition, order.Key{Column: partitionBy[i]})
	}
	for _, c := range n.Calls {
		call := window.Call{Call: w.call(c.AggCall), Frame: c.Frame}
		for i, bound := range []plan.FrameBound{c.Frame.Start, c.Frame.End} {
			if bound.Edge.ID != 0 {
				call.Edges[i] = w.key(bound.Edge.Ref())
			}
		}
		spec.Calls = append(spec.Calls, call)
	}
	input, err := e.openWidened(n.Input, w, at)
	if err != nil {
		return nil, err
	}
	if n.Top > 0 {
		input = input.then(at, func(next push) push {
			return window.NewSieve(spec, w.types(), int(n.Top), e.work(at.child())).Before(next)
		})
	}
	r := &windowRun{executor: e, spec: spec, columns: w.types(), at: at}
	rows := spill.NewCollector(e.work(at).Alone(), r.columns, partitionBy, spec.RowBytes())
	if err := e.driveInOrder(input, r.columns, at, rows.NewWriter()); err != nil {
		return nil, err
	}
	if rows.Spilled() {
		return r.openSpilled(rows)
	}
	all, err := rows.Rows()
	if err != nil {
		return nil, err
	}
	return r.compute(all, spec, at.memory)
}

type windowRun struct {
	*executor
	spec    window.Spec
	columns []types.Type
	at      site
}

func (r *windowRun) compute(rows *vector.Rows, spec window.Spec, account *memory.Account) (stream, error) {
	defer r.at.stats.timeSerial()()
	spec.Memory = account
	source, err := window.Source(rows, spec)
	return streamOf(r.at, source), err
}

func (r *windowRun) need(piece *spill.Blocks) int64 {
	return piece.Bytes + piece.Rows*r.spec.RowBytes()
}

func (r *windowRun) openSpilled(rows *spill.Collector) (stream, error) {
	partitions, err := rows.Partitions()
	pieces := partitions.Pieces(r.work(r.at), r.need)
	return inTurn(func() (s stream, more bool, err error) {
		piece, err := pieces.Next()
		if piece == nil {
			return nil, false, err
		}
		w := r.work(r.at.child())
		if piece.Rows > vector.MaxRows {
			return nil, false, spill.TooManyRows()
		}
		if w.Fits(r.need(piece)) {
			s, err = r.openPiece(piece, w)
		} else {
			s, err = r.openLargePiece(piece, w)
		}
		return s.holding(w.Memory), true, err
	}), err
}

func (r *windowRun) openPiece(piece *spill.Blocks, w spill.Work) (stream, error) {
	rows, err := piece.Load(w)
	if err != nil {
		return nil, err
	}
	return r.compute(rows, r.spec, w.Memory)
}

// openLargePiece serves a window partition that does not fit. A frame may reach any of
// its rows, so they stay whole, in mapped files. Once sorted, they are read almost in order.
func (r *windowRun) openLargePiece(piece *spill.Blocks, w spill.Work) (stream, error) {
	sorting, paged, spec := w.Child(), w.Paged(), r.spec
	sorter := spill.NewSorter(sorting, r.columns, spec.Keys())
	if err := w.Alone().Drain(piece.Source(), sorter.NewWriter); err != nil {
		return nil, err
	}
	sorted, err := sorter.Finish()
	if err != nil {
		return nil, err
	}
	rows := vector.NewRows(r.columns, paged.Memory)
	for _, column := range rows.Columns {
		column.Reserve(int(piece.Rows), 0)
	}
	if err := r.driveInOrder(streamOf(r.at, sorted), r.columns, r.at, func(b *vector.Batch) error { return appendRows(rows, b) }); err != nil {
		return nil, err
	}
	sorting.Memory.Close()
	spec.Sorted = true
	return r.compute(rows, spec, paged.Memory)
}
