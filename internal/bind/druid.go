package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/joda"
)

// druid reports whether Druid's rules hold. A view or default keeps the meaning
// that it was stored with.
func (b *binder) druid() bool { return b.Druid && len(b.views) == 0 && !b.inDefault }

// operator resolves a binary operator by the rules in force.
func (b *binder) operator(symbol string, left, right *expr.Expr) (*expr.Expr, error) {
	if b.druid() {
		return expr.DruidOperator(symbol, left, right, b.Env)
	}
	return expr.Operator(symbol, left, right, b.Env)
}

// rightOperand returns n.Rexpr. To Druid, a LIKE has no escape character unless it names one.
func (b *binder) rightOperand(n *ast.A_Expr) *ast.Node {
	if call := n.Rexpr.GetFuncCall(); n.Kind != ast.A_Expr_Kind_AEXPR_LIKE || !b.druid() || call != nil && lastText(call.Funcname) == "like_escape" {
		return n.Rexpr
	}
	call := &ast.FuncCall{Funcname: []*ast.Node{stringNode("like_escape")}, Args: []*ast.Node{n.Rexpr, textLiteral("")}, Location: n.Location}
	return &ast.Node{Node: &ast.Node_FuncCall{FuncCall: call}}
}

// druidInList reads text as numbers, on whichever side of IN it stands.
func (b *binder) druidInList(x *expr.Expr, list []*expr.Expr) (_ *expr.Expr, err error) {
	for i := 0; i < len(list) && err == nil; i++ {
		x, err = expr.ReadAs(x, list[i].Type, false, b.Env)
	}
	for i := 0; i < len(list) && err == nil; i++ {
		list[i], err = expr.ReadAs(list[i], x.Type, true, b.Env)
	}
	if err != nil {
		return nil, err
	}
	return expr.InList(x, list, b.Env)
}

// druidTypes holds the types that Druid names otherwise, or holds otherwise.
var druidTypes = map[string]types.ID{
	"tinyint": types.Int8, "int2": types.Int8, "int4": types.Int8, "int8": types.Int8,
	"float4": types.Float4, "double": types.Float8, "numeric": types.Float8, "float8": types.Float8,
	"varchar": types.Text, "bpchar": types.Text, "text": types.Text,
	"timestamp": types.Timestamptz, "timestamptz": types.Timestamptz, "date": types.Date, "bool": types.Bool,
}

// druidCast binds a cast to one of Druid's types. It gives nil for any other.
func (b *binder) druidCast(s *scope, n *ast.TypeCast) (*expr.Expr, error) {
	to, ok := druidTypes[lastText(n.TypeName.Names)]
	if !ok || !b.druid() || len(n.TypeName.ArrayBounds) > 0 {
		return nil, nil
	}
	e, err := b.expr(s, n.Arg)
	if err != nil {
		return nil, err
	}
	if isLiteral := n.Location < 0 && e.Type.ID == types.Unknown; isLiteral { // TIMESTAMP '…' must be one
		return b.coerce(e, types.Of(to), expr.Explicit)
	}
	return expr.TryCast(e, types.Of(to), b.Env)
}

// druidAggregate gives an aggregate's result the type that it has in Druid.
func (b *binder) druidAggregate(call *aggregateCall, e *expr.Expr) (*expr.Expr, error) {
	if call.function == "sum" && call.args[0].Type.IsInteger() {
		return b.coerce(e, bigintType, expr.Explicit)
	}
	return expr.NumericAsDouble(e, b.Env), nil
}

// nameTime marks a table's time column. To Druid, that is __time, and its own name
// serves too.
func (b *binder) nameTime(r *catalog.Relation, columns []column) {
	field := r.TimeField()
	if field >= 0 && field < len(columns) {
		columns[field].isTime = true
	}
	for i := range columns {
		if c := &columns[i]; b.druid() {
			if c.fromFile = false; i == field {
				c.name, c.formerName = catalog.TimeColumn, c.name
			}
		}
	}
}

// druidName returns the name of a select item that has no alias.
func druidName(node *ast.Node, c column, position int) string {
	switch ref := node.GetColumnRef(); {
	case ref == nil:
		return "EXPR$" + strconv.Itoa(position)
	case isStar(ref):
		return c.name
	default:
		return lastText(ref.Fields)
	}
}

