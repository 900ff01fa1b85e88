// Package tree builds parse trees, so that no name or value of a request ever
// passes through SQL text. They are to be bound by Druid's rules.
package tree

import (
	"math"
	"strconv"

	pgquery "github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"
)

// A Node is a part of a tree. It may stand in several places.
type Node = *ast.Node

// A Kind is one of Druid's native types.
type Kind string

// The kinds. The empty Kind is one that only the binder knows.
const (
	Long   Kind = "LONG"
	Float  Kind = "FLOAT"
	Double Kind = "DOUBLE"
	String Kind = "STRING"
	// Strings is an array, or a multi-value dimension.
	Strings Kind = "ARRAY<STRING>"
	// Instant is a Long to Druid, and a timestamptz in a table.
	Instant Kind = "TIMESTAMP"
)

var typeNames = map[Kind]string{Long: "int8", Float: "float4", Double: "float8", String: "text", Instant: "timestamptz"}

// Type returns the SQL type that holds a kind.
func (k Kind) Type() *ast.TypeName {
	if k == Strings {
		return &ast.TypeName{Names: names(typeNames[String]), ArrayBounds: []Node{pgquery.MakeIntNode(-1)}}
	}
	return &ast.TypeName{Names: names(typeNames[k])}
}

func names(parts ...string) (list []Node) {
	for _, part := range parts {
		list = append(list, pgquery.MakeStrNode(part))
	}
	return list
}

func constant(c *ast.A_Const) Node { return &ast.Node{Node: &ast.Node_AConst{AConst: c}} }

// Null returns an untyped NULL.
func Null() Node { return constant(&ast.A_Const{Isnull: true}) }

// Text returns a literal, which is read as the type that it meets.
func Text(s string) Node { return pgquery.MakeAConstStrNode(s, -1) }

// Bool returns TRUE or FALSE.
func Bool(b bool) Node {
	return constant(&ast.A_Const{Val: &ast.A_Const_Boolval{Boolval: &ast.Boolean{Boolval: b}}})
}

// Int returns an integer.
func Int[N int | int64](n N) Node {
	if n >= math.MinInt32 && n <= math.MaxInt32 {
		return pgquery.MakeAConstIntNode(int64(n), -1)
	}
	return Cast(Text(strconv.FormatInt(int64(n), 10)), Long)
}

// Number reads an integer or a double.
func Number(text string) (_ Node, ok bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Int(n), true
	}
	_, err := strconv.ParseFloat(text, 64)
	return Cast(Text(text), Double), err == nil
}

// Ref returns a reference to a column, after its table's alias if that is given.
func Ref(parts ...string) Node { return pgquery.MakeColumnRefNode(names(parts...), -1) }

// Cast converts a value, or gives NULL. The empty Kind leaves it as it is.
func Cast(n Node, to Kind) Node {
	if to == "" {
		return n
	}
	return &ast.Node{Node: &ast.Node_TypeCast{TypeCast: &ast.TypeCast{Arg: n, TypeName: to.Type()}}}
}

// Call calls a function.
func Call(name string, args ...Node) Node { return pgquery.MakeFuncCallNode(names(name), args, -1) }

// CountRows returns count(*).
func CountRows() Node {
	call := Call("count")
	call.GetFuncCall().AggStar = true
	return call
}

// CountDistinct returns count(DISTINCT n).
func CountDistinct(n Node) Node {
	call := Call("count", n)
	call.GetFuncCall().AggDistinct = true
	return call
}

// Op applies a binary operator.
func Op(left Node, symbol string, right Node) Node {
	return pgquery.MakeAExprNode(ast.A_Expr_Kind_AEXPR_OP, names(symbol), left, right, -1)
}

// In tests whether a value is in a list, which may be empty.
func In(n Node, list []Node) Node {
	if len(list) == 0 {
		return Bool(false)
	}
	return pgquery.MakeAExprNode(ast.A_Expr_Kind_AEXPR_IN, names("="), n, pgquery.MakeListNode(list), -1)
}

func logic(op ast.BoolExprType, given []Node) Node {
	var args []Node
	for _, arg := range given {
		if arg != nil {
			args = append(args, arg)
		}
	}
	switch len(args) {
	case 0:
		return Bool(op == ast.BoolExprType_AND_EXPR)
	case 1:
		return args[0]
	}
	return pgquery.MakeBoolExprNode(op, args, -1)
}

// And joins the conditions that are not nil.
func And(args ...Node) Node { return logic(ast.BoolExprType_AND_EXPR, args) }

// Or joins the conditions that are not nil.
func Or(args ...Node) Node { return logic(ast.BoolExprType_OR_EXPR, args) }

// Not negates a condition.
func Not(n Node) Node { return pgquery.MakeBoolExprNode(ast.BoolExprType_NOT_EXPR, []Node{n}, -1) }

// IsNull tests for NULL.
func IsNull(n Node) Node {
	return &ast.Node{Node: &ast.Node_NullTest{NullTest: &ast.NullTest{Arg: n, Nulltesttype: ast.NullTestType_IS_NULL}}}
}

