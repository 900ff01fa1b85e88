package bind

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func (b *binder) drop(n *ast.DropStmt) (Statement, error) {
	keyword := strings.ReplaceAll(strings.TrimPrefix(n.RemoveType.String(), "OBJECT_"), "_", " ")
	if keyword != "TABLE" && keyword != "VIEW" {
		return nil, sqlerr.Unsupported("DROP %s", strings.Replace(keyword, "MATVIEW", "MATERIALIZED VIEW", 1))
	}
	var dropped []*catalog.Relation
	for _, object := range n.Objects {
		names := append([]string{"", ""}, texts(object.GetList().GetItems())...)
		names = names[len(names)-3:]
		name := &ast.RangeVar{Catalogname: names[0], Schemaname: names[1], Relname: names[2], Location: -1}
		switch r := b.findRelation(name); {
		case r == nil && n.MissingOk:
		case r == nil:
			return nil, b.unknownTable(nil, name)
		case !strings.EqualFold(r.Kind(), keyword):
			return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a %s`, name.Relname, strings.ToLower(keyword)).
				WithHint("Use DROP %s to remove a %s.", strings.ToUpper(r.Kind()), r.Kind())
		case !slices.Contains(dropped, r):
			dropped = append(dropped, r)
		}
	}
	for i := 0; i < len(dropped); i++ { // the list grows
		r := dropped[i]
		for _, reader := range b.Catalog.Readers(r.Name) {
			if slices.Contains(dropped, reader) {
				continue
			}
			if n.Behavior != ast.DropBehavior_DROP_CASCADE {
				return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop %s %s because other objects depend on it", r.Kind(), r.Name.Name).
					WithDetail("view %s depends on %s %s", reader.Name.Name, r.Kind(), r.Name.Name).
					WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
			}
			dropped = append(dropped, reader)
		}
	}
	b.Catalog = b.Catalog.Without(dropped)
	return b.changed("DROP " + keyword), nil
}
