package catalog

import (
	"reflect"
	"slices"
)

// Merged returns another successor of base with the relations and schemas that c has added or
// replaced. It fails if the other's changes touch those, or the relations that are named.
func (c Catalog) Merged(base, other Catalog, named []Name) (_ Catalog, ok bool) {
	ours := c.matching(func(r *Relation) bool { return r != base.Find(r.Name) })
	for _, r := range ours {
		named = append(named, r.Name)
	}
	differsFrom := func(in Catalog) func(*Relation) bool {
		return func(r *Relation) bool { // a cluster decodes each catalog anew
			twin := in.Find(r.Name)
			return twin == nil || twin != r && !reflect.DeepEqual(twin.stored(), r.stored())
		}
	}
	for _, theirs := range slices.Concat(other.matching(differsFrom(base)), base.matching(differsFrom(other))) {
		if slices.ContainsFunc(named, theirs.concerns) || slices.ContainsFunc(ours, func(r *Relation) bool {
			return r.concerns(theirs.Name) || theirs.concerns(r.Name) || r.sharesIndexName(theirs)
		}) {
			return c, false
		}
	}
	for _, schema := range c.schemas {
		if base.HasSchema(schema) && !other.HasSchema(schema) {
			return c, false
		} else if !other.HasSchema(schema) {
			other = other.WithSchemas(append(other.Schemas(), schema))
		}
	}
	for _, r := range ours {
		other = other.With(r)
	}
	return other, true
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
	return r.Table != nil && slices.ContainsFunc(r.Table.Indexes, func(x Index) bool { return other.concerns(Name{r.Name.Schema, x.Name}) })
}
