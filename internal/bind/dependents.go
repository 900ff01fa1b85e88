package bind

import (
	"maps"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A view holds its query as written, so a change to a table's columns must leave each of
// its names meaning what it did.

// A watch finds out whether a query refers to one column of a table.
type watch struct {
	table catalog.Name
	field int
	used  bool
}

// use notes that a query refers to the columns, by name, by * or by position.
func use(columns ...column) {
	for _, c := range columns {
		if c.watch != nil {
			c.watch.used = true
		}
	}
}

// rebind binds a view by itself, in the catalog as it stands. The watch may be nil.
func (b *binder) rebind(view *catalog.Relation, w *watch) (*result, error) {
	fresh := newBinder(b.Options)
	fresh.watch = w
	return fresh.readView(view)
}

// viewsUsing returns the views that refer to a column, or cannot be shown not to.
func (b *binder) viewsUsing(table catalog.Name, field int) []*catalog.Relation {
	var views []*catalog.Relation
	for _, view := range b.Catalog.Readers(table) {
		w := &watch{table: table, field: field}
		if _, err := b.rebind(view, w); err != nil || w.used {
			views = append(views, view)
		}
	}
	return views
}

// withdrawColumn readies the views of a table for the loss of one of its columns.
func (b *binder) withdrawColumn(table catalog.Name, field int, dropped string, behavior ast.DropBehavior) error {
	views := b.viewsUsing(table, field)
	if views != nil && behavior != ast.DropBehavior_DROP_CASCADE {
		return stillNeeded(dropped, views[0].Kind()+" "+views[0].Name.Name)
	}
	if err := b.dropRelations(views, behavior); err != nil {
		return err
	}
	for _, view := range b.Catalog.Readers(table) {
		if width := view.View.Reads[table]; field < width {
			b.Catalog = b.Catalog.With(seeingColumns(view, table, width-1))
		}
	}
	return nil
}

// seeingColumns returns a copy of a view that sees so many columns of a relation.
func seeingColumns(view *catalog.Relation, of catalog.Name, width int) *catalog.Relation {
	r, v := *view, *view.View
	r.View, v.Reads = &v, maps.Clone(v.Reads)
	v.Reads[of] = width
	return &r
}

// refitViews fits the views of a table to its replacement. Each must give columns
// of the same names, from as many of the table's as it saw, or else from all.
func (b *binder) refitViews(table *catalog.Relation) error {
	pending := b.Catalog.Readers(table.Name)
	for _, view := range pending { // first, as these may read each other
		b.Catalog = b.Catalog.With(seeingColumns(view, table.Name, min(view.View.Reads[table.Name], len(table.Columns))))
	}
	for len(pending) > 0 {
		// One that fails may only be waiting for another to be fitted.
		var failed []*catalog.Relation
		for _, view := range pending {
			view = b.Catalog.Find(view.Name)
			if !b.refit(view) && !b.refit(seeingColumns(view, table.Name, len(table.Columns))) {
				failed = append(failed, view)
			}
		}
		if len(failed) == len(pending) {
			return brokenView("replace table "+table.Name.Name, failed[0])
		}
		pending = failed
	}
	views := b.Catalog.Readers(table.Name)
	for i := 0; i < len(views); i++ { // the list grows by the views of those
		if !b.refit(views[i]) {
			return brokenView("replace table "+table.Name.Name, views[i])
		}
		for _, reader := range b.Catalog.Readers(views[i].Name) {
			if !slices.ContainsFunc(views, func(view *catalog.Relation) bool { return view.Name == reader.Name }) {
				views = append(views, reader)
			}
		}
	}
	return nil
}

// refit enters a view with the types that it now has, if its columns keep their names.
func (b *binder) refit(view *catalog.Relation) bool {
	r, err := b.rebind(view, nil)
	if err != nil || !slices.Equal(columnNames(r.columns), columnNames(storedColumns(view))) {
		return false
	}
	fitted := *view
	fitted.Columns, fitted.FromFile = describeColumns(r.columns)
	b.Catalog = b.Catalog.With(&fitted)
	return true
}

func brokenView(action string, view *catalog.Relation) error {
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot %s because view %s depends on it", action, view.Name.Name).
		WithHint("Drop the view, and create it again afterwards.")
}

func stillNeeded(dropped, dependent string) error {
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop %s because other objects depend on it", dropped).
		WithDetail("%s depends on %s", dependent, dropped).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
}
