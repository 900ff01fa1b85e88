package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

func (b *binder) call(s *scope, n *ast.FuncCall) (*expr.Expr, error) {
	n = respellDruidCall(s, n)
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
	args, err := b.callArgs(s, name, n)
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
	if name == "lookup" {
		return b.lookup(args)
	}
	if name == "row_to_json" && len(args) == 1 && args[0].Type.ID == types.JSON {
		return args[0], nil // see callArgs
	}
	if name == "nvl" && len(args) == 2 {
		err := b.unify("NVL", args)
		if err != nil {
			return nil, err
		}
		return coalesce(args...), nil
	}
	if b.druid() {
		return expr.DruidCall(name, args, b.Env)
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

// callArgs binds a function's arguments. The functions that only count a row, or
// turn it into JSON, get a value that serves as well.
func (b *binder) callArgs(s *scope, name string, n *ast.FuncCall) ([]*expr.Expr, error) {
	var standIn func(rowValue) (*expr.Expr, error)
	switch name {
	case "count":
		if standIn = rowValue.key; !n.AggDistinct {
			standIn = func(r rowValue) (*expr.Expr, error) { return r.present, nil }
		}
	case "row_to_json", "to_json", "to_jsonb", "json_agg", "jsonb_agg", "json_object_agg", "jsonb_object_agg",
		"json_build_object", "jsonb_build_object", "json_build_array", "jsonb_build_array":
		standIn = rowValue.json
	default:
		return b.namedArgs(s, name, n.Args)
	}
	return each(n.Args, func(node *ast.Node) (*expr.Expr, error) { return b.rowValueOr(s, node, standIn) })
}

// namedArgs binds arguments, and puts those given as name => value in their places.
func (b *binder) namedArgs(s *scope, function string, nodes []*ast.Node) ([]*expr.Expr, error) {
	first := slices.IndexFunc(nodes, func(node *ast.Node) bool { return node.GetNamedArgExpr() != nil })
	if first < 0 {
		return b.exprs(s, nodes...)
	}
	args, err := b.exprs(s, nodes[:first]...)
	if err != nil {
		return nil, err
	}
	names, omitted := expr.Parameters(function)
	if names == nil {
		return nil, sqlerr.Unsupported("a named argument of %s", function).At(location(nodes[first]))
	}
	args = append(args, make([]*expr.Expr, max(len(names)-first, 0))...)
	for _, node := range nodes[first:] {
		named := node.GetNamedArgExpr()
		at := slices.Index(names, named.GetName())
		switch {
		case named == nil:
			return nil, sqlerr.New(sqlerr.SyntaxError, "positional argument cannot follow named argument").At(location(node))
		case at < 0:
			return nil, sqlerr.New(sqlerr.UndefinedFunction, `function %s has no parameter "%s"`, function, named.Name).Suggest(named.Name, names).At(location(node))
		case args[at] != nil:
			return nil, sqlerr.New(sqlerr.SyntaxError, `argument name "%s" used more than once`, named.Name).At(location(node))
		}
		if args[at], err = b.expr(s, named.Arg); err != nil {
			return nil, err
		}
	}
	for args[len(args)-1] == nil {
		args = args[:len(args)-1]
	}
	for i, arg := range args {
		if args[i] = cmp.Or(arg, omitted); args[i] == nil {
			return nil, sqlerr.New(sqlerr.UndefinedFunction, `function %s needs the argument "%s"`, function, names[i])
		}
	}
	return args, nil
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
	if name == "current_time" {
		return nil, sqlerr.Unsupported("%s", strings.ToUpper(name))
	}
	e, err := expr.Call(name, nil, b.Env)
	if err != nil || !strings.HasSuffix(n.Op.String(), "_N") {
		return e, err
	}
	return expr.AtResolution(e, withDecimals(int(n.Typmod)), b.Env)
}
