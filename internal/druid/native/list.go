package native

import (
	pgquery "github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
)

// DefineList adds a field of an input that is an array in some rows, and is held as JSON.
func (s *Scope) DefineList(name string, json tree.Node) {
	s.Define(name, func() tree.Node { return tree.Op(json, "#>>", tree.Text("{}")) })
	s.columns[s.index(name)].list = json
}

// List returns the array of such a field under a multiValueHandling; nil for any other column.
func (s *Scope) List(name, handling string) tree.Node {
	if i := s.index(name); i >= 0 && s.columns[i].list != nil {
		return tree.Call("list of", s.columns[i].list, tree.Text(handling))
	}
	return nil
}

// anyValue tests whether a filter of one column matches any value of a list. No list is one NULL.
func (s *Scope) anyValue(f spec.Value, name string, list tree.Node) tree.Node {
	one := &Scope{size: s.size}
	one.Define(name, func() tree.Node { return tree.Ref("each", "value") })
	from := tree.Function(tree.Call("unnest", tree.Coalesce(list, tree.Text("{NULL}"))), "each")
	from.GetRangeFunction().Alias.Colnames = []tree.Node{pgquery.MakeStrNode("value")}
	query := tree.Select([]tree.Node{tree.Call("bool_or", tree.And(one.columnFilter(f)))}, from, nil)
	return &ast.Node{Node: &ast.Node_SubLink{SubLink: &ast.SubLink{SubLinkType: ast.SubLinkType_EXPR_SUBLINK, Subselect: tree.Statement(query)}}}
}
