package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// A Site says where rows can be had.
type Site uint8

// The sites.
const (
	OnBroker Site = iota
	Anywhere      // each node can make all of them, and makes the same
	Spread        // each data node has its share
)

// An ExchangeMode is a value of join_exchange. A forced one applies where it can.
type ExchangeMode uint8

// The exchange modes.
const (
	ByCost ExchangeMode = iota
	ByBroadcast
	ByShuffle
	ByColocation
)

// A Cluster is what the planner knows of the data nodes.
type Cluster struct {
	Mode ExchangeMode
	// MinRows is the least that is worth sharing out, unless a Mode is forced.
	MinRows float64
	// Layout is called only for a query that may be distributed.
	Layout func() (nodes int, siteOf func(*catalog.Table) Site)
}

// A distributor decides where each node of a finished plan runs, and adds the exchanges.
type distributor struct {
	*optimizer
	nodes     float64
	siteOf    func(*catalog.Table) Site
	exchanges []*plan.Exchange
	// inParts are the early aggregates whose groups need not be brought together.
	inParts []plan.Node
}

// placed is a plan and where its rows are.
type placed struct {
	node plan.Node
	site Site
	// hashed has each list of keys by which Spread rows are known to be placed.
	hashed []hashing
}

type hashing struct {
	keys       []*expr.Expr
	partitions int
}

// among returns where each of h's keys is in a list, if all are.
func (h hashing) among(list []*expr.Expr) (places []int, ok bool) {
	for _, key := range h.keys {
		places = append(places, slices.IndexFunc(list, key.Equal))
	}
	return places, !slices.Contains(places, -1)
}

// together reports whether rows that agree on the keys are on one node.
func (p placed) together(keys []*expr.Expr) bool {
	return slices.ContainsFunc(p.hashed, func(h hashing) bool {
		_, ok := h.among(keys)
		return ok
	})
}

// distribute returns the exchanges that it has added.
func (o *optimizer) distribute(main *plan.Shared) []*plan.Exchange {
	if o.Cluster == nil || o.Cluster.Mode == ByCost && DemandOf(main.Plan).Scanned < o.Cluster.MinRows {
		return nil
	}
	nodes, siteOf := o.Cluster.Layout()
	if nodes == 0 {
		return nil
	}
	d := &distributor{optimizer: o, nodes: float64(nodes), siteOf: siteOf}
	eachPlan(main, func(n plan.Node) plan.Node {
		if plan.Iterates(n) {
			return n
		}
		return d.gather(d.place(n))
	})
	return d.exchanges
}

// transferWithin is transferFilters for each part of a plan between exchanges. A node runs such
// a part as it would a whole query on smaller tables, so the passes are as sound there.
func (o *optimizer) transferWithin(main *plan.Shared, exchanges []*plan.Exchange) {
	parts := make([]*plan.Shared, len(exchanges))
	for i, x := range exchanges {
		parts[i] = &plan.Shared{Plan: x.Input}
		x.Input = &plan.Values{Estimate: x.Estimate, Cols: x.Columns()}
	}
	eachPlan(main, o.transferFilters)
	for _, part := range parts {
		part.Plan = exactly(o.transferFilters(part.Plan), part.Plan.Columns())
	}
	for i, x := range exchanges {
		x.Input = exactly(parts[i].Plan, x.Columns())
	}
	addInlets(exchanges)
}

func addInlets(exchanges []*plan.Exchange) {
	for _, x := range exchanges {
		x.Inlet = &plan.Scan{Estimate: x.Estimate}
	}
}

// sentBytes estimates a node's rows on the wire.
func sentBytes(n plan.Node) float64 {
	width := 1.0
	for _, c := range n.Columns() {
		if width += 8; c.Type.Kind() == types.BytesKind {
			width += 20
		}
	}
	return width * n.Info().EstimatedRows
}

// moved estimates the bytes that an exchange of a node's rows sends.
func (d *distributor) moved(kind plan.ExchangeKind, n plan.Node) float64 {
	times := [...]float64{plan.Gather: 1, plan.Broadcast: d.nodes - 1, plan.Shuffle: 1 - 1/d.nodes, plan.Inline: d.nodes, plan.Keep: 0}
	return times[kind] * sentBytes(n)
}

func (d *distributor) exchange(kind plan.ExchangeKind, n plan.Node) *plan.Exchange {
	x := &plan.Exchange{Estimate: *n.Info(), Kind: kind, Input: n, Bytes: d.moved(kind, n)}
	d.exchanges = append(d.exchanges, x)
	return x
}

// gather returns p's rows on the broker.
func (d *distributor) gather(p placed) plan.Node {
	if p.site == Spread {
		return d.exchange(plan.Gather, p.node)
	}
	return p.node
}

// broadcast returns all of p's rows on each data node.
func (d *distributor) broadcast(p placed) plan.Node {
	switch p.site {
	case Spread:
		return d.exchange(plan.Broadcast, p.node)
	case OnBroker:
		return d.exchange(plan.Inline, p.node)
	}
	return p.node
}

