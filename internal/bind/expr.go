package bind

import (
	"math"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

var (
	integerType = types.Of(types.Int4)
	bigintType  = types.Of(types.Int8)
	textType    = types.Of(types.Text)
)

func null(t types.Type) *expr.Expr { return expr.Const(t, types.Null) }

func integer(n int) *expr.Expr { return expr.Const(integerType, types.Value{Int: int64(n)}) }

func text(s string) *expr.Expr { return expr.Const(textType, types.Value{Str: s}) }

func isNull(e *expr.Expr) *expr.Expr { return expr.Predicate(expr.OpIsNull, e) }

// coalesce is COALESCE of values that have one type.
func coalesce(args ...*expr.Expr) *expr.Expr {
	if len(args) == 1 {
		return args[0]
	}
	return &expr.Expr{Op: expr.OpCoalesce, Type: args[0].Type, Args: args}
}

func negateIf(negate bool, e *expr.Expr) *expr.Expr {
	if negate {
		return expr.Not(e)
	}
	return e
}

// expr binds an expression. A literal is left untyped.
func (b *binder) expr(s *scope, node *ast.Node) (*expr.Expr, error) {
	defer b.ascend()
	if err := b.descend(); err != nil {
		return nil, placed(err, location(node))
	}
	var e *expr.Expr
	var err error
	var at int32
	switch n := node.Node.(type) {
	case *ast.Node_ColumnRef:
		at = n.ColumnRef.Location
		if e, err = columnValue(s, n.ColumnRef); err != nil && s.outputNamed(node) != nil {
			e, err = s.outputNamed(node), nil
		}
	case *ast.Node_AConst:
		at = n.AConst.Location
		if e, err = literal(n.AConst); err == nil && b.druid() {
			e = expr.NumericAsDouble(e, b.Env)
		}
	case *ast.Node_AExpr:
		at = n.AExpr.Location
		e, err = b.operation(s, n.AExpr)
	case *ast.Node_BoolExpr:
		at = n.BoolExpr.Location
		e, err = b.logic(s, n.BoolExpr)
	case *ast.Node_NullTest:
		at = n.NullTest.Location
		e, err = b.nullTest(s, n.NullTest)
	case *ast.Node_BooleanTest:
		at = n.BooleanTest.Location
		e, err = b.booleanTest(s, n.BooleanTest)
	case *ast.Node_JsonIsPredicate:
		at = n.JsonIsPredicate.Location
		e, err = b.isJSON(s, n.JsonIsPredicate)
	case *ast.Node_CaseExpr:
		at = n.CaseExpr.Location
		e, err = b.caseExpr(s, n.CaseExpr)
	case *ast.Node_CoalesceExpr:
		at = n.CoalesceExpr.Location
		e, err = b.coalesceExpr(s, n.CoalesceExpr)
	case *ast.Node_MinMaxExpr:
		at = n.MinMaxExpr.Location
		e, err = b.callNodes(s, minMaxName(n.MinMaxExpr), n.MinMaxExpr.Args...)
	case *ast.Node_TypeCast:
		at = n.TypeCast.Location
		e, err = b.cast(s, n.TypeCast)
	case *ast.Node_FuncCall:
		at = n.FuncCall.Location
		e, err = b.call(s, n.FuncCall)
	case *ast.Node_SqlvalueFunction:
		at = n.SqlvalueFunction.Location
		e, err = b.valueFunction(n.SqlvalueFunction)
	case *ast.Node_GroupingFunc:
		at = n.GroupingFunc.Location
		e, err = b.groupingFunc(s, n.GroupingFunc)
	case *ast.Node_SubLink:
		at = n.SubLink.Location
		e, err = b.subquery(s, n.SubLink)
	case *ast.Node_AArrayExpr:
		at = n.AArrayExpr.Location
		e, err = b.array(s, n.AArrayExpr)
	case *ast.Node_AIndirection:
		at = int32(location(n.AIndirection.Arg))
		e, err = b.subscripts(s, n.AIndirection)
	case *ast.Node_CollateClause:
		at = n.CollateClause.Location
		if err = checkCollation(n.CollateClause); err == nil {
			e, err = b.expr(s, n.CollateClause.Arg)
		}
	case *ast.Node_ParamRef:
		at = n.ParamRef.Location
		e, err = b.parameter(int(n.ParamRef.Number))
	case *ast.Node_SetToDefault:
		at = n.SetToDefault.Location
		err = sqlerr.New(sqlerr.SyntaxError, "DEFAULT is not allowed in this context")
	default:
		return nil, unsupportedNode(node)
	}
	if err != nil {
		return nil, placed(err, int(at))
	}
	return b.located(e, int(at)), nil
}

func (b *binder) exprs(s *scope, nodes ...*ast.Node) ([]*expr.Expr, error) {
	return each(nodes, func(node *ast.Node) (*expr.Expr, error) { return b.expr(s, node) })
}

// typed binds an expression, and reads an untyped literal as text.
func (b *binder) typed(s *scope, node *ast.Node) (*expr.Expr, error) {
	e, err := b.expr(s, node)
	if err != nil {
		return nil, err
	}
	return asText(e), nil
}

// asText gives an untyped literal the type it has when nothing else decides.
func asText(e *expr.Expr) *expr.Expr {
	if e.Type.ID != types.Unknown {
		return e
	}
	typed := *e
	typed.Type = textType
	return &typed
}

func (b *binder) coerce(e *expr.Expr, to types.Type, context expr.CastContext) (*expr.Expr, error) {
	cast, err := expr.Coerce(e, to, context, b.Env)
	if err != nil {
		return nil, placed(err, offset(e))
	}
	return b.located(cast, offset(e)), nil
}

// unify casts values, in place, to their common type.
func (b *binder) unify(construct string, values []*expr.Expr) error {
	common, err := expr.CommonType(construct, values)
	for i := 0; err == nil && i < len(values); i++ {
		values[i], err = b.coerce(values[i], common, expr.Implicit)
	}
	return err
}

// argument binds the argument of a construct that takes one type.
func (b *binder) argument(s *scope, node *ast.Node, construct string, want types.Type) (*expr.Expr, error) {
	e, err := b.expr(s, node)
	if err != nil {
		return nil, err
	}
	cast, err := b.coerce(e, want, expr.Assignment)
	if hasCode(err, sqlerr.CannotCoerce) {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "argument of %s must be type %s, not type %s", construct, want.Name(), e.Type.Name()).At(e.Start())
	}
	return cast, err
}

