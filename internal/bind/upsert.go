package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// upsertClause returns the ON CONFLICT that UPSERT means: a row with the same primary
// key takes the first so many of the target's columns, and keeps its others.
func upsertClause(t *target, given int) (*ast.OnConflictClause, error) {
	key := t.relation.Table.PrimaryKey()
	if key == nil {
		return nil, sqlerr.New(sqlerr.InvalidColumnReference, `UPSERT needs a primary key, and table "%s" has none`, t.relation.Name.Name)
	}
	clause := &ast.OnConflictClause{Action: ast.OnConflictAction_ONCONFLICT_NOTHING, Infer: &ast.InferClause{Conname: key.Name}, Location: -1}
	word := func(text string) *ast.Node {
		return &ast.Node{Node: &ast.Node_String_{String_: &ast.String{Sval: text}}}
	}
	for _, field := range t.fields[:given] {
		if name := t.columns[field].Name; !slices.Contains(key.Fields, field) {
			proposed := &ast.Node{Node: &ast.Node_ColumnRef{ColumnRef: &ast.ColumnRef{Fields: []*ast.Node{word("excluded"), word(name)}, Location: -1}}}
			clause.Action = ast.OnConflictAction_ONCONFLICT_UPDATE
			clause.TargetList = append(clause.TargetList, &ast.Node{Node: &ast.Node_ResTarget{ResTarget: &ast.ResTarget{Name: name, Val: proposed, Location: -1}}})
		}
	}
	return clause, nil
}
