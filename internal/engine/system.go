package engine

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/types"
)

// A systemTable is a read-only table whose rows are computed for each statement.
type systemTable struct {
	fields []format.Field
	rows   func(a *attempt, add addRow)
}

// An addRow adds a row, which has a value for each column.
type addRow func(row ...types.Value)

// systemTables holds the tables by schema and name. It does not change after init.
var systemTables = map[string]map[string]systemTable{}

// defineSystemTable is called from the init function of the table's own file:
//
//	defineSystemTable("sys.things", "name text, bytes bigint, parts text[]", listThings)
//
// The schema must be a reserved one. A statement calls rows at most once, while
// it is bound.
func defineSystemTable(name, columns string, rows func(a *attempt, add addRow)) {
	t := systemTable{rows: rows}
	for column := range strings.SplitSeq(columns, ",") {
		columnName, typeName, _ := strings.Cut(strings.TrimSpace(column), " ")
		typeName, isArray := strings.CutSuffix(typeName, "[]")
		columnType, err := types.ByName(typeName, nil)
		if typeName == "int2vector" {
			columnType, err = types.Int2Vector, nil
		}
		if err != nil {
			panic(name + ": " + err.Error())
		}
		if isArray {
			columnType = types.ArrayOf(columnType)
		}
		t.fields = append(t.fields, format.Field{Name: columnName, Type: columnType})
	}
	schema, name, _ := strings.Cut(name, ".")
	if systemTables[schema] == nil {
		systemTables[schema] = map[string]systemTable{}
	}
	systemTables[schema][name] = t
}

func textValue(s string) types.Value { return types.Value{Str: s} }

func intValue[N ~int | ~int32 | ~int64](n N) types.Value { return types.Value{Int: int64(n)} }

// textOrNull gives NULL for an empty text.
func textOrNull(s string) types.Value { return types.Value{Str: s, Null: s == ""} }

// systemNames returns the names of all system tables, in order.
var systemNames = sync.OnceValue(func() (names []catalog.Name) {
	for _, schema := range slices.Sorted(maps.Keys(systemTables)) {
		for _, name := range slices.Sorted(maps.Keys(systemTables[schema])) {
			names = append(names, catalog.Name{Schema: schema, Name: name})
		}
	}
	return names
})

// SystemTables implements bind.System.
func (a *attempt) SystemTables(schema string) []string {
	return slices.Sorted(maps.Keys(systemTables[schema]))
}

// IsSystemTable implements bind.System.
func (a *attempt) IsSystemTable(name catalog.Name) bool {
	_, is := systemTables[name.Schema][name.Name]
	return is
}

// SystemTable implements bind.System.
func (a *attempt) SystemTable(name catalog.Name) format.Table {
	t, ok := systemTables[name.Schema][name.Name]
	if ok && a.system[name] == nil {
		rows := format.NewBuilder(t.fields, nil)
		t.rows(a, rows.Add)
		if a.system == nil {
			a.system = map[catalog.Name]format.Table{}
		}
		a.system[name] = format.InMemory(name.Schema+"."+name.Name, t.fields, rows.Rows())
	}
	return a.system[name]
}

// relations returns the tables and views that the statement sees, in order of name.
func (a *attempt) relations() []*catalog.Relation { return a.visible(a.snapshot.Catalog) }

func (s *Session) visible(c catalog.Catalog) []*catalog.Relation {
	return slices.DeleteFunc(c.All(), func(r *catalog.Relation) bool { return r.Hidden() || r.Temporary() && r.Name.Schema != s.tempSchema })
}
