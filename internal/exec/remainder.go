package exec

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// remainder returns the output that depends on which built rows were matched. It
// is made once, after every worker has finished probing.
func (j *joinRun) remainder(joinable join.Joinable) vector.Source {
	kind, matched := j.node.Kind, joinable.Matched()
	if !kind.KeepsRight() && len(j.node.Conds) == 0 && !joinable.Unique() {
		j.spreadMarks(joinable, matched)
	}
	columns, firstBuilt := j.node.Columns(), 0
	if !j.build.isLeft {
		firstBuilt = len(j.probe.input)
	}
	return vector.Ranges(joinable.Len(), func() vector.RangeFunc {
		b, space := vector.NewBatch(len(columns)), make([]int32, min(joinable.Len(), vector.BatchSize))
		return func(start, n int) (*vector.Batch, error) {
			var words [vector.BatchSize / 64]uint64
			mask := kernel.FillMask(words[:], n)
			for i, word := range matched[start/64:][:len(mask)] {
				if kind == plan.SemiJoin {
					mask[i] &= word
				} else if kind != plan.MarkJoin {
					mask[i] &^= word
				}
			}
			rows := kernel.MaskRows(space, mask, int32(start))
			b.Len = len(rows)
			for i, v := range b.Columns {
				switch built := i - firstBuilt; {
				case built >= 0 && built < len(j.build.input):
					v.SetView(columns[i].Type, joinable.Column(built), rows, false)
				case kind == plan.MarkJoin:
					readBits(v.ResetInts(expr.Boolean, n), matched, start)
				default:
					v.SetConst(columns[i].Type, types.Null, len(rows))
				}
			}
			return b, nil
		}
	})
}

func readBits(dst []int64, bits []uint64, start int) {
	for i := range dst {
		dst[i] = int64(bits[(start+i)/64] >> ((start + i) % 64) & 1)
	}
}

// spreadMarks marks each row whose key's first row is marked.
func (j *joinRun) spreadMarks(joinable join.Joinable, matched []uint64) {
	marked, keyTypes := slices.Clone(matched), j.build.types()
	matcher, keys := joinable.NewMatcher(), vector.NewBatch(len(j.build.keys))
	settled := make([]bool, min(joinable.Len(), vector.BatchSize))
	for start := 0; start < joinable.Len(); start += vector.BatchSize {
		keys.Len = min(vector.BatchSize, joinable.Len()-start)
		for i, column := range j.build.keys {
			keys.Columns[i].SetSpan(keyTypes[column], joinable.Column(column), start, keys.Len)
		}
		clear(settled)
		matcher.Probe(keys)
		for left, right := matcher.NextUnsettled(settled); len(left) > 0; left, right = matcher.NextUnsettled(settled) {
			for k, i := range left {
				row := start + int(i)
				matched[row/64] |= marked[right[k]/64] >> (right[k] % 64) & 1 << (row % 64)
				settled[i] = true
			}
		}
	}
}
