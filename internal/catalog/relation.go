package catalog

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sqlc-dev/oliphant/ast"
)

// The schemas that always exist.
const (
	Public  = "public"
	Lookups = "lookup"
)

// TempPrefix starts the name of each session's temporary schema.
const TempPrefix = "pg_temp_"

// A Name is the full name of a table or view.
type Name struct{ Schema, Name string }

// A Relation is a table or a view. It never changes.
type Relation struct {
	Name    Name
	Columns []Column
	// FromFile marks the columns that a file named, which may be written in
	// another case. It is nil if there are none.
	FromFile []bool
	// A materialized view has both of these, and all else has one.
	Table *Table
	View  *View
	// Comments holds what COMMENT said of each column, by name, and of the relation under "".
	Comments map[string]string
}

// A View is a stored query.
type View struct {
	// Text is Query as it is stored: see SQL.
	Text  string
	Query *ast.SelectStmt
	// Aliases rename the query's first columns.
	Aliases []string
	// Reads holds each relation that the query names, and how many columns that
	// had when the view was made. The view never sees those added later.
	Reads map[Name]int
	// Path is where the query's names were sought.
	Path Path
	// Renamed holds the present name of each of those that the query knows by another.
	Renamed map[Name]Name
	// Live is nil unless the view is materialized.
	Live *Live
}

// Kind returns "table", "view" or "materialized view".
func (r *Relation) Kind() string {
	switch {
	case r.Live() != nil:
		return "materialized view"
	case r.View != nil:
		return "view"
	}
	return "table"
}

// A Catalog is one version of the set of relations. It never changes, and the
// zero Catalog is empty.
type Catalog struct {
	relations map[Name]*Relation
	schemas   []string // those that users made
	users     []User
	grants    []Grant
	secret    string
	serial    int64

	subscriptions []*Subscription
	dropping      []*Subscription
	namedRules    map[string][]Rule
}

var lastSerial atomic.Int64

// next returns a copy of c that may be changed.
func (c Catalog) next() Catalog {
	c.serial = lastSerial.Add(1)
	return c
}

// Serial is the same for two catalogs of a database only if they are equal.
func (c Catalog) Serial() int64 { return c.serial }

// HasSchema reports whether relations may be made in a schema.
func (c Catalog) HasSchema(name string) bool {
	return name == Public || name == Lookups || slices.Contains(c.schemas, name)
}

// Schemas returns the schemas that users made.
func (c Catalog) Schemas() []string { return slices.Clone(c.schemas) }

// WithSchemas returns the catalog in which users have made just these schemas.
func (c Catalog) WithSchemas(names []string) Catalog {
	next := c.next()
	next.schemas = names
	return next
}

// All returns every relation, in order of name.
func (c Catalog) All() []*Relation { return c.matching(func(*Relation) bool { return true }) }

// Temporary reports whether r ends with its session.
func (r *Relation) Temporary() bool { return strings.HasPrefix(r.Name.Schema, TempPrefix) }

// FindIndex returns the table that has an index of that name, or nil.
func (c Catalog) FindIndex(name Name) *Relation {
	for _, r := range c.relations {
		if r.Table != nil && r.Name.Schema == name.Schema && r.Table.HasIndex(name.Name) {
			return r
		}
	}
	return nil
}

// Find returns the relation of that name, or nil.
func (c Catalog) Find(name Name) *Relation { return c.relations[name] }

// With returns the catalog in which r is added, or replaces its namesake.
func (c Catalog) With(r *Relation) Catalog {
	relations := make(map[Name]*Relation, len(c.relations)+1)
	maps.Copy(relations, c.relations)
	relations[r.Name] = r
	next := c.next()
	next.relations = relations
	return next
}

// Succeeding returns a catalog that was just decoded, as the next after one in use: with
// its temporary relations, and those of its subscriptions that have not changed.
func (c Catalog) Succeeding(old Catalog) Catalog {
	c = c.next()
	for _, r := range old.matching((*Relation).Temporary) {
		c = c.With(r)
	}
	for i, s := range c.subscriptions {
		if known := old.Subscription(s.Name); reflect.DeepEqual(known, s) {
			c.subscriptions[i] = known
		}
	}
	for i, s := range c.dropping {
		if at := slices.IndexFunc(old.dropping, func(known *Subscription) bool { return known.ID == s.ID }); at >= 0 {
			c.dropping[i] = old.dropping[at]
		}
	}
	return c
}

// Without returns the catalog that lacks the given relations.
func (c Catalog) Without(dropped []*Relation) Catalog {
	relations := maps.Clone(c.relations)
	for _, r := range dropped {
		delete(relations, r.Name)
	}
	next := c.next()
	next.relations = relations
	return next
}

// In returns the relations of the given schemas, in order of name.
func (c Catalog) In(schemas ...string) []*Relation {
	return c.matching(func(r *Relation) bool { return slices.Contains(schemas, r.Name.Schema) })
}

// Readers returns the views that name a relation, in order of name.
func (c Catalog) Readers(name Name) []*Relation {
	return c.matching(func(r *Relation) bool {
		if r.View == nil {
			return false
		}
		_, reads := r.View.Reads[name]
		return reads
	})
}

func (c Catalog) matching(keep func(*Relation) bool) []*Relation {
	var found []*Relation
	for _, r := range c.relations {
		if keep(r) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b *Relation) int { return a.Name.compare(b.Name) })
	return found
}

func (n Name) compare(other Name) int {
	return cmp.Or(cmp.Compare(n.Name, other.Name), cmp.Compare(n.Schema, other.Schema))
}
