package expr

import (
	"math"
	"slices"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// percentile is percentile_cont or percentile_disc. The executor has the form with one fixed
// fraction. The others pick from all the sorted values, and read the fraction once for a group.
func (c *aggregateCall) percentile(x, fraction *Expr) Aggregation {
	continuous := c.name == "percentile_cont"
	if continuous && x.Type.ID != types.Interval {
		x = c.as(x, float8Type)
	}
	x = c.typed(x)
	many := fraction.Type.ID == types.Array
	if !many && !fraction.Varies() && (!continuous || x.Type == float8Type) {
		return single(c.name, x.Type, x, c.as(fraction, float8Type))
	}
	array, err := arrayOf(x.Type)
	x = c.check(x, err)
	if !many {
		fraction = c.check(MakeArray([]*Expr{c.as(fraction, float8Type)}, c.env))
	}
	fraction = c.as(fraction, types.ArrayOf(float8Type))
	return c.finished(func(results []*Expr) *Expr {
		picked := internal("percentiles of").node(array, results[0], fraction, Const(Boolean, types.BoolValue(continuous)))
		if many {
			return picked
		}
		return c.call("array_element", picked, intConst(1))
	}, part("array_agg", array, x))
}

// pickPercentiles takes sorted values, fractions, and whether to interpolate.
func pickPercentiles(c *call, a []value) (_ value, err error) {
	sorted := slices.DeleteFunc(c.elements(0, a), func(v value) bool { return v.Null })
	if len(sorted) == 0 {
		return types.Null, nil
	}
	picked := types.Elements(nil, float8Type, a[1])
	for i, fraction := range picked {
		switch f := fraction.Float; {
		case fraction.Null:
		case f < 0 || f > 1 || math.IsNaN(f):
			return fail(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", f)
		case a[2].Int == 0:
			picked[i] = sorted[max(int(math.Ceil(f*float64(len(sorted)))), 1)-1]
		default:
			below, share := math.Modf(f * float64(len(sorted)-1))
			if picked[i], err = interpolate(c.Type.Element(), sorted[int(below):], share); err != nil {
				return types.Null, err
			}
		}
	}
	return c.array(picked)
}

// interpolate goes a share of the way from the first float or interval to the next.
func interpolate(t types.Type, from []value, share float64) (value, error) {
	switch {
	case share == 0:
		return from[0], nil
	case t == float8Type:
		return float(from[0].Float + share*(from[1].Float-from[0].Float))
	}
	start := types.SpanOf(from[0])
	step, err := types.SpanOf(from[1]).Add(start.Neg())
	if err == nil {
		step, err = types.SpanOf(step).Scale(share, 1)
	}
	if err != nil {
		return types.Null, err
	}
	return start.Add(types.SpanOf(step))
}
