package engine

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/types"
)

// firstOID is the least number that PostgreSQL gives to a user's object.
const firstOID = 16384

// objects is a catalog as PostgreSQL's would hold it: each thing has a number.
// That comes from its name, so it is the same in every statement, and is not stored.
type objects struct {
	searched    []string // for a name that has no schema
	schemas     []string
	schemaOIDs  map[string]int64
	classes     []*class
	constraints []*constraint
	byName      map[catalog.Name]*class
	byOID       map[int64]*class
	definitions map[int64]string
	taken       map[int64]bool
}

// A class is a table, a view or an index.
type class struct {
	oid      int64
	name     catalog.Name
	kind     string            // PostgreSQL's relkind
	relation *catalog.Relation // of an index, its table
	rule     int64             // of a view
	// These are of an index.
	table  *class
	index  catalog.Index
	method string
}

// A constraint is a primary key, a unique key or a foreign key.
type constraint struct {
	oid          int64
	name, kind   string // PostgreSQL's contype
	table        *class
	fields       []int
	index        int64
	parent       *class
	parentFields []int
}

func (a *attempt) objects() *objects {
	a.numbering.Do(func() { a.numbered = newObjects(a.snapshot.Catalog.Schemas(), a.relations(), a.tempSchema, a.path()) })
	return a.numbered
}

func newObjects(schemas []string, relations []*catalog.Relation, tempSchema string, path catalog.Path) *objects {
	o := &objects{
		searched: path.Searched("", tempSchema), schemaOIDs: map[string]int64{"pg_catalog": 11, catalog.Public: 2200},
		schemas: slices.Concat(systemSchemas, []string{catalog.Public, catalog.Lookups, tempSchema}, schemas),
		byName:  map[catalog.Name]*class{}, byOID: map[int64]*class{}, definitions: map[int64]string{}, taken: map[int64]bool{},
	}
	for _, schema := range o.schemas {
		o.schemaOIDs[schema] = cmp.Or(o.schemaOIDs[schema], o.number(schema))
	}
	for _, r := range relations {
		c := o.addClass(&class{name: r.Name, kind: map[string]string{"table": "r", "view": "v", "materialized view": "m"}[r.Kind()], relation: r})
		if r.View != nil {
			o.definitions[c.oid], c.rule = r.View.Definition(), o.number(r.Name.Schema, r.Name.Name, viewRule)
		}
		if r.Table != nil {
			o.addIndexes(c)
		}
	}
	for _, r := range relations {
		if r.Table != nil {
			o.addForeignKeys(o.byName[r.Name])
		}
	}
	return o
}

func (o *objects) number(path ...string) int64 {
	oid := firstOID + int64(crc32.ChecksumIEEE([]byte(strings.Join(path, "\x00")))>>2) // it fits a client's int32
	for o.taken[oid] {
		oid++
	}
	o.taken[oid] = true
	return oid
}

func (o *objects) addClass(c *class) *class {
	c.oid = o.number(c.name.Schema, c.name.Name)
	o.classes, o.byName[c.name], o.byOID[c.oid] = append(o.classes, c), c, c
	return c
}

func (o *objects) addIndexes(t *class) {
	r := t.relation
	for _, index := range r.Table.Indexes {
		if index.ForViews() {
			continue
		}
		method := "hash"
		if index.Ordered || index.Primary { // to clients, btree means that an index has an order
			method = "btree"
		}
		c, columns := o.addIndex(t, index, method), " ("+columnList(r, index.Fields)+")"
		if index.Primary {
			o.addConstraint(&constraint{name: index.Name, kind: "p", table: t, fields: index.Fields, index: c.oid}, "PRIMARY KEY"+columns)
		} else if index.Unique && !index.Ordered { // a constraint has no order to tell of
			o.addConstraint(&constraint{name: index.Name, kind: "u", table: t, fields: index.Fields, index: c.oid}, "UNIQUE"+columns)
		}
	}
	for _, bitmap := range r.Table.Bitmaps {
		o.addIndex(t, catalog.Index{Name: bitmap.Name, Fields: []int{bitmap.Field}}, "bitmap")
	}
}

func (o *objects) addIndex(t *class, index catalog.Index, method string) *class {
	c := o.addClass(&class{name: catalog.Name{Schema: t.name.Schema, Name: index.Name}, kind: "i", relation: t.relation, table: t, index: index, method: method})
	create, keys := "CREATE INDEX ", make([]string, len(index.Fields))
	if index.Unique {
		create = "CREATE UNIQUE INDEX "
	}
	for i := range keys {
		keys[i] = columnList(t.relation, index.Fields[i:i+1]) + [...]string{"", " DESC NULLS LAST", " NULLS FIRST", " DESC"}[c.option(i)]
	}
	o.definitions[c.oid] = create + expr.QuoteIdentifier(index.Name) + " ON " + qualified(t.name) + " USING " + method + " (" + strings.Join(keys, ", ") + ")"
	if len(index.Include) > 0 {
		o.definitions[c.oid] += " INCLUDE (" + columnList(t.relation, index.Include) + ")"
	}
	return c
}

// option returns a key column's indoption: 1 if it descends, plus 2 if NULLs come first.
func (c *class) option(key int) (bits int64) {
	descends := key < len(c.index.Descending) && c.index.Descending[key]
	if descends {
		bits = 1
	}
	if c.index.Ordered && c.index.NullsFirst[key] || !c.index.Ordered && descends {
		bits += 2
	}
	return bits
}

// indexFields returns an index's key, and then what it includes.
func (c *class) indexFields() []int { return slices.Concat(c.index.Fields, c.index.Include) }

