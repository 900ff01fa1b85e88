package exec

import (
	"slices"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A collector keeps a stream's rows, in no particular order.
type collector struct {
	columns []types.Type
	at      site
	parts   []*vector.Rows
	rows    atomic.Int64
}

func tooManyRows() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "one step of the query must hold more than %d rows", vector.MaxRows)
}

func (c *collector) newPart() *vector.Rows {
	part := vector.NewRows(c.columns, c.at.memory)
	c.parts = append(c.parts, part)
	return part
}

func (c *collector) target() target {
	return target{stats: c.at.stats, newConsumer: func() consumer {
		part := c.newPart()
		return consumer{consume: func(_ int, b *vector.Batch) error {
			if c.rows.Add(int64(b.Len)) > vector.MaxRows {
				return tooManyRows()
			}
			part.Append(b)
			return nil
		}}
	}}
}

// merge returns all rows as one.
func (c *collector) merge(threads parallel.Threads) *vector.Rows {
	if len(c.parts) == 0 {
		return c.newPart()
	}
	all, rest := c.parts[0], slices.DeleteFunc(c.parts[1:], func(part *vector.Rows) bool { return part.Len == 0 })
	moved := 0
	for _, part := range rest {
		moved += part.Len
	}
	threads.For(moved).Each(len(c.columns), func(i int) {
		for _, part := range rest {
			all.Columns[i].Absorb(part.Columns[i])
		}
	})
	all.Len += moved
	return all
}

func (e *executor) collect(s stream, columns []types.Type, at site) (*vector.Rows, error) {
	c := &collector{columns: columns, at: at}
	if err := e.drive(s, c.target()); err != nil {
		return nil, err
	}
	defer at.stats.timeSerial()()
	return c.merge(e.threads), nil
}

func (e *executor) collectInOrder(s stream, columns []types.Type, at site) (*vector.Rows, error) {
	rows := vector.NewRows(columns, at.memory)
	to := inOrder(columns, at.memory, maxHeldRows, func(b *vector.Batch) error { return appendRows(rows, b) })
	to.stats = at.stats
	return rows, e.drive(s, to)
}

func appendRows(rows *vector.Rows, b *vector.Batch) error {
	if rows.Len > vector.MaxRows {
		return tooManyRows()
	}
	rows.Append(b)
	return nil
}
