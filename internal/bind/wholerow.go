package bind

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func wholeRowValue() error {
	return sqlerr.Unsupported("a whole row as a value").WithHint("Name its columns, or use to_json on it.")
}

// wholeRow returns the relation that a node names as t or t.*, or nil.
func (s *scope) wholeRow(node *ast.Node) *relation {
	ref := node.GetColumnRef()
	if ref == nil {
		return nil
	}
	fields := ref.Fields
	if isStar(ref) {
		fields = fields[:len(fields)-1]
	} else if c, err := s.findColumn(lastText(fields)); len(fields) > 1 || c != nil || err != nil {
		return nil
	}
	r, err := s.qualifier(fields)
	if err != nil || r.scalar {
		return nil
	}
	return r
}

// rowOrRelation is row, but it also takes a whole row for its columns.
func (b *binder) rowOrRelation(s *scope, node *ast.Node) ([]*expr.Expr, error) {
	if r := s.wholeRow(node); r != nil {
		return values(r.columns), nil
	}
	return b.row(s, node)
}

// presence returns a value that is true, or NULL where an outer join has padded
// the relation. Its own columns cannot tell, as all of them may be NULL anyway.
func (b *binder) presence(r *relation) *expr.Expr {
	if r.padded == nil {
		return expr.True
	}
	if r.present == nil {
		p := b.extend(*r.padded)
		c := p.add(r.name+".*", expr.True)
		*r.padded, r.present = p.node, c.Ref()
		b.origins[c.ID] = origin{level: r.level}
	}
	return r.present
}

// rowAsJSON returns a relation's row as an object, spaced as row_to_json does.
func (b *binder) rowAsJSON(r *relation) (*expr.Expr, error) {
	parts := []*expr.Expr{text("{")}
	for i, c := range r.columns {
		var key []byte
		if i > 0 {
			key = append(key, ',')
		}
		key = types.AppendJSON(key, textType, types.Value{Str: c.name}, b.Env.Zone)
		value, err := expr.Call("to_json", []*expr.Expr{c.value}, b.Env)
		if err != nil {
			return nil, err
		}
		if value, err = b.coerce(value, textType, expr.Explicit); err != nil {
			return nil, err
		}
		parts = append(parts, text(string(key)+":"), coalesce(value, text("null")))
	}
	object, err := expr.Call("concat", append(parts, text("}")), b.Env)
	if err != nil {
		return nil, err
	}
	if r.padded != nil {
		object = expr.Case(b.presence(r), object, null(textType))
	}
	return b.coerce(object, types.Of(types.JSON), expr.Explicit)
}
