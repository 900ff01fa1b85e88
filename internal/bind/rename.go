package bind

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func (b *binder) renameStatement(n *ast.RenameStmt) (Statement, error) {
	switch keyword := objectKeyword(n.RenameType); {
	case keyword == "TABLE", keyword == "VIEW", keyword == "MATERIALIZED VIEW":
		return b.renameRelation(n, keyword)
	case keyword != "COLUMN" || n.RelationType != ast.ObjectType_OBJECT_TABLE:
		return nil, sqlerr.Unsupported("renaming anything but a table, its column or a view")
	}
	r, err := b.alteredTable(n.Relation, n.MissingOk)
	if r == nil {
		return &Skipped{Tag: alterTag}, err
	}
	return b.changed(alterTag), placed(b.renameColumn(r, n.Subname, n.Newname), int(n.Relation.Location))
}

// renameRelation lets ALTER TABLE rename a view too, as PostgreSQL does.
func (b *binder) renameRelation(n *ast.RenameStmt, keyword string) (Statement, error) {
	tag, at := "ALTER "+keyword, int(n.Relation.Location)
	r := b.findRelation(n.Relation)
	switch {
	case r == nil && n.MissingOk:
		return &Skipped{Tag: tag}, nil
	case r == nil:
		return nil, b.unknownTable(nil, n.Relation)
	case keyword != "TABLE" && !strings.EqualFold(r.Kind(), keyword):
		return nil, wrongKind(r, keyword).At(at)
	}
	to := catalog.Name{Schema: r.Name.Schema, Name: n.Newname}
	if b.nameTaken(to) {
		return nil, duplicateTable(to.Name).At(at)
	}
	if err := b.keepSubscribedName(r.Name); err != nil {
		return nil, placed(err, at)
	}
	renamed := *r
	if renamed.Name = to; r.Table != nil {
		renamed.Table = cloneTable(r.Table)
		renamed.Table.Name = to.Name
	}
	b.Catalog = b.Catalog.Without([]*catalog.Relation{r}).With(&renamed)
	for _, view := range b.Catalog.Readers(r.Name) {
		b.Catalog = b.Catalog.With(view.Following(func(_, present catalog.Name) catalog.Name {
			if present == r.Name {
				return to
			}
			return present
		}))
	}
	b.redirectChildren(r.Name, func(key *catalog.ForeignKey) { key.Parent = to })
	change := b.changed(tag)
	change.Renames = true
	return change, nil
}

func wrongKind(r *catalog.Relation, keyword string) *sqlerr.Error {
	return sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a %s`, r.Name.Name, strings.ToLower(keyword))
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
	d.comments = withComment(withComment(d.comments, to, d.comments[from]), from, "")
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
