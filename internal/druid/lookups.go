package druid

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/encode"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// DefaultTier always exists, and holds the lookups that were made in SQL.
const DefaultTier = "__default"

// Lookups serves Druid's lookups, which are the tables of the schema "lookup". A tier
// is only a label on one. Its zero value is ready.
type Lookups struct {
	// mu keeps a version and its map together.
	mu sync.RWMutex
}

// A Lookup is the spec of a lookup in one tier.
type Lookup struct {
	version string
	// It has one of these.
	entries entries
	polled  *polled
}

// MarshalJSON gives the spec.
func (l Lookup) MarshalJSON() ([]byte, error) {
	var factory json.RawMessage
	if l.polled != nil {
		factory = []byte(l.polled.poll.Spec)
	} else {
		factory, _ = json.Marshal(struct { // it is plain data
			Type string  `json:"type"`
			Map  entries `json:"map"`
		}{"map", l.entries})
	}
	return json.Marshal(struct {
		Version string          `json:"version"`
		Factory json.RawMessage `json:"lookupExtractorFactory"`
	}{l.version, factory})
}

// entries maps keys to values, of which nil is NULL.
type entries map[string]*string

func (e entries) equal(other entries) bool {
	return maps.EqualFunc(e, other, func(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b })
}

// Specs holds lookups by tier and name.
type Specs map[string]map[string]Lookup

// Add enters the spec of a request. An error is left in the request.
func (s Specs) Add(tier, name string, v spec.Value) {
	l := Lookup{version: v.Get("version").Text()}
	switch factory := v.Get("lookupExtractorFactory").Need(); factory.Type() {
	case "map":
		l.entries = readMap(factory.Get("map").Need())
	case polledType:
		l.polled = readPolled(factory)
	default:
		factory.Unsupported()
	}
	if v.Check(types.CheckText(tier + name)); name == "" || tier == "" || len(name) > parse.MaxNameBytes {
		v.Check(sqlerr.New(sqlerr.InvalidParameterValue, "a lookup needs a tier, and a name of 1 to %d bytes", parse.MaxNameBytes))
	}
	s.put(tier, name, l)
}

func readMap(given spec.Value) entries {
	if !given.IsObject() {
		given.Fail("must be an object")
	}
	e := entries{}
	for _, key := range given.Keys() {
		if e[key] = nil; given.Get(key).Exists() {
			e[key] = new(given.Get(key).Text())
		}
	}
	return e
}

func (s Specs) put(tier, name string, l Lookup) {
	if s[tier] == nil {
		s[tier] = map[string]Lookup{}
	}
	s[tier][name] = l
}

func lookupName(name string) catalog.Name { return catalog.Name{Schema: catalog.Lookups, Name: name} }

// versionsOf returns a lookup's version in each of its tiers; none if r is not a table.
func versionsOf(r *catalog.Relation) map[string]string {
	switch {
	case r == nil || r.Table == nil:
		return map[string]string{}
	case len(r.Table.Tiers) == 0:
		return map[string]string{DefaultTier: ""}
	}
	return maps.Clone(r.Table.Tiers)
}

// Tiers returns the names of the lookups that a session may read, by tier.
func Tiers(s *engine.Session) map[string][]string {
	tiers := map[string][]string{DefaultTier: {}}
	for _, r := range s.Relations() {
		if r.Name.Schema == catalog.Lookups && s.Right(r.Name) >= catalog.SelectRight {
			for tier := range versionsOf(r) {
				tiers[tier] = append(tiers[tier], r.Name.Name)
			}
		}
	}
	return tiers
}

// Read returns the specs of some lookups, which are given by tier.
func (l *Lookups) Read(ctx context.Context, s *engine.Session, tiers map[string][]string) (Specs, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	specs := Specs{}
	for tier, names := range tiers {
		specs[tier] = map[string]Lookup{}
		for _, name := range names {
			version, exists := versionsOf(s.Relation(lookupName(name)))[tier]
			if !exists {
				return nil, NotFound("lookup", tier+"/"+name)
			}
			found, err := readLookup(ctx, s, name)
			if err != nil {
				return nil, err
			}
			if found.version = version; found.polled != nil && !s.IsSuperuser() {
				found.polled.poll.Spec = `{"type":"` + polledType + `"}`
			}
			specs.put(tier, name, found)
		}
	}
	return specs, nil
}

func runOn(ctx context.Context, s *engine.Session, name string, root tree.Node, out engine.Receiver) error {
	return s.RunTree(ctx, engine.Tree{Root: root, Text: "lookup " + name}, out)
}

// readLookup returns all of a spec but its version.
func readLookup(ctx context.Context, s *engine.Session, name string) (l Lookup, err error) {
	if poller := s.Poller(name); poller != nil && s.Right(lookupName(name)) >= catalog.SelectRight {
		l.polled = &polled{poller.Connection, *poller.Poll}
	} else {
		l.entries, err = readEntries(ctx, s, name)
	}
	return l, err
}

