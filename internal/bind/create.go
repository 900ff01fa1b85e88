package bind

import (
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// newName returns the full name of a relation that is to be made.
func (b *binder) newName(n *ast.RangeVar) (catalog.Name, error) {
	at := int(n.Location)
	temporary := n.Relpersistence == "t"
	switch {
	case n.Catalogname != "":
		return catalog.Name{}, sqlerr.Unsupported("a reference to another database").At(at)
	case n.Schemaname == tempAlias || n.Schemaname == "" && temporary:
		return catalog.Name{Schema: b.TempSchema, Name: n.Relname}, nil
	case n.Schemaname != "" && n.Schemaname != catalog.Public:
		return catalog.Name{}, unknownSchema(n.Schemaname).At(at)
	case temporary:
		return catalog.Name{}, sqlerr.New(sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema").At(at)
	}
	return catalog.Name{Schema: catalog.Public, Name: n.Relname}, nil
}

func duplicateTable(n *ast.RangeVar) error {
	return sqlerr.New(sqlerr.DuplicateTable, `relation "%s" already exists`, n.Relname).At(int(n.Location))
}

// taken answers a CREATE TABLE whose name is in use.
func taken(n *ast.RangeVar, ifNotExists bool, tag string) (Statement, error) {
	if ifNotExists {
		return &Skipped{Tag: tag}, nil
	}
	return nil, duplicateTable(n)
}

func (b *binder) createTable(n *ast.CreateStmt) (Statement, error) {
	at := int(n.Relation.Location)
	if err := refuse(at,
		feature{n.Partbound != nil || n.Partspec != nil, "PARTITION"}, feature{len(n.InhRelations) > 0, "INHERITS"},
		feature{n.OfTypename != nil, "CREATE TABLE … OF"}, feature{len(n.Options) > 0, "CREATE TABLE … WITH"},
		feature{n.Oncommit > ast.OnCommitAction_ONCOMMIT_PRESERVE_ROWS, "ON COMMIT"},
		feature{n.Tablespacename != "", "TABLESPACE"}, feature{n.AccessMethod != "", "CREATE TABLE … USING"},
	); err != nil {
		return nil, err
	}
	name, err := b.newName(n.Relation)
	if err != nil {
		return nil, err
	}
	if b.Catalog.Find(name) != nil {
		return taken(n.Relation, n.IfNotExists, "CREATE TABLE")
	}
	columns, err := each(n.TableElts, columnDefinition)
	if err != nil {
		return nil, err
	}
	b.newTable(catalog.Relation{Name: name, Columns: columns})
	return b.changed("CREATE TABLE"), placed(b.checkColumns(columns), at)
}

func columnDefinition(node *ast.Node) (catalog.Column, error) {
	if constraint := node.GetConstraint(); constraint != nil {
		return catalog.Column{}, unsupportedConstraint(constraint)
	}
	def := node.GetColumnDef()
	if def == nil {
		return catalog.Column{}, unsupportedNode(node)
	}
	at := int(def.Location)
	err := refuse(at, feature{def.Compression != "", "COMPRESSION"}, feature{def.StorageName != "", "STORAGE"}, feature{len(def.Fdwoptions) > 0, "OPTIONS"})
	if err == nil && def.CollClause != nil {
		err = checkCollation(def.CollClause)
	}
	if err != nil {
		return catalog.Column{}, err
	}
	c, nullable := catalog.Column{Name: def.Colname}, false
	for _, node := range def.Constraints {
		switch constraint := node.GetConstraint(); constraint.Contype {
		case ast.ConstrType_CONSTR_NOTNULL:
			c.NotNull = true
		case ast.ConstrType_CONSTR_NULL:
			nullable = true
		default:
			return c, unsupportedConstraint(constraint)
		}
	}
	if c.NotNull && nullable {
		return c, sqlerr.New(sqlerr.SyntaxError, `conflicting NULL/NOT NULL declarations for column "%s"`, c.Name).At(at)
	}
	t, err := typeOf(def.TypeName)
	c.Type, c.Resolution, c.Elastic = t.Type, t.resolution, t.HasScale() && len(def.TypeName.Typmods) == 0
	return c, err
}

func unsupportedConstraint(c *ast.Constraint) error {
	name := strings.TrimPrefix(strings.TrimPrefix(c.Contype.String(), "CONSTR_"), "ATTR_")
	switch name {
	case "PRIMARY", "FOREIGN":
		name += " KEY"
	case "NOTNULL":
		name = "NOT NULL as a table constraint"
	}
	return sqlerr.Unsupported("%s", strings.ReplaceAll(name, "_", " ")).At(int(c.Location))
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

// relationOf binds the query of a new table or view, and describes its columns.
func (b *binder) relationOf(name catalog.Name, query *ast.Node, aliases []string) (catalog.Relation, *result, error) {
	relation := catalog.Relation{Name: name}
	r, err := b.subselect(nil, query)
	if err != nil {
		return relation, nil, err
	}
	columns, err := rename(r.columns, aliases, "relation", name.Name)
	if err != nil {
		return relation, nil, sqlerr.New(sqlerr.SyntaxError, "too many column names were specified")
	}
	for _, c := range columns {
		relation.Columns = append(relation.Columns, catalog.Column{Name: c.name, Type: c.value.Type, Elastic: c.value.Type.HasScale() && !c.declared})
		relation.FromFile = append(relation.FromFile, c.fromFile)
	}
	return relation, r, b.checkColumns(relation.Columns)
}

func (b *binder) createTableAs(n *ast.CreateTableAsStmt) (Statement, error) {
	into := n.Into
	if err := refuse(int(into.Rel.Location),
		feature{n.Objtype == ast.ObjectType_OBJECT_MATVIEW, "CREATE MATERIALIZED VIEW"},
		feature{len(into.Options) > 0, "CREATE TABLE … WITH"},
		feature{into.OnCommit > ast.OnCommitAction_ONCOMMIT_PRESERVE_ROWS, "ON COMMIT"},
		feature{into.TableSpaceName != "", "TABLESPACE"}, feature{into.AccessMethod != "", "CREATE TABLE … USING"},
	); err != nil {
		return nil, err
	}
	name, err := b.newName(into.Rel)
	if err != nil {
		return nil, err
	}
	if b.Catalog.Find(name) != nil {
		return taken(into.Rel, n.IfNotExists, "CREATE TABLE AS")
	}
	relation, r, err := b.relationOf(name, n.Query, texts(into.ColNames))
	if err != nil {
		return nil, err
	}
	t := b.newTable(relation)
	change := b.changed("CREATE TABLE AS")
	if !into.SkipData {
		change.Tag, change.Write = "SELECT", &Write{Table: t, Adds: true}
		change.Write.Query, err = b.finish(r)
	}
	return change, err
}

func (b *binder) changed(tag string) *Change { return &Change{Catalog: &b.Catalog, Tag: tag} }

func (b *binder) newTable(r catalog.Relation) *catalog.Table {
	r.Table = &catalog.Table{ID: catalog.TableID(b.NewID()), Schema: r.Name.Schema, Name: r.Name.Name, Columns: r.Columns}
	b.Catalog = b.Catalog.With(&r)
	return r.Table
}

func (b *binder) createView(n *ast.ViewStmt) (Statement, error) {
	at := int(n.View.Location)
	if err := refuse(at, feature{len(n.Options) > 0, "CREATE VIEW … WITH"},
		feature{n.WithCheckOption > ast.ViewCheckOption_NO_CHECK_OPTION, "WITH CHECK OPTION"}); err != nil {
		return nil, err
	}
	name, err := b.newName(n.View)
	if err != nil {
		return nil, err
	}
	view, _, err := b.relationOf(name, n.Query, texts(n.Aliases))
	if err != nil {
		return nil, err
	}
	view.View = &catalog.View{Query: n.Query.GetSelectStmt(), Aliases: texts(n.Aliases), Reads: b.reads}
	for read := range b.reads {
		if read.Schema == b.TempSchema {
			view.Name.Schema = b.TempSchema // it cannot outlast what it reads
		}
	}
	switch old := b.Catalog.Find(view.Name); {
	case old == nil:
	case !n.Replace:
		return nil, duplicateTable(n.View)
	default:
		err = placed(checkReplacement(old, &view), at)
	}
	b.Catalog = b.Catalog.With(&view)
	return b.changed("CREATE VIEW"), err
}

// checkReplacement lets a view only gain columns at its end.
func checkReplacement(old, view *catalog.Relation) error {
	if old.View == nil {
		return sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a view`, old.Name.Name)
	}
	if len(view.Columns) < len(old.Columns) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, was := range old.Columns {
		switch c := view.Columns[i]; {
		case c.Name != was.Name:
			return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot change name of view column "%s" to "%s"`, was.Name, c.Name)
		case c.Type.Name() != was.Type.Name():
			return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot change data type of view column "%s" from %s to %s`, c.Name, was.Type, c.Type)
		}
	}
	return nil
}
