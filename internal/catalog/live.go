package catalog

import "slices"

// Live is what makes a View a materialized one, whose rows are its relation's Table.
type Live struct {
	// Build names one computing of the rows from nothing. It is 0 in a view that a
	// statement has just made or refreshed, until package liveview has laid it out.
	Build int64
	// Zone is the time zone in which the query is computed.
	Zone string
	// KeepsHistory says that the view ignores what retention drops.
	KeepsHistory bool
	// State is the hidden tables that its upkeep needs.
	State []*Table
}

// Live returns nil unless r is a materialized view.
func (r *Relation) Live() *Live {
	if r.View == nil {
		return nil
	}
	return r.View.Live
}

// WithLive returns a copy of a materialized view with another Live.
func (r *Relation) WithLive(live Live) *Relation {
	changed, view := *r, *r.View
	changed.View, view.Live = &view, &live
	return &changed
}

// Tables returns all that hold rows for r: its own, and then the hidden ones.
func (r *Relation) Tables() []*Table {
	switch {
	case r.Table == nil:
		return nil
	case r.View == nil:
		return []*Table{r.Table}
	}
	return append([]*Table{r.Table}, r.View.Live.State...)
}

// Beneath returns the names that a view reads, directly or through views that are not
// materialized.
func (c Catalog) Beneath(view *Relation) (names []Name) {
	pending := []*Relation{view}
	for i := 0; i < len(pending); i++ { // the list grows
		for _, name := range pending[i].View.Names() {
			if slices.Contains(names, name) {
				continue
			}
			names = append(names, name)
			if r := c.Find(name); r != nil && r.Table == nil {
				pending = append(pending, r)
			}
		}
	}
	return names
}

// LiveViews returns the materialized views, in order of name.
func (c Catalog) LiveViews() []*Relation {
	return c.matching(func(r *Relation) bool { return r.Live() != nil })
}
