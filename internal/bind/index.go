package bind

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func (b *binder) createIndex(n *ast.IndexStmt) (Statement, error) {
	const tag = "CREATE INDEX"
	at := int(n.Relation.Location)
	// The grammar fills in btree where no method is written.
	bitmap, ordered := n.AccessMethod == "bitmap", n.AccessMethod == "btree"
	if !bitmap && !ordered && n.AccessMethod != "hash" {
		return nil, sqlerr.Unsupported(`index method "%s"`, n.AccessMethod).WithHint("Leave USING out for an ordered index, or write USING hash for a join index or USING bitmap for an index of values.").At(at)
	}
	if err := refuse(at, feature{bitmap && n.Unique, "a unique bitmap index"}, feature{bitmap && len(n.IndexParams) > 1, "a bitmap index of several columns"},
		feature{n.WhereClause != nil, "a partial index"}, feature{!ordered && len(n.IndexIncludingParams) > 0, "INCLUDE in an index that has no order"},
		feature{!ordered && slices.ContainsFunc(indexElems(n.IndexParams), hasDirection), "a direction in an index that has no order"},
		feature{n.NullsNotDistinct, "NULLS NOT DISTINCT"}, feature{len(n.Options) > 0, "CREATE INDEX … WITH"}, feature{n.TableSpace != "", "TABLESPACE"}); err != nil {
		return nil, err
	}
	r, err := b.findTable(n.Relation)
	if view := b.findRelation(n.Relation); view != nil && view.Live() != nil {
		r, err = view, nil
	}
	if err != nil {
		return nil, err
	}
	if n.IfNotExists && b.nameTaken(catalog.Name{Schema: r.Name.Schema, Name: n.Idxname}) {
		return &Skipped{Tag: tag}, nil
	}
	change := b.changed(tag)
	return change, placed(b.redefine(change, r, func(d *draft) error {
		index, err := d.indexOn(indexElems(n.IndexParams))
		if err != nil {
			return err
		}
		if index.Ordered = ordered; ordered {
			for i, elem := range indexElems(n.IndexParams) {
				index.NullsFirst = append(index.NullsFirst, nullsComeFirst(elem.NullsOrdering, index.Descending[i]))
			}
			if index.Include, err = d.keyFields(indexElems(n.IndexIncludingParams)); err != nil {
				return err
			}
		}
		index.Name, index.Unique = n.Idxname, n.Unique
		if bitmap {
			return b.addBitmap(d, index)
		}
		err = b.addIndex(d, index, "idx")
		// Such an index can be added to each run later, so writers need not wait.
		d.rewritten = !n.Concurrent || ordered || n.Unique
		return err
	}), at)
}

func hasDirection(elem *ast.IndexElem) bool {
	return elem.Ordering > ast.SortByDir_SORTBY_DEFAULT || elem.NullsOrdering > ast.SortByNulls_SORTBY_NULLS_DEFAULT
}

func (b *binder) addBitmap(d *draft, index catalog.Index) error {
	err := b.nameIndex(d, &index, "idx")
	d.Bitmaps, d.rewritten = append(d.Bitmaps, catalog.Bitmap{Name: index.Name, Field: index.Fields[0]}), true
	return err
}

func (b *binder) dropIndexes(n *ast.DropStmt) (Statement, error) {
	var tables []catalog.Name
	dropped := map[catalog.Name][]string{}
	for _, object := range n.Objects {
		name := objectName(object)
		r := b.findIndex(name)
		switch {
		case r == nil && b.findRelation(name) != nil:
			return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not an index`, name.Relname)
		case r == nil && n.MissingOk:
			continue
		case r == nil:
			return nil, sqlerr.New(sqlerr.UndefinedObject, `index "%s" does not exist`, name.Relname)
		case r.Table.PrimaryKey() != nil && r.Table.PrimaryKey().Name == name.Relname:
			return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop index %s because it is the primary key of table %s", name.Relname, r.Name.Name).
				WithHint("Use ALTER TABLE ... DROP CONSTRAINT.")
		case dropped[r.Name] == nil:
			tables = append(tables, r.Name)
		}
		dropped[r.Name] = append(dropped[r.Name], name.Relname)
	}
	change := b.changed("DROP INDEX")
	for _, table := range tables {
		if err := b.redefine(change, b.Catalog.Find(table), func(d *draft) error {
			return b.dropFrom(d, "index "+strings.Join(dropped[table], ", "), n.Behavior, func() {
				d.Indexes = slices.DeleteFunc(d.Indexes, func(index catalog.Index) bool { return slices.Contains(dropped[table], index.Name) })
				d.Bitmaps = slices.DeleteFunc(d.Bitmaps, func(index catalog.Bitmap) bool { return slices.Contains(dropped[table], index.Name) })
			})
		}); err != nil {
			return nil, err
		}
	}
	return change, nil
}

func (b *binder) findIndex(n *ast.RangeVar) *catalog.Relation {
	for _, schema := range b.searchPath(n) {
		if r := b.Catalog.FindIndex(catalog.Name{Schema: schema, Name: n.Relname}); r != nil {
			return r
		}
	}
	return nil
}
