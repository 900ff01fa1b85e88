package resttree

import (
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
)

// spellOut returns a name that says which foreign key or link table r follows.
func (r *relationship) spellOut() string {
	switch h := r.hops[0]; {
	case r.backward:
		return r.target().name + "_back_via_" + h.to.name
	case len(r.hops) > 1:
		return r.target().name + "_via_" + h.to.name
	case h.towardsChild:
		return h.to.name + "_by_" + strings.Join(h.to.columnNames(h.right), "_")
	default:
		return strings.Join(h.from.columnNames(h.left), "_") + "_" + h.to.name
	}
}

// yields reports whether r leaves its target's name to any other relationship that wants
// it. So A_B decides what an A's Bs are, though B_A exists, and a tree is walked downwards.
func (r *relationship) yields() bool {
	return r.backward || !r.toMany() && r.target() == r.hops[0].from
}

// leadingTo returns the relationships to a table of some name.
func (t *table) leadingTo(name string) []*relationship {
	return slices.DeleteFunc(slices.Clone(t.relationships), func(r *relationship) bool { return r.target().name != name })
}

func (t *table) nameRelationships() {
	names, members := map[string]bool{}, map[string]bool{}
	for _, r := range t.relationships {
		names[r.target().name] = true
	}
	for _, r := range t.relationships {
		r.longName = claim(names, r.spellOut())
		r.name = r.target().name
		if slices.ContainsFunc(t.leadingTo(r.name), func(rival *relationship) bool { return rival != r && (r.yields() || !rival.yields()) }) {
			r.name = r.longName
		}
	}
	for _, c := range t.Columns {
		members[c.Name] = true
	}
	for _, r := range t.relationships {
		name := r.name
		if r.toMany() {
			name = t.listName(r)
		}
		r.member = claim(members, name, r.longName)
	}
}

// listName returns the usual spelling of a relationship's list.
func (t *table) listName(r *relationship) string {
	if r.name == r.longName {
		return r.name
	}
	return plural(r.name, func(name string) bool {
		return slices.ContainsFunc(t.relationships, func(other *relationship) bool { return other.target().name == name || other.longName == name })
	})
}

// plural adds an s to the name of a list, unless it has one or would become another name.
func plural(name string, taken func(string) bool) string {
	if strings.HasSuffix(name, "s") || taken(name+"s") {
		return name
	}
	return name + "s"
}

// claim takes the first choice that is free, or else adds underscores to the last.
func claim(taken map[string]bool, choices ...string) (name string) {
	for _, name = range choices {
		if !taken[name] {
			break
		}
	}
	for taken[name] {
		name += "_"
	}
	taken[name] = true
	return name
}

// meantBy returns what a name in a path may stand for, the likelier first.
func meantBy(name string, list bool) []string {
	if singular, cut := strings.CutSuffix(name, "s"); cut && list {
		return []string{name, singular}
	}
	return []string{name}
}

// isTaken reports whether a name at the start of a path is exactly that of a relation.
func (s *schema) isTaken(name string) bool { return listed(findRelation(s.catalog, name)) }

func listed(r *catalog.Relation) bool { return r != nil && !r.Hidden() && !r.Temporary() }
