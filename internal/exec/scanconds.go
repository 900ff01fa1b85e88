package exec

import (
	"math"
	"slices"
	"time"

	"github.com/tenondb/tenon/internal/exec/scan"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/types"
)

// pushConditions gives a stored table's scan the conditions that it can apply to
// encoded values, and returns those still to be tested.
func (e *executor) pushConditions(n *plan.Scan, source *scan.Table) (rest []*expr.Expr) {
	simple := make([][]*expr.Expr, len(n.Cols))
	for _, cond := range n.Conds {
		bound, ok := plan.BoundOf(cond)
		if !ok {
			bound, ok = timeBoundOf(cond, e.Env.Zone)
		}
		if ok && bound.Column.Type.Kind() == types.IntKind {
			source.Ranges = narrowRanges(source.Ranges, scan.Range{Column: plan.Position(n.Cols, bound.Column.ID), Lo: bound.Min.Int, Hi: bound.Max.Int})
		}
		column, compares := comparedColumn(cond)
		if compares {
			at := plan.Position(n.Cols, column.ID)
			simple[at] = append(simple[at], cond)
		}
		if !bound.Exact && (!compares || !column.Type.IsText()) {
			rest = append(rest, cond)
		}
	}
	for at, conds := range simple {
		if column := n.Cols[at]; len(conds) > 0 && column.Type.IsText() {
			source.Conditions = append(source.Conditions, scan.Condition{Column: at, NewMatcher: func() expr.Matcher {
				return expr.CompileCondition(expr.And(conds...), expr.Layout{column.ID: 0}, e.Env)
			}})
		}
		if index := n.Table.BitmapOn(n.Fields[at]); index >= 0 {
			if values, used := valuesOf(conds); used > 0 {
				source.Lookups = append(source.Lookups, scan.Lookup{Column: at, Index: index, Values: values, Settles: used == len(conds)})
			}
		}
	}
	return rest
}

func narrowRanges(ranges []scan.Range, add scan.Range) []scan.Range {
	i := slices.IndexFunc(ranges, func(r scan.Range) bool { return r.Column == add.Column })
	if i < 0 {
		return append(ranges, add)
	}
	ranges[i].Lo, ranges[i].Hi = max(ranges[i].Lo, add.Lo), min(ranges[i].Hi, add.Hi)
	return ranges
}

// comparedColumn returns the column of a condition that only compares it to constants.
func comparedColumn(cond *expr.Expr) (column expr.Column, ok bool) {
	switch {
	case cond.Op == expr.OpAnd || cond.Op == expr.OpOr || cond.Op == expr.OpNot:
		column, ok = comparedColumn(cond.Args[0])
		return column, ok && !slices.ContainsFunc(cond.Args[1:], func(arg *expr.Expr) bool {
			other, ok := comparedColumn(arg)
			return !ok || other.ID != column.ID
		})
	case cond.Op.IsComparison() || cond.Op == expr.OpIn || cond.Op == expr.OpIsNull:
		return cond.Args[0].AsColumn(), cond.Args[0].Op == expr.OpColumn &&
			!slices.ContainsFunc(cond.Args[1:], func(arg *expr.Expr) bool { return arg.Op != expr.OpConst })
	}
	return column, false
}

// valuesOf returns the values that meet some conditions of one comparedColumn, and
// how many of them that is.
func valuesOf(conds []*expr.Expr) (_ *segment.ValueSet, used int) {
	between := &segment.ValueRange{Min: types.Null, Max: types.Null}
	for _, cond := range conds {
		if points := new(segment.ValueSet); addPoints(points, cond) {
			return points, 1
		}
		switch {
		case !cond.Op.IsComparison() || cond.Args[1].Value.Null:
		case (cond.Op == expr.OpGt || cond.Op == expr.OpGe) && between.Min.Null:
			between.Min, between.AboveMin, used = cond.Args[1].Value, cond.Op == expr.OpGt, used+1
		case (cond.Op == expr.OpLt || cond.Op == expr.OpLe) && between.Max.Null:
			between.Max, between.BelowMax, used = cond.Args[1].Value, cond.Op == expr.OpLt, used+1
		}
	}
	return &segment.ValueSet{Range: between}, used
}

// addPoints reports whether a condition lists its values.
func addPoints(set *segment.ValueSet, cond *expr.Expr) bool {
	switch cond.Op {
	case expr.OpOr:
		return !slices.ContainsFunc(cond.Args, func(arg *expr.Expr) bool { return !addPoints(set, arg) })
	case expr.OpIsNull:
		set.Null = true
	case expr.OpEq, expr.OpIn:
		for _, arg := range cond.Args[1:] {
			if !arg.Value.Null {
				set.Points = append(set.Points, arg.Value)
			}
		}
	default:
		return false
	}
	return true
}

// timeBoundOf is plan.BoundOf for a date or timestamp that is cast to a finer type,
// as it is to be compared with now(). The bound is never exact.
func timeBoundOf(cond *expr.Expr, zone *time.Location) (plan.Bound, bool) {
	if len(cond.Args) < 2 || cond.Args[0].Op != expr.OpCast || cond.Args[0].Args[0].Op != expr.OpColumn {
		return plan.Bound{}, false
	}
	column, to := cond.Args[0].Args[0].AsColumn(), cond.Args[0].Type
	if column.Type.ID != types.Date && column.Type.ID != types.Timestamp || to.ID != types.Timestamp && to.ID != types.Timestamptz {
		return plan.Bound{}, false
	}
	bound, ok := plan.BoundOf(expr.Predicate(cond.Op, slices.Concat([]*expr.Expr{expr.Column{Type: to}.Ref()}, cond.Args[1:])...))
	// A cast may round to whole seconds, and a zone's offset may jump by a day.
	slack := types.Second
	if to.ID != types.Timestamptz || zone.String() == "UTC" {
		zone = time.UTC
	} else {
		slack = types.Day + types.Hour
	}
	const far = 1 << 62 // beyond it, an end is as good as open
	convert := func(x, slack int64) int64 {
		if x = types.ToLocal(min(max(x, -far), far), zone) + slack; column.Type.ID == types.Date {
			x, _ = types.FloorDiv(x, types.Day)
		}
		return x
	}
	wide := plan.Bound{Column: column, Min: types.Value{Int: math.MinInt64}, Max: types.Value{Int: math.MaxInt64}}
	if bound.Min.Int > -far {
		wide.Min.Int = convert(bound.Min.Int, -slack)
	}
	if bound.Max.Int < far {
		wide.Max.Int = convert(bound.Max.Int, slack)
	}
	return wide, ok
}
