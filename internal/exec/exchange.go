package exec

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec/scan"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vector"
)

// A Network is a plan's way to the other nodes of a cluster. The zero Network has none.
type Network struct {
	// Share says which of a table's Segments the scans with Share read; nil is all.
	Share func(catalog.TableID) []bool
	// Gather, on a broker, returns all rows of a Gather, given those of each Inline below it.
	// It returns nil if the broker is to run it alone.
	Gather func(ctx context.Context, r Request, inline map[*plan.Exchange]*spill.Spool) ([]*spill.Spool, error)
	// Pull, on a data node, returns its rows of any other exchange but a Keep.
	Pull func(ctx context.Context, r Request) (vector.Source, error)
	// Forgo says that no rows will be pulled for a part of the plan. It and Routing are set with Pull.
	Forgo   func(plan.Node)
	Routing Routing
}

// A Routing says which of a query's data nodes owns each hash bucket.
type Routing struct {
	Self, Nodes int
	// Owners has the owner of each bucket, for each number of partitions that is in use.
	Owners [][]int32
}

// OwnersOf returns the owner of each of so many buckets; nil if they are not in use.
func (r Routing) OwnersOf(partitions int) []int32 {
	if at := slices.IndexFunc(r.Owners, func(owners []int32) bool { return len(owners) == partitions }); at >= 0 {
		return r.Owners[at]
	}
	return nil
}

// A Request asks for the rows of an exchange.
type Request struct {
	Exchange *plan.Exchange
	// Filters may be applied to its columns.
	Filters []scan.KeyFilter
	Work    spill.Work
	// Moved counts the bytes that arrive.
	Moved *atomic.Int64
}

func (e *executor) shareOf(n *plan.Scan) []bool {
	if !n.Share || e.Network.Share == nil {
		return nil
	}
	return e.Network.Share(n.Table.ID)
}

func (e *executor) openExchange(n *plan.Exchange, at site) (stream, error) {
	r := Request{Exchange: n, Filters: e.filtersOf(n.Inlet).Keys, Work: e.work(at), Moved: new(atomic.Int64)}
	if at.stats != nil {
		r.Moved = &at.stats.moved
	}
	defer at.stats.timeSerial()()
	switch onDataNode := e.Network.Pull != nil; {
	case onDataNode && n.Kind == plan.Keep:
		return e.openKeep(n, r.Filters, at)
	case onDataNode:
		source, err := e.Network.Pull(e.ctx, r)
		return streamOf(at, source), err
	case e.inlined[n] != nil:
		return streamOf(at, e.inlined[n].Source()), nil
	case n.Kind == plan.Gather && e.Network.Gather != nil:
		if parts, err := e.gather(r); parts != nil || err != nil {
			var s stream
			for _, part := range parts {
				s = append(s, streamOf(at, part.Source())...)
			}
			return s, err
		}
	}
	e.passDown(r.Filters, n)
	return e.open(n.Input)
}

// gather first runs what the data nodes need of the broker, once for all tries.
func (e *executor) gather(r Request) ([]*spill.Spool, error) {
	for _, node := range r.Exchange.Remote() {
		if n, ok := node.(*plan.Exchange); ok && n.Kind == plan.Inline {
			s, err := e.open(n.Input)
			if err != nil {
				return nil, err
			}
			rows, err := e.spool(s, plan.Types(n.Columns()), site{memory: r.Work.Memory.Child()})
			if err != nil {
				return nil, err
			}
			if e.inlined == nil {
				e.inlined = map[*plan.Exchange]*spill.Spool{}
			}
			e.inlined[n] = rows
		}
	}
	return e.Network.Gather(e.ctx, r, e.inlined)
}

// passDown gives the filters on an exchange's columns to the scans below it.
func (e *executor) passDown(filters []scan.KeyFilter, n *plan.Exchange) {
	for _, f := range filters {
		for _, to := range plan.Origins(n.Input, n.Columns()[f.Column].ID) {
			target := e.filtersOf(to.Scan)
			target.Keys = append(slices.Clip(target.Keys), scan.KeyFilter{Column: to.Column, Filter: f.Filter})
		}
	}
}

