package expr

import (
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/types"
)

// An Aggregation is an aggregate or window function as calls that the executor
// has, and an expression over their results.
type Aggregation struct {
	Parts  []AggregatePart
	Finish func(results []*Expr) (*Expr, error)
}

// An AggregatePart is one call that the executor computes.
type AggregatePart struct {
	Func string
	Args []*Expr
	Type types.Type
}

var (
	aggregateNames = strings.Fields(`count sum avg min max any_value bool_and bool_or every bit_and bit_or bit_xor
		array_agg string_agg json_agg jsonb_agg json_object_agg jsonb_object_agg percentile_cont percentile_disc mode
		variance var_samp var_pop stddev stddev_samp stddev_pop covar_pop covar_samp corr
		regr_count regr_avgx regr_avgy regr_sxx regr_syy regr_sxy regr_slope regr_intercept regr_r2 earliest_by latest_by`)
	windowNames = strings.Fields(`row_number rank dense_rank percent_rank cume_dist ntile lag lead
		first_value last_value nth_value`)
)

// IsAggregate reports whether name is an aggregate function.
func IsAggregate(name string) bool { return slices.Contains(aggregateNames, name) }

// IsWindowFunction reports whether name is a function that needs OVER.
func IsWindowFunction(name string) bool { return slices.Contains(windowNames, name) }

// An aggregateCall is being resolved. It keeps its first error, after which its
// methods return placeholders.
type aggregateCall struct {
	name     string
	args     []*Expr
	distinct bool
	env      *Env
	err      error
}

// ResolveAggregate resolves an aggregate or window function. For WITHIN GROUP,
// the ordering value comes before the direct arguments. With distinct, the caller
// applies DISTINCT to each part.
func ResolveAggregate(name string, args []*Expr, distinct bool, env *Env) (Aggregation, error) {
	c := &aggregateCall{name: name, args: args, distinct: distinct, env: env}
	var a Aggregation
	switch {
	case IsWindowFunction(name):
		a = c.window()
	case len(args) == 0 && name == "count":
		a = single(name, int8Type)
	case len(args) == 1:
		a = c.unary(c.typed(args[0]))
	case len(args) == 2:
		a = c.binary()
	default:
		c.require(false)
	}
	return a, c.err
}

func (c *aggregateCall) require(ok bool) {
	if !ok && c.err == nil {
		c.err = undefined(c.name, c.args)
	}
}

func (c *aggregateCall) check(e *Expr, err error) *Expr {
	if c.err == nil {
		c.err = err
	}
	if c.err != nil {
		return Const(float8Type, types.Null)
	}
	return e
}

func (c *aggregateCall) as(e *Expr, t types.Type) *Expr {
	c.require(canCast(e.Type, t, Implicit))
	return c.check(Coerce(e, t, Implicit, c.env))
}

// typed reads an untyped literal as text.
func (c *aggregateCall) typed(e *Expr) *Expr { return c.check(readLiteralAs(e, textType, c.env)) }

func (c *aggregateCall) operator(left *Expr, symbol string, right *Expr) *Expr {
	return c.check(Operator(symbol, left, right, c.env))
}

func (c *aggregateCall) call(name string, args ...*Expr) *Expr {
	return c.check(Call(name, args, c.env))
}

func (c *aggregateCall) finished(finish func(results []*Expr) *Expr, parts ...AggregatePart) Aggregation {
	return Aggregation{Parts: parts, Finish: func(results []*Expr) (*Expr, error) {
		e := finish(results)
		return e, c.err
	}}
}

func part(name string, t types.Type, args ...*Expr) AggregatePart {
	return AggregatePart{Func: name, Args: args, Type: t}
}

func single(name string, t types.Type, args ...*Expr) Aggregation {
	return Aggregation{
		Parts:  []AggregatePart{part(name, t, args...)},
		Finish: func(results []*Expr) (*Expr, error) { return results[0], nil },
	}
}

func (c *aggregateCall) unary(x *Expr) Aggregation {
	if x.Type.ID == types.Time && (c.name == "sum" || c.name == "avg") {
		x = c.as(x, types.Of(types.Interval))
	}
	t := x.Type
	switch c.name {
	case "count":
		return single(c.name, int8Type, x)
	case "sum":
		return single(c.name, c.sumType(t), x)
	case "avg":
		return c.average(x)
	case "min", "max":
		c.require(hasEquality(t) && t.ID != types.Bool && t.ID != types.JSONB && t.ID != types.UUID)
		if t.ID == types.Varchar {
			x = c.as(x, textType)
		}
	case "any_value", "mode":
	case "bool_and", "every":
		return single("min", Boolean, c.as(c.args[0], Boolean))
	case "bool_or":
		return single("max", Boolean, c.as(c.args[0], Boolean))
	case "bit_and", "bit_or", "bit_xor":
		c.require(t.IsInteger())
	case "array_agg":
		array, err := arrayOf(t)
		return single(c.name, array, c.check(x, err))
	case "json_agg", "jsonb_agg":
		if c.name == "json_agg" && (t.ID == types.Array || isJSONRow(x)) {
			return c.jsonLines(x)
		}
		return c.json("json_agg", c.asJSON(x))
	case "variance", "var_samp", "var_pop", "stddev", "stddev_samp", "stddev_pop":
		return c.spread(x)
	default:
		c.require(false)
	}
	return single(c.name, x.Type, x)
}

