package plan

import (
	"math"

	"github.com/tenondb/tenon/internal/expr"
)

// A Series is Count integers, Step apart.
type Series struct{ First, Step, Count int64 }

// Series returns the rows of an Expand that is only a constant generate_series of
// integers.
func (n *Expand) Series() (Series, bool) {
	input, ok := n.Input.(*Values)
	if !ok || len(input.Rows) != 1 || len(input.Cols) > 0 || len(n.Calls) != 1 || n.Calls[0].Call.Func != "generate_series" {
		return Series{}, false
	}
	args := [3]int64{2: 1}
	for i, arg := range n.Calls[0].Call.Args {
		if arg.Op != expr.OpConst || arg.Value.Null || !arg.Type.IsInteger() {
			return Series{}, false
		}
		args[i] = arg.Value.Int
	}
	first, last, step := args[0], args[1], args[2]
	s := Series{First: first, Step: step}
	if step < 0 {
		first, last, step = last, first, -step
	}
	if step != 0 && first <= last {
		s.Count = int64(min(uint64(last-first)/uint64(step), math.MaxInt64-1)) + 1
	}
	return s, step != 0
}
