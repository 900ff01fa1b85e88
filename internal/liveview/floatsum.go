package liveview

import (
	"encoding/binary"
	"math"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// An exactSum adds floats without rounding, so that taking a value out again leaves no
// trace of it: 1e20 + 1 - 1e20 is 1 (Shewchuk, 1997).
type exactSum struct {
	// specials counts the values that are NaN, +Infinity and -Infinity.
	specials [3]int64
	// parts add up to the finite values. They rise in magnitude, and share no bit.
	parts []float64
}

// add reports false if the sum is out of range.
func (s *exactSum) add(x float64, sign int64) bool {
	switch {
	case math.IsNaN(x):
		s.specials[0] += sign
	case math.IsInf(x, 1):
		s.specials[1] += sign
	case math.IsInf(x, -1):
		s.specials[2] += sign
	default:
		return s.addFinite(x * float64(sign))
	}
	return true
}

func (s *exactSum) addFinite(x float64) bool {
	n := 0
	for _, y := range s.parts {
		if math.Abs(x) < math.Abs(y) {
			x, y = y, x
		}
		sum := x + y
		if lost := y - (sum - x); lost != 0 {
			s.parts[n], n = lost, n+1
		}
		x = sum
	}
	if s.parts = s.parts[:n]; x != 0 {
		s.parts = append(s.parts, x)
	}
	return !math.IsInf(x, 0) && !math.IsNaN(x)
}

func (s *exactSum) value() (sum float64) {
	switch {
	case s.specials[0] > 0 || s.specials[1] > 0 && s.specials[2] > 0:
		return math.NaN()
	case s.specials[1] > 0:
		return math.Inf(1)
	case s.specials[2] > 0:
		return math.Inf(-1)
	}
	for _, part := range s.parts {
		sum += part
	}
	return sum
}

// encode returns the counts as varints, and then the parts as little-endian words.
func (s *exactSum) encode() string {
	var b []byte
	for _, count := range s.specials {
		b = binary.AppendVarint(b, count)
	}
	for _, part := range s.parts {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(part))
	}
	return string(b)
}

// addEncoded adds what encode returned. It reports false for anything else, and if the
// sum is out of range.
func (s *exactSum) addEncoded(encoded string) bool {
	b := []byte(encoded)
	for i := range s.specials {
		count, n := binary.Varint(b)
		if n <= 0 {
			return false
		}
		s.specials[i], b = s.specials[i]+count, b[n:]
	}
	for ; len(b) >= 8; b = b[8:] {
		if !s.addFinite(math.Float64frombits(binary.LittleEndian.Uint64(b))) {
			return false
		}
	}
	return len(b) == 0
}

type floatDelta struct {
	countDelta
	result types.Type
	sums   []exactSum
}

func (d *floatDelta) grow(n int) {
	d.countDelta.grow(n)
	d.sums = grown(d.sums, n)
}

func (d *floatDelta) add(groups []int32, values *vector.Vector, at moment) error {
	nulls := values.Nulls()
	for i, x := range values.Floats() {
		if (nulls == nil || !nulls[i]) && !d.sums[groups[i]].add(x, int64(at)-int64(kept)) {
			return d.result.Overflow()
		}
	}
	return d.countDelta.add(groups, values, at)
}

func (d *floatDelta) merge(group int, key, was, is []types.Value) error {
	if err := d.countDelta.merge(group, key, was, is); err != nil || is[0].Int == 0 {
		is[1], is[2] = types.Null, types.Null
		return err
	}
	sum := &d.sums[group]
	if !was[2].Null && !sum.addEncoded(was[2].Str) {
		return d.result.Overflow()
	}
	total := sum.value()
	rounded := total
	if d.result.ID == types.Float4 {
		rounded = float64(float32(total))
	}
	if math.IsInf(rounded, 0) && sum.specials == [3]int64{} {
		return d.result.Overflow()
	}
	is[1], is[2] = types.Value{Float: rounded}, types.Value{Str: sum.encode()}
	return nil
}
