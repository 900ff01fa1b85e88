package bind

import (
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func (b *binder) call(s *scope, n *ast.FuncCall) (*expr.Expr, error) {
	name, err := builtinName(n.Funcname)
	switch {
	case err != nil:
		return nil, err
	case n.FuncVariadic:
		return nil, sqlerr.Unsupported("VARIADIC")
	case expr.IsAggregate(name) && n.Over == nil:
		return b.aggregate(s, name, n)
	case expr.IsAggregate(name) || expr.IsWindowFunction(name):
		return b.windowFunction(s, name, n)
	case fileFormats[name] != "":
		return nil, sqlerr.Unsupported("%s outside FROM", name).WithHint("Write SELECT * FROM %s(…).", name)
	}
	args, err := b.callArgs(s, name, n.Args)
	if err != nil {
		return nil, err
	}
	var e *expr.Expr
	if expr.IsSetFunction(name) {
		e, err = b.setFunction(s, name, args)
	} else {
		e, err = b.scalarFunction(name, args)
	}
	if err != nil {
		return nil, err
	}
	return e, checkPlainCall(name, n)
}

// checkPlainCall refuses the syntax that only an aggregate may have.
func checkPlainCall(name string, n *ast.FuncCall) error {
	for _, f := range []feature{
		{n.AggStar, name + "(*)"}, {n.AggDistinct, "DISTINCT"}, {n.AggWithinGroup, "WITHIN GROUP"},
		{len(n.AggOrder) > 0, "ORDER BY"}, {n.AggFilter != nil, "FILTER"}, {n.Over != nil, "OVER"},
	} {
		if f.used {
			return sqlerr.New(sqlerr.WrongObjectType, "%s specified, but %s is not an aggregate function", f.name, name)
		}
	}
	return nil
}

func (b *binder) scalarFunction(name string, args []*expr.Expr) (*expr.Expr, error) {
	if name == "row_to_json" && len(args) == 1 && args[0].Type.ID == types.JSON {
		return args[0], nil // see callArgs
	}
	e, err := expr.Call(name, args, b.Env)
	if hasCode(err, sqlerr.UndefinedFunction) && len(args) == 1 {
		// A type's name, as in date(x), is a cast.
		if to, unknown := types.ByName(name, nil); unknown == nil {
			if cast, err := b.coerce(args[0], to, expr.Explicit); !hasCode(err, sqlerr.CannotCoerce) {
				return cast, err
			}
		}
	}
	return e, err
}

// callArgs binds a function's arguments. The functions that only count a whole
// row, or turn it into JSON, get a value that serves as well.
func (b *binder) callArgs(s *scope, name string, nodes []*ast.Node) ([]*expr.Expr, error) {
	if len(nodes) != 1 {
		return b.exprs(s, nodes...)
	}
	switch name {
	case "count":
		if r := s.wholeRow(nodes[0]); r != nil {
			return []*expr.Expr{b.presence(r)}, nil
		}
	case "row_to_json", "to_json", "to_jsonb", "json_agg", "jsonb_agg":
		if r := s.wholeRow(nodes[0]); r != nil {
			object, err := b.rowAsJSON(r)
			return []*expr.Expr{object}, err
		}
	}
	return b.exprs(s, nodes...)
}

func (b *binder) callNodes(s *scope, name string, nodes ...*ast.Node) (*expr.Expr, error) {
	args, err := b.exprs(s, nodes...)
	if err != nil {
		return nil, err
	}
	return expr.Call(name, args, b.Env)
}

func minMaxName(n *ast.MinMaxExpr) string {
	if n.Op == ast.MinMaxOp_IS_GREATEST {
		return "greatest"
	}
	return "least"
}

// valueFunctionName returns the keyword of a function such as CURRENT_DATE.
func valueFunctionName(n *ast.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.Op.String(), "SVFOP_"), "_N"))
}

func (b *binder) valueFunction(n *ast.SQLValueFunction) (*expr.Expr, error) {
	name := valueFunctionName(n)
	if strings.HasSuffix(n.Op.String(), "_N") {
		return nil, sqlerr.Unsupported("%s with a precision", strings.ToUpper(name))
	}
	switch name {
	case "current_timestamp":
		return expr.Call("now", nil, b.Env)
	case "current_date", "localtime", "localtimestamp":
		return expr.Call(name, nil, b.Env)
	}
	return nil, sqlerr.Unsupported("%s", strings.ToUpper(name))
}
