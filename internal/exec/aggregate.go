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
	g := &aggregate.Grouping{Expected: int(min(n.EstimatedRows, vector.MaxRows)), Work: e.work(at)}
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
	if n.Paced && !input.isScrambled() {
		return e.groupChunks(input, g, at).then(at, pick(outputs)), nil
	}
	to := into(at, func() push { return g.InSampledBites(g.Input, g.NewPartial().Add) })
	to.serial = !g.Parallel()
	if err := e.drive(input, to); err != nil {
		return nil, err
	}
	defer at.stats.timeSerial()()
	return inTurn(func() (stream, bool, error) {
		defer at.stats.timeSerial()()
		source, err := g.Next()
		if source == nil {
			return nil, false, err
		}
		return streamOf(at, source), true, nil
	}).scrambled().then(at, pick(outputs)), g.Finish()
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
