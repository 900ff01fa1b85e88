package liveview

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A windowStage keeps the rows of a window that meet some conditions, and replaces all
// those of each partition that a change touches. The old ones are read, not computed
// again, as ties may have been broken either way.
type windowStage struct {
	opaque
	window plan.Window // without its input
	conds  []*expr.Expr
	// given are the window's input columns, and values the same in the rows of input.
	given  []expr.Column
	values []*expr.Expr
	input  searchable
	// keys name a partition. ofInput and ofWindow compute them, and inInput and inOld
	// are the conditions that find its rows by them.
	keys              []expr.Column
	ofInput, ofWindow []*expr.Expr
	inInput, inOld    []*expr.Expr
	// old reads the table, which holds the window's columns and then any computed keys.
	old *stored
	// keepsLeaders says that a row once left out stays out while rows are only added.
	keepsLeaders bool
}

func (c *compiler) window(n *plan.Window, conds []*expr.Expr) node {
	if len(n.Partition) == 0 {
		return c.refuse("it numbers all its rows together, as a window function with no PARTITION BY does", n.Columns())
	}
	input := c.side(n.Input)
	s := &windowStage{window: *n, conds: conds, given: distinct(n.Input.Columns()), keepsLeaders: keepsLeaders(n, conds)}
	s.values = plan.Refs(c.columns(s.given))
	held := distinct(n.Columns())
	shown := len(held)
	index := catalog.Index{}
	for _, column := range distinct(n.Partition) {
		value, inTable := column.Ref(), column
		if column.Type.NeedsKey() || column.Type.Kind() == types.FloatKind {
			value = expr.SortKey(value)
			inTable = c.ids.Column("key", value.Type)
			held, s.ofWindow = append(held, inTable), append(s.ofWindow, value)
		}
		key, nullable := c.ids.Column("key", value.Type), !neverNull(input.node, c.renamed.column(column))
		s.keys, s.ofInput = append(s.keys, key), append(s.ofInput, c.renamed.expr(value))
		s.inInput = append(s.inInput, equality{c.renamed.expr(value), key.Ref(), nullable}.condition())
		s.inOld = append(s.inOld, equality{inTable.Ref(), key.Ref(), nullable}.condition())
		index.Fields, index.Exact = append(index.Fields, plan.Position(held, inTable.ID)), index.Exact || nullable
	}
	s.input = c.searchable(input, s.inInput)
	s.old = c.read(hiddenTable(plan.Types(held)), held, firstFields(len(held)))
	s.old.source.index(index)
	if s.keepsLeaders && len(conds) > 0 && n.Calls[0].Func == "row_number" && slices.ContainsFunc(conds, func(cond *expr.Expr) bool { return lastRank(cond, n.Calls[0].Out) == 1 }) {
		s.old.source.keys = [][]int{index.Fields}
	}
	c.stages = append(c.stages, s)
	renamed := c.columns(held[:shown])
	columns := distinct(renamed)
	return c.read(s.old.source, columns, mapped(columns, func(column expr.Column) int { return plan.Position(renamed, column.ID) }))
}

// keepsLeaders reports whether the conditions keep just the first rows of each partition.
func keepsLeaders(n *plan.Window, conds []*expr.Expr) bool {
	ranks := len(n.Calls) == 1 && slices.Contains([]string{"row_number", "rank", "dense_rank"}, n.Calls[0].Func)
	return !slices.ContainsFunc(conds, func(cond *expr.Expr) bool { return !ranks || lastRank(cond, n.Calls[0].Out) < 1 })
}

// lastRank returns k if a condition means that rank is from 1 to k, and otherwise 0.
func lastRank(cond *expr.Expr, rank expr.Column) int64 {
	if len(cond.Args) != 2 || !cond.Args[0].Equal(rank.Ref()) || cond.Args[1].Op != expr.OpConst || cond.Args[1].Type != rank.Type || cond.Args[1].Value.Null {
		return 0
	}
	switch bound := cond.Args[1].Value.Int; {
	case cond.Op == expr.OpLe, cond.Op == expr.OpEq && bound == 1:
		return bound
	case cond.Op == expr.OpLt && bound > 0:
		return bound - 1
	}
	return 0
}

func (s *windowStage) target() *source        { return s.old.source }
func (s *windowStage) inputs() []node         { return []node{s} }
func (s *windowStage) columns() []expr.Column { return s.old.cols }

// changed returns the old or the new rows of all partitions that are touched.
func (s *windowStage) changed(p *planner, at moment) []plan.Node {
	removed, added := s.input.changed(p, before), s.input.changed(p, after)
	if len(removed)+len(added) == 0 || p.building && at == before {
		return nil
	}
	touched := &plan.Aggregate{Input: p.unite(s.keys, slices.Concat(removed, added), s.ofInput), Keys: s.keys}
	if at == before {
		return []plan.Node{s.old.find(p, after, touched, s.inOld)}
	}
	window := s.window
	switch {
	case p.building:
		window.Input = p.unite(s.given, added, s.values)
	case s.keepsLeaders && len(removed) == 0:
		rows := p.unite(s.given, s.input.changed(p, after), s.values)
		rows.Branches = append(rows.Branches, p.pick(s.old.find(p, after, touched, s.inOld), s.given))
		window.Input = rows
	default:
		window.Input = p.unite(s.given, []plan.Node{s.input.find(p, after, touched, s.inInput)}, s.values)
	}
	return []plan.Node{extend(filter(&window, s.conds...), s.old.cols[len(s.old.cols)-len(s.ofWindow):], s.ofWindow)}
}

func (s *windowStage) apply(u *update) error {
	var positions []int64
	for _, rows := range s.changed(&u.planner, before) {
		err := u.run(rows, s.old.identity(), exec.Emit(func(b *vector.Batch) error {
			positions = append(positions, b.Columns[0].Ints()[:b.Len]...)
			return nil
		}))
		if err != nil {
			return err
		}
	}
	return u.replace(s.target(), positions, s.changed(&u.planner, after), s.old.cols)
}
