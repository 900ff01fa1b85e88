package generate

import (
	"fmt"
	"slices"
	"strings"
)

// The statements of this file are for Tenon alone, and change no answer.

// Arrangements returns statements that partition, sort and index some of the tables.
func (g *Generator) Arrangements() (statements []string) {
	for _, t := range g.tables {
		if t.timeColumn != "" || g.chance(50) {
			statements = append(statements, g.arrange(t))
		}
		for _, c := range t.columns {
			if g.chance(30) {
				statements = append(statements, bitmapIndex(t, c))
			}
		}
	}
	return statements
}

// Vacuum returns a statement that moves a table's rows.
func (g *Generator) Vacuum() string { return "VACUUM " + pick(g, g.tables...).name }

// Upkeep returns a statement that indexes a table, or moves its rows.
func (g *Generator) Upkeep() string {
	t := pick(g, g.tables...)
	switch n := g.IntN(10); {
	case n < 2:
		return g.Vacuum()
	case n == 2:
		return g.arrange(t)
	case n == 3:
		return bitmapIndex(t, pick(g, t.columns...))
	}
	names := []string{pick(g, "k", pick(g, t.columns...).name)}
	if g.chance(25) {
		names = slices.Compact(append(names, pick(g, t.columns...).name))
	}
	return fmt.Sprintf("CREATE INDEX ON %s USING hash (%s)", t.name, strings.Join(names, ", "))
}

func bitmapIndex(t table, c columnKind) string {
	return fmt.Sprintf("CREATE INDEX ON %s USING bitmap (%s)", t.name, c.name)
}

// arrange gives a table a new order, and new partitions if it has a time column.
func (g *Generator) arrange(t table) string {
	var keys []string
	for _, at := range g.Perm(len(t.columns))[:min(1+g.IntN(2), len(t.columns))] {
		keys = append(keys, t.columns[at].name+pick(g, "", " DESC"))
	}
	options := fmt.Sprintf("sort_by = '%s'", strings.Join(keys, ", "))
	if t.timeColumn != "" {
		period := pick(g, "day", "day", "week", "month")
		if t.rows > 100 { // its times span decades
			period = pick(g, "month", "year")
		}
		options += fmt.Sprintf(", time_column = '%s', partition_by = '%s'", t.timeColumn, period)
	}
	if g.chance(25) {
		options += fmt.Sprintf(", distribution = 'hash', distribute_by = 'k', partitions = %d", 2+g.IntN(3))
	}
	return fmt.Sprintf("ALTER TABLE %s SET (%s)", t.name, options)
}
