package engine

import (
	"iter"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/types"
)

// These are the tables of pg_catalog that describe users' relations, with the
// columns that clients read. An oid is a bigint, and a name or "char" is text.
func init() {
	defineSystemTable("pg_catalog.pg_namespace", "oid bigint, nspname text, nspowner bigint, nspacl text[]", listNamespaces)
	defineSystemTable("pg_catalog.pg_class", `oid bigint, relname text, relnamespace bigint, relkind text, relpersistence text, relnatts int2,
		relowner bigint, relam bigint, reltuples float4, relhasindex bool, relhastriggers bool, relreplident text,
		reltype bigint, reloftype bigint, reltablespace bigint, reltoastrelid bigint, relchecks int2,
		relhasrules bool, relhassubclass bool, relrowsecurity bool, relforcerowsecurity bool, relispartition bool,
		relacl text[], reloptions text[], relpartbound text, relpages int4`, listClasses)
	defineSystemTable("pg_catalog.pg_attribute", `attrelid bigint, attname text, attnum int2, atttypid bigint, atttypmod int4, attlen int2,
		attnotnull bool, atthasdef bool, attidentity text, attgenerated text, attisdropped bool, attcollation bigint,
		attstorage text, attcompression text, attstattarget int2, attacl text[]`, listAttributes)
	defineSystemTable("pg_catalog.pg_attrdef", "adrelid bigint, adnum int2, adbin text", listDefaults)
	defineSystemTable("pg_catalog.pg_index", `indexrelid bigint, indrelid bigint, indnatts int2, indnkeyatts int2, indisunique bool, indisprimary bool,
		indkey int2vector, indoption int2vector, indclass bigint[], indisvalid bool, indisready bool, indimmediate bool,
		indnullsnotdistinct bool, indisexclusion bool, indisclustered bool, indisreplident bool, indexprs text, indpred text`, listIndexClasses)
	defineSystemTable("pg_catalog.pg_constraint", `oid bigint, conname text, connamespace bigint, contype text, conrelid bigint, conindid bigint,
		conkey int2[], confrelid bigint, confkey int2[], confupdtype text, confdeltype text, confmatchtype text, conenforced bool, convalidated bool,
		condeferrable bool, condeferred bool, conperiod bool, conparentid bigint, contypid bigint, connoinherit bool, conislocal bool, coninhcount int2`, listConstraints)
	defineSystemTable("pg_catalog.pg_tables", "schemaname text, tablename text, tableowner text, hasindexes bool", func(a *attempt, add addRow) {
		for c := range a.classes("r") {
			add(textValue(c.name.Schema), textValue(c.name.Name), textValue(a.snapshot.Catalog.Owner(c.name)), types.BoolValue(hasIndex(c)))
		}
	})
	defineSystemTable("pg_catalog.pg_views", "schemaname text, viewname text, viewowner text, definition text", func(a *attempt, add addRow) {
		for c := range a.classes("v") {
			add(textValue(c.name.Schema), textValue(c.name.Name), textValue(a.snapshot.Catalog.Owner(c.name)), textValue(c.relation.View.Definition()))
		}
	})
	defineSystemTable("pg_catalog.pg_matviews", "schemaname text, matviewname text, matviewowner text, hasindexes bool, ispopulated bool, definition text", func(a *attempt, add addRow) {
		for c := range a.classes("m") {
			add(textValue(c.name.Schema), textValue(c.name.Name), textValue(a.snapshot.Catalog.Owner(c.name)), types.BoolValue(hasIndex(c)), types.BoolValue(true), textValue(c.relation.View.Definition()))
		}
	})
	defineSystemTable("pg_catalog.pg_description", "objoid bigint, classoid bigint, objsubid int4, description text", func(a *attempt, add addRow) {
		for c := range a.classes("rvm") {
			for column := range len(c.relation.Columns) + 1 {
				if text := a.Comment(c.oid, column); text != "" {
					add(intValue(c.oid), catalogOID("pg_class"), intValue(column), textValue(text))
				}
			}
		}
	})
	defineSystemTable("pg_catalog.pg_indexes", "schemaname text, tablename text, indexname text, indexdef text", func(a *attempt, add addRow) {
		for c := range a.classes("i") {
			add(textValue(c.name.Schema), textValue(c.table.name.Name), textValue(c.name.Name), textValue(a.Definition(c.oid, 0)))
		}
	})
}

// Values that the catalog is full of.
var (
	yes, no  = types.BoolValue(true), types.BoolValue(false)
	zero     = intValue(0)
	null     = types.Null
	owner    = intValue(expr.OwnerOID)
	userName = textValue(catalog.Superuser)
)

// classes gives those whose relkind is one of some letters.
func (a *attempt) classes(kinds string) iter.Seq[*class] {
	return func(yield func(*class) bool) {
		for _, c := range a.objects().classes {
			if strings.Contains(kinds, c.kind) && !yield(c) {
				return
			}
		}
	}
}

func listNamespaces(a *attempt, add addRow) {
	for _, schema := range a.objects().schemas {
		add(intValue(a.objects().schemaOIDs[schema]), textValue(schema), owner, null)
	}
}

func hasIndex(c *class) bool {
	return (c.kind == "r" || c.kind == "m") && len(c.relation.Table.Indexes)+len(c.relation.Table.Bitmaps) > 0
}

