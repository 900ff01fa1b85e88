package resttree

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
)

// A schema is the tables and relationships of one version of the catalog. It is the same
// for all users, so that no grant changes what a name means.
type schema struct {
	catalog catalog.Catalog
	tables  map[string]*table
	queries queryCache
}

// A table is a stored relation that has a key.
type table struct {
	*catalog.Relation
	name          string // in a path
	key           *catalog.Index
	relationships []*relationship
}

// A hop joins the fields of one table to those of the next, along a foreign key or against it.
type hop struct {
	foreignKey   *catalog.ForeignKey
	from, to     *table
	left, right  []int
	towardsChild bool
}

func (h hop) reversed() hop {
	return hop{h.foreignKey, h.to, h.from, h.right, h.left, !h.towardsChild}
}

// A relationship is one hop, or two through a link table.
type relationship struct {
	hops []hop
	// backward marks a link table that is crossed from its second column to its first.
	backward bool
	// bare marks the hop into a link table that has nothing to show but its links.
	bare bool
	// name is the shortest that a path may use, and longName one that it always may.
	name, longName string
	// member holds its rows in a nested reply.
	member string
}

func (r *relationship) last() hop      { return r.hops[len(r.hops)-1] }
func (r *relationship) target() *table { return r.last().to }
func (r *relationship) toMany() bool   { return r.hops[0].towardsChild }

// undoes reports whether r starts back along the edge by which another, or nil, arrived.
func (r *relationship) undoes(arrival *relationship) bool {
	return arrival != nil && r.hops[0].foreignKey == arrival.last().foreignKey && r.hops[0].towardsChild != arrival.last().towardsChild
}

func newSchema(c catalog.Catalog) *schema {
	s := &schema{catalog: c, tables: map[string]*table{}}
	var all []*table
	byName := map[catalog.Name]*table{}
	for _, r := range c.All() {
		if r.Table == nil || !listed(r) {
			continue
		}
		t := &table{Relation: r, name: r.Name.Name, key: keyOf(r)}
		if r.Name.Schema != catalog.Public {
			t.name = r.Name.Schema + "." + t.name
		}
		if t.key != nil && findRelation(c, t.name) == r {
			all, s.tables[t.name], byName[r.Name] = append(all, t), t, t
		}
	}
	for _, t := range all {
		t.relate(t.parents(byName))
	}
	for _, t := range all {
		t.nameRelationships()
	}
	return s
}

// findRelation takes an exact name, or else a schema, a dot and a name.
func findRelation(c catalog.Catalog, name string) *catalog.Relation {
	r := c.Find(catalog.Name{Schema: catalog.Public, Name: name})
	for i := 0; i < len(name) && r == nil; i++ {
		if name[i] == '.' && name[:i] != catalog.Public {
			r = c.Find(catalog.Name{Schema: name[:i], Name: name[i+1:]})
		}
	}
	return r
}

// keyOf returns the primary key, or else the oldest unique index, or nil.
func keyOf(r *catalog.Relation) *catalog.Index {
	for i, index := range r.Table.Indexes {
		if index.Unique && !index.ForViews() {
			return &r.Table.Indexes[i]
		}
	}
	return nil
}

// parents returns a hop for each distinct foreign key, in the order of their columns.
// A parent that was replaced may have lost the columns, or their uniqueness.
func (t *table) parents(byName map[catalog.Name]*table) (hops []hop) {
	for i, key := range t.Table.ForeignKeys {
		h := hop{foreignKey: &t.Table.ForeignKeys[i], from: t, to: byName[key.Parent], left: key.Fields}
		if h.to == nil {
			continue
		}
		h.right = fieldsNamed(h.to.Relation, key.ParentColumns)
		unique := slices.ContainsFunc(h.to.Table.Indexes, func(index catalog.Index) bool {
			return index.Unique && !index.ForViews() && sameSet(index.Fields, h.right)
		})
		if unique && !slices.ContainsFunc(hops, func(o hop) bool {
			return o.to == h.to && slices.Equal(o.left, h.left) && slices.Equal(o.right, h.right)
		}) {
			hops = append(hops, h)
		}
	}
	slices.SortStableFunc(hops, func(a, b hop) int { return slices.Compare(a.left, b.left) })
	return hops
}

// relate adds the relationships that t's foreign keys make, at both of their ends.
func (t *table) relate(parents []hop) {
	add := func(r relationship) { r.hops[0].from.relationships = append(r.hops[0].from.relationships, &r) }
	linked := false
	for i, first := range parents {
		for _, second := range parents[i+1:] {
			if t.key.Primary && sameSet(t.key.Fields, slices.Concat(first.left, second.left)) && !within(first.left, second.left) && !within(second.left, first.left) {
				linked = true
				add(relationship{hops: []hop{first.reversed(), second}})
				add(relationship{hops: []hop{second.reversed(), first}, backward: true})
			}
		}
	}
	for _, h := range parents {
		add(relationship{hops: []hop{h}})
		add(relationship{hops: []hop{h.reversed()}, bare: linked && len(t.Columns) == len(t.key.Fields)})
	}
}

func within(some, all []int) bool {
	return !slices.ContainsFunc(some, func(field int) bool { return !slices.Contains(all, field) })
}

func sameSet(a, b []int) bool { return within(a, b) && within(b, a) }

// fieldsNamed gives -1 for a column that r lacks.
func fieldsNamed(r *catalog.Relation, names []string) (fields []int) {
	for _, name := range names {
		fields = append(fields, slices.IndexFunc(r.Columns, func(c catalog.Column) bool { return c.Name == name }))
	}
	return fields
}

func (t *table) columnNames(fields []int) (names []string) {
	for _, field := range fields {
		names = append(names, t.Columns[field].Name)
	}
	return names
}

func (s *schema) mayRead(user string, t *table) bool {
	return s.catalog.Right(user, t.Name) >= catalog.SelectRight
}

func (s *schema) mayFollow(user string, r *relationship) bool {
	return !slices.ContainsFunc(r.hops, func(h hop) bool { return !s.mayRead(user, h.to) })
}
