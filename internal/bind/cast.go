package bind

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func typeOf(n *ast.TypeName) (types.Type, error) {
	at := int(n.Location)
	if err := refuse(at, feature{n.Setof, "SETOF"}, feature{n.PctType, "%TYPE"},
		feature{len(n.ArrayBounds) > 1, "an array of more than one dimension"}); err != nil {
		return types.Type{}, err
	}
	name, err := builtinName(n.Names)
	if err != nil {
		return types.Type{}, placed(err, at)
	}
	switch name {
	case "serial", "bigserial", "smallserial", "serial2", "serial4", "serial8":
		return types.Type{}, sqlerr.Unsupported("type %s", name).At(at)
	}
	var modifiers []int
	for _, node := range n.Typmods {
		modifier := node.GetAConst().GetIval()
		if modifier == nil {
			return types.Type{}, sqlerr.New(sqlerr.SyntaxError, "type modifiers must be integer constants").At(at)
		}
		modifiers = append(modifiers, int(modifier.Ival))
	}
	if name == "interval" && modifiers != nil {
		return types.Type{}, sqlerr.Unsupported("an interval type with fields or a precision").
			WithHint("Write the units in the text, as in INTERVAL '1 hour 30 minutes'.").At(at)
	}
	t, err := types.ByName(name, modifiers)
	if len(n.ArrayBounds) > 0 {
		t = types.ArrayOf(t)
	}
	return t, placed(err, at)
}

func (b *binder) cast(s *scope, n *ast.TypeCast) (*expr.Expr, error) {
	if spelled, ok := intervalOfUnit(n); ok {
		return expr.Coerce(expr.Const(types.Of(types.Unknown), types.Value{Str: spelled}), types.Of(types.Interval), expr.Explicit, b.Env)
	}
	to, err := typeOf(n.TypeName)
	if err != nil {
		return nil, err
	}
	var e *expr.Expr
	if array := n.Arg.GetAArrayExpr(); array != nil && to.ID == types.Array {
		e, err = b.arrayOf(s, array, to.Element())
	} else {
		e, err = b.expr(s, n.Arg)
	}
	if err != nil {
		return nil, err
	}
	if e.Type.ID == types.Unknown {
		return b.coerce(e, to, expr.Explicit)
	}
	return expr.Coerce(e, to, expr.Explicit, b.Env)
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

// intervalUnits names the bits of the mask in which the grammar gives an
// interval's fields.
var intervalUnits = map[int]string{1: "months", 2: "years", 3: "days", 10: "hours", 11: "minutes", 12: "seconds"}

// intervalOfUnit spells INTERVAL '3' DAY as "3 days".
func intervalOfUnit(n *ast.TypeCast) (string, bool) {
	if lastText(n.TypeName.Names) != "interval" || len(n.TypeName.Typmods) != 1 || len(n.TypeName.ArrayBounds) > 0 {
		return "", false
	}
	mask := uint32(n.TypeName.Typmods[0].GetAConst().GetIval().GetIval())
	unit, ok := intervalUnits[bits.TrailingZeros32(mask)]
	if !ok || bits.OnesCount32(mask) != 1 {
		return "", false
	}
	count := strings.TrimSpace(n.Arg.GetAConst().GetSval().GetSval())
	_, err := strconv.ParseInt(count, 10, 64)
	if unit == "seconds" {
		_, err = strconv.ParseFloat(count, 64)
	}
	return count + " " + unit, err == nil
}