func (e *executor) openKeep(n *plan.Exchange, filters []scan.KeyFilter, at site) (stream, error) {
	e.passDown(filters, n)
	s, newRouter, err := e.openRouted(n, at)
	return s.then(at, func(next push) push {
		return newRouter(func(node int, b *vector.Batch) error {
			if node != e.Network.Routing.Self {
				return nil
			}
			return next(b)
		})
	}), err
}

// openRouted opens the input of a Shuffle or Keep. A router takes its batches, and gives
// each node's rows to send.
func (e *executor) openRouted(n *plan.Exchange, at site) (_ stream, newRouter func(send func(node int, b *vector.Batch) error) push, _ error) {
	w, routing, hot := &widening{input: n.Columns()}, e.Network.Routing, -1
	var keys []int
	for _, key := range n.Keys {
		keys = append(keys, w.key(key))
	}
	if n.Hot != nil {
		hot = w.key(n.Hot)
	}
	owners := make([]int32, routing.Nodes)
	for i := range owners {
		owners[i] = int32(i)
	}
	if n.Partitions > 0 {
		owners = routing.OwnersOf(n.Partitions)
	}
	s, err := e.openWidened(n.Input, w, at)
	return s, func(send func(int, *vector.Batch) error) push {
		r := &router{Routing: routing, owners: owners, keys: keys, hot: hot, copiesHot: n.CopiesHot, width: len(w.input), send: send, rows: make([][]int32, routing.Nodes)}
		return r.route
	}, err
}

// A router splits one worker's batches among the nodes.
type router struct {
	Routing
	owners     []int32
	keys       []int
	hot, width int // hot is a column, or -1
	copiesHot  bool
	send       func(node int, b *vector.Batch) error

	values   []*vector.Vector
	buckets  []int32
	rows     [][]int32
	selector vector.Selector
}

func (r *router) route(b *vector.Batch) error {
	r.values, r.buckets = r.values[:0], vector.Sized(r.buckets, b.Len)
	for _, key := range r.keys {
		r.values = append(r.values, b.Columns[key])
	}
	table.Buckets(r.buckets, r.values, len(r.owners))
	var hot []int64
	var unknown []bool
	if r.hot >= 0 {
		hot, unknown = b.Columns[r.hot].Ints(), b.Columns[r.hot].Nulls()
	}
	for row, bucket := range r.buckets {
		switch node := r.owners[bucket]; {
		case hot == nil || hot[row] == 0 || unknown != nil && unknown[row]:
			r.rows[node] = append(r.rows[node], int32(row))
		case r.copiesHot:
			for node := range r.rows {
				r.rows[node] = append(r.rows[node], int32(row))
			}
		default:
			r.rows[r.Self] = append(r.rows[r.Self], int32(row))
		}
	}
	narrow := vector.Batch{Len: b.Len, Columns: b.Columns[:r.width]}
	for node, rows := range r.rows {
		if r.rows[node] = rows[:0]; len(rows) > 0 {
			if err := r.send(node, r.selector.Keep(&narrow, rows)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Stage runs a data node's part of an exchange, under filters that hold for all who read it.
// It returns the rows for each node of a Shuffle, and otherwise those for all. They are kept in held.
func Stage(ctx context.Context, n *plan.Exchange, filters []scan.KeyFilter, options Options, held *memory.Account) ([]*spill.Spool, error) {
	e, at := newExecutor(ctx, options), site{memory: held}
	e.passDown(filters, n)
	parts := make([]*spill.Spool, 1)
	if n.Kind == plan.Shuffle {
		parts = make([]*spill.Spool, options.Network.Routing.Nodes)
	}
	for i := range parts {
		parts[i] = spill.NewSpool(e.work(at), plan.Types(n.Columns()))
	}
	locks := make([]sync.Mutex, len(parts))
	send := func(node int, b *vector.Batch) error {
		locks[node].Lock()
		defer locks[node].Unlock()
		return parts[node].Append(b)
	}
	var s stream
	var err error
	newRouter := func(send func(int, *vector.Batch) error) push {
		return func(b *vector.Batch) error { return send(0, b) }
	}
	if n.Kind == plan.Shuffle {
		s, newRouter, err = e.openRouted(n, site{memory: e.Memory})
	} else {
		s, err = e.open(n.Input)
	}
	if err == nil {
		err = e.drive(s, into(at, func() push { return newRouter(send) }))
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		err = parts[i].Finish()
	}
	return parts, err
}
