package bind

import (
	"maps"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/sqlerr"
)

func (b *binder) comment(n *ast.CommentStmt) (Statement, error) {
	keyword, parts := objectKeyword(n.Objtype), n.Object.GetList().GetItems()
	var column string
	switch keyword {
	case "TABLE", "VIEW", "MATERIALIZED VIEW":
	case "COLUMN":
		if len(parts) < 2 {
			return nil, sqlerr.New(sqlerr.SyntaxError, "column name must be qualified")
		}
		column, parts = lastText(parts), parts[:len(parts)-1]
	default:
		return nil, sqlerr.Unsupported("COMMENT ON %s", keyword)
	}
	name := dottedName(parts)
	r := b.findRelation(name)
	switch {
	case r == nil:
		return nil, b.unknownTable(nil, name)
	case column != "":
		field, err := findField(storedColumns(r), column, r.Name.Name)
		if err != nil {
			return nil, err
		}
		column = r.Columns[field].Name
	case !strings.EqualFold(r.Kind(), keyword):
		return nil, wrongKind(r, keyword)
	}
	commented := *r
	commented.Comments = withComment(r.Comments, column, n.Comment)
	b.Catalog = b.Catalog.With(&commented)
	return b.changed("COMMENT"), nil
}

// withComment returns a copy of a relation's comments. An empty text removes one.
func withComment(comments map[string]string, on, text string) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, comments)
	if changed[on] = text; text == "" {
		delete(changed, on)
	}
	if len(changed) == 0 {
		return nil
	}
	return changed
}
