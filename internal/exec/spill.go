package exec

import (
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// work returns what a node holds rows with.
func (e *executor) work(at site) spill.Work {
	w := spill.Work{Space: e.Spill, Memory: at.memory, Threads: e.threads, Check: e.check}
	if at.stats != nil {
		w.Written = &at.stats.spilled
	}
	return w
}

// child returns a site for one step of a node, whose memory can be freed early.
func (at site) child() site { return site{memory: at.memory.Child(), stats: at.stats} }

// into returns the target that gives each worker's rows to a Push of its own.
func into(at site, newPush func() push) target {
	return target{stats: at.stats, newConsumer: func() consumer {
		write := newPush()
		return consumer{consume: func(_ int, b *vector.Batch) error { return write(b) }}
	}}
}

// driveInOrder sends a stream's rows to one Push, in their order.
func (e *executor) driveInOrder(s stream, columns []types.Type, at site, write push) error {
	held := at.child()
	defer held.memory.Close()
	to := inOrder(columns, e.work(held), maxHeldRows, write)
	to.stats = at.stats
	return e.drive(s, to)
}

// collect keeps a stream's rows in memory, in no particular order.
func (e *executor) collect(s stream, columns []types.Type, at site) (*vector.Rows, error) {
	w := e.work(at)
	w.Space = nil
	rows := spill.NewCollector(w, columns, nil, 0)
	if err := e.drive(s, into(at, rows.NewWriter)); err != nil {
		return nil, err
	}
	defer at.stats.timeSerial()()
	return rows.Rows()
}

// spool keeps a stream's rows in their order.
func (e *executor) spool(s stream, columns []types.Type, at site) (*spill.Spool, error) {
	rows := spill.NewSpool(e.work(at), columns)
	if err := e.driveInOrder(s, columns, at, rows.Append); err != nil {
		return nil, err
	}
	return rows, rows.Finish()
}

func appendRows(rows *vector.Rows, b *vector.Batch) error {
	if rows.Len > vector.MaxRows {
		return spill.TooManyRows()
	}
	rows.Append(b)
	return nil
}
