package console

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
)

// A Catalog is what the page lists, draws and completes.
type Catalog struct {
	Relations []Relation `json:"relations"`
	// Creatable holds the schemas in which the user may make tables.
	Creatable []string `json:"creatable"`
}

// A Name is the exact name of a relation.
type Name struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
}

// A Relation is a table or a view. The page never quotes a name itself: it uses SQL.
type Relation struct {
	Name
	SQL string `json:"sql"`
	// Kind is that of catalog.Relation, or "system table".
	Kind        string           `json:"kind"`
	Temporary   bool             `json:"temporary"`
	Readable    bool             `json:"readable"`
	Writable    bool             `json:"writable"`
	Rows        *int64           `json:"rows,omitempty"`
	Columns     []RelationColumn `json:"columns"`
	ForeignKeys []ForeignKey     `json:"foreignKeys"`
	Reads       []Name           `json:"reads"`
	Definition  string           `json:"definition,omitempty"`
}

// A RelationColumn is a column of a Relation.
type RelationColumn struct {
	Name    string `json:"name"`
	SQL     string `json:"sql"`
	Type    string `json:"type"`
	Key     bool   `json:"key"`
	NotNull bool   `json:"notNull"`
}

// A ForeignKey leads from columns of a Relation to those of its parent.
type ForeignKey struct {
	Columns       []string `json:"columns"`
	Parent        Name     `json:"parent"`
	ParentColumns []string `json:"parentColumns"`
}

// Catalog is CatalogOf for the tab's session. It reports false rather than wait for that.
func (t *Tab) Catalog() (_ Catalog, ok bool) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
		return CatalogOf(t.tabs.db, t.session), true
	default:
		return Catalog{}, false
	}
}

// CatalogOf returns what a session sees. It runs no statement.
func CatalogOf(db *engine.Database, s *engine.Session) Catalog {
	c := Catalog{Creatable: creatableSchemas(db, s)}
	relations, shadowed := s.Relations(), map[string]bool{}
	for _, r := range relations {
		shadowed[r.Name.Name] = shadowed[r.Name.Name] || r.Temporary()
	}
	for _, r := range relations {
		shown, right := relationOf(r), s.Right(r.Name)
		shown.Readable, shown.Writable = right >= catalog.SelectRight, right >= catalog.AllRights
		switch path := s.Setting("search_path"); {
		case r.Temporary() && strings.Contains(strings.ToLower(path), catalog.TempAlias): // and so may not come first
			shown.SQL = catalog.TempAlias + "." + quoted(r.Name.Name)
		case r.Temporary(), r.Name.Schema == catalog.Public && path == catalog.Public && !shadowed[r.Name.Name] && !strings.HasPrefix(r.Name.Name, "pg_"):
			shown.SQL = quoted(r.Name.Name)
		}
		if r.Table != nil {
			shown.Rows = new(s.RowsOf(r.Table))
		}
		c.Relations = append(c.Relations, shown)
	}
	for _, r := range engine.SystemRelations("sys") {
		shown := relationOf(r)
		shown.Kind, shown.Readable = "system table", true
		c.Relations = append(c.Relations, shown)
	}
	return c
}

func creatableSchemas(db *engine.Database, s *engine.Session) []string {
	all := append([]string{catalog.Public, catalog.Lookups}, db.Catalog().Schemas()...)
	return slices.DeleteFunc(all, func(schema string) bool { return s.Right(catalog.Name{Schema: schema}) < catalog.AllRights })
}

func relationOf(r *catalog.Relation) Relation {
	shown := Relation{
		Name: Name(r.Name), SQL: quoted(r.Name.Schema) + "." + quoted(r.Name.Name), Kind: r.Kind(), Temporary: r.Temporary(),
		Columns: []RelationColumn{}, ForeignKeys: []ForeignKey{}, Reads: []Name{},
	}
	for field, c := range r.Columns {
		key := r.Table != nil && r.Table.PrimaryKey() != nil && slices.Contains(r.Table.PrimaryKey().Fields, field)
		shown.Columns = append(shown.Columns, RelationColumn{c.Name, quoted(c.Name), c.DeclaredType(), key, c.NotNull})
	}
	if r.View != nil {
		shown.Definition = r.View.Text
		for name := range maps.Keys(r.View.Reads) {
			shown.Reads = append(shown.Reads, Name(name))
		}
		slices.SortFunc(shown.Reads, func(a, b Name) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Schema, b.Schema)) })
		return shown
	}
	if r.Table != nil {
		for _, key := range r.Table.ForeignKeys {
			foreign := ForeignKey{Parent: Name(key.Parent), ParentColumns: key.ParentColumns}
			for _, field := range key.Fields {
				foreign.Columns = append(foreign.Columns, r.Columns[field].Name)
			}
			shown.ForeignKeys = append(shown.ForeignKeys, foreign)
		}
	}
	return shown
}
