package expr

import (
	"math"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/types"
)

// addDruid adds Druid's functions whose names PostgreSQL leaves free.
func (r *registry) addDruid() {
	r.addDruidTime()
	r.addDruidLists()
	r.define("try cast(any) any", tryCast).safe()
	r.define("whole number(text) int8", func(_ *call, a []value) (value, error) {
		n, whole, _ := readInteger(a[0].Str)
		return value{Int: n, Null: !whole}, nil
	}).safe()
	r.define("divide or zero(float8,float8) float8", func(_ *call, a []value) (value, error) {
		if a[1].Float == 0 {
			return float(0)
		}
		return float(a[0].Float / a[1].Float)
	}).safe()
	r.define("float quotient(float8,float8) float8", func(_ *call, a []value) (value, error) { return float(a[0].Float / a[1].Float) }).safe()
	r.define("round float(float8,int8,bool) float8", roundFloat).safe()
	r.macro("is truthy(any) bool", isTruthy)
	r.macro("add or join(any,any) any", func(args []*Expr, env *Env) (*Expr, error) {
		if args[0].Type.IsText() && args[1].Type.IsText() {
			return Operator("||", args[0], args[1], env)
		}
		return DruidOperator("+", args[0], args[1], env)
	})
	r.macro("safe_divide(raw,raw) any", func(args []*Expr, env *Env) (*Expr, error) {
		divisor, err := Call("nullif", []*Expr{args[1], intConst(0)}, env)
		if err != nil {
			return nil, err
		}
		return DruidOperator("/", args[0], divisor, env)
	})
	r.macro("parse_long(text) int8", func(args []*Expr, env *Env) (*Expr, error) { return TryCast(args[0], int8Type, env) })
	r.macro("strlen(text) int4", func(args []*Expr, env *Env) (*Expr, error) { return Call("length", args, env) })
	r.macro("textcat(text,text) text", func(args []*Expr, env *Env) (*Expr, error) { return Operator("||", args[0], args[1], env) })
	r.define("contains_string(text,text) bool", func(_ *call, a []value) (value, error) { return boolean(strings.Contains(a[0].Str, a[1].Str)) }).safe()
	r.define("icontains_string(text,text) bool", func(_ *call, a []value) (value, error) {
		return boolean(strings.Contains(strings.ToLower(a[0].Str), strings.ToLower(a[1].Str)))
	}).safe()
	r.withDefaults("regexp_extract(text,text) text", intConst(0))
	r.macro("regexp_extract(text,text,int8) text", func(args []*Expr, env *Env) (*Expr, error) {
		group, err := Coerce(args[2], int4Type, Explicit, env)
		if err != nil {
			return nil, err
		}
		return Call("regexp_substr", []*Expr{args[0], args[1], intConst(1), intConst(1), textConst(""), group}, env)
	})
}

// roundFloat rounds half away from zero to so many decimals, or else toward zero.
func roundFloat(_ *call, a []value) (value, error) {
	t, exact, err := types.ParseDecimal(string(types.AppendText(nil, float8Type, a[0], nil)))
	if err != nil || a[1].Int >= int64(t.Scale) { // as the shortest text has it, so that 2.675 is a tie
		return a[0], nil
	}
	dropped := int64(t.Scale) - max(a[1].Int, -300)
	scaled := t.Unscaled(exact).Float(0) / math.Pow10(int(dropped))
	if a[2].Int == 0 {
		scaled = math.Round(scaled)
	}
	if a[1].Int < 0 {
		return float(math.Trunc(scaled) * math.Pow10(int(-max(a[1].Int, -300))))
	}
	return float(math.Trunc(scaled) / math.Pow10(int(a[1].Int)))
}

// isTruthy reads a value as a condition of Druid's expressions.
func isTruthy(args []*Expr, env *Env) (*Expr, error) {
	switch e := args[0]; {
	case e.Type == Boolean:
		return e, nil
	case e.Type.IsText():
		return TryCast(e, Boolean, env)
	default:
		return Operator(">", e, intConst(0), env)
	}
}

