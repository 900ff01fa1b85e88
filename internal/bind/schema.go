package bind

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// checkIndexSchema spares the query of a view, which must outlast a change of rules.
func (b *binder) checkIndexSchema(n *ast.RangeVar, r *catalog.Relation) error {
	if !b.InCluster || n.Schemaname != "index" || len(b.views) > 0 || r.Table != nil && b.Catalog.RulesFor(r.Table, b.Env.Now).Broadcast() {
		return nil
	}
	return sqlerr.New(sqlerr.UndefinedTable, `relation "index.%s" does not exist, as "%[1]s" is not broadcast`, n.Relname).
		WithHint("Leave out the schema, or SET (distribution = 'broadcast') on the table.").At(int(n.Location))
}

func isReservedSchema(name string) bool {
	return name == "sys" || name == "information_schema" || catalog.CanonicalSchema(name) != name || strings.HasPrefix(name, "pg_")
}

func inOtherDatabase(n *ast.RangeVar) bool {
	return n.Catalogname != "" && n.Catalogname != expr.DatabaseName
}

// path returns the search path of the view that is being read, or else the session's.
func (b *binder) path() catalog.Path {
	if len(b.views) > 0 {
		return b.views[len(b.views)-1].View.Path
	}
	return b.Path
}

// searchPath returns the schemas in which a name is sought.
func (b *binder) searchPath(n *ast.RangeVar) []string {
	if inOtherDatabase(n) || n.Schemaname == catalog.HiddenSchema || strings.HasPrefix(n.Schemaname, catalog.TempPrefix) {
		return nil
	}
	return b.path().Searched(n.Schemaname, b.TempSchema)
}

// newName returns the full name of a relation that is to be made.
func (b *binder) newName(n *ast.RangeVar) (catalog.Name, error) {
	at := int(n.Location)
	temporary := n.Relpersistence == "t"
	schema := catalog.CanonicalSchema(n.Schemaname)
	if listed := b.Path.Listed(); schema == "" && len(listed) > 0 {
		schema = listed[0]
	}
	switch {
	case inOtherDatabase(n):
		return catalog.Name{}, sqlerr.Unsupported("a reference to another database").At(at)
	case schema == catalog.TempAlias || n.Schemaname == "" && temporary:
		schema = b.TempSchema
	case schema == "":
		return catalog.Name{}, sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in").At(at)
	case isReservedSchema(schema):
		return catalog.Name{}, sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to create "%s.%s"`, schema, n.Relname).At(at)
	case !b.Catalog.HasSchema(schema):
		return catalog.Name{}, unknownSchema(schema).Suggest(schema, b.Catalog.Schemas()).At(at)
	case temporary:
		return catalog.Name{}, sqlerr.New(sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema").At(at)
	}
	return catalog.Name{Schema: schema, Name: n.Relname}, nil
}

func (b *binder) createSchema(n *ast.CreateSchemaStmt) (Statement, error) {
	const tag = "CREATE SCHEMA"
	if err := refuse(-1, feature{n.Authrole != nil, "AUTHORIZATION"}, feature{len(n.SchemaElts) > 0, "a statement inside CREATE SCHEMA"}); err != nil {
		return nil, err
	}
	switch name := n.Schemaname; {
	case isReservedSchema(name):
		return nil, sqlerr.New(sqlerr.ReservedName, `unacceptable schema name "%s"`, name).
			WithDetail(`The names sys, information_schema, druid and index, and the prefix "pg_", are reserved.`)
	case !b.Catalog.HasSchema(name):
		b.Catalog = b.Catalog.WithSchemas(append(b.Catalog.Schemas(), name))
		return b.changed(tag), nil
	case n.IfNotExists:
		return &Skipped{Tag: tag}, nil
	default:
		return nil, sqlerr.New(sqlerr.DuplicateSchema, `schema "%s" already exists`, name)
	}
}

func (b *binder) dropSchemas(n *ast.DropStmt) (Statement, error) {
	names := texts(n.Objects)
	for _, name := range names {
		switch {
		case name == catalog.Public || name == catalog.Lookups || isReservedSchema(name):
			return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop schema %s because it is required by the database system", name)
		case !b.Catalog.HasSchema(name) && !n.MissingOk:
			return nil, unknownSchema(name).Suggest(name, b.Catalog.Schemas())
		}
		if err := b.dropSubscriptionsThat(func(s *catalog.Subscription) bool { return s.Schema == name }, "schema "+name, n.Behavior); err != nil {
			return nil, err
		}
	}
	held := b.Catalog.In(names...)
	if held != nil && n.Behavior != ast.DropBehavior_DROP_CASCADE {
		return nil, stillNeeded("schema "+held[0].Name.Schema, held[0].Kind()+" "+held[0].Name.Name)
	}
	b.Catalog = b.Catalog.WithSchemas(slices.DeleteFunc(b.Catalog.Schemas(), func(name string) bool { return slices.Contains(names, name) }))
	return b.changed("DROP SCHEMA"), b.dropRelations(held, n.Behavior)
}
