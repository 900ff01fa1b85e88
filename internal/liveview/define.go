package liveview

import (
	"slices"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A Redefinition is a statement's change to the catalog.
type Redefinition struct {
	Before, After catalog.Catalog
	// SameRows holds the new tables that will have the rows for which the views are right.
	SameRows []catalog.TableID
	NewID    func() int64
	// KeepIndexes refuses the change if a view lacks an index after it.
	KeepIndexes bool
	// Renames says that only names have changed, so each view reads the rows that it did.
	Renames bool
}

// Fit returns the new catalog with all that its materialized views need: hidden tables
// and indexes. A view whose query now reads other rows is left to be built again.
func (r Redefinition) Fit() (catalog.Catalog, error) {
	names, err := inOrder(r.After)
	for i := 0; i < len(names) && err == nil; i++ {
		view := r.After.Find(names[i])
		differs := func(name catalog.Name) bool { return r.Before.Find(name) != r.After.Find(name) }
		if differs(view.Name) || slices.ContainsFunc(r.After.Beneath(view), differs) {
			err = r.fit(view)
		}
	}
	return r.After, err
}

// replaced reports whether a name has come to stand for other rows.
func (r *Redefinition) replaced(name catalog.Name) bool {
	switch was, is := r.Before.Find(name), r.After.Find(name); {
	case r.Renames:
		return false
	case was == nil || was.Kind() != is.Kind():
		return true
	case is.Table == nil:
		return was.View.Definition() != is.View.Definition()
	default:
		return was.Table.ID != is.Table.ID && !slices.Contains(r.SameRows, is.Table.ID)
	}
}

func (r *Redefinition) fit(view *catalog.Relation) error {
	p, err := compile(r.After, view)
	if err != nil {
		return err
	}
	live := *view.Live()
	if isNew := live.Build == 0; isNew || !p.fits(view) || slices.ContainsFunc(r.After.Beneath(view), r.replaced) {
		if live.KeepsHistory && !isNew {
			return sqlerr.New(sqlerr.DependentObjectsStillExist, `materialized view "%s" would have to be built again, and lose its history`, view.Name.Name).
				WithHint("Copy its rows to a table if you need them, and drop it first.")
		}
		live.Build, live.State = r.NewID(), nil
		for _, s := range p.hidden() {
			s.def.ID, s.def.Schema, s.def.Name = catalog.TableID(r.NewID()), view.Name.Schema, view.Name.Name
			live.State = append(live.State, new(s.def))
		}
		own := *view.Table
		own.ID, own.Columns = catalog.TableID(r.NewID()), p.own().def.Columns
		view = view.WithLive(live)
		view.Table, view.Columns = &own, own.Columns
	}
	p.attach(view)
	live.State = mapped(p.hidden(), func(s *source) *catalog.Table { return &s.def })
	r.After = r.After.With(view.WithLive(live))
	for _, s := range append(p.sources, p.own()) {
		name := catalog.Name{Schema: s.def.Schema, Name: s.def.Name}
		for _, index := range s.def.Indexes[len(r.After.Find(name).Table.Indexes):] {
			if r.KeepIndexes {
				return sqlerr.New(sqlerr.DependentObjectsStillExist, `cannot drop an index of "%s" that materialized view "%s" needs`, name.Name, view.Name.Name)
			}
			r.After = bind.WithIndex(r.After, name, index)
		}
	}
	return nil
}
