package optimize

import (
	"github.com/tenondb/tenon/internal/plan"
)

// boundWindow tells a Window that only ranks how many rows of each partition its Filter keeps.
func boundWindow(node plan.Node) plan.Node {
	n, ok := node.(*plan.Filter)
	if !ok {
		return node
	}
	w, ok := n.Input.(*plan.Window)
	if !ok || len(w.Order) == 0 || !all(w.Calls, func(c plan.WindowCall) bool { return c.Func == "rank" || c.Func == "row_number" }) {
		return node
	}
	for _, cond := range n.Conds {
		bound, ok := plan.BoundOf(cond)
		if ok && bound.Max.Int > 0 && bound.Max.Int <= maxWindowTop && plan.Position(w.Input.Columns(), bound.Column.ID) < 0 {
			w.Top = bound.Max.Int
		}
	}
	return node
}

// maxWindowTop is the most ranks for which dropping rows early is tried.
const maxWindowTop = 1 << 12
