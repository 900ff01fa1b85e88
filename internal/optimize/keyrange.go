package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

const (
	maxKeyRanges = 1 << 16
	// walkCost is that of a row read in a key's order, against one that is scanned.
	walkCost = 20
)

// columnOf returns the scan's column for a field; nil if nothing reads it.
func columnOf(scan *plan.Scan, field int) *expr.Expr {
	if at := slices.Index(scan.Fields, field); at >= 0 {
		return scan.Cols[at].Ref()
	}
	return nil
}

// pointsOf returns the values to which a condition holds a column, if it lists them.
func pointsOf(cond, column *expr.Expr) (points []*expr.Expr, ok bool) {
	switch {
	case cond.Op == expr.OpOr:
		for _, arm := range cond.Args {
			more, ok := pointsOf(arm, column)
			if points = append(points, more...); !ok {
				return nil, false
			}
		}
		return points, true
	case len(cond.Args) == 0 || !cond.Args[0].Equal(column):
		return nil, false
	case cond.Op == expr.OpIsNull:
		return []*expr.Expr{nil}, true
	}
	return cond.Args[1:], (cond.Op == expr.OpEq || cond.Op == expr.OpIn) && all(cond.Args[1:], (*expr.Expr).IsFixed)
}

// fewestPoints returns the condition that lists the fewest values of a column, and those.
func fewestPoints(conds []*expr.Expr, column *expr.Expr) (best *expr.Expr, points []*expr.Expr) {
	for _, cond := range conds {
		if column == nil {
			break
		}
		if found, ok := pointsOf(cond, column); ok && (best == nil || len(found) < len(points)) {
			best, points = cond, found
		}
	}
	return best, points
}

// narrow confines a seek to what the scan's conditions say of the first parts of its
// key, and returns the conditions that it used.
func narrow(seek *plan.Seek, scan *plan.Scan, parts []catalog.KeyPart) (used []*expr.Expr) {
	for _, part := range parts {
		column := columnOf(scan, part.Field)
		if cond, points := fewestPoints(scan.Conds, column); cond != nil && len(points)*seek.Ranges() <= maxKeyRanges {
			seek.Points, used = append(seek.Points, points), append(used, cond)
			continue
		}
		for _, cond := range scan.Conds {
			if column == nil || cond.Op < expr.OpLt || cond.Op > expr.OpGe || !cond.Args[0].Equal(column) || !cond.Args[1].IsFixed() {
				continue
			}
			end := &seek.Lower
			if cond.Op == expr.OpLt || cond.Op == expr.OpLe {
				end = &seek.Upper
			}
			if end.Value == nil {
				*end, used = plan.RangeEnd{Value: cond.Args[1], Strict: cond.Op == expr.OpLt || cond.Op == expr.OpGt}, append(used, cond)
			}
		}
		break
	}
	return used
}

func (o *optimizer) shareOf(scan *plan.Scan, conds []*expr.Expr) float64 {
	if len(conds) == 0 {
		return 1
	}
	return o.scanSelectivity(scan, conds)
}

// seekByRange has a scan read only a stretch of some key, if that is short. A scan
// skips blocks of the primary key's integers as well by itself, and on all threads.
func (o *optimizer) seekByRange(n *plan.Scan) plan.Node {
	rows := n.Stats.Rows()
	if n.Table == nil || rows <= vector.BatchSize || !canWalk(n) {
		return n
	}
	most := min(rows/walkCost/walkCost+vector.BatchSize, rows/walkCost)
	for _, key := range n.Table.Keys() {
		seek := &plan.Seek{Key: key, FirstChunk: vector.BatchSize}
		used := narrow(seek, n, key.Parts)
		if len(used) == 0 {
			continue
		}
		if key.Index != catalog.ByRowID && !n.Table.Indexes[key.Index].Primary && n.Seek == nil {
			most = rows / walkCost
		}
		if seek.Walked = rows * o.shareOf(n, used); seek.Walked <= most {
			n.Seek, most = seek, seek.Walked
		}
	}
	return n
}

func canWalk(n *plan.Scan) bool {
	_, runs := storedScan(n)
	return runs > 0
}
