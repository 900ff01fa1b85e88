package liveview

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// A source is a table that a view reads or writes. Its definition has every index that
// the view needs, whether or not the catalog's has yet.
type source struct {
	def catalog.Table
	// keys are sets of fields on which no two rows agree.
	keys [][]int
	// frozen says that all the indexes are known, and that others may now read them.
	frozen bool
}

func sourceOf(def *catalog.Table) *source {
	s := &source{def: *def}
	for _, index := range def.Indexes {
		if index.Unique && !slices.ContainsFunc(index.Fields, func(field int) bool { return !def.Columns[field].NotNull }) {
			s.keys = append(s.keys, index.Fields)
		}
	}
	return s
}

// index returns the place of an index that matches like the wanted one, whose fields
// may be in another order. It adds one if need be.
func (s *source) index(wanted catalog.Index) int {
	last := len(wanted.Fields) - 1
	at := slices.IndexFunc(s.def.Indexes, func(x catalog.Index) bool {
		return x.Exact == wanted.Exact && x.Near == wanted.Near && len(x.Fields) == len(wanted.Fields) && hasAll(wanted.Fields, x.Fields) &&
			(x.Near == 0 || x.Fields[last] == wanted.Fields[last])
	})
	if at >= 0 {
		return at
	}
	if s.frozen {
		panic("liveview: a plan needs an index that none needed before")
	}
	wanted.Descending = make([]bool, len(wanted.Fields))
	s.def.Indexes = append(slices.Clip(s.def.Indexes), wanted)
	return len(s.def.Indexes) - 1
}

func hasAll(fields, wanted []int) bool {
	return !slices.ContainsFunc(wanted, func(field int) bool { return !slices.Contains(fields, field) })
}

// stored is the rows of a source that meet some conditions.
type stored struct {
	source   *source
	cols     []expr.Column
	fields   []int
	conds    []*expr.Expr
	position expr.Column
}

func (n *stored) columns() []expr.Column  { return n.cols }
func (n *stored) identity() []expr.Column { return []expr.Column{n.position} }

func (n *stored) where(conds []*expr.Expr) *stored {
	narrowed := *n
	narrowed.conds = slices.Concat(n.conds, conds)
	return &narrowed
}

func (n *stored) field(id expr.ColumnID) int { return n.fields[plan.Position(n.cols, id)] }

func (n *stored) origin(id expr.ColumnID) (*stored, bool) {
	if plan.Position(n.cols, id) < 0 {
		return nil, false
	}
	return n, false
}

func (n *stored) unique(known columnSet) bool {
	var fields []int
	for i, c := range n.cols {
		if known[c.ID] {
			fields = append(fields, n.fields[i])
		}
	}
	return slices.ContainsFunc(n.source.keys, func(key []int) bool { return hasAll(fields, key) })
}

func (n *stored) changed(p *planner, at moment) []plan.Node {
	if rows := p.changedRows(n, at); rows != nil {
		return []plan.Node{rows}
	}
	return nil
}

func (n *stored) find(p *planner, at moment, from plan.Node, conds []*expr.Expr) plan.Node {
	return n.join(p, plan.InnerJoin, at, from, conds)
}

// smallTable is the most rows that are held to be paired with each changed row, where
// no index can find the pairs. With more, it is the changed rows that are held.
const smallTable = 1 << 16

// join joins the rows of a plan, on its left, to n's. The caller sets any Mark.
func (n *stored) join(p *planner, kind plan.JoinKind, at moment, from plan.Node, conds []*expr.Expr) *plan.Join {
	scan := p.scan(n, at)
	j := &plan.Join{Kind: kind, Left: from, Right: scan, Strategy: plan.Index}
	if j.Index, j.Keys, conds = n.chooseIndex(conds); j.Keys != nil {
		j.Conds = slices.Concat(n.conds, conds)
		return j
	}
	if scan.Conds, j.Conds, j.Strategy = n.conds, conds, plan.BuildRight; scan.Stats.Rows() > smallTable {
		j.Strategy = plan.BuildLeft
	}
	return j
}

// chooseIndex returns an index, its keys, and the conditions left to test. There are
// no keys if none can help.
func (n *stored) chooseIndex(conds []*expr.Expr) (number int, keys []plan.JoinKey, rest []*expr.Expr) {
	own, exact := setOf(n.cols), false
	byField, from := map[int]equality{}, map[int]*expr.Expr{}
	var fields []int
	for _, cond := range conds {
		if e, ok := equalityOf(cond, own); ok && e.own.Op == expr.OpColumn && !e.own.Type.NeedsKey() && from[n.field(e.own.Column)] == nil {
			field := n.field(e.own.Column)
			fields, byField[field], from[field], exact = append(fields, field), e, cond, exact || e.nullsMatch
		}
	}
	number = slices.IndexFunc(n.source.def.Indexes, func(x catalog.Index) bool {
		return x.Unique && hasAll(fields, x.Fields) && !slices.ContainsFunc(x.Fields, func(field int) bool { return byField[field].nullsMatch })
	})
	if number < 0 {
		wanted := catalog.Index{Fields: fields, Exact: exact}
		if exact { // which tells 0 from -0
			wanted.Fields = slices.DeleteFunc(fields, func(field int) bool { return byField[field].own.Type.Kind() == types.FloatKind })
		} else if b, ok := bandOf(conds, own); ok && from[n.field(b.own.Column)] == nil {
			field := n.field(b.own.Column)
			wanted.Fields, wanted.Near, byField[field] = append(fields, field), b.width, b.equality
		}
		if len(wanted.Fields) == 0 {
			return 0, nil, conds
		}
		number = n.source.index(wanted)
	}
	index, rest := n.source.def.Indexes[number], slices.Clone(conds)
	for _, field := range index.Fields {
		e := byField[field]
		keys = append(keys, plan.JoinKey{Left: e.other, Right: e.own, NullsMatch: e.nullsMatch})
		if !index.Exact || e.nullsMatch {
			rest = slices.DeleteFunc(rest, func(cond *expr.Expr) bool { return cond == from[field] })
		}
	}
	return number, keys, rest
}

// canIndex reports whether an index could find all of a node's rows that meet an equality.
func canIndex(n node, e equality) bool {
	rows, padded := n.origin(e.own.Column)
	return e.own.Op == expr.OpColumn && rows != nil && (!padded || !e.nullsMatch)
}

// How well conditions narrow the search of a node.
const (
	byScan = iota
	byBand
	byKey
	byUniqueKey
)

func narrowing(n node, conds []*expr.Expr) (best int) {
	own, known := setOf(n.columns()), columnSet{}
	if b, ok := bandOf(conds, own); ok {
		if rows, _ := n.origin(b.own.Column); rows != nil {
			best = byBand
		}
	}
	for _, cond := range conds {
		if e, ok := equalityOf(cond, own); ok && canIndex(n, e) {
			best, known[e.own.Column] = byKey, true
		}
	}
	if best == byKey && n.unique(known) {
		return byUniqueKey
	}
	return best
}
