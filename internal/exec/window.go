package exec

import (
	"github.com/tenondb/tenon/internal/exec/window"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/plan"
)

func (e *executor) openWindow(n *plan.Window, at site) (stream, error) {
	w := &widening{input: n.Input.Columns()}
	spec := window.Spec{Columns: len(w.input), Order: w.orderKeys(n.Order), Threads: e.threads, Memory: at.memory, Check: e.check}
	for _, column := range n.Partition {
		spec.Partition = append(spec.Partition, order.Key{Column: w.key(column.Ref())})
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
	rows, err := e.collectInOrder(input, w.types(), at)
	if err != nil {
		return nil, err
	}
	defer at.stats.timeSerial()()
	source, err := window.Source(rows, spec)
	return streamOf(at, source), err
}
