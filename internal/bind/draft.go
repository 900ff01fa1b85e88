package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A draft is a table that is being defined or altered.
type draft struct {
	catalog.Table
	fromFile []bool            // see catalog.Relation
	view     *catalog.View     // nil unless the table is a materialized view's
	comments map[string]string // see catalog.Relation
	// values computes each column from a row of the table as it was. Only a table
	// whose rows may be copied has them.
	values []*expr.Expr
	// rewritten says that the rows must move to a table with a new id.
	rewritten bool
}

func (b *binder) newDraft(name catalog.Name) *draft {
	return &draft{Table: catalog.Table{ID: b.newTableID(), Schema: name.Schema, Name: name.Name}}
}

func (b *binder) newTableID() catalog.TableID { return catalog.TableID(b.NewID()) }

func draftOf(r *catalog.Relation) *draft {
	d := &draft{Table: *cloneTable(r.Table), fromFile: make([]bool, len(r.Columns)), view: r.View, comments: r.Comments}
	copy(d.fromFile, r.FromFile)
	return d
}

// cloneTable returns a table whose lists may be changed, but not the lists in those.
func cloneTable(t *catalog.Table) *catalog.Table {
	c := *t
	c.Columns, c.Indexes, c.ForeignKeys = slices.Clone(t.Columns), slices.Clone(t.Indexes), slices.Clone(t.ForeignKeys)
	c.Bitmaps, c.SortBy = slices.Clone(t.Bitmaps), slices.Clone(t.SortBy)
	if t.Partitioning != nil {
		c.Partitioning = new(*t.Partitioning)
	}
	return &c
}

func (d *draft) name() catalog.Name { return catalog.Name{Schema: d.Schema, Name: d.Name} }

// relation returns the table as it stands.
func (d *draft) relation() *catalog.Relation {
	t := cloneTable(&d.Table)
	return &catalog.Relation{Name: d.name(), Columns: t.Columns, FromFile: slices.Clone(d.fromFile), Table: t, View: d.view, Comments: d.comments}
}

// put enters a draft in the binder's catalog, which is the one the statement leaves.
func (b *binder) put(d *draft) *catalog.Table {
	r := d.relation()
	b.Catalog = b.Catalog.With(r)
	return r.Table
}

// changed returns the statement that makes the binder's catalog the database's.
func (b *binder) changed(tag string) *Change { return &Change{Catalog: &b.Catalog, Tag: tag} }

// field returns the position of the column that a name means.
func (d *draft) field(name string) (int, error) {
	return findField(storedColumns(&catalog.Relation{Columns: d.Columns, FromFile: d.fromFile}), name, d.Name)
}

func findField(columns []column, name, table string) (int, error) {
	switch found := matchName(columns, name); len(found) {
	case 0:
		return 0, sqlerr.New(sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, table).Suggest(name, columnNames(columns))
	case 1:
		return found[0], nil
	}
	return 0, ambiguousColumn(name)
}

// fieldNames returns the names of some of a table's columns.
func fieldNames(t *catalog.Table, fields []int) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = t.Columns[field].Name
	}
	return names
}

// copyRows returns the write that fills a new table with values computed from old rows.
func (b *binder) copyRows(to *catalog.Table, from plan.Node, row []*expr.Expr) (*Write, error) {
	p := b.project(from)
	columns := make([]column, len(row))
	for i, c := range to.Columns {
		value, err := b.coerce(row[i], c.Type, expr.Assignment)
		if err != nil {
			return nil, err
		}
		columns[i] = column{name: c.Name, value: p.add(c.Name, value).Ref()}
	}
	q, err := b.finish(&result{node: p.finish(), columns: columns})
	return &Write{Table: to, Query: q, Adds: true}, err
}

// findTable is findRelation for a statement that cannot act on a view.
func (b *binder) findTable(n *ast.RangeVar) (*catalog.Relation, error) {
	r := b.findRelation(n)
	switch {
	case r == nil:
		return nil, b.unknownTable(nil, n)
	case r.View != nil:
		return nil, notATable(n)
	}
	return r, nil
}

func notATable(n *ast.RangeVar) error {
	return sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a table`, n.Relname).At(int(n.Location))
}
