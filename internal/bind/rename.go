package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func (b *binder) renameStatement(n *ast.RenameStmt) (Statement, error) {
	if n.RenameType == ast.ObjectType_OBJECT_MATVIEW {
		return b.renameLiveView(n)
	}
	ofColumn := n.RenameType == ast.ObjectType_OBJECT_COLUMN && n.RelationType == ast.ObjectType_OBJECT_TABLE
	if !ofColumn && n.RenameType != ast.ObjectType_OBJECT_TABLE {
		return nil, sqlerr.Unsupported("renaming anything but a table, its column or a materialized view")
	}
	r, err := b.alteredTable(n.Relation, n.MissingOk)
	switch {
	case r == nil:
		return &Skipped{Tag: alterTag}, err
	case ofColumn:
		err = b.renameColumn(r, n.Subname, n.Newname)
	default:
		err = b.renameTable(r, catalog.Name{Schema: r.Name.Schema, Name: n.Newname})
	}
	return b.changed(alterTag), placed(err, int(n.Relation.Location))
}

func (b *binder) renameLiveView(n *ast.RenameStmt) (Statement, error) {
	const tag = "ALTER MATERIALIZED VIEW"
	if n.MissingOk && b.findRelation(n.Relation) == nil {
		return &Skipped{Tag: tag}, nil
	}
	view, err := b.findLiveView(n.Relation)
	if err == nil {
		err = b.renameTable(view, catalog.Name{Schema: view.Name.Schema, Name: n.Newname})
	}
	return b.changed(tag), placed(err, int(n.Relation.Location))
}

func (b *binder) renameTable(r *catalog.Relation, to catalog.Name) error {
	if b.nameTaken(to) {
		return duplicateTable(to.Name)
	}
	if views := b.Catalog.Readers(r.Name); views != nil {
		return brokenView("rename table "+r.Name.Name, views[0])
	}
	if err := b.keepSubscribedName(r.Name); err != nil {
		return err
	}
	d := draftOf(r)
	d.Name = to.Name
	b.Catalog = b.Catalog.Without([]*catalog.Relation{r})
	b.put(d)
	b.redirectChildren(r.Name, func(key *catalog.ForeignKey) { key.Parent = to })
	return nil
}

func (b *binder) renameColumn(r *catalog.Relation, from, to string) error {
	d := draftOf(r)
	field, err := d.field(from)
	if err != nil {
		return err
	}
	if d.hasColumn(to) {
		return d.columnExists(to)
	}
	views := b.viewsUsing(r.Name, field)
	from, d.Columns[field].Name, d.fromFile[field] = d.Columns[field].Name, to, false
	b.put(d)
	// Under its new name, it may capture a view's reference to another column.
	if views = append(views, b.viewsUsing(r.Name, field)...); len(views) > 0 {
		return brokenView("rename column "+from+" of table "+d.Name, views[0])
	}
	b.redirectChildren(r.Name, func(key *catalog.ForeignKey) {
		if at := slices.Index(key.ParentColumns, from); at >= 0 {
			key.ParentColumns[at] = to
		}
	})
	return checkLookup(d)
}
