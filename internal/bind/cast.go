package bind

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func (b *binder) cast(s *scope, n *ast.TypeCast) (*expr.Expr, error) {
	if e, err := b.druidCast(s, n); e != nil || err != nil {
		return e, err
	}
	to, err := castType(n.TypeName)
	if err != nil {
		return nil, err
	}
	var e *expr.Expr
	switch array := n.Arg.GetAArrayExpr(); {
	case array != nil && to.ID == types.Array:
		e, err = b.arrayOf(s, array, to.Element())
	case to.IsText() && n.Arg.GetParamRef() == nil:
		e, err = b.rowValueOr(s, n.Arg, rowValue.text)
	default:
		e, err = b.expr(s, n.Arg)
	}
	if err == nil && to.fields != 0 {
		e, err = to.spellFields(e)
	}
	switch {
	case err != nil:
	case e.Type.ID == types.Unknown:
		e, err = b.coerce(e, to.Type, expr.Explicit)
	default:
		e, err = expr.Coerce(e, to.Type, expr.Explicit, b.Env)
	}
	if err != nil {
		return nil, err
	}
	return expr.AtResolution(e, to.resolution, b.Env)
}

// castType is typeOf, with the types that only a cast may name.
func castType(n *ast.TypeName) (writtenType, error) {
	name, err := builtinName(n.Names)
	if t, ok := types.CatalogType(name); ok && err == nil && len(n.Typmods)+len(n.ArrayBounds) == 0 {
		return writtenType{Type: t}, nil
	}
	return typeOf(n)
}

// arrayOf binds an ARRAY[…] whose type a cast gives.
func (b *binder) arrayOf(s *scope, n *ast.A_ArrayExpr, element types.Type) (*expr.Expr, error) {
	if len(n.Elements) == 0 {
		return emptyArray(element), nil
	}
	elements, err := each(n.Elements, func(node *ast.Node) (*expr.Expr, error) {
		e, err := b.expr(s, node)
		if err != nil {
			return nil, err
		}
		if e.Type.ID == types.Array {
			return nil, sqlerr.Unsupported("an array of more than one dimension").At(offset(e))
		}
		return b.coerce(e, element, expr.Explicit)
	})
	if err != nil {
		return nil, err
	}
	return expr.MakeArray(elements, b.Env)
}

func emptyArray(element types.Type) *expr.Expr {
	return expr.Const(types.ArrayOf(element), types.MakeArray(element, nil))
}
