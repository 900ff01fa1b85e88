package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// PostgreSQL's limits.
const (
	maxGroupingSets = 4096
	maxCubeElements = 12
	maxGroupingArgs = 31
)

// A grouping is a level's GROUP BY and its aggregates.
type grouping struct {
	keys  []*expr.Expr
	sets  [][]int // positions in keys; nil with no GROUP BY
	calls []*aggregateCall
	masks []groupingMask
}

// A groupingMask is a call of grouping(), for which out stands until the sets
// are known.
type groupingMask struct {
	out  expr.Column
	args []*expr.Expr
}

func (b *binder) groupingFunc(s *scope, n *ast.GroupingFunc) (*expr.Expr, error) {
	if len(n.Args) > maxGroupingArgs {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "GROUPING must have at most %d arguments", maxGroupingArgs)
	}
	args, err := b.exprs(s, n.Args...)
	if err != nil {
		return nil, err
	}
	owner, err := b.aggregateOwner(s, "grouping operations", args)
	if err != nil {
		return nil, err
	}
	for _, mask := range owner.grouping.masks {
		if slices.EqualFunc(mask.args, args, (*expr.Expr).Equal) {
			return mask.out.Ref(), nil
		}
	}
	out := b.ids.Column("grouping", integerType)
	b.origins[out.ID] = origin{owner, aggregateRole}
	owner.grouping.masks = append(owner.grouping.masks, groupingMask{out, args})
	return out.Ref(), nil
}

// A groupBinder binds the GROUP BY of one SELECT.
type groupBinder struct {
	*binder
	scope   *scope
	outputs []column
}

func (b *binder) groupBy(s *scope, stmt *ast.SelectStmt, outputs []column) error {
	if len(stmt.GroupClause) == 0 {
		return nil
	}
	defer s.level.enter(clause{name: "GROUP BY", sets: true})()
	g := groupBinder{b, s, outputs}
	sets := [][]int{nil}
	for _, node := range stmt.GroupClause {
		choices, err := g.sets(node)
		if err != nil {
			return err
		}
		if len(sets)*len(choices) > maxGroupingSets {
			return tooManySets(node)
		}
		sets = crossSets(sets, choices)
	}
	var kept [][]int
	for _, set := range sets {
		slices.Sort(set)
		set = slices.Compact(set)
		if !stmt.GroupDistinct || !slices.ContainsFunc(kept, func(other []int) bool { return slices.Equal(set, other) }) {
			kept = append(kept, set)
		}
	}
	s.level.grouping.sets = kept
	return nil
}

func tooManySets(node *ast.Node) error {
	return sqlerr.New(sqlerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets).At(location(node))
}

func crossSets(left, right [][]int) [][]int {
	var sets [][]int
	for _, l := range left {
		for _, r := range right {
			sets = append(sets, slices.Concat(l, r))
		}
	}
	return sets
}

// sets returns the grouping sets that one element of GROUP BY stands for.
func (g groupBinder) sets(node *ast.Node) ([][]int, error) {
	n := node.GetGroupingSet()
	if n == nil {
		keys, err := g.keys(node)
		return [][]int{keys}, err
	}
	if n.Kind == ast.GroupingSetKind_GROUPING_SET_SETS {
		lists, err := each(n.Content, g.sets)
		sets := slices.Concat(lists...)
		if len(sets) > maxGroupingSets {
			return nil, tooManySets(node)
		}
		return sets, err
	}
	elements, err := each(n.Content, g.keys)
	if err != nil {
		return nil, err
	}
	if n.Kind == ast.GroupingSetKind_GROUPING_SET_CUBE {
		if len(elements) > maxCubeElements {
			return nil, sqlerr.New(sqlerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements).At(int(n.Location))
		}
		sets := [][]int{nil}
		for _, element := range elements {
			sets = crossSets(sets, [][]int{element, nil})
		}
		return sets, nil
	}
	// ROLLUP; and (), which is the ROLLUP of nothing.
	if len(elements) >= maxGroupingSets {
		return nil, tooManySets(node)
	}
	var sets [][]int
	for i := len(elements); i >= 0; i-- {
		sets = append(sets, slices.Concat(elements[:i]...))
	}
	return sets, nil
}

// keys returns the positions of a key, or of a list of them in brackets.
func (g groupBinder) keys(node *ast.Node) ([]int, error) {
	if row := node.GetRowExpr(); row.GetRowFormat() == ast.CoercionForm_COERCE_IMPLICIT_CAST {
		lists, err := each(row.Args, g.keys)
		return slices.Concat(lists...), err
	}
	key, err := g.key(node)
	if err != nil {
		return nil, err
	}
	l := g.scope.level
	if found := g.findReference(origin{l, aggregateRole}, key); found != nil {
		return nil, sqlerr.New(sqlerr.GroupingError, "aggregate functions are not allowed in GROUP BY").At(offset(found))
	}
	if found := g.findReference(origin{l, windowRole}, key); found != nil {
		return nil, sqlerr.New(sqlerr.WindowingError, "window functions are not allowed in GROUP BY").At(offset(found))
	}
	position := indexOf(l.grouping.keys, key)
	if position < 0 {
		position = len(l.grouping.keys)
		l.grouping.keys = append(l.grouping.keys, key)
	}
	return []int{position}, checkComparable("equality", key)
}

// key binds one key. Unlike in ORDER BY, a bare name prefers an input column.
func (g groupBinder) key(node *ast.Node) (*expr.Expr, error) {
	if name, ok := bareName(node); ok {
		if c, err := g.scope.findHere(name); c != nil || err != nil {
			return g.typed(g.scope, node)
		}
	}
	return g.outputOrExpr(g.scope, node, g.outputs)
}