// Coalesce returns the first value that is not NULL.
func Coalesce(args ...Node) Node {
	return &ast.Node{Node: &ast.Node_CoalesceExpr{CoalesceExpr: &ast.CoalesceExpr{Args: args}}}
}

// Case takes pairs of a test and a result, and perhaps a last result. The tests are
// conditions, or values for an operand that is not nil.
func Case(operand Node, args ...Node) Node {
	n := &ast.CaseExpr{Arg: operand}
	for ; len(args) > 1; args = args[2:] {
		n.Args = append(n.Args, pgquery.MakeCaseWhenNode(args[0], args[1], -1))
	}
	if len(args) == 1 {
		n.Defresult = args[0]
	}
	return &ast.Node{Node: &ast.Node_CaseExpr{CaseExpr: n}}
}

const toMillis = "timestamp_to_millis"

// Millis returns a time as a number.
func Millis(instant Node) Node { return Call(toMillis, instant) }

// Time undoes Millis. It gives back a stored column itself, by which a scan can skip.
func Time(millis Node) Node {
	if call := millis.GetFuncCall(); call != nil && call.Funcname[0].GetString_().Sval == toMillis {
		return call.Args[0]
	}
	return Cast(millis, Instant)
}

// Sort returns a key of ORDER BY, under which NULL is lowest.
func Sort(n Node, descending bool) Node {
	if descending {
		return pgquery.MakeSortByNode(n, ast.SortByDir_SORTBY_DESC, ast.SortByNulls_SORTBY_NULLS_LAST, -1)
	}
	return pgquery.MakeSortByNode(n, ast.SortByDir_SORTBY_ASC, ast.SortByNulls_SORTBY_NULLS_FIRST, -1)
}

// Output returns the name that Select gives its column at a position.
func Output(position int) string { return "c" + strconv.Itoa(position) }

// Select returns a query. From and where may be nil.
func Select(values []Node, from, where Node) *ast.SelectStmt {
	s := &ast.SelectStmt{WhereClause: where}
	for i, value := range values {
		s.TargetList = append(s.TargetList, pgquery.MakeResTargetNodeWithNameAndVal(Output(i), value, -1))
	}
	if from != nil {
		s.FromClause = []Node{from}
	}
	return s
}

// Positions returns the numbers by which GROUP BY names the first n outputs.
func Positions(n int) (list []Node) {
	for i := range n {
		list = append(list, Int(i+1))
	}
	return list
}

// Statement wraps a query.
func Statement(s *ast.SelectStmt) Node { return &ast.Node{Node: &ast.Node_SelectStmt{SelectStmt: s}} }

// Name returns a table's name.
func Name(schema, table string) *ast.RangeVar {
	return &ast.RangeVar{Schemaname: schema, Relname: table, Inh: true, Relpersistence: "p", Location: -1}
}

// Table returns a table as an item of FROM.
func Table(schema, table, alias string) Node {
	return pgquery.MakeFullRangeVarNode(schema, table, alias, -1)
}

// Function returns a call as an item of FROM.
func Function(call Node, alias string) Node {
	from := pgquery.MakeSimpleRangeFunctionNode([]Node{pgquery.MakeListNode([]Node{call, {}})})
	from.GetRangeFunction().Alias = &ast.Alias{Aliasname: alias}
	return from
}

// Subquery returns a query as an item of FROM.
func Subquery(s *ast.SelectStmt, alias string) Node {
	n := &ast.RangeSubselect{Subquery: Statement(s), Alias: &ast.Alias{Aliasname: alias}}
	return &ast.Node{Node: &ast.Node_RangeSubselect{RangeSubselect: n}}
}

// ColumnDef defines a column of a table.
func ColumnDef(name string, kind Kind) Node {
	return pgquery.MakeSimpleColumnDefNode(name, kind.Type(), nil, -1)
}

// CreateTable makes a table, with options given as names and values in turn.
func CreateTable(name *ast.RangeVar, columns []Node, options ...string) Node {
	n := &ast.CreateStmt{Relation: name, TableElts: columns, Oncommit: ast.OnCommitAction_ONCOMMIT_NOOP}
	for ; len(options) > 0; options = options[2:] {
		n.Options = append(n.Options, pgquery.MakeSimpleDefElemNode(options[0], pgquery.MakeStrNode(options[1]), -1))
	}
	return &ast.Node{Node: &ast.Node_CreateStmt{CreateStmt: n}}
}

// Delete removes the rows that meet a condition, or with none all.
func Delete(name *ast.RangeVar, where Node) Node {
	return &ast.Node{Node: &ast.Node_DeleteStmt{DeleteStmt: &ast.DeleteStmt{Relation: name, WhereClause: where}}}
}

// DropTable drops a table.
func DropTable(name *ast.RangeVar) Node {
	n := &ast.DropStmt{
		Objects:    []Node{pgquery.MakeListNode(names(name.Schemaname, name.Relname))},
		RemoveType: ast.ObjectType_OBJECT_TABLE, Behavior: ast.DropBehavior_DROP_RESTRICT,
	}
	return &ast.Node{Node: &ast.Node_DropStmt{DropStmt: n}}
}
