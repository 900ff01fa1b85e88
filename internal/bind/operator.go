package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func (b *binder) operation(s *scope, n *ast.A_Expr) (*expr.Expr, error) {
	symbol, err := builtinName(n.Name)
	if err != nil {
		return nil, err
	}
	switch n.Kind {
	case ast.A_Expr_Kind_AEXPR_NULLIF:
		return b.callNodes(s, "nullif", n.Lexpr, n.Rexpr)
	case ast.A_Expr_Kind_AEXPR_OP_ANY, ast.A_Expr_Kind_AEXPR_OP_ALL:
		args, err := b.exprs(s, n.Lexpr, n.Rexpr)
		if err != nil {
			return nil, err
		}
		return expr.Quantified(symbol, n.Kind == ast.A_Expr_Kind_AEXPR_OP_ALL, args[0], args[1], b.Env)
	case ast.A_Expr_Kind_AEXPR_IN:
		in, err := b.inList(s, n.Lexpr, n.Rexpr.GetList().GetItems())
		return negateIf(symbol == "<>", in), err
	case ast.A_Expr_Kind_AEXPR_BETWEEN, ast.A_Expr_Kind_AEXPR_NOT_BETWEEN,
		ast.A_Expr_Kind_AEXPR_BETWEEN_SYM, ast.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return b.between(s, n)
	}
	if n.Lexpr == nil {
		operand, err := b.expr(s, n.Rexpr)
		if err != nil {
			return nil, err
		}
		return expr.Operator(symbol, nil, operand, b.Env)
	}
	left, err := b.row(s, n.Lexpr)
	if err != nil {
		return nil, err
	}
	right, err := b.counterpart(s, n.Lexpr, b.rightOperand(n), len(left))
	if err != nil {
		return nil, err
	}
	if n.Kind == ast.A_Expr_Kind_AEXPR_DISTINCT || n.Kind == ast.A_Expr_Kind_AEXPR_NOT_DISTINCT {
		same, err := b.notDistinct(left, right)
		return negateIf(n.Kind == ast.A_Expr_Kind_AEXPR_DISTINCT, expr.And(same...)), err
	}
	return b.applyToRows(symbol, left, right)
}

// row binds the fields of a row constructor, or any other value as one field.
func (b *binder) row(s *scope, node *ast.Node) ([]*expr.Expr, error) {
	row := node.GetRowExpr()
	if row == nil {
		return b.exprs(s, node)
	}
	var fields []*expr.Expr
	for _, arg := range row.Args {
		columns, err := b.selectItem(s, arg)
		if err != nil {
			return nil, err
		}
		fields = append(fields, values(columns)...)
	}
	if len(fields) == 0 {
		return nil, sqlerr.Unsupported("a row of no fields").At(int(row.Location))
	}
	return fields, nil
}

// counterpart binds what is compared with left, which has so many fields.
func (b *binder) counterpart(s *scope, left, node *ast.Node, width int) ([]*expr.Expr, error) {
	if link := node.GetSubLink(); left.GetRowExpr() != nil && link.GetSubLinkType() == ast.SubLinkType_EXPR_SUBLINK {
		fields, err := b.rowSubquery(s, link, width)
		return fields, placed(err, int(link.Location))
	}
	fields, err := b.row(s, node)
	switch {
	case err != nil:
		return nil, err
	case (left.GetRowExpr() == nil) != (node.GetRowExpr() == nil):
		return nil, sqlerr.Unsupported("comparing a row with a single value")
	case len(fields) != width:
		return nil, sqlerr.New(sqlerr.SyntaxError, "unequal number of entries in row expressions")
	}
	return fields, nil
}

// applyToRows applies an operator to two rows of one width. Rows of several
// fields can only be compared.
func (b *binder) applyToRows(symbol string, left, right []*expr.Expr) (*expr.Expr, error) {
	if len(left) == 1 {
		return b.operator(symbol, left[0], right[0])
	}
	tests := make([]*expr.Expr, len(left))
	for i := range tests {
		var err error
		if tests[i], err = expr.Operator(symbol, left[i], right[i], b.Env); err != nil {
			return nil, err
		}
	}
	switch symbol {
	case "=":
		return expr.And(tests...), nil
	case "<>":
		return expr.Or(tests...), nil
	case "<", "<=", ">", ">=":
		// The first pair that is not equal decides, and gives NULL if it has one.
		var args []*expr.Expr
		for i, test := range tests[:len(tests)-1] {
			differ, err := expr.Operator("<>", left[i], right[i], b.Env)
			if err != nil {
				return nil, err
			}
			args = append(args, coalesce(differ, expr.True), test)
		}
		return expr.Case(append(args, tests[len(tests)-1])...), nil
	}
	return nil, sqlerr.Unsupported("operator %s on rows", symbol)
}

// notDistinct returns the conditions under which two rows are the same.
func (b *binder) notDistinct(left, right []*expr.Expr) ([]*expr.Expr, error) {
	tests := make([]*expr.Expr, len(left))
	for i := range tests {
		var err error
		if tests[i], err = expr.NotDistinct(left[i], right[i], b.Env); err != nil {
			return nil, err
		}
	}
	return tests, nil
}

// comparands binds a value and those that it is compared with.
func (b *binder) comparands(s *scope, node *ast.Node, others []*ast.Node) ([]*expr.Expr, [][]*expr.Expr, error) {
	left, err := b.row(s, node)
	if err != nil {
		return nil, nil, err
	}
	rows, err := each(others, func(other *ast.Node) ([]*expr.Expr, error) { return b.counterpart(s, node, other, len(left)) })
	return left, rows, err
}

func (b *binder) inList(s *scope, node *ast.Node, items []*ast.Node) (*expr.Expr, error) {
	left, rows, err := b.comparands(s, node, items)
	if err != nil {
		return nil, err
	}
	if len(left) == 1 && b.druid() {
		return b.druidInList(left[0], slices.Concat(rows...))
	}
	if len(left) == 1 {
		return expr.InList(left[0], slices.Concat(rows...), b.Env)
	}
	tests, err := each(rows, func(row []*expr.Expr) (*expr.Expr, error) { return b.applyToRows("=", left, row) })
	return expr.Or(tests...), err
}

func (b *binder) between(s *scope, n *ast.A_Expr) (*expr.Expr, error) {
	value, ends, err := b.comparands(s, n.Lexpr, n.Rexpr.GetList().GetItems())
	if err != nil {
		return nil, err
	}
	ranges := [][2][]*expr.Expr{{ends[0], ends[1]}}
	if n.Kind == ast.A_Expr_Kind_AEXPR_BETWEEN_SYM || n.Kind == ast.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
		ranges = append(ranges, [2][]*expr.Expr{ends[1], ends[0]})
	}
	tests, err := each(ranges, func(r [2][]*expr.Expr) (*expr.Expr, error) {
		above, err := b.applyToRows(">=", value, r[0])
		if err != nil {
			return nil, err
		}
		below, err := b.applyToRows("<=", value, r[1])
		return expr.And(above, below), err
	})
	negated := n.Kind == ast.A_Expr_Kind_AEXPR_NOT_BETWEEN || n.Kind == ast.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM
	return negateIf(negated, expr.Or(tests...)), err
}
