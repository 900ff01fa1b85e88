package expr

import (
	"strings"

	"github.com/tenondb/tenon/internal/types"
)

// ratio returns x / y, or NULL where y is zero.
func (c *aggregateCall) ratio(x, y *Expr) *Expr {
	return c.operator(x, "/", c.call("nullif", y, intConst(0)))
}

// degrees returns the count, or one less for a sample.
func (c *aggregateCall) degrees(count *Expr) *Expr {
	if strings.HasSuffix(c.name, "_pop") {
		return count
	}
	return c.operator(count, "-", intConst(1))
}

// maxSquaredDigits is the most digits whose squares leave room to be summed.
const maxSquaredDigits = 15

// spread is a variance or a standard deviation.
func (c *aggregateCall) spread(x *Expr) Aggregation {
	// DISTINCT would take the squares of x and -x for one.
	if isExact(x.Type) && typeDigits(x.Type)+int(x.Type.Scale) <= maxSquaredDigits && !c.distinct {
		return c.exactSpread(x)
	}
	asFloat := c.as(x, float8Type)
	return c.finished(func(results []*Expr) *Expr {
		e := c.ratio(results[0], c.degrees(results[1]))
		if strings.HasPrefix(c.name, "stddev") {
			e = c.call("sqrt", e)
		}
		if isExact(x.Type) {
			// Loose, so that no zeros follow the digits that a float can vouch for.
			t := types.AnyNumeric()
			if x.Type.IsInteger() {
				t.Scale = minQuotientScale
			}
			return cast(e, t, castChecked, c.env)
		}
		return e
	}, part("m2", float8Type, asFloat), part("count", int8Type, asFloat))
}

func (c *aggregateCall) exactSpread(x *Expr) Aggregation {
	root, whole, decimals := strings.HasPrefix(c.name, "stddev"), typeDigits(x.Type), int(x.Type.Scale)
	if !root {
		whole, decimals = 2*whole, 2*decimals
	}
	t := types.Decimal(types.MaxPrecision, max(min(types.MaxPrecision-whole, max(quotientScale, decimals+minQuotientScale)), minQuotientScale))
	x = c.check(asNumeric(x, c.env))
	scale := 2 * int(x.Type.Scale)
	square := c.operator(x, "*", x)
	if c.err == nil {
		square.Type = numericType(2*typeDigits(x.Type), scale, false) // with every decimal
	}
	return c.finished(func(r []*Expr) *Expr {
		return internal("spread of").node(t, r[0], r[1], r[2], c.degrees(r[2]), Const(Boolean, types.BoolValue(root)))
	}, part("sum", c.sumType(x.Type), x), part("sum", c.sumType(square.Type), square), part("count", int8Type, x))
}

// spreadOfSums takes the sum, the sum of squares, the count, the degrees of
// freedom, and whether to take the root.
func spreadOfSums(c *call, a []value) (value, error) {
	if a[3].Int == 0 {
		return types.Null, nil
	}
	sum, squares := c.unscaled(a)
	s := spread{sum: sum, squares: squares, count: a[2].Int, degrees: a[3].Int, squareScale: int(c.argType(1).Scale), scale: int(c.Type.Scale), root: a[4].Int != 0}
	result, ok := s.byFloats()
	if !ok {
		result, ok = s.byBigIntegers()
	}
	return exact(c.Type, result, ok)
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
		return c.finished(func(r []*Expr) *Expr { return c.ratio(r[0], c.degrees(r[1])) }, sxy, count)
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
