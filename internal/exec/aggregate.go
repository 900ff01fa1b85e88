package exec

import (
	"github.com/tenondb/tenon/internal/exec/aggregate"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

func (w *widening) call(c plan.AggCall) aggregate.Call {
	call := aggregate.Call{
		Function: aggregate.Function{Name: c.Func, Args: plan.Types(c.Args), Result: c.Out.Type},
		Filter:   plan.Position(w.input, c.Filter.ID),
	}
	keys := c.Order[:len(c.Order):len(c.Order)]
	for _, arg := range c.Args {
		if call.Columns = append(call.Columns, plan.Position(w.input, arg.ID)); c.Distinct {
			// PostgreSQL finds repeats by sorting, and users count on the order.
			call.Distinct, keys = append(call.Distinct, w.key(arg.Ref())), append(keys, plan.SortKey{Column: arg})
		}
	}
	call.Order = w.orderKeys(keys)
	return call
}

func (e *executor) openAggregate(n *plan.Aggregate, at site) (stream, error) {
	w := &widening{input: n.Input.Columns()}
	g := &aggregate.Grouping{Expected: int(min(n.EstimatedRows, vector.MaxRows)), Memory: at.memory}
	// A key that is grouped in another form is read back through a call of its own.
	var outputs []int
	for i, key := range n.Keys {
		g.Keys, outputs = append(g.Keys, w.key(key.Ref())), append(outputs, i)
		if key.Type.NeedsKey() {
			outputs[i] = len(n.Keys) + len(g.Calls)
			g.Calls = append(g.Calls, w.call(plan.AggCall{Out: key, Func: "any_value", Args: n.Keys[i : i+1]}))
		}
	}
	for _, call := range n.Calls {
		outputs = append(outputs, len(n.Keys)+len(g.Calls))
		g.Calls = append(g.Calls, w.call(call))
	}
	g.Input = w.types()
	input, err := e.openWidened(n.Input, w, at)
	if err != nil {
		return nil, err
	}
	if n.Paced {
		return e.groupChunks(input, g, at).then(at, pick(outputs)), nil
	}
	err = e.drive(input, target{stats: at.stats, serial: !g.Parallel(), newConsumer: func() consumer {
		partial := g.NewPartial()
		return consumer{consume: func(_ int, b *vector.Batch) error {
			if partial.Len() > vector.MaxRows {
				return tooManyRows()
			}
			return partial.Add(b)
		}}
	}})
	if err != nil {
		return nil, err
	}
	defer at.stats.timeSerial()()
	sources, err := g.Finish(e.threads)
	var s stream
	for _, source := range sources {
		s = append(s, streamOf(at, source)...)
	}
	return s.then(at, pick(outputs)), err
}

func pick(columns []int) operator {
	return func(next push) push {
		out := &vector.Batch{Columns: make([]*vector.Vector, len(columns))}
		return func(b *vector.Batch) error {
			out.Len = b.Len
			for i, column := range columns {
				out.Columns[i] = b.Columns[column]
			}
			return next(out)
		}
	}
}
