package bind

import (
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// jsonKinds holds what json_typeof may say under each form of IS JSON.
var jsonKinds = map[ast.JsonValueType]string{
	ast.JsonValueType_JS_TYPE_ANY:    "object array string number boolean null",
	ast.JsonValueType_JS_TYPE_OBJECT: "object",
	ast.JsonValueType_JS_TYPE_ARRAY:  "array",
	ast.JsonValueType_JS_TYPE_SCALAR: "string number boolean null",
}

func (b *binder) isJSON(s *scope, n *ast.JsonIsPredicate) (*expr.Expr, error) {
	if n.UniqueKeys {
		return nil, sqlerr.Unsupported("WITH UNIQUE KEYS")
	}
	e, err := b.expr(s, n.Expr)
	if err == nil {
		e, err = expr.JSONKind(e, b.Env)
	}
	if err != nil {
		return nil, err
	}
	var kinds []*expr.Expr
	for kind := range strings.FieldsSeq(jsonKinds[n.ItemType]) {
		kinds = append(kinds, text(kind))
	}
	return expr.InList(e, kinds, b.Env)
}

// recordFunctions holds the function that lists the objects of each JSON function
// whose columns the query defines. The second sort takes one object.
var recordFunctions = map[string]string{
	"json_to_recordset": "json_array_elements", "jsonb_to_recordset": "jsonb_array_elements",
	"json_to_record": "", "jsonb_to_record": "",
}

// jsonRecords binds one of recordFunctions in FROM.
func (b *binder) jsonRecords(s *scope, name string, call *ast.FuncCall, definitions []*ast.Node) (*result, error) {
	if len(definitions) == 0 || len(call.Args) != 1 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "%s takes one argument and a column definition list", name).
			WithHint("Write %s(…) AS t (a integer, b text).", name)
	}
	kind, _, _ := strings.Cut(name, "_")
	documentType, err := types.ByName(kind, nil)
	if err != nil {
		return nil, err
	}
	object, err := b.argument(s, call.Args[0], name, documentType)
	if err != nil {
		return nil, err
	}
	var input plan.Node = plan.OneRow()
	if list := recordFunctions[name]; list != "" {
		items, _, err := expr.ResolveSet(list, []*expr.Expr{object}, b.Env)
		if err != nil {
			return nil, err
		}
		item := b.ids.Column(list, documentType)
		input, object = b.expand(input, []plan.SetCall{{Call: items, Outs: []expr.Column{item}}}), item.Ref()
	}
	p := b.project(input)
	columns, err := each(definitions, func(node *ast.Node) (column, error) {
		def := node.GetColumnDef()
		field, err := b.jsonField(object, def)
		if err != nil {
			return column{}, placed(err, int(def.Location))
		}
		return column{name: def.Colname, value: p.add(def.Colname, field).Ref()}, nil
	})
	return &result{node: p.node, columns: columns}, err
}

func (b *binder) jsonField(object *expr.Expr, def *ast.ColumnDef) (*expr.Expr, error) {
	t, err := typeOf(def.TypeName)
	if err != nil {
		return nil, err
	}
	if t.ID == types.Array {
		return nil, sqlerr.Unsupported("an array column in a JSON record").WithHint("Read it as jsonb.")
	}
	field, err := expr.RecordField(object, def.Colname, t.Type, b.Env)
	if err != nil {
		return nil, err
	}
	return expr.AtResolution(field, t.resolution, b.Env)
}
