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
	// Abroad says that the scan runs on other nodes.
	Abroad bool
}

// A tracer follows a column down a plan.
type tracer struct {
	found []Origin
	seen  []traced
}

type traced struct {
	node Node
	id   expr.ColumnID
}

// enters reports whether a column is met at a node for the first time. A join is not asked
// whether it has it, as listing its columns takes as long as asking its inputs.
func (t *tracer) enters(n Node, id expr.ColumnID) (at int, ok bool) {
	if _, isJoin := n.(*Join); !isJoin {
		if at = Position(n.Columns(), id); at < 0 {
			return at, false
		}
	}
	if slices.Contains(t.seen, traced{n, id}) {
		return at, false
	}
	t.seen = append(t.seen, traced{n, id})
	return at, true
}

// Origins returns the scan columns at which values of the given column may be
// dropped, when the consumer of n wants neither them nor NULL.
//
// That holds on the padded side of an outer join too: dropping a row there makes
// only rows that are NULL in the column. And it crosses a join's keys, because a
// row dropped there pairs only with unwanted rows.
func Origins(n Node, id expr.ColumnID) []Origin {
	var t tracer
	t.origins(n, id, false)
	return t.found
}

func (t *tracer) origins(node Node, id expr.ColumnID, remote bool) {
	at, ok := t.enters(node, id)
	if !ok || isVolatile(node) {
		return
	}
	switch n := node.(type) {
	case *Scan:
		if n.Fields[at] != catalog.PositionField {
			t.found = append(t.found, Origin{Scan: n, Column: at, Remote: remote})
		}
	case *Exchange:
		if n.Inlet != nil {
			t.found = append(t.found, Origin{Scan: n.Inlet, Column: at, Remote: true})
		}
	case *Filter, *Transfer:
		t.origins(*n.Inputs()[0], id, remote)
	case *Project:
		if from := n.Exprs[at]; from.Op == expr.OpColumn {
			t.origins(n.Input, from.Column, remote)
		}
	case *Union:
		for _, branch := range n.Branches {
			t.origins(branch, branch.Columns()[at].ID, remote)
		}
	case *Aggregate, *Expand:
		t.origins(*n.Inputs()[0], id, true)
	case *Window:
		if Position(n.Partition, id) >= 0 {
			t.origins(n.Input, id, true)
		}
	case *Intersect:
		t.origins(n.AsJoins(), id, true)
	case *Join:
		t.origins(n.Left, id, true)
		t.origins(n.Right, id, true)
		n.eachPartner(id, func(side Node, other expr.ColumnID) { t.origins(side, other, true) })
	case *AsOfJoin:
		// Only whole keys may leave the right side, or another row would be the nearest.
		t.origins(n.Left, id, true)
		n.eachPartner(id, func(side Node, other expr.ColumnID) {
			if t.origins(side, other, true); side == n.Left {
				t.origins(n.Right, id, true)
			}
		})
	}
}

// Sources returns columns of scans, each of which has every value but NULL that the given
// column of n has.
func Sources(n Node, id expr.ColumnID) []Origin {
	var t tracer
	t.sources(n, id)
	return t.found
}

func (t *tracer) sources(node Node, id expr.ColumnID) {
	at, ok := t.enters(node, id)
	if !ok {
		return
	}
	switch n := node.(type) {
	case *Scan:
		if n.Fields[at] != catalog.PositionField {
			t.found = append(t.found, Origin{Scan: n, Column: at})
		}
	case *Project:
		if from := n.Exprs[at]; from.Op == expr.OpColumn {
			t.sources(n.Input, from.Column)
		}
	case *Exchange:
		before := len(t.found)
		for _, input := range n.Inputs() {
			t.sources(*input, id)
		}
		for i := range t.found[before:] {
			t.found[before+i].Abroad = true
		}
	case *Filter, *Aggregate, *Expand, *Window, *AsOfJoin:
		for _, input := range n.Inputs() {
			t.sources(*input, id)
		}
	case *Intersect:
		t.sources(n.AsJoins(), id)
	case *Join:
		t.sources(n.Left, id)
		if t.sources(n.Right, id); n.Kind == InnerJoin || n.Kind == SemiJoin {
			n.eachPartner(id, t.sources)
		}
	}
}

// eachPartner calls f with each column that one of n's keys equates with the given one.
func (n *Join) eachPartner(id expr.ColumnID, f func(side Node, other expr.ColumnID)) {
	for _, keys := range [][]JoinKey{n.Keys, n.Linked} {
		for _, key := range keys {
			switch l, r := key.Left, key.Right; {
			case l.Op != expr.OpColumn || r.Op != expr.OpColumn || n.NullAware:
			case l.Column == id:
				f(n.Right, r.Column)
			case r.Column == id:
				f(n.Left, l.Column)
			}
		}
	}
}

// isVolatile reports whether it can show how many rows reach n.
func isVolatile(n Node) (found bool) {
	Parts{Expr: func(e **expr.Expr) { found = found || (*e).Volatile() }}.Visit(n)
	return found
}
