package expr

import (
	"math"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/joda"
)

// TryCast is Druid's CAST. A value that does not fit gives NULL, a fraction is cut
// off, and a time is a number of milliseconds.
func TryCast(e *Expr, to types.Type, env *Env) (_ *Expr, err error) {
	if e.Type.ID == types.Unknown && !e.isNull() {
		e = textConst(e.Value.Str)
	}
	switch from := e.Type; {
	case e.isNull():
		return Const(to, types.Null), nil
	case from == to, heldAlike(from, to), from.IsMoment() && to.IsMoment(), isExact(from) && (to == float8Type || to == textType):
		return Coerce(e, to, Explicit, env)
	case from.IsMoment() && isNumber(to):
		e, err = Call("timestamp_to_millis", []*Expr{e}, env)
	case from.IsMoment() && to.IsText():
		pattern := "yyyy-MM-dd HH:mm:ss"
		if from.ID == types.Date {
			pattern = "yyyy-MM-dd"
		}
		return Call("time_format", []*Expr{e, textConst(pattern)}, env)
	case from.IsText() && to.IsMoment():
		e, err = Call("time_parse", []*Expr{e}, env)
	case isNumber(from) && to.IsMoment():
		if e, err = TryCast(e, int8Type, env); err == nil {
			e, err = Call("millis_to_timestamp", []*Expr{e}, env)
		}
	case from == Boolean && isNumber(to):
		e, err = Coerce(e, int4Type, Explicit, env)
	case isNumber(from) && to == Boolean:
		return Operator("<>", e, intConst(0), env)
	case !canCast(from, to, Explicit):
		return nil, sqlerr.New(sqlerr.CannotCoerce, "cannot cast type %s to %s", from.Name(), to.Name())
	default:
		return fold(internal("try cast").node(to, e), env), nil
	}
	if err != nil {
		return nil, err
	}
	return TryCast(fold(e, env), to, env)
}

func tryCast(c *call, a []value) (value, error) {
	from, v := c.argType(0), a[0]
	switch {
	case from.IsText() && c.Type.ID == types.Int8:
		n, _, ok := readInteger(v.Str)
		return value{Int: n, Null: !ok}, nil
	case from.Kind() == types.FloatKind && c.Type.IsText():
		return c.keep(joda.AppendDouble(c.buffer(), v.Float, from.ID == types.Float4))
	case from.ID == types.Numeric && c.Type.IsInteger():
		if from.Scale > 0 {
			from, v = float8Type, value{Float: math.Trunc(from.Unscaled(v).Float(int(from.Scale)))}
		}
	case from.Kind() == types.FloatKind && c.Type.IsInteger():
		v.Float = math.Trunc(v.Float)
	}
	var err error
	switch {
	case from.IsText() && !c.Type.IsText():
		v, err = types.Parse(c.Type, v.Str, c.env.Zone)
	case isNumber(from) && isNumber(c.Type):
		v, err = castNumber(from, c.Type, v, castChecked)
	default:
		v, err = converter(from, c.Type, castTruncating, c.env)(v)
	}
	if err != nil {
		return types.Null, nil
	}
	return v, nil
}

// readInteger reads a number and cuts off its fraction; whole says that it had none.
func readInteger(s string) (n int64, whole, ok bool) {
	s = strings.TrimSpace(s)
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return n, true, true
	}
	f, err := strconv.ParseFloat(s, 64)
	if fits := math.Abs(f) < 1<<63; err != nil || !fits {
		return 0, false, false
	}
	return int64(f), f == math.Trunc(f), true
}
