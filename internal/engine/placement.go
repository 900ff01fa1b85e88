package engine

import (
	"context"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/types"
)

// A Roster knows the nodes of a cluster. It is safe for concurrent use.
type Roster interface {
	Servers() []Server
	// Held asks each node what it has fetched ahead. One that does not answer is left out.
	Held(context.Context) map[string]Holding
}

// A Server is one node.
type Server struct {
	Name, Tier, Version, State string
	Roles                      []string
	// Flight is its address for its peers.
	Flight, PG, HTTP string
	Leads, TLS       bool
	Started          time.Time
}

// A Holding is the segments that a node has fetched ahead, and the size of all that it has.
type Holding struct {
	// Segments holds their numbers, by file.
	Segments map[string][]int
	Bytes    int64
}

// SetRoster is called before the first session.
func (db *Database) SetRoster(r Roster) { db.roster = r }

// SetRules replaces the rules of a table of the schema public, which need not exist, or the defaults.
func (s *Session) SetRules(ctx context.Context, name string, rules []catalog.Rule) (err error) {
	if err := s.NeedSuperuser("set rules"); err != nil {
		return err
	}
	if len(rules) == 0 {
		rules = nil
	}
	for losses := 0; losses == 0 || s.db.triesAgain(ctx, err, losses); losses++ {
		s.db.store.Refresh(ctx)
		t := s.db.store.Begin()
		c := t.View().Catalog
		if r := c.Find(catalog.Name{Schema: catalog.Public, Name: name}); r != nil && r.Table != nil && name != catalog.DefaultRules {
			changed := *r
			changed.Table = new(*r.Table)
			changed.Table.Rules = rules
			t.Define(c.With(&changed).WithNamedRules(name, nil))
		} else {
			t.Define(c.WithNamedRules(name, rules))
		}
		err = t.CommitContext(ctx)
	}
	return err
}

// Rules returns those of the tables of the schema public that the session may read, and the defaults.
func (s *Session) Rules(ctx context.Context) map[string][]catalog.Rule {
	s.db.store.Refresh(ctx)
	c, all := s.state().Catalog, map[string][]catalog.Rule{catalog.DefaultRules: {catalog.Forever(catalog.LoadRule)}}
	maps.Copy(all, c.NamedRules())
	for _, r := range c.In(catalog.Public) {
		if r.Table != nil && r.Table.Rules != nil && r.Name.Name != catalog.DefaultRules {
			all[r.Name.Name] = r.Table.Rules
		}
	}
	maps.DeleteFunc(all, func(name string, _ []catalog.Rule) bool {
		return name != catalog.DefaultRules && s.Right(catalog.Name{Schema: catalog.Public, Name: name}) < catalog.SelectRight
	})
	return all
}

func init() {
	defineSystemTable("sys.servers", `server text, host text, plaintext_port bigint, tls_port bigint, server_type text, tier text,
		current_size bigint, max_size bigint, is_leader bigint, start_time text, version text, state text, pg text, flight text`, listServers)
	defineSystemTable("sys.server_segments", "server text, segment_id text", listServerSegments)
}

// segmentID names a segment of a file alike on every node.
func segmentID(file string, number int) types.Value {
	return types.Value{Str: strings.TrimSuffix(file, ".run") + "_" + strconv.Itoa(number+1), Null: file == ""}
}

// holdings is asked once for each statement.
func (a *attempt) holdings() map[string]Holding {
	if a.held == nil && a.db.roster != nil {
		a.held = a.db.roster.Held(a.ctx)
	}
	return a.held
}

func (a *attempt) replicasOf(run *segment.Run, number int) (replicas types.Value) {
	for _, h := range a.holdings() {
		if _, found := slices.BinarySearch(h.Segments[run.File], number); found {
			replicas.Int++
		}
	}
	replicas.Null = a.db.roster == nil || run.File == ""
	return replicas
}

func listServers(a *attempt, add addRow) {
	if a.db.roster == nil {
		return
	}
	for _, s := range a.db.roster.Servers() {
		host, _, _ := net.SplitHostPort(s.Flight)
		plain, secure := types.Value{Int: -1}, types.Value{Int: -1}
		if _, text, err := net.SplitHostPort(s.HTTP); err == nil {
			if plain.Int, _ = strconv.ParseInt(text, 10, 64); s.TLS {
				secure = plain
			}
		}
		h, answered := a.holdings()[s.Name]
		add(textValue(s.Name), textValue(host), plain, secure, textValue(strings.Join(s.Roles, ",")), textValue(s.Tier),
			types.Value{Int: h.Bytes, Null: !answered}, types.Null, types.BoolValue(s.Leads), textValue(s.Started.UTC().Format("2006-01-02T15:04:05.000Z")),
			textValue(s.Version), textValue(s.State), textValue(s.PG), textValue(s.Flight))
	}
}

func listServerSegments(a *attempt, add addRow) {
	held := a.holdings()
	for _, server := range slices.Sorted(maps.Keys(held)) {
		for _, file := range slices.Sorted(maps.Keys(held[server].Segments)) {
			for _, number := range held[server].Segments[file] {
				add(textValue(server), segmentID(file, number))
			}
		}
	}
}
