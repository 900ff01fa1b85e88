package bind

import (
	"cmp"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func duplicateTable(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.DuplicateTable, `relation "%s" already exists`, name)
}

// tableToCreate returns an empty draft for CREATE TABLE; nil if the statement is to be skipped.
func (b *binder) tableToCreate(n *ast.RangeVar, ifNotExists bool, options []*ast.Node) (*draft, error) {
	at := int(n.Location)
	replace, _ := parse.OrReplace(options)
	name, err := b.newName(n)
	switch old := b.Catalog.Find(name); {
	case err != nil:
		return nil, err
	case replace && ifNotExists:
		return nil, sqlerr.New(sqlerr.SyntaxError, "OR REPLACE cannot be used with IF NOT EXISTS").At(at)
	case !b.nameTaken(name):
	case ifNotExists:
		return nil, nil
	case !replace || old == nil:
		return nil, duplicateTable(name.Name).At(at)
	case old.View != nil:
		return nil, notATable(n)
	}
	return b.newDraft(name), nil
}

// establish enters a new table, which has its columns, in the place of any namesake.
func (b *binder) establish(d *draft, constraints []constraint, options []*ast.Node) (*catalog.Table, error) {
	if err := b.checkColumns(d.Columns); err != nil {
		return nil, err
	}
	if err := b.addConstraints(d, constraints); err != nil {
		return nil, err
	}
	if err := b.keyLookup(d); err != nil {
		return nil, err
	}
	_, options = parse.OrReplace(options)
	if err := cmp.Or(d.setOptions(options), d.checkPartitioning(), d.checkHashing()); err != nil {
		return nil, err
	}
	return b.put(d), b.refitViews(d.relation())
}

func (b *binder) createTable(n *ast.CreateStmt) (Statement, error) {
	const tag = "CREATE TABLE"
	at := int(n.Relation.Location)
	if err := refuse(at,
		feature{n.Partbound != nil || n.Partspec != nil, "PARTITION"}, feature{len(n.InhRelations) > 0, "INHERITS"},
		feature{n.OfTypename != nil, "CREATE TABLE … OF"}, feature{n.Oncommit > ast.OnCommitAction_ONCOMMIT_PRESERVE_ROWS, "ON COMMIT"},
		feature{n.Tablespacename != "", "TABLESPACE"}, feature{n.AccessMethod != "", "CREATE TABLE … USING"},
	); err != nil {
		return nil, err
	}
	d, err := b.tableToCreate(n.Relation, n.IfNotExists, n.Options)
	if d == nil {
		return &Skipped{Tag: tag}, err
	}
	var constraints []constraint
	for _, node := range n.TableElts {
		switch element := node.Node.(type) {
		case *ast.Node_Constraint:
			constraints = append(constraints, constraint{Constraint: element.Constraint})
		case *ast.Node_ColumnDef:
			keys, err := b.addColumn(d, element.ColumnDef)
			if err != nil {
				return nil, err
			}
			constraints = append(constraints, keys...)
		default:
			return nil, unsupportedNode(node)
		}
	}
	_, err = b.establish(d, constraints, n.Options)
	return b.changed(tag), placed(err, at)
}

func (b *binder) checkColumns(columns []catalog.Column) error {
	seen := make(map[string]bool, len(columns))
	for _, c := range columns {
		if seen[c.Name] {
			return duplicateColumn(c.Name)
		}
		seen[c.Name] = true
	}
	return b.checkWidth(len(columns))
}

func duplicateColumn(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, name)
}

// namedQuery binds the query of a new table or view, whose first columns take the aliases.
func (b *binder) namedQuery(name catalog.Name, query *ast.Node, aliases []string) (*result, error) {
	r, err := b.subselect(nil, query)
	if err != nil {
		return nil, err
	}
	if r.columns, err = rename(r.columns, aliases, "relation", name.Name); err != nil {
		return nil, sqlerr.New(sqlerr.SyntaxError, "too many column names were specified")
	}
	return r, nil
}

// describeColumns returns a query's columns as those of a catalog.Relation.
func describeColumns(columns []column) (described []catalog.Column, fromFile []bool) {
	for _, c := range columns {
		described = append(described, catalog.Column{Name: c.name, Type: c.value.Type, Elastic: c.value.Type.HasScale() && !c.declared})
		fromFile = append(fromFile, c.fromFile)
	}
	return described, fromFile
}

func (b *binder) createTableAs(n *ast.CreateTableAsStmt) (Statement, error) {
	const tag = "CREATE TABLE AS"
	if n.Objtype == ast.ObjectType_OBJECT_MATVIEW {
		return b.createLiveView(n)
	}
	into := n.Into
	at := int(into.Rel.Location)
	if err := refuse(at,
		feature{into.OnCommit > ast.OnCommitAction_ONCOMMIT_PRESERVE_ROWS, "ON COMMIT"},
		feature{into.TableSpaceName != "", "TABLESPACE"}, feature{into.AccessMethod != "", "CREATE TABLE … USING"},
	); err != nil {
		return nil, err
	}
	d, err := b.tableToCreate(into.Rel, n.IfNotExists, into.Options)
	if d == nil {
		return &Skipped{Tag: tag}, err
	}
	r, err := b.namedQuery(d.name(), n.Query, texts(into.ColNames))
	if err == nil && d.Schema == catalog.Lookups {
		r, err = b.convert(r, slices.Repeat([]types.Type{textType}, len(r.columns)), expr.Explicit)
	}
	if err != nil {
		return nil, err
	}
	d.Columns, d.fromFile = describeColumns(r.columns)
	for i := range d.Columns {
		d.Columns[i].Type.Reg = 0 // the catalog's types are not stored
	}
	table, err := b.establish(d, nil, into.Options)
	if err != nil {
		return nil, placed(err, at)
	}
	change := b.changed(tag)
	if !into.SkipData {
		change.Tag, change.Write = "SELECT", &Write{Table: table, Adds: true}
		change.Write.Query, err = b.finish(r)
	}
	return change, err
}
