package exchange

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/cluster/wire"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/optimize"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// broker implements engine.Peers.
type broker struct{ *Service }

// dataNodes returns those that may be given work. One that has just failed is left alone for a while.
func (b broker) dataNodes() []Peer {
	peers := slices.Clone(b.config.Peers())
	b.mu.Lock()
	defer b.mu.Unlock()
	for name, failed := range b.suspects {
		if time.Since(failed) > b.config.Patience {
			delete(b.suspects, name)
		}
	}
	return slices.DeleteFunc(peers, func(p Peer) bool { return !p.Data || p.Leaving || !b.suspects[p.Name].IsZero() })
}

func (b broker) suspect(node string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.suspects[node] = time.Now()
}

func (b broker) Layout(q *engine.Distributed) (int, func(*catalog.Table) optimize.Site) {
	peers := b.dataNodes()
	places, sites := placementOf(peers, q), map[catalog.TableID]optimize.Site{}
	return len(peers), func(def *catalog.Table) optimize.Site {
		if _, known := sites[def.ID]; !known {
			v := q.Tables(def.ID)
			switch _, stamped := b.config.Database.Store().Stamp(def.ID, v); {
			case !stamped && !q.Committed(def.ID):
				sites[def.ID] = optimize.OnBroker
			case places.Table(def, v).Everywhere():
				sites[def.ID] = optimize.Anywhere
			default:
				sites[def.ID] = optimize.Spread
			}
		}
		return sites[def.ID]
	}
}

func (b broker) Held(q *engine.Distributed, def *catalog.Table) (held []bool, _ error) {
	peers := b.config.Peers()
	self := slices.IndexFunc(peers, func(p Peer) bool { return p.Name == b.config.Name && p.Data })
	if self < 0 {
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `node "%s" is not a data node, and so has no segments of its own`, b.config.Name).
			WithHint("SET query_scope = 'cluster', or connect to a data node.")
	}
	if r := q.Catalog.Find(catalog.Name{Schema: def.Schema, Name: def.Name}); r != nil && r.Temporary() {
		return nil, nil
	}
	v := q.Tables(def.ID)
	t := placementOf(peers, q).Table(def, v)
	for _, part := range v.Parts() {
		for number := range part.Run.Segments {
			held = append(held, slices.Contains(t.Owners(part.Run, number), self))
		}
	}
	return held, nil
}

// Gather runs a job until it has all of its rows, each time without the node that failed.
func (b broker) Gather(ctx context.Context, q *engine.Distributed, r exec.Request, inline map[*plan.Exchange]*spill.Spool) (parts []*spill.Spool, err error) {
	var notes []string
	if b.enter() {
		defer b.active.Done()
		parts, notes, err = b.tryNodes(ctx, q, r, inline)
	}
	if parts != nil {
		notes = append(notes, fmt.Sprintf("data nodes: %d", len(parts)))
	} else if err == nil {
		notes = append(notes, "run on the broker")
	}
	if q.Profile != nil {
		q.Profile.Add(r.Exchange, exec.Figures{Note: strings.Join(notes, "; ")})
	}
	return parts, err
}

// tryNodes returns no rows if only the broker is left to make them, and why each try has failed.
func (b broker) tryNodes(ctx context.Context, q *engine.Distributed, r exec.Request, inline map[*plan.Exchange]*spill.Spool) (_ []*spill.Spool, failures []string, _ error) {
	described := false
	for peers := b.dataNodes(); len(peers) > 0; {
		base, ok, err := b.orderFor(q, r.Exchange, described)
		if !ok {
			return nil, failures, err
		}
		g := &gathering{Service: b.Service, request: r, profile: q.Profile, remote: r.Exchange.Remote(), inline: inline}
		if g.orders = divide(base, peers, g.remote, q); len(g.orders) == 0 {
			break
		}
		parts, err := g.run(ctx)
		if err == nil || ctx.Err() != nil {
			return parts, failures, cmp.Or(ctx.Err(), err)
		}
		q.Failure, failures = err, append(failures, sqlerr.From(err).Message)
		fault, isFault := errors.AsType[*nodeFault](err)
		switch at := slices.IndexFunc(peers, func(p Peer) bool { return isFault && p.Name == fault.node }); {
		case at >= 0:
			b.suspect(fault.node)
			peers = slices.Delete(peers, at, at+1)
		case isFault: // it is the broker's own
			peers = nil
		case sqlerr.From(err).Hint == forgottenHint && !described:
			described = true
		default:
			q.Failure = nil
			return nil, failures, err
		}
	}
	return nil, failures, nil
}

// orderFor returns what all orders of a try share. It reports false if only the broker can run it.
func (b broker) orderFor(q *engine.Distributed, n *plan.Exchange, described bool) (o order, ok bool, err error) {
	o = order{Fingerprint: wire.Fingerprint(), Job: rand.Text(), Settings: q.Settings, Profiled: q.Profile != nil}
	o.Broker = Peer{Name: b.config.Name, Address: b.config.Listener.Addr().String()}
	for _, p := range b.config.Peers() {
		if p.Name == o.Broker.Name {
			o.Broker = p
		}
	}
	var defs []*catalog.Table
	if o.Plan, defs, err = wire.Encode(n); err != nil {
		return o, false, err
	}
	for _, def := range defs {
		s, t, stamped := b.config.Database.Store(), tableOrder{ID: def.ID, Name: def.Name}, false
		if t.Stamp, stamped = s.Stamp(def.ID, q.Tables(def.ID)); !stamped && !q.Committed(def.ID) {
			return o, false, nil
		}
		if described || !stamped {
			if t.Description, err = s.Describe(q.Catalog, def.ID, q.Tables(def.ID)); err != nil {
				return o, false, err
			}
		}
		if def.Hashing != nil {
			t.Partitions = def.Hashing.Partitions
		}
		o.Tables = append(o.Tables, t)
	}
	return o, true, nil
}
