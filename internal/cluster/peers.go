package cluster

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/cluster/exchange"
	"github.com/tenondb/tenon/internal/cluster/registry"
	"github.com/tenondb/tenon/internal/engine"
)

const protocol = exchange.Protocol

const (
	holdingAction = "holding"
	// peerWait bounds the wait for a peer's answer, and drainWait for others' queries when the node closes.
	peerWait  = 2 * time.Second
	drainWait = 30 * time.Second
)

func (n *Node) servePeers() error {
	n.exchange = exchange.Start(exchange.Config{Database: n.DB, Listener: n.listener, Name: n.self.Name, Secret: n.config.Secret, TLS: n.tls, Peers: n.peers})
	n.exchange.Handle(holdingAction, func(context.Context, []byte) ([]byte, error) {
		return json.Marshal(n.loader.holding())
	})
	n.onClose(func() {
		ctx, cancel := context.WithTimeout(n.ctx, peerWait)
		defer cancel()
		_ = n.registry.Announce(ctx, func(m *registry.Member) { m.Leaving = true }) // if not, brokers learn it by being refused
		ctx, cancel = context.WithTimeout(n.ctx, drainWait)
		defer cancel()
		n.exchange.Close(ctx)
	})
	return nil
}

// peers returns the nodes that are ready, and speak this one's protocol.
func (n *Node) peers() (peers []exchange.Peer) {
	for _, m := range n.registry.Members() {
		if m.Ready && m.Protocol == protocol {
			peers = append(peers, exchange.Peer{Name: m.Name, Address: m.Flight, Tier: m.Tier, Data: slices.Contains(m.Roles, registry.Data), Leaving: m.Leaving})
		}
	}
	return peers
}

// Servers implements engine.Roster.
func (n *Node) Servers() (servers []engine.Server) {
	leader := n.registry.Lease(coordinatorLease).Holder
	for _, m := range n.registry.Members() {
		if m.Ready {
			servers = append(servers, engine.Server{
				Name: m.Name, Tier: m.Tier, Version: m.Version, State: stateOf(m), Roles: m.Roles,
				Flight: m.Flight, PG: m.PG, HTTP: m.HTTP, Leads: m.Name == leader, TLS: m.TLS, Started: m.Started,
			})
		}
	}
	return servers
}

func stateOf(m registry.Member) string {
	switch {
	case m.Protocol != protocol:
		return "incompatible"
	case m.Leaving:
		return "leaving"
	}
	return "ready"
}

// Held implements engine.Roster.
func (n *Node) Held(ctx context.Context) map[string]engine.Holding {
	ctx, cancel := context.WithTimeout(ctx, peerWait)
	defer cancel()
	held := map[string]engine.Holding{}
	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, peer := range n.peers() {
		asking.Go(func() {
			data, _ := n.exchange.Call(ctx, peer, holdingAction, nil) // one that does not answer is left out
			if holding := (engine.Holding{}); json.Unmarshal(data, &holding) == nil {
				mu.Lock()
				defer mu.Unlock()
				held[peer.Name] = holding
			}
		})
	}
	asking.Wait()
	return held
}
