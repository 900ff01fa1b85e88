package bind

import (
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A Statement is a bound statement: *Query, *Explain, *Change, *Vacuum, *CopyTo or *Skipped.
type Statement interface{ isStatement() }

// A Query produces rows. Its Fields describe Root's columns.
type Query struct {
	Root   plan.Node
	IDs    *plan.IDs
	Fields []format.Field
}

// Skipped is a statement with nothing to do, as under IF NOT EXISTS.
type Skipped struct{ Tag string }

func (*Query) isStatement()   {}
func (*Skipped) isStatement() {}
func (*CopyTo) isStatement()  {}

// Bind binds a statement. It does not change the tree.
func Bind(tree *ast.Node, options Options) (Statement, error) {
	if !TakesParameters(tree) {
		options.Arguments = nil // a view or a default would outlast them
	}
	if tree.GetCreateSubscriptionStmt() != nil || tree.GetAlterSubscriptionStmt() != nil {
		options.Path = nil // its query will be read in no session
	}
	statement, err := newBinder(options).statement(tree)
	if change, ok := statement.(*Change); ok && err == nil && change.Catalog != nil {
		err = keepReplicas(options.Catalog, change)
	}
	return statement, err
}

// Writes reports whether a statement may change the database. For EXECUTE, it is
// the prepared statement that says.
func Writes(tree *ast.Node) bool {
	switch n := tree.Node.(type) {
	case *ast.Node_SelectStmt, *ast.Node_VariableSetStmt, *ast.Node_VariableShowStmt, *ast.Node_DiscardStmt,
		*ast.Node_PrepareStmt, *ast.Node_ExecuteStmt, *ast.Node_DeallocateStmt, *ast.Node_DeclareCursorStmt, *ast.Node_FetchStmt, *ast.Node_ClosePortalStmt:
		return false
	case *ast.Node_CopyStmt:
		return n.CopyStmt.IsFrom
	case *ast.Node_ExplainStmt:
		return Writes(n.ExplainStmt.Query)
	}
	return true
}

func (b *binder) statement(tree *ast.Node) (Statement, error) {
	switch n := tree.Node.(type) {
	case *ast.Node_SelectStmt:
		if b.Page != nil {
			b.paged = n.SelectStmt
		}
		r, err := b.query(nil, n.SelectStmt)
		if err != nil {
			return nil, err
		}
		return b.output(r)
	case *ast.Node_ExplainStmt:
		return b.explain(n.ExplainStmt)
	case *ast.Node_CreateStmt:
		return b.createTable(n.CreateStmt)
	case *ast.Node_CreateTableAsStmt:
		return b.createTableAs(n.CreateTableAsStmt)
	case *ast.Node_ViewStmt:
		return b.createView(n.ViewStmt)
	case *ast.Node_RefreshMatViewStmt:
		return b.refresh(n.RefreshMatViewStmt)
	case *ast.Node_DropStmt:
		return b.drop(n.DropStmt)
	case *ast.Node_InsertStmt:
		return b.insert(n.InsertStmt)
	case *ast.Node_UpdateStmt:
		return b.update(n.UpdateStmt)
	case *ast.Node_DeleteStmt:
		return b.delete(n.DeleteStmt)
	case *ast.Node_MergeStmt:
		return b.merge(n.MergeStmt)
	case *ast.Node_CommentStmt:
		return b.comment(n.CommentStmt)
	case *ast.Node_TruncateStmt:
		return b.truncate(n.TruncateStmt)
	case *ast.Node_AlterTableStmt:
		return b.alterTable(n.AlterTableStmt)
	case *ast.Node_RenameStmt:
		return b.renameStatement(n.RenameStmt)
	case *ast.Node_IndexStmt:
		return b.createIndex(n.IndexStmt)
	case *ast.Node_CreateSchemaStmt:
		return b.createSchema(n.CreateSchemaStmt)
	case *ast.Node_CreateRoleStmt:
		return b.createUser(n.CreateRoleStmt)
	case *ast.Node_AlterRoleStmt:
		return b.alterUser(n.AlterRoleStmt)
	case *ast.Node_DropRoleStmt:
		return b.dropUsers(n.DropRoleStmt)
	case *ast.Node_CreateSubscriptionStmt:
		return b.createSubscription(n.CreateSubscriptionStmt)
	case *ast.Node_AlterSubscriptionStmt:
		return b.alterSubscription(n.AlterSubscriptionStmt)
	case *ast.Node_DropSubscriptionStmt:
		return b.dropSubscription(n.DropSubscriptionStmt)
	case *ast.Node_GrantStmt:
		return b.grant(n.GrantStmt)
	case *ast.Node_CopyStmt:
		return b.copy(n.CopyStmt)
	case *ast.Node_VacuumStmt:
		return b.vacuum(n.VacuumStmt)
	}
	return nil, unsupportedNode(tree)
}

// vacuum binds VACUUM, and ANALYZE, which only checks its names: statistics are always current.
func (b *binder) vacuum(n *ast.VacuumStmt) (Statement, error) {
	for _, option := range options(n.Options) {
		if !n.IsVacuumcmd || option.Name != "full" && option.Name != "analyze" {
			return nil, sqlerr.Unsupported("option %s of VACUUM or ANALYZE", strings.ToUpper(option.Name)).At(option.Position - 1)
		}
	}
	vacuum := &Vacuum{}
	for _, node := range n.Rels {
		t, err := b.target(node.GetVacuumRelation().Relation, node.GetVacuumRelation().VaCols)
		if err != nil {
			return nil, err
		}
		if t.relation.Table != nil {
			vacuum.Tables = append(vacuum.Tables, t.relation.Table.ID)
		}
	}
	switch {
	case !n.IsVacuumcmd:
		return &Skipped{Tag: "ANALYZE"}, nil
	case len(n.Rels) > 0 && vacuum.Tables == nil: // only views
		return &Skipped{Tag: "VACUUM"}, nil
	}
	return vacuum, nil
}

// finish makes the statement's outermost result a Query.
func (b *binder) finish(r *result) (*Query, error) {
	produced := make([]expr.Column, len(r.columns))
	for i, c := range r.columns {
		produced[i] = c.value.AsColumn()
	}
	q := &Query{Root: b.pick(r.node, produced), IDs: b.ids, Fields: fields(r.columns)}
	err := b.hoistOnce(q.Root)
	b.expandLookups(q.Root)
	b.forgetTwins(q.Root)
	return q, err
}

func fields(columns []column) []format.Field {
	list := make([]format.Field, len(columns))
	for i, c := range columns {
		list[i] = format.Field{Name: c.name, Type: c.value.Type}
	}
	return list
}

// options reads the options of COPY, EXPLAIN or WITH.
func options(nodes []*ast.Node) []format.Option {
	var list []format.Option
	for _, node := range nodes {
		def := node.GetDefElem()
		list = append(list, format.Option{Name: strings.ToLower(def.Defname), Values: optionValues(def.Arg), Position: int(def.Location) + 1})
	}
	return list
}

func optionValues(node *ast.Node) []string {
	switch n := node.GetNode().(type) {
	case *ast.Node_String_:
		return []string{n.String_.Sval}
	case *ast.Node_Integer:
		return []string{strconv.Itoa(int(n.Integer.Ival))}
	case *ast.Node_Float:
		return []string{n.Float.Fval}
	case *ast.Node_Boolean:
		return []string{strconv.FormatBool(n.Boolean.Boolval)}
	case *ast.Node_AStar:
		return []string{"*"}
	case *ast.Node_List:
		return texts(n.List.Items)
	case *ast.Node_TypeName: // how a bare word parses after "=", and json as pg_catalog.json
		return []string{strings.TrimPrefix(strings.Join(texts(n.TypeName.Names), "."), "pg_catalog.")}
	}
	return nil
}
