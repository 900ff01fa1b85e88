package exchange

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/cluster/wire"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A gathering is one try at a job, on its broker. No row is passed on before all have
// come, so a try that fails leaves no trace.
type gathering struct {
	*Service
	request exec.Request
	profile *exec.Profile
	remote  []plan.Node
	inline  map[*plan.Exchange]*spill.Spool
	orders  []order

	// lent guards the inline rows, which are the query's and go when it ends.
	lent  sync.RWMutex
	ended bool
}

// run returns the rows of each node.
func (g *gathering) run(ctx context.Context) ([]*spill.Spool, error) {
	job, work := g.orders[0].Job, g.request.Work.Child()
	defer g.publish(offerKey{Job: job, Broker: true}, g, nil)()
	defer g.end()
	var watching, pulling sync.WaitGroup
	defer watching.Wait()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	filters, parts := filtersOf(g.request, len(g.orders)), make([]*spill.Spool, len(g.orders))
	for i, o := range g.orders {
		parts[i] = spill.NewSpool(work, plan.Types(g.request.Exchange.Columns()))
		pulling.Add(1)
		watching.Go(func() { g.attend(ctx, o, filters, parts[i], pulling.Done, fail) })
	}
	if pulling.Wait(); ctx.Err() != nil {
		work.Memory.Close()
		return nil, context.Cause(ctx)
	}
	if g.profile != nil {
		g.addFigures(ctx)
	}
	return parts, nil
}

// attend opens the job on a node and takes its rows. It then watches the node for as long as it may be needed.
func (g *gathering) attend(ctx context.Context, o order, filters []filter, into *spill.Spool, taken func(), fail func(error)) {
	peer, patience := o.Nodes[o.Routing.Self], g.config.Patience
	silence := time.AfterFunc(patience, func() { fail(lost(peer.Name, "has not answered for %v", patience)) })
	defer silence.Stop()
	if !slices.ContainsFunc(g.remote, func(n plan.Node) bool { return asExchange(n, plan.Broadcast, plan.Shuffle) != nil }) {
		o.Nodes = nil
	}
	rows, err := g.pull(ctx, peer, encode(ticket{Order: encode(o), Filters: filters}), g.request)
	if err == nil {
		rows.onMessage = func() { silence.Reset(patience) }
		err = each(rows.next, func(b *vector.Batch) error { return cmp.Or(into.Append(b), g.request.Work.Check()) })
	}
	if err == nil {
		err = into.Finish()
	}
	if err != nil {
		fail(err)
	}
	if taken(); err != nil || !o.lingers() {
		return
	}
	if _, err = rows.Recv(); err == nil || errors.Is(err, io.EOF) {
		err = lost(peer.Name, "has dropped its work")
	}
	fail(err)
}

// addFigures leaves out those of a node that has gone since.
func (g *gathering) addFigures(ctx context.Context) {
	for _, peer := range g.orders[0].Nodes {
		data, _ := g.Call(ctx, peer, reportAction, []byte(g.orders[0].Job))
		figures, _ := wire.Decode[[]*exec.Figures](data, nil)
		for i, f := range figures {
			if f != nil && i < len(g.remote) {
				g.profile.Add(g.remote[i], *f)
			}
		}
	}
}

func (g *gathering) end() {
	g.lent.Lock()
	defer g.lent.Unlock()
	g.ended = true
}

func (g *gathering) supply(t ticket) waitForRows {
	return func(context.Context) (nextBatch, []types.Type, error) {
		n := exchangeAt(g.remote, t.Exchange, plan.Inline)
		if n == nil {
			return nil, nil, noSuchExchange()
		}
		columns := plan.Types(n.Columns())
		var next nextBatch
		copied, out := vector.NewRows(columns, nil), vector.NewBatch(len(columns))
		// Each batch is copied, so that a stalled reader cannot keep the query from ending.
		return func() (*vector.Batch, error) {
			g.lent.RLock()
			defer g.lent.RUnlock()
			if g.ended {
				return nil, context.Canceled
			}
			if next == nil {
				next = batchesOf(g.inline[n])
			}
			b, err := next()
			if b == nil {
				return nil, err
			}
			copied.Clear()
			copied.Append(b)
			copied.Span(out, 0, b.Len)
			return out, nil
		}, columns, nil
	}
}
