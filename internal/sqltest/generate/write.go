package generate

import (
	"fmt"
	"slices"
	"strings"
)

// Write returns a statement that changes a table and returns the rows that it
// touched, or a transaction of two such.
func (g *Generator) Write() string {
	if g.chance(20) {
		return fmt.Sprintf("BEGIN; %s; %s; %s", g.write(), g.write(), pick(g, "COMMIT", "COMMIT", "ROLLBACK"))
	}
	return g.write()
}

func (g *Generator) write() string {
	t := pick(g, g.tables...)
	g.aliases, g.room = 0, maxWork/max(t.rows, 1)/4
	target, own := g.scan(t)
	alias, column := strings.Fields(target)[1], pick(g, t.columns...)
	value := column.value(g.IntN(8))
	switch g.IntN(5) {
	case 0:
		return fmt.Sprintf("DELETE FROM %s WHERE %s.id %% 5 = %d AND %s RETURNING %[2]s.*", target, alias, g.IntN(5), g.condition(own, 1))
	case 1:
		return fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s RETURNING %s.*", target, column.name, value, g.condition(own, 1), alias)
	case 2:
		from, other := g.source(nil, 0)
		return fmt.Sprintf("UPDATE %s SET %s = %s FROM %s WHERE %s RETURNING %s.*", target, column.name, value, from, g.compare(own, other, "="), alias)
	}
	first, conflict := t.rows+g.IntN(6)-3, ""
	if t.keyed {
		conflict = pick(g, " ON CONFLICT DO NOTHING", fmt.Sprintf(" ON CONFLICT (id) DO UPDATE SET %[1]s = excluded.%[1]s WHERE %s.id %% 3 > 0", column.name, t.name))
	}
	return fmt.Sprintf("INSERT INTO %s (id, %s) SELECT i, %s FROM generate_series(%d, %d) i%s RETURNING *", t.name, column.name, value, first, first+2, conflict)
}

// Upkeep returns a statement for Tenon alone, which changes no answer.
func (g *Generator) Upkeep() string {
	t := pick(g, g.tables...)
	if g.chance(20) {
		return "VACUUM " + t.name
	}
	names := []string{pick(g, "k", pick(g, t.columns...).name)}
	if g.chance(25) {
		names = slices.Compact(append(names, pick(g, t.columns...).name))
	}
	return fmt.Sprintf("CREATE INDEX ON %s USING hash (%s)", t.name, strings.Join(names, ", "))
}
