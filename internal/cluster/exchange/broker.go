package exchange

import (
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
			switch _, shared := b.config.Database.Store().Stamp(def.ID, v); {
			case !shared:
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
func (b broker) Gather(ctx context.Context, q *engine.Distributed, r exec.Request, inline map[*plan.Exchange]*spill.Spool) ([]*spill.Spool, error) {
	var notes []string
	defer func() {
		if q.Profile != nil {
			q.Profile.Add(r.Exchange, exec.Figures{Note: strings.Join(notes, "; ")})
		}
	}()
	if b.enter() {
		defer b.active.Done()
		base, ok, err := b.orderFor(q, r.Exchange)
		if err != nil {
			return nil, err
		}
		for peers := b.dataNodes(); ok && len(peers) > 0; {
			base.Job = rand.Text()
			g := &gathering{Service: b.Service, request: r, profile: q.Profile, remote: r.Exchange.Remote(), inline: inline}
			if g.orders = divide(base, peers, g.remote, q); len(g.orders) == 0 {
				break
			}
			parts, err := g.run(ctx)
			if err == nil {
				notes = append(notes, fmt.Sprintf("data nodes: %d", len(parts)))
				return parts, nil
			}
			fault, isFault := errors.AsType[*nodeFault](err)
			if ctx.Err() != nil {
				return nil, ctx.Err()
			} else if !isFault && sqlerr.From(err).Hint != forgottenHint {
				return nil, err
			}
			q.Failure, notes = err, append(notes, sqlerr.From(err).Message)
			at := slices.IndexFunc(peers, func(p Peer) bool { return isFault && p.Name == fault.node })
			if ok = at >= 0; ok {
				b.suspect(fault.node)
				peers = slices.Delete(peers, at, at+1)
			}
		}
	}
	notes = append(notes, "run on the broker")
	return nil, nil
}

// orderFor returns what all orders of a Gather share. It reports false if only the broker can run it.
func (b broker) orderFor(q *engine.Distributed, n *plan.Exchange) (o order, ok bool, err error) {
	o = order{Fingerprint: wire.Fingerprint(), Settings: q.Settings, Profiled: q.Profile != nil}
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
		stamp, shared := b.config.Database.Store().Stamp(def.ID, q.Tables(def.ID))
		if !shared {
			return o, false, nil
		}
		t := tableOrder{ID: def.ID, Name: def.Name, Stamp: stamp}
		if def.Hashing != nil {
			t.Partitions = def.Hashing.Partitions
		}
		o.Tables = append(o.Tables, t)
	}
	return o, true, nil
}