func readEntries(ctx context.Context, s *engine.Session, name string) (entries, error) {
	var rows encode.Table
	query := tree.Select([]tree.Node{tree.Ref("k"), tree.Ref("v")}, tree.Table(catalog.Lookups, name, "l"), nil)
	err := runOn(ctx, s, name, tree.Statement(query), &rows)
	stored := entries{}
	for _, row := range rows.Rows {
		if stored[row[0].Str] = nil; !row[1].Null {
			stored[row[0].Str] = &row[1].Str
		}
	}
	return stored, err
}

// change does all of some work or none.
func (l *Lookups) change(s *engine.Session, work func() error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	s.BeginImplicit()
	if err := work(); err != nil {
		s.Fail()
		return err
	}
	return s.EndImplicit()
}

// Write creates or replaces lookups, all at one moment.
func (l *Lookups) Write(ctx context.Context, s *engine.Session, specs Specs) error {
	byName := Specs{}
	for tier, lookups := range specs {
		for name, lookup := range lookups {
			byName.put(name, tier, lookup)
		}
	}
	return l.change(s, func() error {
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			if err := writeLookup(ctx, s, name, byName[name]); err != nil {
				return err
			}
		}
		return nil
	})
}

func writeLookup(ctx context.Context, s *engine.Session, name string, byTier map[string]Lookup) error {
	table, versions := tree.Name(catalog.Lookups, name), versionsOf(s.Relation(lookupName(name)))
	var agreed *Lookup
	for tier := range versions {
		if _, replaced := byTier[tier]; !replaced && agreed == nil {
			stored, err := readLookup(ctx, s, name)
			if agreed = &stored; err != nil {
				return err
			}
		}
	}
	if len(versions) == 0 {
		create := tree.CreateTable(table, []tree.Node{tree.ColumnDef("k", tree.String), tree.ColumnDef("v", tree.String)})
		if err := runOn(ctx, s, name, create, engine.Discard{}); err != nil {
			return err
		}
	} else if s.Right(lookupName(name)) < catalog.AllRights { // before a reply tells of its versions
		return s.SetTiers(lookupName(name), versions)
	}
	for tier, lookup := range byTier {
		if old := versions[tier]; old != "" && lookup.version <= old {
			// The status is Druid's.
			return WithStatus(http.StatusInternalServerError,
				sqlerr.New(sqlerr.InvalidParameterValue, "version %q of lookup %q does not sort after its present version, %q", lookup.version, name, old))
		}
		if agreed != nil && (!agreed.entries.equal(lookup.entries) || !agreed.polled.equal(lookup.polled)) {
			return WithStatus(http.StatusConflict, sqlerr.New(sqlerr.DuplicateObject, "lookup %q has a different map in another tier", name).
				WithHint("A name has one map. Replace it in all its tiers with one request."))
		}
		agreed, versions[tier] = &lookup, lookup.version
	}
	if err := agreed.fill(ctx, s, name); err != nil {
		return err
	}
	return s.SetTiers(lookupName(name), versions)
}

// fill gives a lookup's table its entries. A polled one keeps the old until a poll succeeds.
func (l *Lookup) fill(ctx context.Context, s *engine.Session, name string) error {
	if l.polled != nil {
		return s.SetPoll(name, l.polled.connection, &l.polled.poll)
	}
	if err := s.SetPoll(name, "", nil); err != nil {
		return err
	}
	if err := runOn(ctx, s, name, tree.Delete(tree.Name(catalog.Lookups, name), nil), engine.Discard{}); err != nil {
		return err
	}
	return s.Load(ctx, engine.Target{Schema: catalog.Lookups, Table: name, Columns: []string{"k", "v"}}, l.entries.input)
}

func (e entries) input(request format.Request) (format.Table, error) {
	rows := format.NewBuilder(request.Target, nil)
	for key, value := range e {
		if value == nil {
			rows.Add(types.Value{Str: key}, types.Null)
		} else {
			rows.Add(types.Value{Str: key}, types.Value{Str: *value})
		}
	}
	return format.InMemory("lookup", request.Target, rows.Rows()), nil
}

// Delete takes lookups out of a tier, and drops those that are then in none.
func (l *Lookups) Delete(ctx context.Context, s *engine.Session, tier string, names []string) error {
	return l.change(s, func() (err error) {
		for i := 0; i < len(names) && err == nil; i++ {
			name := names[i]
			versions := versionsOf(s.Relation(lookupName(name)))
			if _, exists := versions[tier]; !exists {
				return NotFound("lookup", tier+"/"+name)
			}
			if delete(versions, tier); len(versions) > 0 {
				err = s.SetTiers(lookupName(name), versions)
			} else if err = s.SetPoll(name, "", nil); err == nil {
				err = runOn(ctx, s, name, tree.DropTable(tree.Name(catalog.Lookups, name)), engine.Discard{})
			}
		}
		return err
	})
}
