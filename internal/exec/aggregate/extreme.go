package aggregate

import (
	"math"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A fold combines integers into each group's total, in order.
type fold func(totals []int64, groups []int32, values []int64, from []int32)

// folded is any aggregate whose state is one integer that is also its result.
type folded struct {
	account  *memory.Account
	identity int64
	fold     fold
	// pick chooses between the least and the greatest of a batch, if either decides.
	pick   func(lo, hi int64) int64
	totals []int64
}

func newExtreme(name string, arg types.Type, account *memory.Account) state {
	switch {
	case arg.Kind() != types.IntKind:
		return newBest(map[string]int{"min": -1, "max": 1}[name], arg, account)
	case name == "max":
		return &folded{account: account, identity: math.MinInt64, fold: foldMax, pick: func(_, hi int64) int64 { return hi }}
	}
	return &folded{account: account, identity: math.MaxInt64, fold: foldMin, pick: func(lo, _ int64) int64 { return lo }}
}

func foldMin(totals []int64, groups []int32, values []int64, from []int32) {
	for i, group := range groups {
		totals[group] = min(totals[group], values[from[i]])
	}
}

func foldMax(totals []int64, groups []int32, values []int64, from []int32) {
	for i, group := range groups {
		totals[group] = max(totals[group], values[from[i]])
	}
}

func newBitwise(name string, account *memory.Account) state {
	s, combine := &folded{account: account}, func(a, b int64) int64 { return a | b }
	switch name {
	case "bit_and":
		s.identity, combine = -1, func(a, b int64) int64 { return a & b }
	case "bit_xor":
		combine = func(a, b int64) int64 { return a ^ b }
	}
	s.fold = func(totals []int64, groups []int32, values []int64, from []int32) {
		for i, group := range groups {
			totals[group] = combine(totals[group], values[from[i]])
		}
	}
	return s
}

func (s *folded) grow(n int) {
	old := len(s.totals)
	s.totals = memory.Extend(s.account, s.totals, n)
	vector.Fill(s.totals[old:], s.identity)
}

func (s *folded) updateWhole(_ int, args []*vector.Vector) bool {
	if s.pick != nil {
		value := s.pick(kernel.MinMax(args[0].Ints()))
		s.totals[0] = s.pick(min(value, s.totals[0]), max(value, s.totals[0]))
	}
	return s.pick != nil
}

func (s *folded) update(groups []int32, args []*vector.Vector) error {
	s.fold(s.totals, groups, args[0].Ints(), vector.Identity(len(groups)))
	return nil
}

func (s *folded) merge(groups []int32, other state, from []int32) error {
	s.fold(s.totals, groups, other.(*folded).totals, from)
	return nil
}

func (s *folded) read(dst *vector.Vector, t types.Type, groups []int32) error {
	vector.Gather(dst.ResetInts(t, len(groups)), s.totals, groups)
	return nil
}
