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
	t := encode(ticket{From: offerKey{Job: job}, Exchange: topExchange, Filters: filtersOf(g.request, len(g.orders))})
	parts := make([]*spill.Spool, len(g.orders))
	for i, o := range g.orders {
		parts[i] = spill.NewSpool(work, plan.Types(g.request.Exchange.Columns()))
		watching.Go(func() { fail(g.watch(ctx, o, fail)) })
		pulling.Go(func() {
			if err := g.collect(ctx, o.Nodes[i], t, parts[i]); err != nil {
				fail(err)
			}
		})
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

// watch opens the job on a node, and returns why it is open no longer.
func (g *gathering) watch(ctx context.Context, o order, fail func(error)) error {
	peer, patience := o.Nodes[o.Routing.Self], g.config.Patience
	silence := time.AfterFunc(patience, func() { fail(lost(peer.Name, "has not answered for %v", patience)) })
	defer silence.Stop()
	if !slices.ContainsFunc(g.remote, func(n plan.Node) bool { return asExchange(n, plan.Broadcast, plan.Shuffle) != nil }) {
		o.Nodes = nil
	}
	beats, err := g.act(ctx, peer, openAction, encode(o))
	for err == nil {
		_, err = beats.Recv()
		silence.Reset(patience)
	}
	if errors.Is(err, io.EOF) {
		return lost(peer.Name, "has dropped its work")
	}
	return err
}

func (g *gathering) collect(ctx context.Context, peer Peer, t []byte, into *spill.Spool) error {
	next, err := g.pull(ctx, peer, t, g.request)
	if err == nil {
		err = each(next, func(b *vector.Batch) error { return cmp.Or(into.Append(b), g.request.Work.Check()) })
	}
	if err != nil {
		return err
	}
	return into.Finish()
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
