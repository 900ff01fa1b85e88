package aggregate

import (
	"math"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// valueBytes is the size of a types.Value, without its text.
const valueBytes = 56

// list keeps each group's values in the order they came.
type list struct {
	account *memory.Account
	element types.Type
	// finish gets one or more values, and the second argument if there is one.
	finish func(element types.Type, values []types.Value, parameter types.Value) (types.Value, error)

	values     [][]types.Value
	parameters []types.Value
}

func (s *list) grow(n int) {
	s.parameters = append(s.parameters, make([]types.Value, n-len(s.values))...)
	s.values = append(s.values, make([][]types.Value, n-len(s.values))...)
}

func (s *list) update(groups []int32, args []*vector.Vector) error {
	bytes := 0
	for i, group := range groups {
		value := vector.Detach(args[0].Value(i))
		bytes += valueBytes + len(value.Str)
		if s.values[group] = append(s.values[group], value); len(args) > 1 {
			s.parameters[group] = args[1].Value(i)
		}
	}
	s.account.Add(int64(bytes))
	return nil
}

func (s *list) read(dst *vector.Vector, t types.Type, groups []int32) (err error) {
	dst.Reset(t, len(groups))
	for i, group := range groups {
		result := types.Null
		if values := s.values[group]; len(values) > 0 && !s.parameters[group].Null {
			if result, err = s.finish(s.element, values, s.parameters[group]); err != nil {
				return err
			}
		}
		dst.Set(i, result)
	}
	return nil
}

func finishArray(element types.Type, values []types.Value, _ types.Value) (types.Value, error) {
	return types.MakeArray(element, values), nil
}

func checkFraction(fraction float64) error {
	if fraction >= 0 && fraction <= 1 {
		return nil
	}
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", fraction)
}

func finishContinuous(_ types.Type, sorted []types.Value, fraction types.Value) (types.Value, error) {
	if err := checkFraction(fraction.Float); err != nil {
		return types.Null, err
	}
	below, part := math.Modf(fraction.Float * float64(len(sorted)-1))
	result := sorted[int(below)]
	if part > 0 {
		result.Float += part * (sorted[int(below)+1].Float - result.Float)
	}
	return result, nil
}

func finishDiscrete(_ types.Type, sorted []types.Value, fraction types.Value) (types.Value, error) {
	if err := checkFraction(fraction.Float); err != nil {
		return types.Null, err
	}
	return sorted[max(int(math.Ceil(fraction.Float*float64(len(sorted)))), 1)-1], nil
}

func finishMode(element types.Type, sorted []types.Value, _ types.Value) (mode types.Value, _ error) {
	longest := 0
	for start, end := 0, 1; start < len(sorted); start, end = end, end+1 {
		for end < len(sorted) && types.Compare(element, sorted[start], sorted[end]) == 0 {
			end++
		}
		if end-start > longest {
			mode, longest = sorted[start], end-start
		}
	}
	return mode, nil
}
