package aggregate

import (
	"bytes"
	"math"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

type count struct {
	account *memory.Account
	counts  []int64
}

func (s *count) grow(n int) { s.counts = memory.ExtendZeroed(s.account, s.counts, n) }

func (s *count) updateWhole(n int, _ []*vector.Vector) bool {
	s.counts[0] += int64(n)
	return true
}

func (s *count) update(groups []int32, _ []*vector.Vector) error {
	kernel.CountByGroup(s.counts, groups)
	return nil
}

func (s *count) updateMasked(groups []int32, _ *vector.Vector, nulls []bool) bool {
	counts, skipped := s.counts, memory.Cast[uint8](nulls[:len(groups)])
	if len(counts) == 1 {
		counts[0] += int64(bytes.Count(skipped, []byte{0}))
		return true
	}
	for i, group := range groups {
		counts[group] += int64(skipped[i] ^ 1)
	}
	return true
}

func (s *count) merge(groups []int32, other state, from []int32) error {
	counts := other.(*count).counts
	for i, group := range groups {
		s.counts[group] += counts[from[i]]
	}
	return nil
}

func (s *count) read(dst *vector.Vector, t types.Type, groups []int32) error {
	vector.Gather(dst.ResetInts(t, len(groups)), s.counts, groups)
	return nil
}

func newSum(arg types.Type, account *memory.Account) state {
	switch {
	case arg.Kind() == types.FloatKind:
		return &floatSum{account: account}
	case arg.ID == types.Interval:
		return &wideSum{account: account, add: addIntervals}
	}
	return &exactSum{wide: wideSum{account: account, add: addNumerics}}
}

// An exactSum adds in 64 bits, unchecked, for as long as the magnitudes of all its
// inputs together show that no group can overflow. Then it moves all to 128 bits.
type exactSum struct {
	sums  []int64
	bound float64 // on the magnitude of each of sums
	wide  wideSum // what each group holds beside its sum; empty until needed

	masked []int64 // a batch, with zeros for its NULLs
}

const maxBound = 1 << 62

func (s *exactSum) grow(n int) {
	if s.sums = memory.ExtendZeroed(s.wide.account, s.sums, n); s.wide.sums != nil {
		s.wide.grow(n)
	}
}

// makeRoom reports whether n more of the values can be added unchecked.
func (s *exactSum) makeRoom(values []int64) bool {
	more := math.Ldexp(float64(len(values)), kernel.MagnitudeBits(values))
	if s.bound+more > maxBound && more < maxBound/4 && s.wide.sums == nil {
		s.bound = math.Ldexp(1, kernel.MagnitudeBits(s.sums)) // the bound was loose
	}
	if s.bound+more > maxBound {
		return false
	}
	s.bound += more
	return true
}

func (s *exactSum) updateWhole(_ int, args []*vector.Vector) bool {
	values, ok := args[0].Narrow()
	if ok = ok && s.makeRoom(values); ok {
		s.sums[0] += kernel.Sum(values)
	}
	return ok
}

func (s *exactSum) update(groups []int32, args []*vector.Vector) error {
	if values, ok := args[0].Narrow(); ok && s.makeRoom(values) {
		kernel.SumByGroup(s.sums, groups, values)
		return nil
	}
	s.wide.grow(len(s.sums))
	return s.wide.update(groups, args)
}

func (s *exactSum) updateMasked(groups []int32, arg *vector.Vector, nulls []bool) bool {
	values, ok := arg.Narrow()
	if !ok {
		return false
	}
	s.masked = vector.Sized(s.masked, len(values))
	masked, skipped := s.masked[:len(values)], memory.Cast[uint8](nulls[:len(values)])
	for i, value := range values {
		masked[i] = value & (int64(skipped[i]) - 1)
	}
	switch {
	case !s.makeRoom(masked):
		return false
	case len(s.sums) == 1:
		s.sums[0] += kernel.Sum(masked)
	default:
		kernel.SumByGroup(s.sums, groups, masked)
	}
	return true
}

func (s *exactSum) total(group int32) (types.Int128, error) {
	if s.wide.sums == nil {
		return types.Widen(s.sums[group]), nil
	}
	return addNumerics(s.wide.sums[group], types.Widen(s.sums[group]))
}

func (s *exactSum) merge(groups []int32, other state, from []int32) error {
	o := other.(*exactSum)
	for i, group := range groups {
		a, b := s.sums[group], o.sums[from[i]]
		if sum := a + b; o.wide.sums == nil && (a^sum)&(b^sum) >= 0 {
			s.sums[group] = sum
			continue
		}
		s.wide.grow(len(s.sums))
		more, err := o.total(from[i])
		if err == nil {
			s.wide.sums[group], err = addNumerics(s.wide.sums[group], more)
		}
		if err != nil {
			return err
		}
	}
	s.bound = math.Inf(1)
	return nil
}

func (s *exactSum) read(dst *vector.Vector, t types.Type, groups []int32) error {
	if s.wide.sums == nil {
		vector.Gather(dst.ResetInts(t, len(groups)), s.sums, groups)
		return nil
	}
	dst.Reset(t, len(groups))
	for i, group := range groups {
		total, err := s.total(group)
		small, fits := total.Int64()
		switch {
		case err != nil:
			return err
		case t.Kind() == types.IntKind && !fits:
			return sqlerr.New(sqlerr.NumericValueOutOfRange, "bigint out of range")
		case total.Cmp(tooLarge) >= 0 || total.Cmp(tooSmall) <= 0:
			return types.SumOverflow()
		}
		dst.Set(i, types.Value{Int: small, Wide: total})
	}
	return nil
}

// ±10^38, the nearest numbers with too many digits.
var (
	tooLarge = types.Int128{Hi: 0x4b3b4ca85a86c47a, Lo: 0x098a224000000000}
	tooSmall = types.Int128{Hi: ^tooLarge.Hi, Lo: -tooLarge.Lo}
)

func addNumerics(a, b types.Int128) (types.Int128, error) {
	sum, ok := a.Add(b)
	if !ok {
		return sum, types.SumOverflow()
	}
	return sum, nil
}

func addIntervals(a, b types.Int128) (types.Int128, error) {
	months, days, micros := a.Hi>>32+b.Hi>>32, int64(int32(a.Hi))+int64(int32(b.Hi)), a.Lo+b.Lo
	if months != int64(int32(months)) || days != int64(int32(days)) || int64((a.Lo^micros)&(b.Lo^micros)) < 0 {
		return a, sqlerr.New(sqlerr.DatetimeFieldOverflow, "interval out of range")
	}
	return types.Int128{Hi: months<<32 | int64(uint32(days)), Lo: micros}, nil
}

type wideSum struct {
	account *memory.Account
	add     func(a, b types.Int128) (types.Int128, error)
	sums    []types.Int128
}

func (s *wideSum) grow(n int) { s.sums = memory.ExtendZeroed(s.account, s.sums, n) }

func (s *wideSum) update(groups []int32, args []*vector.Vector) error {
	return s.merge(groups, &wideSum{sums: args[0].Wides()}, vector.Identity(len(groups)))
}

func (s *wideSum) merge(groups []int32, other state, from []int32) (err error) {
	values := other.(*wideSum).sums
	for i, group := range groups {
		if s.sums[group], err = s.add(s.sums[group], values[from[i]]); err != nil {
			break
		}
	}
	return err
}

func (s *wideSum) read(dst *vector.Vector, t types.Type, groups []int32) error {
	dst.Reset(t, len(groups))
	vector.Gather(dst.Wides(), s.sums, groups)
	return nil
}

type floatSum struct {
	account *memory.Account
	sums    []float64
}

func (s *floatSum) grow(n int) { s.sums = memory.ExtendZeroed(s.account, s.sums, n) }

func (s *floatSum) update(groups []int32, args []*vector.Vector) error {
	return s.merge(groups, &floatSum{sums: args[0].Floats()}, vector.Identity(len(groups)))
}

func (s *floatSum) merge(groups []int32, other state, from []int32) error {
	sums, values := s.sums, other.(*floatSum).sums
	for i, group := range groups {
		a, b := sums[group], values[from[i]]
		sums[group] = a + b
		if math.Abs(a+b) > math.MaxFloat64 && !math.IsInf(a, 0) && !math.IsInf(b, 0) {
			return types.Of(types.Float8).Overflow()
		}
	}
	return nil
}

func (s *floatSum) read(dst *vector.Vector, t types.Type, groups []int32) error {
	dst.Reset(t, len(groups))
	sums := dst.Floats()
	if vector.Gather(sums, s.sums, groups); t.ID == types.Float4 {
		for i, sum := range sums {
			if sums[i] = float64(float32(sum)); math.IsInf(sums[i], 0) && !math.IsInf(sum, 0) {
				return types.Of(types.Float8).Overflow()
			}
		}
	}
	return nil
}
