package resttree

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A shape is all that decides a request's SQL.
type shape struct {
	user string
	// names is the path without its keys.
	names         string
	list, resumed bool
	depth, limit  int
}

// A route is a request whose names and keys have been understood.
type route struct {
	shape
	schema *schema
	steps  []step
	// arguments holds the keys of the steps, and then the one that a page resumes after.
	arguments []engine.Argument
}

// A step arrives at a table. All but the last of a list have a key.
type step struct {
	table *table
	by    *relationship // nil for the first
	// argument is the place of its key's first value.
	argument int
}

func (s *schema) resolve(user string, segments []segment, o options) (_ *route, err error) {
	r := &route{schema: s, shape: shape{user: user, list: len(segments)%2 == 1, depth: o.depth, limit: o.limit, resumed: o.given.Has(afterParameter)}}
	if !r.list && (r.resumed || o.given.Has(limitParameter)) {
		return nil, invalid("limit and after apply only to a list")
	}
	var at step
	for pair := range slices.Chunk(segments, 2) {
		name, list := pair[0].text(), len(pair) == 1
		if at.table == nil {
			at.table, err = r.findTable(name, list)
		} else if at.by, err = r.findRelationship(at.table, name, list); err == nil {
			at.table = at.by.target()
		}
		if err != nil {
			return nil, err
		}
		at.argument = len(r.arguments)
		r.steps, r.names = append(r.steps, at), r.names+name+"\x00"
		if !list {
			err = r.addKey(at.table, pair[1].key(len(at.table.key.Fields)), "Separate them with commas, and write a comma within a value as %2C.")
		} else if r.resumed {
			err = r.addKey(at.table, o.given[afterParameter], "Give ?after= once for each.")
		}
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *route) findTable(given string, list bool) (*table, error) {
	s := r.schema
	for _, name := range meantBy(given, list) {
		if relation := findRelation(s.catalog, name); !listed(relation) {
			continue
		} else if err := r.checkRight(relation); err != nil {
			return nil, err
		} else if s.tables[name] == nil {
			return nil, notFound(sqlerr.New(sqlerr.WrongObjectType, "%s %q has no key, so it has no path", relation.Kind(), name).
				WithHint("The REST tree serves tables and materialized views that have a primary key or a unique index."))
		}
		return s.tables[name], nil
	}
	readable := slices.DeleteFunc(slices.Sorted(maps.Keys(s.tables)), func(name string) bool { return !s.mayRead(r.user, s.tables[name]) })
	return nil, notFound(sqlerr.New(sqlerr.UndefinedTable, "table %q does not exist", given).Suggest(given, readable))
}

func (r *route) findRelationship(from *table, given string, list bool) (*relationship, error) {
	for _, name := range meantBy(given, list) {
		for _, found := range from.relationships {
			if found.name == name || found.longName == name {
				return found, r.checkRights(found)
			}
		}
		if rivals := from.leadingTo(name); len(rivals) > 0 {
			if !slices.ContainsFunc(rivals, func(rival *relationship) bool { return r.schema.mayFollow(r.user, rival) }) {
				return nil, r.checkRights(rivals[0])
			}
			return nil, r.offer(sqlerr.New(sqlerr.AmbiguousAlias, "table %q is related to %q in more than one way", from.name, name), rivals)
		}
	}
	return nil, notFound(r.offer(sqlerr.New(sqlerr.UndefinedObject, "table %q has no relationship %q", from.name, given), from.relationships))
}

// offer adds to an error the names of those relationships that the user may follow.
func (r *route) offer(err *sqlerr.Error, relationships []*relationship) error {
	var names []string
	for _, relationship := range relationships {
		if r.schema.mayFollow(r.user, relationship) {
			names = append(names, relationship.name)
		}
	}
	if names == nil {
		return err
	}
	return err.WithHint("Use one of: %s.", strings.Join(names, ", "))
}

// checkRight comes before the engine's own check, so that a refused request learns nothing
// of a table's key and causes no index.
func (r *route) checkRight(relation *catalog.Relation) error {
	if r.schema.catalog.Right(r.user, relation.Name) < catalog.SelectRight {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for table %s", relation.Name.Name)
	}
	return nil
}

func (r *route) checkRights(followed *relationship) error {
	for _, h := range followed.hops {
		if err := r.checkRight(h.to.Relation); err != nil {
			return err
		}
	}
	return nil
}

func (r *route) addKey(t *table, values []string, hint string) error {
	if fields := t.key.Fields; len(values) != len(fields) {
		return invalid("the key of %q is (%s), but the number of values is %d", t.name, strings.Join(t.columnNames(fields), ", "), len(values)).WithHint("%s", hint)
	}
	for i, declared := range t.keyTypes() {
		argument, err := engine.ParseArgument(declared, values[i], time.UTC)
		if err != nil {
			return sqlerr.From(err).WithDetail("It is given for the key column %q of %q.", t.Columns[t.key.Fields[i]].Name, t.name)
		}
		r.arguments = append(r.arguments, argument)
	}
	return nil
}

// keyTypes drops modifiers, so that a value is never rounded or cut to become another's key.
func (t *table) keyTypes() []types.Type {
	out := make([]types.Type, len(t.key.Fields))
	for i, field := range t.key.Fields {
		out[i] = t.Columns[field].Type.Bare()
	}
	return out
}