func listClasses(a *attempt, add addRow) {
	o, related := a.objects(), map[*class]bool{}
	for _, key := range o.constraints {
		if key.parent != nil { // psql looks for foreign keys only where there are triggers
			related[key.table], related[key.parent] = true, true
		}
	}
	for _, c := range o.classes {
		persistence, method, rows := "p", c.method, -1.0
		if c.relation.Temporary() {
			persistence = "t"
		}
		if c.kind == "r" || c.kind == "m" {
			method, rows = tableMethod, float64(float32(a.table(c.relation.Table.ID).Rows()))
		}
		add(intValue(c.oid), textValue(c.name.Name), intValue(o.schemaOIDs[c.name.Schema]), textValue(c.kind), textValue(persistence), intValue(len(c.columns())),
			intValue(a.userOID(a.snapshot.Catalog.Owner(c.relation.Name))), intValue(slices.Index(accessMethods, method)+1), types.Value{Float: rows}, types.BoolValue(hasIndex(c)), types.BoolValue(related[c]), textValue("d"),
			zero, zero, zero, zero, zero, no, no, no, no, no, a.accessList(c), null, null, zero)
	}
}

// accessList returns a relation's relacl, with what is granted on its whole schema.
// As in PostgreSQL, it is NULL until something is granted.
func (a *attempt) accessList(c *class) types.Value {
	const all = "arwdD"
	owner := a.snapshot.Catalog.Owner(c.name)
	item := func(grantee, rights string) types.Value {
		return textValue(grantee + "=" + rights + "/" + expr.QuoteIdentifier(owner))
	}
	items := []types.Value{item(expr.QuoteIdentifier(owner), all)}
	for _, g := range a.snapshot.Catalog.Grants() {
		if c.kind == "i" || g.User == owner || g.On != c.name && g.On != (catalog.Name{Schema: c.name.Schema}) {
			continue
		}
		grantee, rights := expr.QuoteIdentifier(g.User), all
		if g.User == catalog.Everyone {
			grantee = ""
		}
		if g.Right == catalog.SelectRight {
			rights = "r"
		}
		items = append(items, item(grantee, rights))
	}
	list := types.MakeArray(types.Of(types.Text), items)
	list.Null = len(items) == 1
	return list
}

func (c *class) columns() (columns []catalog.Column) {
	if c.kind != "i" {
		return c.relation.Columns
	}
	for _, field := range c.indexFields() {
		of := c.relation.Columns[field]
		columns = append(columns, catalog.Column{Name: of.Name, Type: of.Type, Elastic: of.Elastic})
	}
	return columns
}

// declaredType returns a column's type as its user knows it.
func declaredType(c catalog.Column) types.Type {
	if c.Elastic {
		return c.Type.Bare()
	}
	return c.Type
}

func listAttributes(a *attempt, add addRow) {
	for c := range a.classes("rvmi") {
		for field, column := range c.columns() {
			t, identity := declaredType(column), ""
			if column.Identity != nil && column.Identity.Always {
				identity = "a"
			} else if column.Identity != nil {
				identity = "d"
			}
			add(intValue(c.oid), textValue(column.Name), intValue(field+1), intValue(int64(t.OID())), intValue(t.Modifier()), intValue(int(t.Size())),
				types.BoolValue(column.NotNull), types.BoolValue(column.Default != ""), textValue(identity), textValue(""), no, zero,
				textValue("p"), textValue(""), null, null)
		}
	}
}

func listDefaults(a *attempt, add addRow) {
	for c := range a.classes("r") {
		for field, column := range c.columns() {
			if column.Default != "" {
				add(intValue(c.oid), intValue(field+1), textValue(column.Default))
			}
		}
	}
}

// columnNumbers makes an array of fields, counted from 1. It is NULL if there are none.
func columnNumbers(fields []int) types.Value {
	var numbers []types.Value
	for _, field := range fields {
		numbers = append(numbers, intValue(field+1))
	}
	array := types.MakeArray(types.Of(types.Int2), numbers)
	array.Null = fields == nil
	return array
}

func listIndexClasses(a *attempt, add addRow) {
	for c := range a.classes("i") {
		width := len(c.index.Fields)
		options := make([]types.Value, width)
		for i := range options {
			options[i].Int = c.option(i)
		}
		add(intValue(c.oid), intValue(c.table.oid), intValue(len(c.indexFields())), intValue(width), types.BoolValue(c.index.Unique), types.BoolValue(c.index.Primary),
			columnNumbers(c.indexFields()), types.MakeArray(types.Of(types.Int2), options), types.MakeArray(types.Of(types.Int8), make([]types.Value, width)),
			yes, yes, yes, no, no, no, no, null, null)
	}
}

func listConstraints(a *attempt, add addRow) {
	o := a.objects()
	for _, c := range o.constraints {
		parent, action, match, enforced := zero, textValue(" "), textValue(" "), yes
		if c.parent != nil {
			parent, action, match, enforced = intValue(c.parent.oid), textValue("a"), textValue("s"), no
		}
		add(intValue(c.oid), textValue(c.name), intValue(o.schemaOIDs[c.table.name.Schema]), textValue(c.kind), intValue(c.table.oid), intValue(c.index),
			columnNumbers(c.fields), parent, columnNumbers(c.parentFields), action, action, match, enforced, enforced, no, no, no, zero, zero, yes, yes, zero)
	}
}