func hasCode(err error, code sqlerr.Code) bool { return err != nil && sqlerr.From(err).Code == code }

// condition binds a clause that is a condition, and may be absent.
func (b *binder) condition(s *scope, node *ast.Node, c clause) (*expr.Expr, error) {
	if node == nil {
		return nil, nil
	}
	defer s.level.enter(c)()
	return b.argument(s, node, c.name, expr.Boolean)
}

// enter starts on a clause, and returns the function that goes back to the last.
func (l *level) enter(c clause) (leave func()) {
	last := l.clause
	l.clause = c
	return func() { l.clause = last }
}

func isStar(ref *ast.ColumnRef) bool {
	return ref != nil && ref.Fields[len(ref.Fields)-1].GetAStar() != nil
}

func columnValue(s *scope, ref *ast.ColumnRef) (*expr.Expr, error) {
	if isStar(ref) {
		return nil, wholeRowValue()
	}
	c, err := s.resolve(ref)
	if err != nil {
		return nil, err
	}
	use(*c)
	return c.value, nil
}

func literal(c *ast.A_Const) (*expr.Expr, error) {
	switch v := c.Val.(type) {
	case nil:
		return null(types.Of(types.Unknown)), nil
	case *ast.A_Const_Ival:
		return integer(int(v.Ival.GetIval())), nil
	case *ast.A_Const_Fval:
		t, value, err := types.ParseNumberLiteral(v.Fval.GetFval())
		return expr.Const(t, value), err
	case *ast.A_Const_Boolval:
		return expr.Const(expr.Boolean, types.BoolValue(v.Boolval.GetBoolval())), nil
	case *ast.A_Const_Sval:
		return expr.Const(types.Of(types.Unknown), types.Value{Str: v.Sval.GetSval()}), nil
	}
	return nil, sqlerr.Unsupported("a bit string")
}

func (b *binder) logic(s *scope, n *ast.BoolExpr) (*expr.Expr, error) {
	op, name := expr.OpNot, "NOT"
	switch n.Boolop {
	case ast.BoolExprType_AND_EXPR:
		op, name = expr.OpAnd, "AND"
	case ast.BoolExprType_OR_EXPR:
		op, name = expr.OpOr, "OR"
	}
	args, err := each(n.Args, func(arg *ast.Node) (*expr.Expr, error) { return b.argument(s, arg, name, expr.Boolean) })
	return expr.Predicate(op, args...), err
}

// nullTest binds IS [NOT] NULL, which holds of a row if it holds of every field.
func (b *binder) nullTest(s *scope, n *ast.NullTest) (*expr.Expr, error) {
	fields, err := b.rowOrRelation(s, n.Arg)
	for i, field := range fields {
		fields[i] = negateIf(n.Nulltesttype == ast.NullTestType_IS_NOT_NULL, isNull(asText(field)))
	}
	return expr.And(fields...), err
}

