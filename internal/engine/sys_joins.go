package engine

import (
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
)

func init() {
	defineSystemTable("sys.links", "schema_name text, table_name text, columns text, parent_schema text, parent_name text, parent_columns text, "+
		"segments bigint, slots bigint, bytes bigint, hits bigint", listLinks)
	defineSystemTable("sys.cached_tables", "tables text, layout text, rows bigint, bytes bigint, hits bigint", listCachedTables)
}

// tablesByID returns the tables that the statement sees.
func (a *attempt) tablesByID() map[catalog.TableID]*catalog.Table {
	tables := map[catalog.TableID]*catalog.Table{}
	for _, r := range a.relations() {
		if r.Table != nil {
			tables[r.Table.ID] = r.Table
		}
	}
	return tables
}

func listLinks(a *attempt, add addRow) {
	links, _ := a.db.joins.Report()
	tables := a.tablesByID()
	columnList := func(t *catalog.Table, fields []int) string {
		names := make([]string, len(fields))
		for i, field := range fields {
			names[i] = t.Columns[field].Name
		}
		return strings.Join(names, ", ")
	}
	for _, l := range links {
		if from, to := tables[l.From], tables[l.To]; from != nil && to != nil {
			add(textValue(from.Schema), textValue(from.Name), textValue(columnList(from, l.FromFields)),
				textValue(to.Schema), textValue(to.Name), textValue(columnList(to, l.ToFields)),
				intValue(l.Segments), intValue(l.Slots), intValue(l.Bytes), intValue(l.Hits))
		}
	}
}

func listCachedTables(a *attempt, add addRow) {
	_, kept := a.db.joins.Report()
	tables := a.tablesByID()
	for _, t := range kept {
		if slices.ContainsFunc(t.Inputs, func(id catalog.TableID) bool { return tables[id] == nil }) {
			continue
		}
		var names []string
		for _, id := range t.Inputs {
			names = append(names, tables[id].Schema+"."+tables[id].Name)
		}
		add(textValue(strings.Join(names, ", ")), textValue(t.Layout), intValue(t.Rows), intValue(t.Bytes), intValue(t.Hits))
	}
}
