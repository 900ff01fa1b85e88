package cluster

import (
	"context"

	"github.com/tenondb/tenon/internal/cluster/registry"
	"github.com/tenondb/tenon/internal/engine"
)

const protocol = 1

func (n *Node) servePeers() error { return nil }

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
func (n *Node) Held(context.Context) map[string]engine.Holding {
	return map[string]engine.Holding{n.self.Name: n.loader.holding()}
}
