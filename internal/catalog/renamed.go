package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A view keeps its query as written when a relation is renamed, so no name in it can be
// captured, and two transactions can rename two of its tables at once.

// Resolve returns the relation that the query means by a name, if it reads one by that.
func (v *View) Resolve(written Name) (_ Name, reads bool) {
	if present, renamed := v.Renamed[written]; renamed {
		return present, true
	}
	_, reads = v.Reads[written]
	return written, reads && v.written(written) == written
}

// written is the reverse of Resolve.
func (v *View) written(present Name) Name {
	for written, name := range v.Renamed {
		if name == present {
			return written
		}
	}
	return present
}

// Following returns a copy of a view whose relations go by the names that rename gives.
func (r *Relation) Following(rename func(written, present Name) Name) *Relation {
	changed, view := *r, *r.View
	changed.View, view.Reads, view.Renamed = &view, map[Name]int{}, map[Name]Name{}
	for present, width := range r.View.Reads {
		written := r.View.written(present)
		name := rename(written, present)
		if view.Reads[name] = width; name != written {
			view.Renamed[written] = name
		}
	}
	return &changed
}

// Definition returns the query for a person to read, with its relations' present names.
func (v *View) Definition() string {
	if len(v.Renamed) == 0 && v.Path == nil {
		return v.Text
	}
	query := proto.CloneOf(v.Query)
	v.respell(query.ProtoReflect(), nil)
	if sql, err := SQL(query); err == nil {
		return sql
	}
	return v.Text
}

// respell gives each renamed relation its present name, and its old one as an alias.
// It writes out the schemas that a search path gave.
func (v *View) respell(m protoreflect.Message, ctes []string) {
	var with *ast.WithClause
	switch n := m.Interface().(type) {
	case *ast.SelectStmt:
		with = n.WithClause
		all := slices.Clone(ctes)
		for _, cte := range with.GetCtes() {
			all = append(all, cte.GetCommonTableExpr().Ctename)
		}
		for i, cte := range with.GetCtes() {
			if with.Recursive {
				v.respell(cte.ProtoReflect(), all)
			} else {
				v.respell(cte.ProtoReflect(), all[:len(ctes)+i])
			}
		}
		ctes = all
	case *ast.RangeVar:
		present, reads := v.find(n.Schemaname, n.Relname)
		if !reads || n.Schemaname == "" && slices.Contains(ctes, n.Relname) {
			break
		}
		if n.Alias == nil && n.Relname != present.Name {
			n.Alias = &ast.Alias{Aliasname: n.Relname}
		}
		if n.Relname = present.Name; n.Schemaname == "" && (v.Path != nil || slices.Contains(ctes, n.Relname)) {
			n.Schemaname = present.Schema
		}
	case *ast.ColumnRef:
		if table := len(n.Fields) - 2; table > 0 {
			name := n.Fields[table].GetString_().GetSval()
			if present, reads := v.find(n.Fields[table-1].GetString_().GetSval(), name); reads && present.Name != name {
				n.Fields = n.Fields[table:]
			}
		}
	}
	eachPart(m, func(part protoreflect.Message) {
		if part.Interface() != proto.Message(with) {
			v.respell(part, ctes)
		}
	})
}

// find returns the relation that the query means by a name, if that is one's.
func (v *View) find(schema, name string) (present Name, reads bool) {
	var temporary string
	for read := range v.Reads {
		if strings.HasPrefix(read.Schema, TempPrefix) {
			temporary = read.Schema
		}
	}
	for _, schema := range v.Path.Searched(schema, temporary) {
		if present, reads = v.Resolve(Name{schema, name}); reads {
			break
		}
	}
	return present, reads
}

// Names returns those of the relations that the query reads, in order.
func (v *View) Names() []Name { return slices.SortedFunc(maps.Keys(v.Reads), Name.compare) }
