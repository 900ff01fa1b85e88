package bind

import (
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func (b *binder) setOperation(outer *scope, stmt *ast.SelectStmt) (*result, error) {
	left, err := b.query(outer, stmt.Larg)
	if err != nil {
		return nil, err
	}
	right, err := b.query(outer, stmt.Rarg)
	if err != nil {
		return nil, err
	}
	return b.combine(stmt, left, right)
}

// queryLocation returns the offset of a query's output i, or of its last one.
func queryLocation(stmt *ast.SelectStmt, i int) int {
	for stmt.Larg != nil {
		stmt = stmt.Larg
	}
	if len(stmt.TargetList) == 0 {
		return -1
	}
	return location(stmt.TargetList[min(i, len(stmt.TargetList)-1)])
}

// commonTypes returns the types of a set operation's columns.
func commonTypes(stmt *ast.SelectStmt, left, right *result) ([]types.Type, error) {
	name := strings.TrimPrefix(stmt.Op.String(), "SETOP_")
	if len(left.columns) != len(right.columns) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "each %s query must have the same number of columns", name).At(queryLocation(stmt.Rarg, 0))
	}
	common := make([]types.Type, len(left.columns))
	for i := range common {
		var err error
		common[i], err = expr.CommonType(name, []*expr.Expr{left.columns[i].untyped(), right.columns[i].untyped()})
		if err == nil && (!stmt.All || stmt.Op != ast.SetOperation_SETOP_UNION) {
			err = checkComparable("equality", null(common[i]))
		}
		if err != nil {
			return nil, placed(err, queryLocation(stmt.Rarg, i))
		}
	}
	return common, nil
}

// combine applies a set operation to its bound sides.
func (b *binder) combine(stmt *ast.SelectStmt, left, right *result) (*result, error) {
	common, err := commonTypes(stmt, left, right)
	if err != nil {
		return nil, err
	}
	first := left.columns
	if left, err = b.convert(left, common, expr.Implicit); err != nil {
		return nil, err
	}
	for i, c := range right.columns {
		left.columns[i].declared = c.declared && first[i].declared && c.value.Type == first[i].value.Type
	}
	if right, err = b.convert(right, common, expr.Implicit); err != nil {
		return nil, err
	}
	var node plan.Node
	if stmt.Op == ast.SetOperation_SETOP_UNION {
		node = &plan.Union{Branches: append(branches(left.node), branches(right.node)...), Cols: b.freshColumns(left.columns)}
	} else if node, err = b.matchRows(stmt, left, right); err != nil {
		return nil, err
	}
	if !stmt.All {
		node = distinct(node)
	}
	return &result{node: node, columns: withColumns(left.columns, node.Columns())}, nil
}

// branches flattens a chain of UNION ALL.
func branches(node plan.Node) []plan.Node {
	if union, ok := node.(*plan.Union); ok {
		return union.Branches
	}
	return []plan.Node{node}
}

// matchRows keeps the left rows that are on the right (INTERSECT) or are not
// (EXCEPT). With ALL, the nth copy of a row matches only the nth copy.
func (b *binder) matchRows(stmt *ast.SelectStmt, left, right *result) (plan.Node, error) {
	conditions, err := b.notDistinct(values(left.columns), values(right.columns))
	if err != nil {
		return nil, err
	}
	join := &plan.Join{Kind: plan.SemiJoin, Left: left.node, Right: right.node, Conds: conditions}
	if stmt.Op == ast.SetOperation_SETOP_EXCEPT {
		join.Kind = plan.AntiJoin
	}
	if stmt.All {
		var copies []*expr.Expr
		for _, side := range join.Inputs() {
			w := &plan.Window{Input: *side, Partition: (*side).Columns()}
			*side, copies = w, append(copies, b.addRanking(w, "row_number"))
		}
		join.Conds = append(join.Conds, expr.Predicate(expr.OpEq, copies...))
	}
	return b.pick(join, left.node.Columns()), nil
}
