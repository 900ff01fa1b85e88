package engine

import (
	"github.com/tenondb/tenon/internal/catalog"
)

// RowsOf returns how many rows a table of Relations has, without running a statement.
func (s *Session) RowsOf(t *catalog.Table) int64 {
	if rows := s.state().Tables[t.ID]; rows != nil {
		return int64(rows.Rows())
	}
	return 0
}

// SystemRelations returns the names and columns of the system tables of a schema.
func SystemRelations(schema string) (all []*catalog.Relation) {
	for _, name := range systemNames() {
		if name.Schema != schema {
			continue
		}
		r := &catalog.Relation{Name: name}
		for _, field := range systemTables[schema][name.Name].fields {
			r.Columns = append(r.Columns, catalog.Column{Name: field.Name, Type: field.Type})
		}
		all = append(all, r)
	}
	return all
}
