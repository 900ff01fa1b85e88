package bind

import (
	"slices"
	"strconv"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func (b *binder) valuesList(outer *scope, lists []*ast.Node) (*result, error) {
	s := newLevel(outer, "VALUES")
	rows, err := b.valuesRows(lists, func(node *ast.Node) (*expr.Expr, error) { return b.expr(s, node) })
	if err != nil {
		return nil, err
	}
	cells := make([]*expr.Expr, len(rows))
	for i := range rows[0] {
		for j, row := range rows {
			cells[j] = row[i]
		}
		if err := b.unify("VALUES", cells); err != nil {
			return nil, placed(err, offset(rows[len(rows)-1][i]))
		}
		for j, row := range rows {
			row[i] = cells[j]
		}
	}
	return b.planValues(rows)
}

// valuesRows binds the cells of VALUES.
func (b *binder) valuesRows(lists []*ast.Node, bindCell func(*ast.Node) (*expr.Expr, error)) ([][]*expr.Expr, error) {
	width := len(lists[0].GetList().GetItems())
	if err := b.checkWidth(width); err != nil {
		return nil, err
	}
	return each(lists, func(list *ast.Node) ([]*expr.Expr, error) {
		items := list.GetList().GetItems()
		if len(items) != width {
			return nil, sqlerr.New(sqlerr.SyntaxError, "VALUES lists must all be the same length").At(location(items[0]))
		}
		return each(items, bindCell)
	})
}

// planValues produces rows whose columns each have one type. A run of constant
// rows is one Values, and any other row is a Project.
func (b *binder) planValues(rows [][]*expr.Expr) (*result, error) {
	columns := make([]column, len(rows[0]))
	for i, e := range rows[0] {
		columns[i] = column{name: "column" + strconv.Itoa(i+1), value: e}
	}
	var branches []plan.Node
	var run *plan.Values
	for _, row := range rows {
		// Many rows of parameters run faster as constants, so their plan is not kept.
		if slices.ContainsFunc(row, func(e *expr.Expr) bool {
			return !isConstant(e) || len(rows) == 1 && e.Contains((*expr.Expr).IsParameter)
		}) {
			branches, run = append(branches, &plan.Project{Input: plan.OneRow(), Cols: b.freshColumns(columns), Exprs: row}), nil
			continue
		}
		if run == nil {
			run = &plan.Values{Cols: b.freshColumns(columns)}
			branches = append(branches, run)
		}
		computed, err := each(row, b.evaluate)
		if err != nil {
			return nil, err
		}
		run.Rows = append(run.Rows, computed)
	}
	node := branches[0]
	if len(branches) > 1 {
		node = &plan.Union{Branches: branches, Cols: b.freshColumns(columns)}
	}
	return &result{node: node, columns: withColumns(columns, node.Columns())}, nil
}

// evaluate computes a constant expression.
func (b *binder) evaluate(e *expr.Expr) (types.Value, error) {
	if e.Op == expr.OpConst {
		return e.Value, nil
	}
	value, err := expr.Eval(e, b.Env)
	return value, placed(err, offset(e))
}