func (b *binder) booleanTest(s *scope, n *ast.BooleanTest) (*expr.Expr, error) {
	arg, err := b.argument(s, n.Arg, "IS", expr.Boolean)
	if err != nil {
		return nil, err
	}
	switch kind := n.Booltesttype; kind {
	case ast.BoolTestType_IS_TRUE, ast.BoolTestType_IS_NOT_TRUE:
		return negateIf(kind == ast.BoolTestType_IS_NOT_TRUE, coalesce(arg, expr.False)), nil
	case ast.BoolTestType_IS_FALSE, ast.BoolTestType_IS_NOT_FALSE:
		return negateIf(kind == ast.BoolTestType_IS_FALSE, coalesce(arg, expr.True)), nil
	default:
		return negateIf(kind == ast.BoolTestType_IS_NOT_UNKNOWN, isNull(arg)), nil
	}
}

func (b *binder) caseExpr(s *scope, n *ast.CaseExpr) (*expr.Expr, error) {
	var operand *expr.Expr
	var err error
	if n.Arg != nil {
		if operand, err = b.typed(s, n.Arg); err != nil {
			return nil, err
		}
		operand = b.once(operand)
	}
	// PostgreSQL weighs the type of ELSE first.
	results := []*expr.Expr{null(types.Of(types.Unknown))}
	var conditions []*expr.Expr
	for _, node := range n.Args {
		when := node.GetCaseWhen()
		condition, err := b.caseCondition(s, operand, when)
		if err != nil {
			return nil, placed(err, int(when.Location))
		}
		value, err := b.expr(s, when.Result)
		if err != nil {
			return nil, err
		}
		conditions, results = append(conditions, condition), append(results, value)
	}
	if n.Defresult != nil {
		if results[0], err = b.expr(s, n.Defresult); err != nil {
			return nil, err
		}
	}
	if err := b.unify("CASE", results); err != nil {
		return nil, err
	}
	var args []*expr.Expr
	for i, condition := range conditions {
		args = append(args, condition, results[i+1])
	}
	e := expr.Case(append(args, results[0])...)
	return e, b.checkNoSets(s, "CASE", e)
}

func (b *binder) caseCondition(s *scope, operand *expr.Expr, when *ast.CaseWhen) (*expr.Expr, error) {
	if operand == nil {
		return b.argument(s, when.Expr, "CASE/WHEN", expr.Boolean)
	}
	value, err := b.expr(s, when.Expr)
	if err != nil {
		return nil, err
	}
	return b.operator("=", operand, value)
}

func (b *binder) coalesceExpr(s *scope, n *ast.CoalesceExpr) (*expr.Expr, error) {
	args, err := b.exprs(s, n.Args...)
	if err != nil {
		return nil, err
	}
	if err := b.unify("COALESCE", args); err != nil {
		return nil, err
	}
	return coalesce(args...), b.checkNoSets(s, "COALESCE", args...)
}

func (b *binder) array(s *scope, n *ast.A_ArrayExpr) (*expr.Expr, error) {
	if len(n.Elements) == 0 {
		return nil, sqlerr.New(sqlerr.IndeterminateDatatype, "cannot determine type of empty array").
			WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[].")
	}
	elements, err := b.exprs(s, n.Elements...)
	if err != nil {
		return nil, err
	}
	return expr.MakeArray(elements, b.Env)
}

func (b *binder) subscripts(s *scope, n *ast.A_Indirection) (*expr.Expr, error) {
	if slices.ContainsFunc(n.Indirection, func(step *ast.Node) bool { return step.GetAIndices() == nil }) {
		return b.field(s, n)
	}
	e, err := b.expr(s, n.Arg)
	if err == nil && e.Type.ID == types.Array && len(n.Indirection) > 1 {
		return nil, sqlerr.Unsupported("an array of more than one dimension")
	}
	for i := 0; err == nil && i < len(n.Indirection); i++ {
		e, err = b.subscript(s, e, n.Indirection[i].GetAIndices())
	}
	return e, err
}

func (b *binder) subscript(s *scope, e *expr.Expr, index *ast.A_Indices) (*expr.Expr, error) {
	if e.Type.ID == types.JSONB && !index.IsSlice {
		key, err := b.typed(s, index.Uidx)
		if err != nil {
			return nil, err
		}
		return expr.Operator("->", e, key, b.Env)
	}
	if e.Type.ID != types.Array {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", e.Type.Name())
	}
	bounds := []*expr.Expr{integer(0), integer(math.MaxInt32)}
	for i, node := range []*ast.Node{index.Lidx, index.Uidx} {
		if node == nil {
			continue
		}
		var err error
		if bounds[i], err = b.argument(s, node, "an array subscript", integerType); err != nil {
			return nil, err
		}
	}
	if index.IsSlice {
		return expr.Call("array_slice", []*expr.Expr{e, bounds[0], bounds[1]}, b.Env)
	}
	return expr.Call("array_element", []*expr.Expr{e, bounds[1]}, b.Env)
}

// checkCollation accepts the names of the one collation there is: by bytes.
func checkCollation(c *ast.CollateClause) error {
	switch name := lastText(c.Collname); name {
	case "C", "POSIX", "default", "ucs_basic":
		return nil
	default:
		return sqlerr.Unsupported(`collation "%s"`, name).At(int(c.Location))
	}
}
