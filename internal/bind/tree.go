package bind

import (
	"strings"
	"unicode"

	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// texts returns the values of a list of String nodes.
func texts(nodes []*ast.Node) []string {
	var out []string
	for _, node := range nodes {
		out = append(out, node.GetString_().GetSval())
	}
	return out
}

func lastText(nodes []*ast.Node) string {
	if len(nodes) == 0 {
		return ""
	}
	return nodes[len(nodes)-1].GetString_().GetSval()
}

// builtinName returns the name of a function, operator or type, all of which
// live in pg_catalog.
func builtinName(nodes []*ast.Node) (string, error) {
	if len(nodes) > 1 {
		if schema := strings.Join(texts(nodes[:len(nodes)-1]), "."); schema != "pg_catalog" && (schema != "information_schema" || lastText(nodes) != expr.ExpandArray) {
			return "", unknownSchema(schema)
		}
	}
	return lastText(nodes), nil
}

func unknownSchema(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidSchemaName, `schema "%s" does not exist`, name)
}

// content returns the message that a node wraps, or nil.
func content(node *ast.Node) protoreflect.Message {
	if node.GetNode() == nil {
		return nil
	}
	wrapper := node.ProtoReflect()
	return wrapper.Get(wrapper.WhichOneof(wrapper.Descriptor().Oneofs().Get(0))).Message()
}

// location returns the byte offset of a node, or -1. It is slow, and meant for errors.
func location(node *ast.Node) int {
	if message := content(node); message != nil {
		if field := message.Descriptor().Fields().ByName("location"); field != nil {
			return int(message.Get(field).Int())
		}
	}
	return -1
}

// nodeNames holds the SQL for the kinds of node whose own names do not give it.
var nodeNames = map[string]string{
	"TransactionStmt":       "transaction control (BEGIN, COMMIT, ROLLBACK)",
	"CreateSeqStmt":         "CREATE SEQUENCE",
	"CreateTrigStmt":        "CREATE TRIGGER",
	"CreateEnumStmt":        "CREATE TYPE",
	"CompositeTypeStmt":     "CREATE TYPE",
	"CreatedbStmt":          "CREATE DATABASE",
	"RefreshMatViewStmt":    "REFRESH MATERIALIZED VIEW",
	"RangeTableSample":      "TABLESAMPLE",
	"RangeTableFunc":        "XMLTABLE",
	"TableLikeClause":       "CREATE TABLE … LIKE",
	"NamedArgExpr":          "a named argument",
	"RowExpr":               "a row as a value",
	"JsonObjectConstructor": "JSON_OBJECT",
	"JsonArrayConstructor":  "JSON_ARRAY",
	"JsonFuncExpr":          "JSON_EXISTS, JSON_QUERY or JSON_VALUE",
}

// unsupportedNode refuses a kind of node by name: CreateRoleStmt is CREATE ROLE.
func unsupportedNode(node *ast.Node) error {
	kind := string(content(node).Descriptor().Name())
	name, ok := nodeNames[kind]
	if !ok {
		name = upperWords(strings.TrimSuffix(kind, "Stmt"))
	}
	return sqlerr.Unsupported("%s", name).At(location(node))
}

// upperWords spells a name in camel case as keywords.
func upperWords(name string) string {
	var words strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			words.WriteByte(' ')
		}
		words.WriteRune(unicode.ToUpper(r))
	}
	return words.String()
}
