package generate

import (
	"fmt"
	"strings"
)

// A Share is the rows that a write may touch, so that rival transactions never wait
// for each other in PostgreSQL.
type Share uint8

// The shares.
const (
	EvenIDs Share = iota
	OddIDs
	AllIDs
)

func (s Share) has(id int) bool { return s == AllIDs || Share(id&1) == s }

func (s Share) condition(alias string) string {
	if s == AllIDs {
		return "true"
	}
	return fmt.Sprintf("%s.id & 1 = %d", alias, s)
}

// Transaction returns a Write, or a transaction of two.
func (g *Generator) Transaction(share Share) string {
	if g.chance(20) {
		return fmt.Sprintf("BEGIN; %s; %s; %s", g.Write(share), g.Write(share), g.End())
	}
	return g.Write(share)
}

// End returns a statement that ends a transaction.
func (g *Generator) End() string { return pick(g, "COMMIT", "COMMIT", "ROLLBACK") }

// Write returns a statement that changes a table and returns the rows that it touched.
func (g *Generator) Write(share Share) string {
	t := pick(g, g.tables...)
	g.aliases, g.room = 0, maxWork/max(t.rows, 1)/4
	target, own := g.scan(t)
	alias, column := strings.Fields(target)[1], t.columns[0]
	if at := g.IntN(len(t.columns)); at != t.unique {
		column = t.columns[at]
	}
	value, mine := column.value(g.IntN(8)), share.condition(alias)
	switch g.IntN(5) {
	case 0:
		return fmt.Sprintf("DELETE FROM %s WHERE %s AND %s.id %% 5 = %d AND (%s) RETURNING %[3]s.*", target, mine, alias, g.IntN(5), g.condition(own, 1))
	case 1:
		return fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s AND (%s) RETURNING %s.*", target, column.name, value, mine, g.condition(own, 1), alias)
	case 2:
		from, other := g.source(nil, 0)
		return fmt.Sprintf("UPDATE %s SET %s = %s FROM %s WHERE %s AND %s RETURNING %s.*", target, column.name, value, from, mine, g.compare(own, other, "="), alias)
	}
	return g.insert(t, column, value, share)
}

func (g *Generator) insert(t table, column columnKind, value string, share Share) string {
	names, conflict, first := "id, "+column.name, "", pick(g, 1, max(t.rows-3, 1))+g.IntN(6)
	if t.unique > 0 {
		names += ", " + t.columns[t.unique].name
	}
	var rows []string
	for id := first; id < first+3; id++ {
		if share.has(id) && t.unique > 0 {
			rows = append(rows, fmt.Sprintf("(%d, %s, %s)", id, value, t.columns[t.unique].value(id)))
		} else if share.has(id) {
			rows = append(rows, fmt.Sprintf("(%d, %s)", id, value))
		}
	}
	if t.keyed {
		conflict = pick(g, " ON CONFLICT DO NOTHING", fmt.Sprintf(" ON CONFLICT (id) DO UPDATE SET %[1]s = excluded.%[1]s WHERE %s.id %% 3 > 0", column.name, t.name))
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES %s%s RETURNING *", t.name, names, strings.Join(rows, ", "), conflict)
}
