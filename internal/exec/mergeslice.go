package exec

import (
	"cmp"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A mergeSlice is all rows of both sides for a range of keys.
type mergeSlice struct {
	left, right join.Sorted
	// long holds the two sides instead, in memory of their own, for one key that has many rows.
	long   [2]*spill.Spool
	longAt site
}

// A given is a plan node whose rows are at hand.
type given struct {
	plan.Values
	stream stream
}

// The columns of a slice that hold the numbers of its keys. No statement has such ids.
var (
	leftRun  = expr.Column{ID: -1, Type: types.Of(types.Int8)}
	rightRun = expr.Column{ID: -2, Type: types.Of(types.Int8)}
)

func (m *merger) newSliceJoiner(next push) push {
	options := m.Options
	options.Threads, options.Memory = 1, m.at.memory.Child()
	options.Kept, options.Reuse, options.Profile, options.Progress = nil, nil, nil, nil
	return func(b *vector.Batch) error {
		found, _ := m.slices.LoadAndDelete(int(b.Columns[0].Value(0).Int))
		slice, e := found.(*mergeSlice), newExecutor(m.ctx, options)
		defer options.Memory.Close()
		defer slice.free()
		n := m.joinOf(slice, options.Memory)
		s, err := e.open(plan.Pick(n, m.node.Columns()))
		if err != nil {
			return err
		}
		var above error // which drive would not report if it only says that there are enough rows
		err = e.drive(s, target{newConsumer: func() consumer {
			return consumer{consume: func(_ int, b *vector.Batch) error {
				above = next(b)
				return above
			}}
		}})
		return cmp.Or(above, err)
	}
}

// joinOf returns the join of a slice. Merging gives equal keys equal, dense numbers, on which
// any kind of join is then an array read.
func (m *merger) joinOf(slice *mergeSlice, account *memory.Account) *plan.Join {
	n, merged := *m.node, len(m.node.Merge.By)
	n.Strategy, n.EstimatedRows = plan.BuildRight, 0
	if long := slice.long; long[0] != nil {
		n.Left = &given{Values: plan.Values{Cols: m.left.input}, stream: streamOf(site{}, long[0].Source())}
		n.Right = &given{Values: plan.Values{Cols: m.right.input}, stream: streamOf(site{}, long[1].Source())}
		if long[0].Len() < long[1].Len() && !n.MustBuildRight() {
			n.Strategy = plan.BuildLeft
		}
		return &n
	}
	nullsMatch := make([]bool, merged)
	for i := range nullsMatch {
		nullsMatch[i] = n.Keys[i].NullsMatch
	}
	leftRuns, rightRuns := memory.Alloc[int64](account, slice.left.Len), memory.Alloc[int64](account, slice.right.Len)
	join.Merge(slice.left, slice.right, nullsMatch, leftRuns, rightRuns)
	n.Left, n.Right = numbered(m.left.input, slice.left.Rows, leftRun, leftRuns), numbered(m.right.input, slice.right.Rows, rightRun, rightRuns)
	n.Keys = append([]plan.JoinKey{{Left: leftRun.Ref(), Right: rightRun.Ref()}}, n.Keys[merged:]...)
	return &n
}

// numbered returns the first columns of some rows, and then the numbers of their keys.
func numbered(columns []expr.Column, rows *vector.Rows, number expr.Column, runs []int64) *given {
	shown := vector.Rows{Columns: rows.Columns[:len(columns)]}
	source := vector.Ranges(len(runs), func() vector.RangeFunc {
		b := vector.NewBatch(len(columns) + 1)
		return func(start, n int) (*vector.Batch, error) {
			shown.Span(b, start, n)
			copy(b.Columns[len(columns)].ResetInts(number.Type, n), runs[start:])
			return b, nil
		}
	})
	return &given{Values: plan.Values{Cols: append(slices.Clip(columns), number)}, stream: streamOf(site{}, source)}
}

func (s *mergeSlice) free() {
	if s.long[0] != nil {
		s.longAt.memory.Close()
		return
	}
	s.left.Free()
	s.right.Free()
}
