package expr

import (
	"strings"

	"github.com/tenondb/tenon/internal/types"
)

// ratio returns x / y, or NULL where y is zero.
func (c *aggregateCall) ratio(x, y *Expr) *Expr {
	return c.operator(x, "/", c.call("nullif", y, intConst(0)))
}

// perDegree divides by the count, or by one less for a sample.
func (c *aggregateCall) perDegree(total, count *Expr) *Expr {
	if !strings.HasSuffix(c.name, "_pop") {
		count = c.operator(count, "-", intConst(1))
	}
	return c.ratio(total, count)
}

// spread is a variance or a standard deviation.
func (c *aggregateCall) spread(x *Expr) Aggregation {
	asFloat := c.as(x, float8Type)
	return c.finished(func(results []*Expr) *Expr {
		e := c.perDegree(results[0], results[1])
		if strings.HasPrefix(c.name, "stddev") {
			e = c.call("sqrt", e)
		}
		if isExact(x.Type) {
			return cast(e, types.Decimal(types.MaxPrecision, quotientScale), castChecked, c.env)
		}
		return e
	}, part("m2", float8Type, asFloat), part("count", int8Type, asFloat))
}

// regression is an aggregate of the pairs in which neither value is NULL.
func (c *aggregateCall) regression(y, x *Expr) Aggregation {
	null := Const(float8Type, types.Null)
	y, x = Case(Predicate(OpIsNull, x), null, y), Case(Predicate(OpIsNull, y), null, x)
	count, sxy := part("count", int8Type, x), part("comoment", float8Type, y, x)
	sxx, syy := part("m2", float8Type, x), part("m2", float8Type, y)
	first := func(r []*Expr) *Expr { return r[0] }
	switch c.name {
	case "regr_count":
		return c.finished(first, count)
	case "regr_sxx":
		return c.finished(first, sxx)
	case "regr_syy":
		return c.finished(first, syy)
	case "regr_sxy":
		return c.finished(first, sxy)
	case "regr_avgx":
		return c.average(x)
	case "regr_avgy":
		return c.average(y)
	case "covar_pop", "covar_samp":
		return c.finished(func(r []*Expr) *Expr { return c.perDegree(r[0], r[1]) }, sxy, count)
	case "regr_slope":
		return c.finished(func(r []*Expr) *Expr { return c.ratio(r[0], r[1]) }, sxy, sxx)
	case "corr":
		return c.finished(func(r []*Expr) *Expr { return c.ratio(r[0], c.call("sqrt", c.operator(r[1], "*", r[2]))) }, sxy, sxx, syy)
	case "regr_r2":
		return c.finished(func(r []*Expr) *Expr {
			flat := And(c.operator(r[1], "<>", intConst(0)), c.operator(r[2], "=", intConst(0)))
			return Case(flat, Const(float8Type, value{Float: 1}), c.ratio(c.operator(r[0], "*", r[0]), c.operator(r[1], "*", r[2])))
		}, sxy, sxx, syy)
	case "regr_intercept":
		return c.finished(func(r []*Expr) *Expr {
			return c.ratio(c.operator(r[0], "-", c.ratio(c.operator(r[1], "*", r[2]), r[3])), r[4])
		}, part("sum", float8Type, y), part("sum", float8Type, x), sxy, sxx, count)
	}
	c.require(false)
	return Aggregation{}
}
