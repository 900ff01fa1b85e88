package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// SQL returns a query as text that parses to the same. The deparser leaves out
// some brackets that matter, so its text is checked, and never trusted.
func SQL(query *ast.SelectStmt) (string, error) {
	sql, err := parse.Deparse(query)
	if err == nil && !means(sql, query) {
		if sql, err = bracketed(query, sql); err == nil && !means(sql, query) {
			err = fmt.Errorf("it would be read back as %s", sql)
		}
	}
	if err != nil {
		return "", sqlerr.Unsupported("storing this definition").WithDetail("Its text cannot be kept: %v.", err)
	}
	return sql, nil
}

// ParseQuery reads what SQL returned.
func ParseQuery(sql string) (*ast.SelectStmt, error) { return parse.Reparse(sql) }

// means reports whether a text parses to a query.
func means(sql string, query *ast.SelectStmt) bool {
	parsed, err := ParseQuery(sql)
	return err == nil && proto.Equal(essence(parsed), essence(query))
}

// essence returns a copy of a query without the places of its parts.
func essence(query *ast.SelectStmt) proto.Message {
	bare := proto.Clone(query)
	eachMessage(bare.ProtoReflect(), func(m protoreflect.Message) {
		if join, ok := m.Interface().(*ast.JoinExpr); ok {
			join.Rtindex = min(join.Rtindex, 1) // see parse.AsOf
		}
		for _, name := range []protoreflect.Name{"location", "name_location", "list_start", "list_end", "rexpr_list_start", "rexpr_list_end"} {
			if field := m.Descriptor().Fields().ByName(name); field != nil {
				m.Clear(field)
			}
		}
	})
	return bare
}

// bracketed deparses a query with brackets round each operation. A tree has no node
// for them, so each is made a call, under a name that is then cut from the text.
func bracketed(query *ast.SelectStmt, plain string) (string, error) {
	name := "bracket"
	for strings.Contains(plain, name) {
		name += "_"
	}
	names := []*ast.Node{{Node: &ast.Node_String_{String_: &ast.String{Sval: name}}}}
	query = proto.CloneOf(query)
	eachMessage(query.ProtoReflect(), func(m protoreflect.Message) {
		if n, ok := m.Interface().(*ast.Node); ok && isOperation(n) {
			n.Node = &ast.Node_FuncCall{FuncCall: &ast.FuncCall{Funcname: names, Args: []*ast.Node{{Node: n.Node}}, Funcformat: ast.CoercionForm_COERCE_EXPLICIT_CALL}}
		}
	})
	sql, err := parse.Deparse(query)
	return strings.ReplaceAll(sql, name+"(", "("), err
}

// isOperation reports whether a node's text could bind to its neighbours.
func isOperation(n *ast.Node) bool {
	switch n := n.Node.(type) {
	case *ast.Node_AExpr, *ast.Node_BoolExpr, *ast.Node_NullTest, *ast.Node_BooleanTest, *ast.Node_JsonIsPredicate, *ast.Node_CollateClause:
		return true
	case *ast.Node_SubLink:
		return n.SubLink.Testexpr != nil
	case *ast.Node_FuncCall:
		name := n.FuncCall.Funcname[len(n.FuncCall.Funcname)-1].GetString_().GetSval()
		return n.FuncCall.Funcformat == ast.CoercionForm_COERCE_SQL_SYNTAX && slices.Contains([]string{"timezone", "overlaps"}, name)
	}
	return false
}

// eachMessage visits a tree, each part after those in it.
func eachMessage(m protoreflect.Message, visit func(protoreflect.Message)) {
	eachPart(m, func(part protoreflect.Message) { eachMessage(part, visit) })
	visit(m)
}

// eachPart visits the messages that lie directly in m.
func eachPart(m protoreflect.Message, visit func(protoreflect.Message)) {
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				visit(value.List().Get(i).Message())
			}
		default:
			visit(value.Message())
		}
		return true
	})
}
