package bind

import (
	"cmp"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/postgres"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A replica is a table that a subscription copies from PostgreSQL, and keeps current.

// ReplicaName returns the name that a published table has here.
func ReplicaName(s *catalog.Subscription, p *postgres.Published) catalog.Name {
	return catalog.Name{Schema: cmp.Or(s.Schema, p.Schema), Name: p.Name}
}

// CheckReplicas refuses tables that a subscription could not keep.
func CheckReplicas(s *catalog.Subscription, tables []postgres.Published, c catalog.Catalog) error {
	sources := map[catalog.Name]*postgres.Published{}
	for i := range tables {
		p := &tables[i]
		name := ReplicaName(s, p)
		old := c.Find(name)
		switch ours := old != nil && old.Table != nil && old.Table.Source != nil && old.Table.Source.Subscription == s.ID; {
		case !p.Complete:
			return sqlerr.Unsupported("a publication that leaves out inserts, updates, deletes or truncates of %s", p)
		case len(p.Columns) == 0:
			return sqlerr.Unsupported("following %s, which has no columns,", p)
		case isReservedSchema(name.Schema) || name.Schema == catalog.Lookups:
			return sqlerr.New(sqlerr.ReservedName, `%s cannot be followed into schema "%s"`, p, name.Schema).WithHint("Choose another with the option schema.")
		case sources[name] != nil:
			return sqlerr.New(sqlerr.DuplicateTable, `%s and %s would both be "%s"`, sources[name], p, name.Name).WithHint("Leave out the option schema.")
		case !ours && (old != nil || c.FindIndex(name) != nil):
			return duplicateTable(name.Name).WithHint("A subscription makes its own tables. Drop that one, or choose another place with the option schema.")
		}
		sources[name] = p
	}
	return nil
}

// Replica binds the copy of a published table. One that it replaces hands on its indexes,
// placement, comments and views, as far as their columns remain.
func Replica(s *catalog.Subscription, p *postgres.Published, rows format.Table, options Options) (*Change, error) {
	b := newFeedBinder(options)
	d := b.newDraft(ReplicaName(s, p))
	if !b.Catalog.HasSchema(d.Schema) {
		b.Catalog = b.Catalog.WithSchemas(append(b.Catalog.Schemas(), d.Schema))
	}
	for _, field := range p.Fields() {
		d.Columns, d.fromFile = append(d.Columns, catalog.Column{Name: field.Name, Type: field.Type}), append(d.fromFile, false)
	}
	d.Source = &catalog.Source{Subscription: s.ID, OID: p.OID, Layout: p.Layout(), Shape: p.Shape(), Storage: p.Storage(), Altered: p.Altered}
	old := b.Catalog.Find(d.name())
	if old != nil {
		if err := d.inherit(old.Table); err != nil {
			return nil, err
		}
		for on, text := range old.Comments {
			if on == "" || d.hasColumn(on) {
				d.comments = withComment(d.comments, on, text)
			}
		}
	}
	var keys []constraint
	for _, key := range p.SentKeys() {
		kind := ast.ConstrType_CONSTR_UNIQUE
		if key.Primary {
			kind = ast.ConstrType_CONSTR_PRIMARY
		}
		keys = append(keys, constraint{Constraint: &ast.Constraint{Contype: kind, Keys: nameNodes(key.Columns), Location: -1}})
	}
	t, err := b.establish(d, keys, nil)
	if err == nil && old != nil {
		err = b.dropOrphans(old, "", ast.DropBehavior_DROP_CASCADE)
	}
	if err != nil {
		return nil, err
	}
	from, change := b.scanFeed(rows), b.changed("COPY")
	change.Write, err = b.copyRows(t, from.node, values(from.columns))
	return change, err
}

func nameNodes(names []string) []*ast.Node {
	nodes := make([]*ast.Node, len(names))
	for i, name := range names {
		nodes[i] = &ast.Node{Node: &ast.Node_String_{String_: &ast.String{Sval: name}}}
	}
	return nodes
}

// inherit takes over what users have added to an earlier copy.
func (d *draft) inherit(old *catalog.Table) error {
	// move renumbers fields, and reports whether the table still has them all.
	move := func(fields *[]int) bool {
		*fields = slices.Clone(*fields)
		for i, field := range *fields {
			(*fields)[i] = slices.IndexFunc(d.Columns, func(c catalog.Column) bool { return c.Name == old.Columns[field].Name })
		}
		return !slices.Contains(*fields, -1)
	}
	moveOne := func(field *int) bool {
		fields := []int{*field}
		kept := move(&fields)
		*field = fields[0]
		return kept
	}
	d.Rules = old.Rules
	d.Indexes = keeping(old.Indexes, func(x *catalog.Index) bool { return !x.Unique && move(&x.Fields) && move(&x.Include) })
	d.Bitmaps = keeping(old.Bitmaps, func(x *catalog.Bitmap) bool { return moveOne(&x.Field) })
	d.SortBy = keeping(old.SortBy, func(key *catalog.SortKey) bool { return moveOne(&key.Field) })
	d.ForeignKeys = keeping(old.ForeignKeys, func(key *catalog.ForeignKey) bool { return move(&key.Fields) })
	if old.Hashing != nil {
		if d.Hashing = new(*old.Hashing); !move(&d.Hashing.Fields) {
			return sqlerr.New(sqlerr.InvalidTableDefinition, `table "%s" is distributed by a column that its source has lost`, d.Name)
		}
	}
	if old.Partitioning != nil {
		if d.Partitioning = new(*old.Partitioning); !moveOne(&d.Partitioning.Field) || d.Columns[d.Partitioning.Field].Type != d.Partitioning.Type {
			return sqlerr.New(sqlerr.InvalidTableDefinition, `the time column of table "%s" has changed in its source`, d.Name)
		}
		d.Columns[d.Partitioning.Field].NotNull = true
	}
	return nil
}

// keeping returns copies of the items that keep accepts, and may change.
func keeping[T any](items []T, keep func(*T) bool) (kept []T) {
	for _, item := range items {
		if keep(&item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// RelateReplicas declares the foreign keys among a subscription's tables, and lets go of
// those tables that are no longer published.
func RelateReplicas(s *catalog.Subscription, tables []postgres.Published, options Options) *Change {
	b := newFeedBinder(options)
	names := map[uint32]catalog.Name{}
	for i := range tables {
		names[tables[i].OID] = ReplicaName(s, &tables[i])
	}
	for _, r := range b.Catalog.All() {
		if b.Catalog.Follower(r) != nil && r.Table.Source.Subscription == s.ID && names[r.Table.Source.OID] != r.Name {
			d := draftOf(r)
			d.Source = &catalog.Source{Subscription: s.ID}
			b.put(d)
		}
	}
	for _, p := range tables {
		for _, key := range p.ForeignKeys {
			parent, published := names[key.Parent]
			d := draftOf(b.Catalog.Find(names[p.OID]))
			if !published || slices.ContainsFunc(d.ForeignKeys, func(known catalog.ForeignKey) bool {
				return known.Parent == parent && slices.Equal(fieldNames(&d.Table, known.Fields), key.Columns)
			}) {
				continue
			}
			// It is only a hint, so one whose columns are not all here is left out.
			if b.addForeignKey(d, constraint{Constraint: &ast.Constraint{
				FkAttrs: nameNodes(key.Columns), PkAttrs: nameNodes(key.ParentColumns), Pktable: &ast.RangeVar{Schemaname: parent.Schema, Relname: parent.Name, Location: -1},
			}}) == nil {
				b.put(d)
			}
		}
	}
	return b.changed("ALTER TABLE")
}

func followedTable(r *catalog.Relation, s *catalog.Subscription) error {
	return sqlerr.New(sqlerr.WrongObjectType, `table "%s" is a copy that subscription "%s" keeps`, r.Name.Name, s.Name).
		WithHint("Change its source. Here it takes only indexes that are not unique, foreign keys and options.")
}

// keepReplicas refuses a change of the catalog after which a replica would differ from its source.
func keepReplicas(before catalog.Catalog, c *Change) error {
	for _, s := range c.Catalog.Subscriptions() {
		for _, old := range before.Followed(s) {
			now := c.Catalog.Find(old.Name)
			if now == nil || now.Table == nil || now.Table.Source != old.Table.Source || !sameShape(old.Table, now.Table) ||
				now.Table.ID != old.Table.ID && !slices.ContainsFunc(c.Copies, func(w *Write) bool { return w.CopyOf == old.Table.ID }) {
				return followedTable(old, s)
			}
		}
	}
	return nil
}

func sameShape(a, b *catalog.Table) bool {
	unique := func(x *catalog.Index) bool { return x.Unique }
	return slices.EqualFunc(a.Columns, b.Columns, func(x, y catalog.Column) bool { return x.Name == y.Name && x.Type == y.Type }) &&
		slices.EqualFunc(keeping(a.Indexes, unique), keeping(b.Indexes, unique), func(x, y catalog.Index) bool {
			return x.Primary == y.Primary && slices.Equal(x.Fields, y.Fields)
		})
}
