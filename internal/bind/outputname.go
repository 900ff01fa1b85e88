package bind

import "github.com/sqlc-dev/oliphant/ast"

// unnamed is the name of a result column that nothing names.
const unnamed = "?column?"

// outputName returns PostgreSQL's name for the column of an expression that has
// been bound. A weak name gives way to that of a cast or CASE around it.
func (b *binder) outputName(node *ast.Node) (name string, strong bool) {
	switch n := node.GetNode().(type) {
	case *ast.Node_ColumnRef:
		return lastText(n.ColumnRef.Fields), true
	case *ast.Node_FuncCall:
		return lastText(n.FuncCall.Funcname), true
	case *ast.Node_AIndirection:
		if field := n.AIndirection.Indirection[0].GetString_(); field != nil {
			return field.Sval, true
		}
		return b.outputName(n.AIndirection.Arg)
	case *ast.Node_CollateClause:
		return b.outputName(n.CollateClause.Arg)
	case *ast.Node_TypeCast:
		return b.strongNameOr(n.TypeCast.Arg, lastText(n.TypeCast.TypeName.Names))
	case *ast.Node_CaseExpr:
		return b.strongNameOr(n.CaseExpr.Defresult, "case")
	case *ast.Node_AExpr:
		if n.AExpr.Kind == ast.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif", true
		}
	case *ast.Node_SubLink:
		switch n.SubLink.SubLinkType {
		case ast.SubLinkType_EXISTS_SUBLINK:
			return "exists", true
		case ast.SubLinkType_ARRAY_SUBLINK:
			return "array", true
		case ast.SubLinkType_EXPR_SUBLINK:
			return b.subqueryNames[n.SubLink], true
		}
	case *ast.Node_RowExpr:
		return "row", true
	case *ast.Node_AArrayExpr:
		return "array", true
	case *ast.Node_CoalesceExpr:
		return "coalesce", true
	case *ast.Node_GroupingFunc:
		return "grouping", true
	case *ast.Node_MinMaxExpr:
		return minMaxName(n.MinMaxExpr), true
	case *ast.Node_SqlvalueFunction:
		return valueFunctionName(n.SqlvalueFunction), true
	}
	return unnamed, false
}

func (b *binder) strongNameOr(node *ast.Node, weak string) (name string, strong bool) {
	if name, strong = b.outputName(node); strong {
		return name, true
	}
	return weak, false
}