// outputNamed returns the select item that Druid lets HAVING and ORDER BY name, or nil.
func (s *scope) outputNamed(node *ast.Node) *expr.Expr {
	if name, bare := bareName(node); bare && s.level != nil {
		if found := matchName(s.level.outputs, name); len(found) == 1 {
			return s.level.outputs[found[0]].value
		}
	}
	return nil
}

func stringNode(s string) *ast.Node {
	return &ast.Node{Node: &ast.Node_String_{String_: &ast.String{Sval: s}}}
}

func textLiteral(s string) *ast.Node {
	return &ast.Node{Node: &ast.Node_AConst{AConst: &ast.A_Const{Val: &ast.A_Const_Sval{Sval: &ast.String{Sval: s}}, Location: -1}}}
}

// unitOf returns a bare word such as DAY as a literal, or else the node itself.
func unitOf(node *ast.Node, spell func(unit string) string) *ast.Node {
	if name, bare := bareName(node); bare && spell(name) != "" {
		return textLiteral(spell(name))
	}
	return node
}

// timeColumnOf returns a reference to the first time column that a scope sees.
func timeColumnOf(s *scope, at int32) *ast.Node {
	ref := &ast.ColumnRef{Fields: []*ast.Node{stringNode(catalog.TimeColumn)}, Location: at}
	for _, r := range s.relations {
		if i := slices.IndexFunc(r.columns, func(c column) bool { return c.isTime }); i >= 0 && r.name != "" {
			ref.Fields = []*ast.Node{stringNode(r.name), stringNode(r.columns[i].name)}
			break
		}
	}
	return &ast.Node{Node: &ast.Node_ColumnRef{ColumnRef: ref}}
}

// respellDruidCall returns the call that one of Druid's stands for, or else n. The
// approximate aggregates are computed exactly, so their tuning is dropped.
func respellDruidCall(s *scope, n *ast.FuncCall) *ast.FuncCall {
	name, args := lastText(n.Funcname), n.Args
	if len(args) == 0 || n.AggWithinGroup {
		return n
	}
	as := func(name string, args ...*ast.Node) *ast.FuncCall {
		return &ast.FuncCall{
			Funcname: []*ast.Node{stringNode(name)}, Args: args, Location: n.Location,
			AggOrder: n.AggOrder, AggFilter: n.AggFilter, AggDistinct: n.AggDistinct, Over: n.Over,
		}
	}
	switch {
	case (name == "floor" || name == "ceil") && len(args) == 2 && unitOf(args[1], joda.UnitPeriod) != args[1]:
		return as("time_"+name, args[0], unitOf(args[1], joda.UnitPeriod))
	case name == "timestampadd", name == "timestampdiff":
		return as(name, slices.Concat([]*ast.Node{unitOf(args[0], strings.ToLower)}, args[1:])...)
	case (name == "earliest" || name == "latest") && len(args) <= 2:
		return as(name+"_by", args[0], timeColumnOf(s, n.Location))
	case (name == "earliest_by" || name == "latest_by") && len(args) == 3:
		return as(name, args[:2]...)
	case name == "any_value" && len(args) == 2:
		return as(name, args[0])
	case slices.Contains(approximateCounts, name):
		call := as("count", args[0])
		call.AggDistinct = true
		return call
	case (name == "approx_quantile" || name == "approx_quantile_ds") && len(args) >= 2:
		value := &ast.TypeCast{Arg: args[0], TypeName: &ast.TypeName{Names: []*ast.Node{stringNode("float8")}}, Location: n.Location}
		call := as("percentile_disc", args[1])
		call.AggWithinGroup = true
		call.AggOrder = []*ast.Node{{Node: &ast.Node_SortBy{SortBy: &ast.SortBy{Node: &ast.Node{Node: &ast.Node_TypeCast{TypeCast: value}}}}}}
		return call
	}
	return n
}

var approximateCounts = []string{"approx_count_distinct", "approx_count_distinct_builtin", "approx_count_distinct_ds_hll", "approx_count_distinct_ds_theta"}
