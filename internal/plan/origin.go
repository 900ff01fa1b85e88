package plan

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
)

// An Origin is a column of a scan.
type Origin struct {
	Scan   *Scan
	Column int // in Scan.Cols
	// Remote says that a join, aggregate or the like lies on the way to it.
	Remote bool
}

// Origins returns the scan columns at which values of the given column may be
// dropped, when the consumer of n wants neither them nor NULL.
//
// That holds on the padded side of an outer join too: dropping a row there makes
// only rows that are NULL in the column. And it crosses a join's keys, because a
// row dropped there pairs only with unwanted rows.
func Origins(n Node, id expr.ColumnID) (found []Origin) {
	type visit struct {
		node Node
		id   expr.ColumnID
	}
	var seen []visit
	var trace func(n Node, id expr.ColumnID, remote bool)
	trace = func(n Node, id expr.ColumnID, remote bool) {
		at := Position(n.Columns(), id)
		if at < 0 || slices.Contains(seen, visit{n, id}) {
			return
		}
		seen = append(seen, visit{n, id})
		switch n := n.(type) {
		case *Scan:
			if n.Fields[at] != catalog.PositionField {
				found = append(found, Origin{Scan: n, Column: at, Remote: remote})
			}
		case *Filter:
			trace(n.Input, id, remote)
		case *Project:
			if from := n.Exprs[at]; from.Op == expr.OpColumn {
				trace(n.Input, from.Column, remote)
			}
		case *Union:
			for _, branch := range n.Branches {
				trace(branch, branch.Columns()[at].ID, remote)
			}
		case *Aggregate:
			trace(n.Input, id, true)
		case *Expand:
			trace(n.Input, id, true)
		case *Window:
			if Position(n.Partition, id) >= 0 {
				trace(n.Input, id, true)
			}
		case *Join:
			trace(n.Left, id, true)
			trace(n.Right, id, true)
			for _, key := range slices.Concat(n.Keys, n.Linked) {
				if l, r := key.Left, key.Right; l.Op == expr.OpColumn && r.Op == expr.OpColumn && !n.NullAware {
					if l.Column == id {
						trace(n.Right, r.Column, true)
					} else if r.Column == id {
						trace(n.Left, l.Column, true)
					}
				}
			}
		}
	}
	trace(n, id, false)
	return found
}