func (o *objects) addForeignKeys(t *class) {
	for _, key := range t.relation.Table.ForeignKeys {
		c := &constraint{name: key.Name, kind: "f", table: t, fields: key.Fields, parent: o.byName[key.Parent]}
		if c.parent == nil {
			continue
		}
		for _, name := range key.ParentColumns {
			c.parentFields = append(c.parentFields, slices.IndexFunc(c.parent.relation.Columns, func(c catalog.Column) bool { return c.Name == name }))
		}
		if !slices.Contains(c.parentFields, -1) { // a replacement of the parent may lack a column
			c.index = o.uniqueIndex(c.parent, c.parentFields)
			o.addConstraint(c, "FOREIGN KEY ("+columnList(t.relation, c.fields)+") REFERENCES "+o.spell(c.parent)+"("+columnList(c.parent.relation, c.parentFields)+")")
		}
	}
}

// uniqueIndex returns the number of a unique index on just those fields, or 0.
func (o *objects) uniqueIndex(t *class, fields []int) int64 {
	if t.relation.Table == nil {
		return 0
	}
	for _, index := range t.relation.Table.Indexes {
		if index.Unique && slices.Equal(slices.Sorted(slices.Values(index.Fields)), slices.Sorted(slices.Values(fields))) {
			return o.byName[catalog.Name{Schema: t.name.Schema, Name: index.Name}].oid
		}
	}
	return 0
}

func (o *objects) addConstraint(c *constraint, definition string) {
	c.oid = o.number(c.table.name.Schema, c.table.name.Name, c.name)
	o.constraints, o.definitions[c.oid] = append(o.constraints, c), definition
}

func columnList(r *catalog.Relation, fields []int) string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = expr.QuoteIdentifier(r.Columns[field].Name)
	}
	return strings.Join(names, ", ")
}

func qualified(name catalog.Name) string {
	return expr.QuoteIdentifier(name.Schema) + "." + expr.QuoteIdentifier(name.Name)
}

// find returns what a name with no schema means.
func (o *objects) find(name string) *class {
	for _, schema := range o.searched {
		if c := o.byName[catalog.Name{Schema: schema, Name: name}]; c != nil {
			return c
		}
	}
	return nil
}

// spell returns the shortest SQL that names c.
func (o *objects) spell(c *class) string {
	if o.find(c.name.Name) == c {
		return expr.QuoteIdentifier(c.name.Name)
	}
	return qualified(c.name)
}

// systemOID numbers a system table, which pg_class leaves out, for casts to regclass.
func systemOID(name catalog.Name) int64 {
	if at := slices.Index(systemNames(), name); at >= 0 {
		return firstOID/2 + int64(at)
	}
	return 0
}

// NameOf implements expr.Objects.
func (a *attempt) NameOf(kind types.Reg, oid int64) string {
	o := a.objects()
	if kind == types.RegProc {
		return inputName(oid)
	} else if kind == types.RegNamespace {
		if at := slices.IndexFunc(o.schemas, func(schema string) bool { return o.schemaOIDs[schema] == oid }); at >= 0 {
			return expr.QuoteIdentifier(o.schemas[at])
		}
	} else if c := o.byOID[oid]; c != nil {
		return o.spell(c)
	} else if at := oid - firstOID/2; at >= 0 && at < int64(len(systemNames())) {
		return strings.TrimPrefix(qualified(systemNames()[at]), "pg_catalog.")
	}
	return ""
}

// OIDOf implements expr.Objects.
func (a *attempt) OIDOf(kind types.Reg, text string) int64 {
	o, parts := a.objects(), parse.Name(text)
	if len(parts) == 3 && parts[0] == DatabaseName {
		parts = parts[1:]
	}
	var c *class
	var system catalog.Name
	switch {
	case kind == types.RegNamespace && len(parts) == 1:
		return o.schemaOIDs[parts[0]]
	case kind == types.RegProc:
		return inputOID(strings.TrimPrefix(strings.Join(parts, "."), "pg_catalog."))
	case kind == types.RegNamespace:
	case len(parts) == 1:
		c, system = o.find(parts[0]), catalog.Name{Schema: "pg_catalog", Name: parts[0]}
	case len(parts) == 2:
		system = catalog.Name{Schema: parts[0], Name: parts[1]}
		c = o.byName[system]
	}
	if c != nil {
		return c.oid
	}
	return systemOID(system)
}

// Visible implements expr.Objects.
func (a *attempt) Visible(oid int64) bool {
	c := a.objects().byOID[oid]
	return c != nil && a.objects().find(c.name.Name) == c
}

// Definition implements expr.Objects.
func (a *attempt) Definition(oid int64, column int) string {
	if column == 0 {
		return a.objects().definitions[oid]
	}
	if c := a.objects().byOID[oid]; c != nil && column > 0 && column <= len(c.indexFields()) {
		return columnList(c.relation, c.indexFields()[column-1:column])
	}
	return ""
}

// Comment implements expr.Objects.
func (a *attempt) Comment(oid int64, column int) string {
	switch c := a.objects().byOID[oid]; {
	case c == nil || c.kind == "i" || column < 0 || column > len(c.relation.Columns):
		return ""
	case column == 0:
		return c.relation.Comments[""]
	default:
		return c.relation.Comments[c.relation.Columns[column-1].Name]
	}
}

// Keywords implements expr.Objects.
func (*attempt) Keywords() []string { return parse.Keywords() }

// Setting implements expr.Objects.
func (a *attempt) Setting(name string) (string, error) {
	p, err := findParameter(name)
	if err != nil {
		return "", err
	}
	return p.get(&a.settings), nil
}
