// Package placement owns which nodes hold which segments. That follows from the rules and
// the live nodes alone, so every node works it out alike, and nothing is stored.
package placement

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types/joda"
)

// A Node is one of a cluster's. Only those with Data hold what is not broadcast.
type Node struct {
	Name, Tier string
	Data       bool
}

// A Map places the segments of a catalog's tables. It is safe for concurrent use.
type Map struct {
	nodes   []Node
	catalog catalog.Catalog
	now     time.Time

	mu    sync.Mutex
	pools map[string]*pool
}

// A pool is the data nodes of some tiers.
type pool struct {
	nodes []int
	ring  *ring
	dealt map[dealing][]int
}

type dealing struct {
	group string
	count int
}

// New returns the map for some nodes, whose order makes no difference.
func New(nodes []Node, c catalog.Catalog, now time.Time) *Map {
	return &Map{nodes: nodes, catalog: c, now: now, pools: map[string]*pool{}}
}

// poolOf takes no tier to mean all.
func (m *Map) poolOf(tiers ...string) *pool {
	key := strings.Join(tiers, "\x00")
	if p := m.pools[key]; p != nil {
		return p
	}
	p := &pool{dealt: map[dealing][]int{}}
	for i, n := range m.nodes {
		if n.Data && (len(tiers) == 0 || slices.Contains(tiers, n.Tier)) {
			p.nodes = append(p.nodes, i)
		}
	}
	slices.SortFunc(p.nodes, func(a, b int) int { return strings.Compare(m.nodes[a].Name, m.nodes[b].Name) })
	names := make([]string, len(p.nodes))
	for i, node := range p.nodes {
		names[i] = m.nodes[node].Name
	}
	p.ring, m.pools[key] = ringOf(names), p
	return p
}

// A thing is one of a group's: a segment of a file, or a hash partition.
type thing struct {
	dealing
	number int
}

func (p *pool) holders(x thing, count int) []int {
	if len(p.nodes) == 0 || count == 0 {
		return nil
	}
	if p.dealt[x.dealing] == nil {
		p.dealt[x.dealing] = p.ring.deal(x.group, x.count)
	}
	found := p.ring.holders(x.group, x.number, p.dealt[x.dealing][x.number], count)
	for i, member := range found {
		found[i] = p.nodes[member]
	}
	return found
}

// spareOwners is how many are named of the nodes that all hold a segment.
const spareOwners = 3

// owners returns who is to scan a thing, and whether they are to fetch it ahead. If no tier
// of a load rule has a node, all data nodes stand in.
func (m *Map) owners(rule catalog.Rule, x thing) (found []int, loads bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	most := 0
	for _, tier := range slices.Sorted(maps.Keys(rule.Replicas)) {
		found, most = append(found, m.poolOf(tier).holders(x, rule.Replicas[tier])...), max(most, rule.Replicas[tier])
	}
	if rule.Kind() == catalog.BroadcastRule {
		found = m.poolOf(rule.Tiers...).holders(x, spareOwners)
	}
	if found == nil {
		found = m.poolOf().holders(x, max(most, 1))
	}
	return found, most > 0
}

// BucketOwners returns the nodes that hold a hash partition's newest rows, the best first.
func (m *Map) BucketOwners(def *catalog.Table, bucket int) []int {
	now := joda.Interval{Start: m.now.UnixMicro(), End: m.now.UnixMicro() + 1}
	if def.Partitioning == nil {
		now = catalog.AllTime
	}
	found, _ := m.owners(m.catalog.RulesFor(def, m.now).Match(now), bucketThing(def, bucket))
	return found
}

// The group of buckets names no table, so that tables that are hashed alike stay together.
func bucketThing(def *catalog.Table, bucket int) thing {
	return thing{dealing{"buckets", def.Hashing.Partitions}, bucket}
}

// A Table is the placement of one version.
type Table struct {
	*Map
	def     *catalog.Table
	version *table.Version
	rules   catalog.Rules
}

// Table returns the placement of a version of a table.
func (m *Map) Table(def *catalog.Table, v *table.Version) *Table {
	return &Table{Map: m, def: def, version: v, rules: m.catalog.RulesFor(def, m.now)}
}

// Rule returns the one that a segment matches.
func (t *Table) Rule(s *segment.Segment) catalog.Rule { return t.rules.Match(t.version.Times(s)) }

func broadcastsTo(rule catalog.Rule, n Node) bool {
	return rule.Kind() == catalog.BroadcastRule && (len(rule.Tiers) == 0 || slices.Contains(rule.Tiers, n.Tier))
}

// Everywhere reports whether all of the table is broadcast to every node.
func (t *Table) Everywhere() bool {
	reaches := func(rule catalog.Rule) bool {
		return rule.Kind() == catalog.BroadcastRule && (len(rule.Tiers) == 0 || !slices.ContainsFunc(t.nodes, func(n Node) bool { return !broadcastsTo(rule, n) }))
	}
	chain, _ := t.version.Segments()
	if t.def.Partitioning == nil || len(chain.Segments) == 0 {
		return reaches(t.rules.Match(catalog.AllTime))
	}
	return !slices.ContainsFunc(chain.Segments, func(s *segment.Segment) bool { return !reaches(t.Rule(s)) })
}

func (t *Table) place(run *segment.Run, number int) (found []int, loads bool) {
	s := run.Segments[number]
	switch {
	case t.def.Hashing != nil && run.File == "":
		return t.BucketOwners(t.def, s.Bucket()), false
	case t.def.Hashing != nil:
		return t.owners(t.Rule(s), bucketThing(t.def, s.Bucket()))
	case run.File == "": // every node has the write buffer, but may have cut it otherwise
		found, _ = t.owners(t.rules.Match(catalog.AllTime), thing{dealing{t.def.Name, 1}, 0})
		return found, false
	}
	return t.owners(t.Rule(s), thing{dealing{run.File, len(run.Segments)}, number})
}

// Owners returns the data nodes that should scan a segment, the best first. It has none only
// if there is no data node.
func (t *Table) Owners(run *segment.Run, number int) []int {
	found, _ := t.place(run, number)
	return found
}

// Holds reports whether a node is to fetch a segment of a file ahead, and whether that is
// because it is broadcast.
func (t *Table) Holds(node int, run *segment.Run, number int) (holds, broadcast bool) {
	if rule := t.Rule(run.Segments[number]); rule.Kind() == catalog.BroadcastRule {
		return broadcastsTo(rule, t.nodes[node]), true
	}
	found, loads := t.place(run, number)
	return loads && slices.Contains(found, node), false
}
