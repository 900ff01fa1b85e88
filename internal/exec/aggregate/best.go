package aggregate

import (
	"cmp"
	"strings"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// best keeps the value that compares as sign with all others; the first if sign is 0.
type best[T int64 | string | types.Int128] struct {
	account *memory.Account
	sign    int
	slice   func(*vector.Vector) []T
	compare func(a, b T) int
	// keep copies a value that points into its batch, and returns the bytes it took.
	keep func(T) (T, int)

	values []T
	filled []bool
}

func newBest(sign int, t types.Type, account *memory.Account) state {
	switch t.Kind() {
	case types.FloatKind:
		return &best[int64]{account: account, sign: sign, slice: (*vector.Vector).Ints, compare: func(a, b int64) int {
			return cmp.Compare(kernel.OrderFloat(a), kernel.OrderFloat(b))
		}}
	case types.WideKind:
		return &best[types.Int128]{account: account, sign: sign, slice: (*vector.Vector).Wides, compare: func(a, b types.Int128) int {
			return types.Compare(t, types.Value{Wide: a}, types.Value{Wide: b})
		}}
	}
	s := &best[string]{account: account, sign: sign, slice: (*vector.Vector).Strings, compare: strings.Compare}
	s.keep = func(text string) (string, int) { return strings.Clone(text), len(text) }
	if t.NeedsKey() {
		s.compare = func(a, b string) int { return types.Compare(t, types.Value{Str: a}, types.Value{Str: b}) }
	}
	return s
}

func (s *best[T]) grow(n int) {
	if s.keep == nil {
		s.values = memory.ExtendZeroed(s.account, s.values, n)
	} else { // the collector must see the pointers
		room := cap(s.values)
		s.values = append(s.values, make([]T, n-len(s.values))...)
		s.account.Add(int64(cap(s.values)-room) * 16)
	}
	s.filled = memory.ExtendZeroed(s.account, s.filled, n)
}

func (s *best[T]) offer(groups []int32, values []T, from []int32, keep func(T) (T, int)) {
	grown := 0
	for i, group := range groups {
		value, size := values[from[i]], 0
		if s.filled[group] && (s.sign == 0 || s.compare(value, s.values[group])*s.sign <= 0) {
			continue
		}
		if keep != nil {
			value, size = keep(value)
		}
		if !s.filled[group] {
			grown += size // later values take the first one's place, at about its size
		}
		s.values[group], s.filled[group] = value, true
	}
	s.account.Add(int64(grown))
}

func (s *best[T]) update(groups []int32, args []*vector.Vector) error {
	s.offer(groups, s.slice(args[0]), vector.Identity(len(groups)), s.keep)
	return nil
}

func (s *best[T]) merge(groups []int32, other state, from []int32) error {
	s.offer(groups, other.(*best[T]).values, from, nil)
	return nil
}

func (s *best[T]) read(dst *vector.Vector, t types.Type, groups []int32) error {
	dst.Reset(t, len(groups))
	vector.Gather(s.slice(dst), s.values, groups)
	return nil
}
