package bind

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func objectKeyword(kind ast.ObjectType) string {
	return strings.NewReplacer("OBJECT_", "", "_", " ", "MATVIEW", "MATERIALIZED VIEW").Replace(kind.String())
}

// objectName reads one of the names after DROP.
func objectName(object *ast.Node) *ast.RangeVar { return dottedName(object.GetList().GetItems()) }

// dottedName takes all before a name's schema for its database.
func dottedName(parts []*ast.Node) *ast.RangeVar {
	names := texts(parts)
	for len(names) < 3 {
		names = slices.Insert(names, 0, "")
	}
	schema := len(names) - 2
	return &ast.RangeVar{Catalogname: strings.Join(names[:schema], "."), Schemaname: names[schema], Relname: names[schema+1], Location: -1}
}

func (b *binder) drop(n *ast.DropStmt) (Statement, error) {
	keyword := objectKeyword(n.RemoveType)
	switch keyword {
	case "TABLE", "VIEW", "MATERIALIZED VIEW":
	case "INDEX":
		return b.dropIndexes(n)
	case "SCHEMA":
		return b.dropSchemas(n)
	default:
		return nil, sqlerr.Unsupported("DROP %s", keyword)
	}
	var dropped []*catalog.Relation
	for _, object := range n.Objects {
		name := objectName(object)
		if inOtherDatabase(name) {
			return nil, b.unknownTable(nil, name)
		}
		switch r := b.findRelation(name); {
		case r == nil && n.MissingOk:
		case r == nil:
			return nil, b.unknownTable(nil, name)
		case !strings.EqualFold(r.Kind(), keyword):
			return nil, wrongKind(r, keyword).WithHint("Use DROP %s to remove a %s.", strings.ToUpper(r.Kind()), r.Kind())
		default:
			dropped = append(dropped, r)
		}
	}
	return b.changed("DROP " + keyword), b.dropRelations(dropped, n.Behavior)
}

// dropRelations removes relations, and under CASCADE the views and foreign keys that need them.
func (b *binder) dropRelations(dropped []*catalog.Relation, behavior ast.DropBehavior) error {
	b.Catalog = b.Catalog.Without(dropped)
	for _, r := range dropped {
		name := r.Kind() + " " + r.Name.Name
		if views := b.Catalog.Readers(r.Name); views != nil {
			if behavior != ast.DropBehavior_DROP_CASCADE {
				return stillNeeded(name, views[0].Kind()+" "+views[0].Name.Name)
			}
			if err := b.dropRelations(views, behavior); err != nil {
				return err
			}
		}
		needs := func(s *catalog.Subscription) bool {
			return s.Uses(r.Name) || s == b.Catalog.Follower(r) && r.Table.Source.OID != 0
		}
		if err := b.dropSubscriptionsThat(needs, name, behavior); err != nil {
			return err
		}
		if err := b.dropOrphans(r, name, behavior); err != nil {
			return err
		}
	}
	return nil
}

func (b *binder) truncate(n *ast.TruncateStmt) (Statement, error) {
	tables, err := each(n.Relations, func(node *ast.Node) (*catalog.Relation, error) { return b.findTable(node.GetRangeVar()) })
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(tables); i++ { // the list grows
		for _, child := range b.children(tables[i].Name) {
			if slices.Contains(tables, child) {
				continue
			}
			if n.Behavior != ast.DropBehavior_DROP_CASCADE {
				return nil, sqlerr.New(sqlerr.FeatureNotSupported, "cannot truncate a table referenced in a foreign key constraint").
					WithDetail(`Table "%s" references "%s".`, child.Name.Name, tables[i].Name.Name).
					WithHint(`Truncate table "%s" at the same time, or use TRUNCATE ... CASCADE.`, child.Name.Name)
			}
			tables = append(tables, child)
		}
	}
	for _, r := range tables {
		d := draftOf(r)
		d.ID = b.newTableID()
		for i, c := range d.Columns {
			if c.Identity != nil && n.RestartSeqs {
				restarted := *c.Identity
				restarted.Counter, d.Columns[i].Identity = b.NewID(), &restarted
			}
		}
		b.put(d)
	}
	return b.changed("TRUNCATE TABLE"), nil
}
