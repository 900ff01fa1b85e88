package bind

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// System gives the read-only tables of the reserved schemas.
type System interface {
	// SystemTables returns the names of those in a schema, in order.
	SystemTables(schema string) []string
	// IsSystemTable reports whether one has the name.
	IsSystemTable(catalog.Name) bool
	// SystemTable returns one as the statement sees it, or nil.
	SystemTable(catalog.Name) format.Table
}

// systemName returns the system table that a name would mean. As in PostgreSQL,
// those of pg_catalog need no schema.
func (b *binder) systemName(n *ast.RangeVar) catalog.Name {
	for _, schema := range b.searchPath(n) {
		if name := (catalog.Name{Schema: schema, Name: n.Relname}); b.isSystem(name) {
			return name
		}
	}
	return catalog.Name{}
}

func (b *binder) isSystem(name catalog.Name) bool {
	return b.System != nil && b.System.IsSystemTable(name)
}

func (b *binder) findSystem(n *ast.RangeVar) format.Table {
	if b.System == nil || inOtherDatabase(n) {
		return nil
	}
	return b.System.SystemTable(b.systemName(n))
}

func (b *binder) readSystem(name catalog.Name, t format.Table, alias string) *result {
	fields := t.Fields()
	if len(b.views) == 0 {
		b.reads[name] = len(fields)
	} else if width, known := b.views[len(b.views)-1].View.Reads[name]; known {
		fields = fields[:min(width, len(fields))] // a later version may have more
	}
	columns := make([]column, len(fields))
	for i, field := range fields {
		columns[i] = column{name: field.Name, value: null(field.Type), declared: !field.Type.Loose}
	}
	return b.scanAll(&plan.Scan{Files: t, Alias: alias, Stats: t.Stats()}, columns)
}

func (b *binder) onlyForQueries(n *ast.RangeVar) *sqlerr.Error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied: "%s.%s" is a system table`, b.systemName(n).Schema, n.Relname).
		WithHint("Only a query can read it, and nothing can change it.").At(int(n.Location))
}
