package expr

import (
	"slices"

	"github.com/tenondb/tenon/internal/types"
)

var comparisonOps = map[string]Op{"=": OpEq, "<>": OpNe, "!=": OpNe, "<": OpLt, "<=": OpLe, ">": OpGt, ">=": OpGe}

var comparisonSymbols = [...]string{OpEq: "=", OpNe: "<>", OpLt: "<", OpLe: "<=", OpGt: ">", OpGe: ">=", OpNotDistinct: "="}

// NotDistinct returns left IS NOT DISTINCT FROM right.
func NotDistinct(left, right *Expr, env *Env) (*Expr, error) {
	if right.isNull() && right.parameterType == nil {
		return Predicate(OpIsNull, left), nil
	}
	return comparison(OpNotDistinct, left, right, env)
}

func comparison(op Op, left, right *Expr, env *Env) (*Expr, error) {
	if left.Type.IsInteger() || right.Type.IsInteger() {
		left, right = asOID(left), asOID(right)
	}
	l, err := readLiteralAs(fold(left, env), right.Type, env)
	if err != nil {
		return nil, err
	}
	r, err := readLiteralAs(fold(right, env), l.Type, env)
	if err != nil {
		return nil, err
	}
	if !canCast(l.Type, r.Type, Implicit) && !canCast(r.Type, l.Type, Implicit) || !hasEquality(l.Type) {
		return nil, undefined(comparisonSymbols[op], []*Expr{left, right})
	}
	if l, r, err = holdAlike(l, r, env); err != nil {
		return nil, err
	}
	if l.Type.NeedsKey() {
		l, r = fold(SortKey(l), env), fold(SortKey(r), env)
	}
	return Predicate(op, l, r), nil
}

func hasEquality(t types.Type) bool { return t.ID != types.JSON && t.Elem != types.JSON }

// readLiteralAs gives an untyped literal the type of the other operand, without
// its modifiers.
func readLiteralAs(e *Expr, t types.Type, env *Env) (*Expr, error) {
	switch {
	case e.Type.ID != types.Unknown:
		return e, nil
	case t.ID == types.Unknown, t.ID == types.Varchar && e.parameterType != nil:
		t = textType
	case t.Elem == types.Varchar && e.parameterType != nil:
		t = types.ArrayOf(textType)
	case t.ID == types.Numeric:
		return asNumeric(e, env)
	case t.Elem == types.Numeric:
		t = types.ArrayOf(types.AnyNumeric())
	}
	t.Length = 0
	return Coerce(e, t, Implicit, env)
}

// holdAlike converts two comparable operands so that their held forms compare.
// Where it can, it converts a constant and leaves a column bare.
func holdAlike(l, r *Expr, env *Env) (_, _ *Expr, err error) {
	a, b := l.Type, r.Type
	if a == b || a.IsInteger() && b.IsInteger() {
		return l, r, nil
	}
	if converted, ok := convertExactly(r, a, env); ok {
		return l, converted, nil
	}
	if converted, ok := convertExactly(l, b, env); ok {
		return converted, r, nil
	}
	common, variant := a, castChecked
	switch {
	case a.IsText():
		if a.ID == b.ID || a.ID == types.Text || b.ID == types.Text {
			return l, r, nil
		}
		common = types.Of(types.Char) // against char, varchar loses its trailing spaces
	case isExact(a) && isExact(b):
		if a.ID == b.ID && a.Scale == b.Scale && a.Kind() == b.Kind() {
			return l, r, nil
		}
		whole, scale := max(wholeDigits(l), wholeDigits(r)), int(max(a.Scale, b.Scale))
		if common = numericType(whole, scale, false); whole+scale > types.MaxPrecision {
			variant = castSaturating
		}
	case isNumber(a):
		common = float8Type
	case a.ID == types.Array:
		common, err = CommonType("comparison", []*Expr{l, r})
	case canCast(a, b, Implicit):
		common = b
	}
	return cast(l, common, variant, env), cast(r, common, variant, env), err
}

// convertExactly returns a constant as type t, if that loses nothing.
func convertExactly(e *Expr, t types.Type, env *Env) (*Expr, bool) {
	zoned := e.Type.ID == types.Timestamptz || t.ID == types.Timestamptz
	if e.Op != OpConst || (!isExact(e.Type) || !isExact(t)) && (!t.IsMoment() || zoned) {
		return nil, false
	}
	converted := cast(e, t, castChecked, env)
	back := cast(converted, e.Type, castChecked, env)
	return converted, back.Op == OpConst && back.Value == e.Value
}

// InList returns x IN (list).
func InList(x *Expr, list []*Expr, env *Env) (*Expr, error) {
	var sets, others []*Expr
	for _, item := range list {
		// Unlike =, a list takes the common type, which for real is real.
		if x.Type.ID == types.Float4 && len(list) > 1 && item.Op == OpConst && isExact(item.Type) {
			item = cast(item, x.Type, castChecked, env)
		}
		equal, err := comparison(OpEq, x, item, env)
		if err != nil {
			return nil, err
		}
		switch at := slices.IndexFunc(sets, func(set *Expr) bool { return set.Args[0].Equal(equal.Args[0]) }); {
		case equal.Args[1].Op != OpConst || x.Op == OpConst:
			others = append(others, equal)
		case at < 0:
			sets = append(sets, equal)
		default:
			sets[at].Op, sets[at].Args = OpIn, append(sets[at].Args, equal.Args[1])
		}
	}
	return Or(append(sets, others...)...), nil
}

// SortKey returns a bytea that orders and equals as e does.
func SortKey(e *Expr) *Expr { return internal("sort key").node(types.Of(types.Bytea), e) }

// IsSortKey reports whether e is the SortKey of its one argument.
func (e *Expr) IsSortKey() bool { return e.Op == OpCall && e.Func == "sort key" }
