package liveview

import (
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

type callKind uint8

const (
	counts callKind = iota
	sums
	least
	greatest
)

// A call is one aggregate of a groupStage.
type call struct {
	kind   callKind
	result types.Type
	field  int     // its first column in the table
	values *source // of least and greatest: each group's distinct values, in order
}

// columns returns what is stored for a call: how many values it has, then its result,
// and then for a sum of floats the exact sum.
func (c call) columns() []types.Type {
	count := types.Of(types.Int8)
	switch {
	case c.kind == counts:
		return []types.Type{count}
	case c.kind == sums && c.result.Kind() == types.FloatKind:
		return []types.Type{count, c.result, types.Of(types.Bytea)}
	}
	return []types.Type{count, c.result}
}

// A delta is what a change does to one call, in each group.
type delta interface {
	grow(groups int)
	// add takes values that are removed or added. A count of rows has none.
	add(groups []int32, values *vector.Vector, at moment) error
	// merge fills the call's columns, given what they were; all NULL for a new group.
	merge(group int, key, was, is []types.Value) error
}

func (u *update) newDelta(c call) delta {
	switch {
	case c.kind == counts:
		return new(countDelta)
	case c.kind != sums:
		return &extremeDelta{update: u, call: c}
	case c.result.Kind() == types.FloatKind:
		return &floatDelta{result: c.result}
	}
	return &sumDelta{result: c.result}
}

func grown[T any](s []T, n int) []T { return append(s, make([]T, n-len(s))...) }

type countDelta struct{ counts []int64 }

func (d *countDelta) grow(n int) { d.counts = grown(d.counts, n) }

func (d *countDelta) add(groups []int32, values *vector.Vector, at moment) error {
	var nulls []bool
	if values != nil {
		nulls = values.Nulls()
	}
	step := int64(at) - int64(kept)
	for i, group := range groups {
		if nulls == nil || !nulls[i] {
			d.counts[group] += step
		}
	}
	return nil
}

func (d *countDelta) merge(group int, _, was, is []types.Value) error {
	if is[0] = (types.Value{Int: d.counts[group]}); !was[0].Null {
		is[0].Int += was[0].Int
	}
	return nil
}

// A sumDelta sums integers, numerics or intervals.
type sumDelta struct {
	countDelta
	result types.Type
	sums   []types.Int128
}

func (d *sumDelta) grow(n int) {
	d.countDelta.grow(n)
	d.sums = grown(d.sums, n)
}

func (d *sumDelta) overflow() error {
	if d.result.ID == types.Numeric {
		return types.SumOverflow()
	}
	return d.result.Overflow()
}

func (d *sumDelta) plus(sum, x types.Int128, negate bool) (types.Int128, bool) {
	if d.result.ID != types.Interval {
		if negate {
			x = x.Neg()
		}
		return sum.Add(x)
	}
	span := types.SpanOf(types.Value{Wide: x})
	if negate {
		span = span.Neg()
	}
	total, err := types.SpanOf(types.Value{Wide: sum}).Add(span)
	return total.Wide, err == nil
}

func (d *sumDelta) add(groups []int32, values *vector.Vector, at moment) error {
	nulls := values.Nulls()
	var ok bool
	for i, x := range values.Wides() {
		if nulls != nil && nulls[i] {
			continue
		}
		if d.sums[groups[i]], ok = d.plus(d.sums[groups[i]], x, at == before); !ok {
			return d.overflow()
		}
	}
	return d.countDelta.add(groups, values, at)
}

func (d *sumDelta) merge(group int, key, was, is []types.Value) error {
	if err := d.countDelta.merge(group, key, was, is); err != nil || is[0].Int == 0 {
		is[1] = types.Null
		return err
	}
	var sum types.Int128
	narrow := d.result.Kind() == types.IntKind
	if !was[1].Null {
		if sum = was[1].Wide; narrow {
			sum = types.Widen(was[1].Int)
		}
	}
	sum, ok := d.plus(sum, d.sums[group], false)
	if is[1] = (types.Value{Wide: sum}); ok && narrow {
		is[1].Wide = types.Int128{}
		is[1].Int, ok = sum.Int64()
	}
	if !ok || d.result.ID == types.Numeric && !sum.HasDigits(types.MaxPrecision) {
		return d.overflow()
	}
	return nil
}
