package hashtable

import (
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// HashKeys gives equal keys equal words, using spare for all columns but the
// first. Join indexes store these words, so they are part of the file format.
func HashKeys(words, spare []int64, keys []*vector.Vector) {
	HashColumn(words, keys[0])
	for _, key := range keys[1:] {
		HashColumn(spare, key)
		for row, hash := range spare[:len(words)] {
			words[row] = int64(kernel.Combine(kernel.Hash(uint64(words[row])), uint64(hash)))
		}
	}
}

// HashColumn gives equal values equal words. The table mixes them further.
func HashColumn(words []int64, v *vector.Vector) {
	switch v.Type().Kind() {
	case types.IntKind:
		copy(words, v.Ints())
	case types.FloatKind:
		kernel.OrderFloats(words, v.Ints())
	case types.WideKind:
		for row, x := range v.Wides() {
			words[row] = int64(kernel.Combine(kernel.Hash(x.Lo), uint64(x.Hi)))
		}
	case types.BytesKind:
		for row, s := range v.Strings() {
			words[row] = int64(kernel.HashString(s))
		}
	}
	const nullWord = 0x5bd1e9955bd1e995
	for row, null := range v.Nulls() {
		if null {
			words[row] = nullWord
		}
	}
}

// CompareKeys sets same[j] to whether probe's row left[j] is not distinct from
// stored's row j, and reports whether all are.
func CompareKeys(same []bool, probe *vector.Vector, left []int32, stored *vector.Vector) bool {
	same = same[:len(left)]
	switch probe.Type().Kind() {
	case types.IntKind:
		compareValues(same, probe.Ints(), left, stored.Ints())
	case types.WideKind:
		compareValues(same, probe.Wides(), left, stored.Wides())
	case types.BytesKind:
		compareStrings(same, probe.Strings(), left, stored.Strings())
	case types.FloatKind:
		a, b := probe.Ints(), stored.Ints()
		for j, i := range left {
			same[j] = kernel.OrderFloat(a[i]) == kernel.OrderFloat(b[j])
		}
	}
	probeNulls, storedNulls, all := probe.Nulls(), stored.Nulls(), 1
	for j, i := range left {
		if a, b := probeNulls != nil && probeNulls[i], storedNulls != nil && storedNulls[j]; a || b {
			same[j] = a && b
		}
		all &= kernel.Bit(same[j])
	}
	return all == 1
}

func compareValues[T int64 | types.Int128](same []bool, probe []T, left []int32, stored []T) {
	for j, i := range left {
		same[j] = probe[i] == stored[j]
	}
}

func compareStrings(same []bool, probe []string, left []int32, stored []string) {
	for j, i := range left {
		same[j] = probe[i] == stored[j]
	}
}
