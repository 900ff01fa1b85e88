package bind

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func (b *binder) createView(n *ast.ViewStmt) (Statement, error) {
	at := int(n.View.Location)
	if err := refuse(at, feature{len(n.Options) > 0, "CREATE VIEW … WITH"},
		feature{n.WithCheckOption > ast.ViewCheckOption_NO_CHECK_OPTION, "WITH CHECK OPTION"}); err != nil {
		return nil, err
	}
	view, err := b.newView(n.View, n.Query, texts(n.Aliases))
	if err != nil {
		return nil, err
	}
	switch old := b.Catalog.Find(view.Name); {
	case !b.nameTaken(view.Name):
	case !n.Replace || old == nil:
		return nil, duplicateTable(view.Name.Name).At(at)
	default:
		view.Comments, err = old.Comments, placed(checkReplacement(old, view), at)
	}
	b.Catalog = b.Catalog.With(view)
	return b.changed("CREATE VIEW"), err
}

// newView returns a view that is not yet in the catalog.
func (b *binder) newView(n *ast.RangeVar, query *ast.Node, aliases []string) (*catalog.Relation, error) {
	name, err := b.newName(n)
	if err != nil {
		return nil, err
	}
	if name.Schema == catalog.Lookups {
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "schema lookup holds only tables").At(int(n.Location))
	}
	b.definesView = true
	r, err := b.namedQuery(name, query, aliases)
	if err != nil {
		return nil, err
	}
	view := &catalog.Relation{Name: name, View: &catalog.View{Query: query.GetSelectStmt(), Aliases: aliases, Path: b.Path, Reads: b.reads}}
	view.Columns, view.FromFile = describeColumns(r.columns)
	if err := b.checkColumns(view.Columns); err != nil {
		return nil, err
	}
	if view.View.Text, err = catalog.SQL(view.View.Query); err != nil {
		return nil, placed(err, int(n.Location))
	}
	for read := range b.reads {
		if read.Schema == b.TempSchema {
			view.Name.Schema = b.TempSchema // it cannot outlast what it reads
		}
	}
	return view, nil
}

// checkReplacement lets a view only gain columns at its end.
func checkReplacement(old, view *catalog.Relation) error {
	if old.Table != nil {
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
