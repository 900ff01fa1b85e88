package advice

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

// A pair is two tables or files that a join equates, in the order of the query's text.
type pair struct {
	kind  plan.JoinKind
	sides [2]*side
	// alone says that the join has no other condition, and so gives all rows with equal keys.
	alone bool
	// only says that the query has no other join, which could drop some of those rows.
	only bool
}

// A side is one of them, and its keys as expressions of its columns.
type side struct {
	scan *plan.Scan
	keys []*expr.Expr
	// thinned says that something between the scan and the join may make the keys unique.
	thinned bool
}

func pairsOf(root plan.Node) (all []*pair) {
	joins := 0
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Join:
			all, joins = append(all, pairsOfJoin(n, len(n.Conds))...), joins+1
		case *plan.AsOfJoin:
			all, joins = append(all, pairsOfJoin(&n.Join, -1)...), joins+1
		}
	})
	for _, p := range all {
		p.only = joins == 1
	}
	slices.Reverse(all) // the joins that are written first lie deepest
	return all
}

// pairsOfJoin groups a join's equalities by the scans that they compare.
func pairsOfJoin(n *plan.Join, conditions int) (all []*pair) {
	for _, cond := range n.Conds {
		if cond.Op != expr.OpEq || cond.Volatile() {
			continue
		}
		left, right := trace(n.Left, cond.Args[0]), trace(n.Right, cond.Args[1])
		if left == nil || right == nil {
			left, right = trace(n.Left, cond.Args[1]), trace(n.Right, cond.Args[0])
		}
		if left == nil || right == nil {
			continue
		}
		at := slices.IndexFunc(all, func(p *pair) bool { return p.sides[0].scan == left.scan && p.sides[1].scan == right.scan })
		if at < 0 {
			at, all = len(all), append(all, &pair{kind: n.Kind, sides: [2]*side{{scan: left.scan}, {scan: right.scan}}})
		}
		for i, traced := range []*side{left, right} {
			s := all[at].sides[i]
			s.keys, s.thinned = append(s.keys, traced.keys...), s.thinned || traced.thinned
		}
		all[at].alone = len(all[at].sides[0].keys) == conditions
	}
	return all
}

// trace follows an expression of a node's columns down to one scan; nil if it has no such origin.
func trace(node plan.Node, e *expr.Expr) *side {
	have := node.Columns()
	lacks := func(part *expr.Expr) bool { return part.Op == expr.OpColumn && plan.Position(have, part.Column) < 0 }
	if e.Volatile() || e.Contains(lacks) || !e.Contains(isColumn) {
		return nil
	}
	switch n := node.(type) {
	case *plan.Scan:
		return &side{scan: n, keys: []*expr.Expr{e}}
	case *plan.Project:
		return trace(n.Input, replaced(e, n.Cols, n.Exprs))
	case *plan.SharedScan:
		inner := n.Shared.Plan.Columns()
		read := make([]*expr.Expr, len(n.Fields))
		for i, field := range n.Fields {
			read[i] = inner[field].Ref()
		}
		return trace(n.Shared.Plan, replaced(e, n.Cols, read))
	}
	for i, input := range node.Inputs() {
		if pads(node, i) && e.Contains(takesNull) {
			continue // it has a value in padded rows, which no scan gives
		}
		if s := trace(*input, e); s != nil {
			s.thinned = s.thinned || !keepsRepeats(node)
			return s
		}
	}
	return nil
}

// pads reports whether a node may put NULLs in the place of a row of one of its inputs.
func pads(node plan.Node, input int) bool {
	var kind plan.JoinKind
	switch n := node.(type) {
	case *plan.Join:
		kind = n.Kind
	case *plan.AsOfJoin:
		kind = n.Kind
	}
	return input == 0 && kind.PadsLeft() || input == 1 && kind.PadsRight()
}

func takesNull(e *expr.Expr) bool { return !isColumn(e) && !e.Strict() && e.Contains(isColumn) }

func keepsRepeats(node plan.Node) bool {
	n, joins := node.(*plan.Join)
	return joins && n.Kind.KeepsRight()
}

func isColumn(e *expr.Expr) bool { return e.Op == expr.OpColumn }

func replaced(e *expr.Expr, columns []expr.Column, by []*expr.Expr) *expr.Expr {
	return e.Rewrite(func(part *expr.Expr) *expr.Expr {
		if isColumn(part) {
			return by[plan.Position(columns, part.Column)]
		}
		return part
	})
}

// fields returns the fields that the keys are, leaving out those that are computed.
func (s *side) fields() (fields []int) {
	for _, key := range s.keys {
		if isColumn(key) {
			fields = append(fields, s.scan.Fields[plan.Position(s.scan.Cols, key.Column)])
		}
	}
	return fields
}

func (s *side) declaredUnique() bool {
	fields := s.fields()
	return s.scan.Table != nil && slices.ContainsFunc(s.scan.Table.Indexes, func(index catalog.Index) bool {
		return index.Unique && !slices.ContainsFunc(index.Fields, func(field int) bool { return !slices.Contains(fields, field) })
	})
}

func (s *side) seemsUnique() bool {
	return s.declaredUnique() || slices.ContainsFunc(s.fields(), func(field int) bool {
		return field >= 0 && s.scan.Stats.Distinct(field) > 0.9*s.scan.Stats.Rows()
	})
}

// lookUp returns the side whose rows are expected to find a match, and the side that should have it.
func (p *pair) lookUp() (child, parent *side) {
	first, second := p.sides[0], p.sides[1]
	firstIsParent := !second.declaredUnique() && (first.declaredUnique() ||
		first.seemsUnique() && !second.seemsUnique() && len(second.fields()) > 0 && second.scan.Stats.Rows() > first.scan.Stats.Rows())
	if p.kind == plan.RightJoin || firstIsParent && (p.kind == plan.InnerJoin || p.kind == plan.FullJoin) {
		return second, first
	}
	return first, second
}

// joinIn returns the lowest join of another plan of the query that reads both sides, or nil.
func (p *pair) joinIn(root plan.Node) (found plan.Node) {
	plan.Walk(root, func(node plan.Node) {
		switch node.(type) {
		case *plan.Join, *plan.AsOfJoin, *plan.Intersect:
			if p.sides[0].isReadBy(node) && p.sides[1].isReadBy(node) {
				found = node
			}
		}
	})
	return found
}

func (s *side) isReadBy(root plan.Node) (found bool) {
	plan.Walk(root, func(node plan.Node) {
		n, ok := node.(*plan.Scan)
		found = found || ok && n.Table == s.scan.Table && n.Name() == s.scan.Name()
	})
	return found
}

// String names the keys.
func (s *side) String() string {
	return bracketed(len(s.keys), lists.Commas(s.keys, (*expr.Expr).String))
}
