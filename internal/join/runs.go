package join

import (
	"cmp"
	"slices"

	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// Sorted is rows that are in the order of some keys.
type Sorted struct {
	*vector.Rows
	Keys []order.Key
}

// Comparer returns the order of a row of s and a row of other, whose keys are held alike
// and have the same directions. It lasts while neither changes.
func (s Sorted) Comparer(other Sorted) func(row, otherRow int) int {
	x, y := s.Columns[s.Keys[0].Column], other.Columns[other.Keys[0].Column]
	if len(s.Keys) == 1 && x.Kind() == types.IntKind && !x.HasNulls() && !y.HasNulls() && !s.Keys[0].Descending {
		a, b := x.Ints(), y.Ints()
		return func(row, otherRow int) int { return cmp.Compare(a[row], b[otherRow]) }
	}
	return func(row, otherRow int) int {
		for i, key := range s.Keys {
			if c := key.CompareAcross(s.Columns[key.Column], int32(row), other.Columns[other.Keys[i].Column], int32(otherRow)); c != 0 {
				return c
			}
		}
		return 0
	}
}

// Merge numbers the different keys of the first len(rightRuns) rows of right from 0, and gives
// each of the first len(leftRuns) rows of left the number of its key there, or -1. Rows then
// match exactly when their numbers do. nullsMatch says for each key whether NULL equals NULL.
func Merge(left, right Sorted, nullsMatch []bool, leftRuns, rightRuns []int64) {
	within, across := right.Comparer(right), left.Comparer(right)
	run := int64(-1)
	for row := range rightRuns {
		if row == 0 || within(row-1, row) != 0 {
			run++
		}
		rightRuns[row] = run
	}
	vector.Fill(leftRuns, -1)
	for row, at := 0, 0; row < len(leftRuns) && at < len(rightRuns); {
		switch c := across(row, at); {
		case c > 0:
			at++
		case c == 0:
			leftRuns[row] = rightRuns[at]
			fallthrough
		default:
			row++
		}
	}
	for i, key := range left.Keys {
		if nulls := left.Columns[key.Column].Nulls(); !nullsMatch[i] && slices.Contains(nulls, true) {
			for row := range leftRuns {
				if nulls[row] {
					leftRuns[row] = -1
				}
			}
		}
	}
}