// DruidCall is Call, with Druid's meaning where the two differ.
func DruidCall(name string, args []*Expr, env *Env) (e *Expr, err error) {
	switch n := len(args); {
	case n == 0:
	case name == "extract" && n == 2:
		return Call("time_extract", []*Expr{args[1], args[0]}, env)
	case (name == "floor" || name == "ceil") && n == 1 && args[0].Type.IsInteger():
		return args[0], nil
	case (name == "round" || name == "trunc" || name == "truncate") && n <= 2:
		return druidRound(append(args, Bigint(0)), name != "round", env)
	case name == "concat":
		e = textConst("")
		for i := 0; i < n && err == nil; i++ {
			if args[i], err = TryCast(args[i], textType, env); err == nil {
				e, err = Operator("||", e, args[i], env)
			}
		}
		return e, err
	case name == "regexp_replace" && n == 3 && args[2].isValue():
		groups := strings.NewReplacer(`\$`, "$", `\\`, `\\`, "$0", `\&`, "$", `\`).Replace(args[2].Value.Str)
		args = []*Expr{args[0], args[1], textConst(groups), textConst("g")}
	case (name == "mod" || name == "div") && n == 2:
		return DruidOperator(map[string]string{"mod": "%", "div": "/"}[name], args[0], args[1], env)
	}
	if e, err = Call(name, args, env); err != nil {
		// Every integer is a bigint to Druid, where PostgreSQL's functions take an integer.
		narrow := slices.Clone(args)
		for i, arg := range args {
			if arg.Type.ID == types.Int8 {
				narrow[i] = fold(cast(arg, int4Type, castChecked, env), env)
			}
		}
		var again error
		if e, again = Call(name, narrow, env); again != nil {
			return nil, err
		}
	}
	return NumericAsDouble(e, env), nil
}

func druidRound(args []*Expr, truncates bool, env *Env) (*Expr, error) {
	if args[0].Type.IsInteger() && args[1].isValue() && args[1].Value.Int >= 0 {
		return args[0], nil
	}
	e, err := Call("round float", []*Expr{args[0], args[1], Const(Boolean, types.BoolValue(truncates))}, env)
	if err == nil && args[0].Type.IsInteger() {
		return Coerce(e, int8Type, Explicit, env)
	}
	return e, err
}

// NumericAsDouble returns a numeric as a double, and any other value as it is.
func NumericAsDouble(e *Expr, env *Env) *Expr {
	if e.Type.ID != types.Numeric {
		return e
	}
	return fold(cast(e, float8Type, castChecked, env), env)
}

// DruidOperator is Operator as Druid has it: integers are computed in 64 bits and
// other numbers as doubles, and text is read as the type that it meets.
func DruidOperator(symbol string, left, right *Expr, env *Env) (e *Expr, err error) {
	_, compares := comparisonOps[symbol]
	if !compares && (len(symbol) != 1 || !strings.Contains("+-*/%^", symbol)) {
		return Operator(symbol, left, right, env)
	}
	if left, err = ReadAs(left, right.Type, symbol == "=", env); err != nil {
		return nil, err
	}
	if right, err = ReadAs(right, left.Type, symbol == "=", env); err != nil {
		return nil, err
	}
	if compares && left.Type.IsMoment() && isNumber(right.Type) {
		right, err = TryCast(right, timestamptzType, env)
	} else if compares && isNumber(left.Type) && right.Type.IsMoment() {
		left, err = TryCast(left, timestamptzType, env)
	}
	if err != nil {
		return nil, err
	}
	if compares || !isNumber(left.Type) || !isNumber(right.Type) {
		return Operator(symbol, left, right, env)
	}
	common := float8Type
	if left.Type.IsInteger() && right.Type.IsInteger() {
		common = int8Type
	}
	operands := []*Expr{left, right}
	for i, operand := range operands {
		if operand.Type != common {
			operands[i] = fold(cast(operand, common, castChecked, env), env)
		}
	}
	if common == float8Type && symbol == "/" && (!operands[1].isValue() || operands[1].Value.Float == 0) {
		return Call("float quotient", operands, env)
	}
	return Operator(symbol, operands[0], operands[1], env)
}

// ReadAs prepares text, a literal or a boolean to meet a value of another type.
// What cannot be read so becomes NULL.
func ReadAs(e *Expr, other types.Type, forEquality bool, env *Env) (*Expr, error) {
	isText := e.Type.IsText() || e.Type.ID == types.Unknown && e.isValue()
	switch {
	case e.Type == Boolean && isNumber(other):
		return TryCast(e, int8Type, env)
	case !isText:
	case other.IsInteger() && e.isValue():
		if n, whole, _ := readInteger(e.Value.Str); whole {
			return Bigint(n), nil
		}
		return TryCast(e, float8Type, env)
	case other.IsInteger() && forEquality: // a double would confuse large keys
		return Call("whole number", []*Expr{e}, env)
	case other.ID == types.Float4, other == Boolean:
		return TryCast(e, other, env)
	case isNumber(other):
		return TryCast(e, float8Type, env)
	}
	return e, nil
}
