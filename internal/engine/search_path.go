package engine

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/parse"
)

// A searchPath is the setting search_path. It never changes, and nil is the default.
type searchPath struct {
	text  string
	names []string
}

// systemSchemas exist in every database, and hold only system tables.
var systemSchemas = []string{"pg_catalog", "information_schema", "sys"}

func init() {
	parameters["search_path"] = parameter{
		get: func(s *settings) string {
			if s.path == nil {
				return catalog.Public
			}
			return s.path.text
		},
		set: func(s *settings, value string) string {
			names, ok := parse.Names(value)
			if !ok {
				return "names of schemas, with commas between them"
			}
			if s.path = (&searchPath{text: value, names: names}); value == catalog.Public {
				s.path = nil
			}
			return ""
		},
	}
}

// SearchPath implements expr.Objects.
func (a *attempt) SearchPath() []string { return a.path().Listed() }

// spelling returns a relation's name as SQL, with its schema if the search path would find another or none.
func (a *attempt) spelling(name catalog.Name) string {
	for _, schema := range a.path().Searched("", a.tempSchema) {
		if found := (catalog.Name{Schema: schema, Name: name.Name}); found == name {
			return expr.QuoteIdentifier(name.Name)
		} else if a.snapshot.Catalog.Find(found) != nil || a.IsSystemTable(found) {
			break
		}
	}
	if name.Schema == a.tempSchema {
		name.Schema = catalog.TempAlias
	}
	return expr.QuoteIdentifier(name.Schema) + "." + expr.QuoteIdentifier(name.Name)
}

// path leaves out the schemas that do not exist, among them those of other sessions.
func (a *attempt) path() catalog.Path {
	if a.settings.path == nil {
		return nil
	}
	path := catalog.Path{}
	for _, name := range a.settings.path.names {
		if name == "$user" {
			name = a.user
		}
		name = catalog.CanonicalSchema(name)
		if exists := a.snapshot.Catalog.HasSchema(name) || name == catalog.TempAlias || slices.Contains(systemSchemas, name); exists && !slices.Contains(path, name) {
			path = append(path, name)
		}
	}
	return path
}