// shuffle returns p's rows on the nodes that own their keys.
func (d *distributor) shuffle(p placed, by hashing) placed {
	var x *plan.Exchange
	if p.site == Spread {
		x = d.exchange(plan.Shuffle, p.node)
	} else {
		x = d.exchange(plan.Keep, d.broadcast(p))
	}
	x.Keys, x.Partitions = slices.Clone(by.keys), by.partitions
	return placed{node: x, site: Spread, hashed: []hashing{by}}
}

// limitOf returns how far from the broker a node's own expressions let it run.
func limitOf(n plan.Node) (portable, repeatable bool) {
	portable, repeatable = true, true
	plan.Parts{Expr: func(e **expr.Expr) {
		portable, repeatable = portable && !(*e).NeedsSession(), repeatable && !(*e).Volatile()
	}}.Visit(n)
	return portable, repeatable
}

// allows reports whether a node's own expressions can be computed at a site.
func allows(n plan.Node, site Site) bool {
	portable, repeatable := limitOf(n)
	return site == OnBroker || portable && (repeatable || site == Spread)
}

func (d *distributor) place(node plan.Node) placed {
	switch n := node.(type) {
	case *plan.Scan:
		return d.scan(n)
	case *plan.Values:
		return placed{node: n, site: Anywhere}
	case *plan.Filter, *plan.Expand:
		return d.above(n, d.place(*n.Inputs()[0]))
	case *plan.Project:
		p := d.above(n, d.place(n.Input))
		p.hashed = renamed(p.hashed, n)
		return p
	case *plan.Aggregate:
		return d.aggregate(n, d.place(n.Input))
	case *plan.Window:
		return d.byGroups(n, d.place(n.Input), n.Partition, false)
	case *plan.Sort:
		if !n.Paced {
			return d.firstRows(n, d.place(n.Input))
		}
	case *plan.Limit:
		return d.firstRows(n, d.place(n.Input))
	case *plan.Union:
		return d.union(n)
	case *plan.Join:
		if n.Strategy != plan.SeekJoin {
			return d.join(n, n)
		}
	case *plan.AsOfJoin:
		return d.join(n, &n.Join)
	case *plan.Intersect:
		return d.intersect(n)
	}
	return placed{node: node}
}

// above puts a node that takes each row by itself where its input is, if it can run there.
func (d *distributor) above(n plan.Node, input placed) placed {
	if !allows(n, input.site) {
		return d.onBroker(n, input)
	}
	*n.Inputs()[0], input.node = input.node, n
	return input
}

func (d *distributor) onBroker(n plan.Node, inputs ...placed) placed {
	for i, input := range inputs {
		*n.Inputs()[i] = d.gather(input)
	}
	return placed{node: n}
}

// renamed adds the hashings whose columns a projection gives new names.
func renamed(hashed []hashing, n *plan.Project) []hashing {
	for _, h := range hashed {
		if places, ok := h.among(n.Exprs); ok {
			if keys := plan.Refs(pick(n.Cols, places)); !slices.EqualFunc(keys, h.keys, (*expr.Expr).Equal) {
				hashed = append(slices.Clip(hashed), hashing{keys: keys, partitions: h.partitions})
			}
		}
	}
	return hashed
}

// stored returns where a scan's table can be read. Positions mean nothing on another node.
func (d *distributor) stored(n *plan.Scan) placed {
	if n.Table == nil || slices.Contains(n.Fields, catalog.PositionField) {
		return placed{node: n}
	}
	p := placed{node: n, site: d.siteOf(n.Table)}
	if !allows(n, p.site) {
		return placed{node: n}
	}
	if by := n.Table.Hashing; by != nil && p.site == Spread {
		h := hashing{partitions: by.Partitions}
		for _, field := range by.Fields {
			h.keys = append(h.keys, columnOf(n, field))
		}
		if !slices.Contains(h.keys, nil) && all(h.keys, hashable) {
			p.hashed = []hashing{h}
		}
	}
	return p
}

// hashable reports whether a key's equal values are held alike.
func hashable(key *expr.Expr) bool { return !key.Type.NeedsKey() }

func (d *distributor) scan(n *plan.Scan) placed {
	p := d.stored(n)
	if n.Seek != nil && p.site == Spread {
		if n.Seek.Together > 0 || n.Seek.Walked < d.Cluster.MinRows {
			return placed{node: n}
		}
		n.Seek = nil // its conditions are tested all the same
	}
	n.Share = p.site == Spread
	return p
}

func (d *distributor) union(n *plan.Union) placed {
	var branches []placed
	for _, branch := range n.Branches {
		branches = append(branches, d.place(branch))
	}
	if len(branches) == 0 || !all(branches, func(p placed) bool { return p.site == branches[0].site }) {
		return d.onBroker(n, branches...)
	}
	for i, branch := range branches {
		n.Branches[i] = branch.node
	}
	return placed{node: n, site: branches[0].site}
}
