package expr

import (
	"regexp"
	"strings"
	"sync"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A CastContext says how freely a value may change its type.
type CastContext int

// Each context allows the casts of those before it.
const (
	Implicit CastContext = iota
	Assignment
	Explicit
)

// The variants of OpCast.
const (
	castChecked = iota
	// castTruncating cuts text to the length of its new type.
	castTruncating
	// castSaturating turns a numeric that is too large into one just beyond every
	// value of the new type. It serves comparisons only.
	castSaturating
)

func isExact(t types.Type) bool { return t.IsInteger() || t.ID == types.Numeric }

func isNumber(t types.Type) bool { return category(t.ID) == types.Float8 }

// numberRank orders numbers so that each converts implicitly to those above it.
var numberRank = [...]int{types.Int2: 1, types.Int4: 2, types.Int8: 3, types.Numeric: 4, types.Float4: 5, types.Float8: 6}

func canCast(from, to types.Type, context CastContext) bool {
	pair := func(a, b types.ID) bool { return from.ID == a && to.ID == b }
	switch {
	case from.ID == types.Array && to.ID == types.Array:
		return canCast(from.Element(), to.Element(), context)
	case from.ID == to.ID, from.ID == types.Unknown, from.IsText() && to.IsText(), pair(types.Time, types.Interval):
		return true
	case isNumber(from) && isNumber(to):
		return numberRank[from.ID] < numberRank[to.ID] || context >= Assignment
	case from.IsMoment() && to.IsMoment():
		return from.ID < to.ID || context >= Assignment
	case to.IsText(), pair(types.JSON, types.JSONB), pair(types.JSONB, types.JSON), pair(types.Interval, types.Time),
		pair(types.Timestamp, types.Time), pair(types.Timestamptz, types.Time):
		return context >= Assignment
	case from.IsText(), pair(types.Int4, types.Bool), pair(types.Bool, types.Int4),
		from.ID == types.JSONB && (isNumber(to) || to.ID == types.Bool):
		return context == Explicit
	}
	return false
}

// Coerce returns e as the given type. The one exception is an explicit cast to
// a bare numeric, which keeps the scale of an exact number or a constant.
func Coerce(e *Expr, to types.Type, context CastContext, env *Env) (*Expr, error) {
	if e.Op == OpConst && e.Type.Kind() == types.BytesKind && namesTime(to) && clockWords().MatchString(e.Value.Str) {
		env.now()
	}
	if to.IsInteger() {
		e = asOID(e)
	}
	if e.Type == to {
		return e, nil
	}
	if e.Type.LowerBound() == 0 && to.ID == types.Array && context != Assignment {
		to.Reg = types.FromZero
	}
	if to.IsReg() {
		return toReg(e, to, env)
	}
	if !canCast(e.Type, to, context) {
		return nil, sqlerr.New(sqlerr.CannotCoerce, "cannot cast type %s to %s", e.Type.Name(), to.Name())
	}
	if context == Explicit && to == types.AnyNumeric() {
		to = ownScale(e, env)
	}
	variant := castChecked
	if context == Explicit && to.Length > 0 {
		variant = castTruncating
	}
	if e.Type.ID == types.Unknown && e.isValue() {
		if category(to.ID) == types.Timestamptz && strings.EqualFold(e.Value.Str, "now") {
			return cast(env.now(), to, variant, env), nil
		}
		v, err := converter(e.Type, to, variant, env)(e.Value)
		if err != nil {
			return nil, sqlerr.From(err).At(e.Start())
		}
		return Const(to, v), nil
	}
	return cast(e, to, variant, env), nil
}

func ownScale(e *Expr, env *Env) types.Type {
	t := e.Type
	if e.isValue() && !isExact(t) {
		// What is no number fails later, in the cast itself.
		t, _, _ = types.ParseDecimal(string(appendSignificant(nil, t, e.Value, env)))
	}
	if !isExact(t) {
		return types.AnyNumeric()
	}
	return numericType(types.MaxPrecision, int(t.Scale), t.Loose)
}

// cast makes a cast that is known to exist. It converts a constant at once, but
// leaves any error for the rows that reach it.
func cast(e *Expr, to types.Type, variant int, env *Env) *Expr {
	switch {
	case e.Type == to:
		return e
	case e.isNull():
		e.infer(to)
		return Const(to, types.Null)
	case e.Op == OpConst:
		if v, err := converter(e.Type, to, variant, env)(e.Value); err == nil {
			return Const(to, v)
		}
	}
	return &Expr{Op: OpCast, Type: to, Args: []*Expr{e}, Variant: variant}
}

// asNumeric returns an exact number or an untyped literal as a numeric.
func asNumeric(e *Expr, env *Env) (*Expr, error) {
	if e.Type.ID == types.Unknown && e.isValue() {
		t, v, err := types.ParseDecimal(e.Value.Str)
		return Const(t, v), err
	}
	return cast(e, numericType(wholeDigits(e), int(e.Type.Scale), e.Type.Loose), castChecked, env), nil
}

// numericType returns a numeric with the given digits on each side of the
// point, or as many before it as there is room for.
func numericType(whole, scale int, loose bool) types.Type {
	t := types.Decimal(min(max(whole+scale, 1), types.MaxPrecision), scale)
	t.Loose = loose
	return t
}

// wholeDigits bounds the digits before the point of an exact number.
func wholeDigits(e *Expr) int {
	switch t := e.Type; {
	case e.isNull():
		return 0
	case e.Op == OpConst:
		return max(t.Unscaled(e.Value).Digits()-int(t.Scale), 0)
	default:
		return typeDigits(t)
	}
}

func typeDigits(t types.Type) int {
	switch t.ID {
	case types.Int2:
		return 5
	case types.Int4:
		return 10
	case types.Int8:
		return 19
	}
	return int(t.Precision) - int(t.Scale)
}

// CommonType returns the type that all the arguments of a construct such as
// CASE or UNION convert to.
func CommonType(construct string, args []*Expr) (types.Type, error) {
	var common types.Type
	for _, arg := range args {
		switch t := arg.Type; {
		case t.ID == types.Unknown:
		case common.ID == types.Unknown:
			common = t
		case category(t.ID) != category(common.ID) || !canCast(t, common, Implicit) && !canCast(common, t, Implicit):
			return t, sqlerr.New(sqlerr.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, common.Name(), t.Name()).At(arg.Start())
		case !canCast(t, common, Implicit) || t.ID == types.Text:
			common = t
		}
	}
	for _, arg := range args {
		if arg.Type.Length != common.Length && !arg.isNull() {
			common.Length = 0
		}
		if arg.Type.Reg != common.Reg && arg.Type.ID != types.Unknown {
			common.Reg = 0
		}
	}
	switch {
	case common.ID == types.Unknown:
		return textType, nil
	case common.ID == types.Numeric:
		return commonNumeric(args), nil
	case common.Elem == types.Numeric:
		elements := make([]*Expr, len(args))
		for i, arg := range args {
			if elements[i] = (&Expr{Type: arg.Type.Element()}); arg.Type.ID == types.Unknown && !arg.isNull() {
				elements[i].Type = types.AnyNumeric()
			}
		}
		return types.ArrayOf(commonNumeric(elements)), nil
	}
	return common, nil
}

// commonNumeric holds every argument. PostgreSQL prints each value at its own
// scale; a Loose type does the same if no value has a trailing zero.
func commonNumeric(args []*Expr) types.Type {
	whole, scale, leastScale := 0, 0, types.MaxPrecision
	loose, padded := false, false
	for _, arg := range args {
		if arg.Type.ID == types.Unknown && arg.isValue() {
			t, v, err := types.ParseDecimal(arg.Value.Str)
			if err != nil {
				continue // Coerce reports it
			}
			arg = Const(t, v)
		}
		t := arg.Type
		if t.ID == types.Unknown || arg.isNull() && t.Loose && len(args) > 1 {
			continue
		}
		whole, scale, leastScale = max(whole, typeDigits(t)), max(scale, int(t.Scale)), min(leastScale, int(t.Scale))
		loose = loose || t.Loose
		if t.Scale > 0 {
			_, last := t.Unscaled(arg.Value).QuoRem(types.Widen(10))
			padded = padded || last.Sign() == 0 // also true of what is not constant
		}
	}
	if whole+scale == 0 {
		return types.AnyNumeric()
	}
	return numericType(whole, scale, loose || !padded && leastScale < scale)
}

// coerceAll converts the arguments to their common type.
func coerceAll(construct string, args []*Expr, env *Env) ([]*Expr, error) {
	t, err := CommonType(construct, args)
	coerced := make([]*Expr, len(args))
	for i := 0; i < len(args) && err == nil; i++ {
		coerced[i], err = Coerce(args[i], t, Implicit, env)
	}
	return coerced, err
}

// clockWords are the texts whose value as a date or time changes.
var clockWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)now|today|tomorrow|yesterday`) })

func namesTime(t types.Type) bool {
	if t.ID == types.Array {
		t = t.Element()
	}
	return t.ID == types.Time || category(t.ID) == types.Timestamptz
}
