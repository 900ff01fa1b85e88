package catalog

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/tenondb/tenon/internal/lists"
)

// A difference is what one transaction has made of a catalog.
type difference struct {
	base, now Catalog
	// changed names the relations that were made, altered or dropped.
	changed []Name
	// followed names the views that have only followed a rename.
	followed []Name
	granted  []Name // the objects whose grants differ
}

func differenceOf(base, now Catalog) difference {
	d := difference{base: base, now: now}
	for _, r := range base.matching(func(r *Relation) bool { return now.Find(r.Name) == nil }) {
		d.changed = append(d.changed, r.Name)
	}
	asWritten := func(written, _ Name) Name { return written }
	for _, r := range now.All() {
		switch old := base.Find(r.Name); {
		case old == r || old != nil && old.equal(r): // a cluster decodes each catalog anew
		case old != nil && old.View != nil && r.View != nil && old.Following(asWritten).equal(r.Following(asWritten)):
			d.followed = append(d.followed, r.Name)
		default:
			d.changed = append(d.changed, r.Name)
		}
	}
	for _, g := range slices.Concat(base.grants, now.grants) {
		if slices.Contains(base.grants, g) != slices.Contains(now.grants, g) {
			d.granted = append(d.granted, g.On)
		}
	}
	return d
}

func (r *Relation) equal(other *Relation) bool { return reflect.DeepEqual(r.stored(), other.stored()) }

// dropsView reports whether a name was that of a view which is gone, and not just renamed.
func (d difference) dropsView(name Name) bool {
	old := d.base.Find(name)
	return old != nil && old.View != nil && d.now.Find(name) == nil && !slices.ContainsFunc(d.changed, func(other Name) bool {
		r := d.now.Find(other)
		return r != nil && r.View != nil && r.View.Text == old.View.Text
	})
}

func (d difference) bothDropView(other difference, name Name) bool {
	return d.dropsView(name) && other.dropsView(name)
}

// keepsColumns reports whether a table is still one, and the same to a view that only reads it.
func (d difference) keepsColumns(name Name) bool {
	old, r := d.base.Find(name), d.now.Find(name)
	return old != nil && r != nil && old.View == nil && r.View == nil && reflect.DeepEqual(old.stored().Columns, r.stored().Columns)
}

// agrees reports whether both have done the same to a name: dropped its view, or given its
// table the index that each one's materialized view needs.
func (d difference) agrees(other difference, name Name) bool {
	return d.bothDropView(other, name) || d.keepsColumns(name) && other.keepsColumns(name) && d.now.Find(name).equal(other.now.Find(name))
}

// disturbs reports whether d changes anything that the other's changes rest on.
func (d difference) disturbs(other difference) bool {
	for _, name := range d.changed {
		if d.agrees(other, name) {
			continue
		}
		if slices.Contains(other.changed, name) || slices.Contains(other.granted, name) ||
			slices.Contains(other.followed, name) && !d.dropsView(name) {
			return true
		}
		for _, theirs := range other.changed {
			r, ours := other.now.Find(theirs), d.now.Find(name)
			if r == nil {
				continue
			}
			needs := r.concerns(name) || r.Live() != nil && slices.Contains(other.now.Beneath(r), name)
			if needs && (r.Table != nil || !d.keepsColumns(name)) || ours != nil && ours.sharesIndexName(r) {
				return true
			}
		}
	}
	return slices.ContainsFunc(d.granted, func(on Name) bool {
		return slices.Contains(other.granted, on) && !d.bothDropView(other, on)
	}) ||
		slices.ContainsFunc(d.base.schemas, func(schema string) bool { return !d.now.HasSchema(schema) })
}

// SameSettings reports whether two catalogs differ at most in their relations, schemas and grants.
func (c Catalog) SameSettings(other Catalog) bool {
	same := func(a, b *Subscription) bool { return reflect.DeepEqual(a, b) }
	return c.secret == other.secret && slices.Equal(c.users, other.users) && reflect.DeepEqual(c.namedRules, other.namedRules) &&
		slices.EqualFunc(c.subscriptions, other.subscriptions, same) && slices.EqualFunc(c.dropping, other.dropping, same)
}

// Merged returns another successor of base with c's changes to relations, schemas and grants.
// It fails if c has changed more, or if the other's changes touch c's or the relations that are named.
func (c Catalog) Merged(base, other Catalog, named []Name) (_ Catalog, ok bool) {
	ours, theirs := differenceOf(base, c), differenceOf(base, other)
	if !c.SameSettings(base) || ours.disturbs(theirs) || theirs.disturbs(ours) || slices.ContainsFunc(theirs.changed, func(name Name) bool {
		r := cmp.Or(other.Find(name), base.Find(name))
		return slices.ContainsFunc(named, r.concerns)
	}) {
		return c, false
	}
	merged := other
	for _, schema := range c.schemas {
		if !merged.HasSchema(schema) {
			merged = merged.WithSchemas(append(merged.Schemas(), schema))
		}
	}
	for _, name := range ours.changed {
		if r := c.Find(name); r != nil {
			merged = merged.With(r)
		} else {
			merged = merged.Without([]*Relation{base.Find(name)})
		}
	}
	for _, name := range ours.followed {
		if view := other.Find(name); view != nil {
			merged = merged.With(view.Following(func(written, present Name) Name {
				was, _ := base.Find(name).View.Resolve(written)
				if is, _ := c.Find(name).View.Resolve(written); is != was {
					return is
				}
				return present
			}))
		}
	}
	isOurs := func(g Grant) bool { return slices.Contains(ours.granted, g.On) }
	kept, _ := lists.Partition(c.grants, isOurs)
	return merged.WithGrants(append(slices.DeleteFunc(other.Grants(), isOurs), kept...)), true
}

// concerns reports whether r has a name, or an index of it, or refers to it.
func (r *Relation) concerns(name Name) bool {
	if r.View != nil {
		if _, reads := r.View.Reads[name]; reads {
			return true
		}
	}
	return r.Name == name || r.Table != nil && (r.Name.Schema == name.Schema && r.Table.HasIndex(name.Name) ||
		slices.ContainsFunc(r.Table.ForeignKeys, func(key ForeignKey) bool { return key.Parent == name }))
}

func (r *Relation) sharesIndexName(other *Relation) bool {
	return r.Table != nil && (slices.ContainsFunc(r.Table.Indexes, func(x Index) bool { return other.concerns(Name{r.Name.Schema, x.Name}) }) ||
		slices.ContainsFunc(r.Table.Bitmaps, func(x Bitmap) bool { return other.concerns(Name{r.Name.Schema, x.Name}) }))
}
