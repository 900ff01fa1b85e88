package bind

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// field binds (row).name.
func (b *binder) field(s *scope, n *ast.A_Indirection) (*expr.Expr, error) {
	if len(n.Indirection) != 1 || n.Indirection[0].GetString_() == nil || n.Arg.GetRowExpr() != nil || s.wholeRow(n.Arg) != nil {
		return nil, sqlerr.Unsupported("a field of a composite value")
	}
	row, err := b.expr(s, n.Arg)
	if err != nil {
		return nil, err
	}
	return expr.Field(row, lastText(n.Indirection))
}