func (c *aggregateCall) sumType(t types.Type) types.Type {
	switch t.ID {
	case types.Int2, types.Int4:
		return int8Type
	case types.Int8, types.Numeric:
		return numericType(types.MaxPrecision, int(t.Scale), t.Loose)
	}
	c.require(isNumber(t) || t.ID == types.Interval)
	return t
}

func (c *aggregateCall) average(x *Expr) Aggregation {
	if x.Type.ID == types.Float4 {
		x = c.as(x, float8Type)
	}
	return c.finished(func(results []*Expr) *Expr {
		if !isExact(x.Type) {
			return c.operator(results[0], "/", results[1])
		}
		quotient := c.operator(c.check(asNumeric(results[0], c.env)), "/", results[1])
		if typeDigits(x.Type) > typeDigits(quotient.Type) && x.Type.Precision < types.MaxPrecision {
			quotient.Type.Scale = uint8(max(types.MaxPrecision-typeDigits(x.Type), minQuotientScale))
		}
		return quotient
	}, part("sum", c.sumType(x.Type), x), part("count", int8Type, x))
}

// asJSON converts x, with NULL as JSON's null.
func (c *aggregateCall) asJSON(x *Expr) *Expr {
	return &Expr{Op: OpCoalesce, Type: jsonType, Args: []*Expr{c.call("to_json", x), Const(jsonType, value{Str: "null"})}}
}

func (c *aggregateCall) json(name string, args ...*Expr) Aggregation {
	return c.finished(func(results []*Expr) *Expr {
		if strings.HasPrefix(c.name, "jsonb") {
			return cast(results[0], jsonbType, castChecked, c.env)
		}
		return results[0]
	}, part(name, jsonType, args...))
}

// jsonLines is json_agg of arrays or rows, each of which starts a line.
func (c *aggregateCall) jsonLines(x *Expr) Aggregation {
	return c.finished(func(results []*Expr) *Expr {
		return cast(c.operator(c.operator(textConst("["), "||", results[0]), "||", textConst("]")), jsonType, castChecked, c.env)
	}, part("string_agg", textType, cast(c.asJSON(x), textType, castChecked, c.env), textConst(", \n ")))
}

func (c *aggregateCall) binary() Aggregation {
	x, y := c.args[0], c.args[1]
	switch c.name {
	case "string_agg":
		t := textType
		if x.Type.ID == types.Bytea {
			t = x.Type
		}
		return single(c.name, t, c.as(x, t), c.as(y, t))
	case "json_object_agg", "jsonb_object_agg":
		return c.json("json_object_agg", cast(x, textType, castChecked, c.env), c.asJSON(y))
	case "percentile_cont", "percentile_disc":
		return c.percentile(x, y)
	case "earliest_by", "latest_by":
		c.require(y.Type.IsMoment() || y.Type.IsInteger())
		x = c.typed(x)
		return single(c.name, x.Type, y, x)
	}
	return c.regression(c.as(x, float8Type), c.as(y, float8Type))
}

func (c *aggregateCall) window() Aggregation {
	args := c.args
	switch n := len(args); {
	case n == 0 && (c.name == "row_number" || c.name == "rank" || c.name == "dense_rank"):
		return single(c.name, int8Type)
	case n == 0 && (c.name == "percent_rank" || c.name == "cume_dist"):
		return single(c.name, float8Type)
	case n == 1 && c.name == "ntile":
		args[0].infer(int4Type)
		return single(c.name, int4Type, c.as(args[0], int8Type))
	case n == 1 && (c.name == "first_value" || c.name == "last_value"):
		x := c.typed(args[0])
		return single(c.name, x.Type, x)
	case n == 2 && c.name == "nth_value":
		x := c.typed(args[0])
		args[1].infer(int4Type)
		return single(c.name, x.Type, x, c.as(args[1], int8Type))
	case n >= 1 && n <= 3 && (c.name == "lag" || c.name == "lead"):
		args = slices.Concat(args, []*Expr{Bigint(1), Const(types.Type{}, types.Null)}[n-1:])
		t, err := CommonType(c.name, []*Expr{args[0], args[2]})
		c.require(err == nil)
		args[1].infer(int4Type)
		return single(c.name, t, c.as(args[0], t), c.as(args[1], int8Type), c.as(args[2], t))
	}
	c.require(false)
	return Aggregation{}
}
