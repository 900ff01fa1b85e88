package generate

import (
	"fmt"
	"slices"
	"strings"
)

// report returns a query of a shape that the planner has rules for, and that random joins seldom take.
func (g *Generator) report() string {
	return pick(g, g.groupingSets, g.repeated, g.repeated, g.firstRanks, g.pivot, g.unmatched)()
}

// columnsOf returns from least to most of the columns, which may repeat.
func (g *Generator) columnsOf(s scope, least, most int) []string {
	columns := make([]string, least+g.IntN(most-least+1))
	for i := range columns {
		columns[i] = pick(g, s...).sql
	}
	return columns
}

func (g *Generator) groupingSets() string {
	from, own := g.block(nil, 1)
	var keyScope scope
	for range 1 + g.IntN(4) {
		keyScope = append(keyScope, pick(g, own...))
	}
	var keys, sets []string
	for _, key := range keyScope {
		keys = append(keys, key.sql)
	}
	for range 1 + g.IntN(5) {
		sets = append(sets, "("+strings.Join(g.columnsOf(keyScope, 0, 3), ", ")+")")
	}
	list := strings.Join(keys, ", ")
	sets = slices.Insert(sets, g.IntN(len(sets)+1), "("+list+")")
	items := append([]string{"grouping(" + list + ")"}, keys...)
	for range g.IntN(4) {
		items = append(items, g.aggregate(own, pick(g, own...).family).sql)
	}
	return fmt.Sprintf("SELECT %s %s GROUP BY %s%s", selectList(items), from,
		pick(g, "ROLLUP ("+list+")", "CUBE ("+list+")", keys[0]+", ROLLUP ("+list+")", "GROUPING SETS ("+strings.Join(sets, ", ")+")"),
		pick(g, "", "", " HAVING "+g.condition(keyScope, 0)))
}

// repeated reads one query several times, under different conditions: by its name, or written out.
func (g *Generator) repeated() string {
	g.room = 400 // it may be joined with itself
	source, families := g.query(nil, 1, nil)
	with := ""
	read := func() (string, scope) {
		alias, s := g.alias(), scope{}
		for i, f := range families {
			s = append(s, value{fmt.Sprintf("%s.c%d", alias, i), f})
		}
		return source + " " + alias, s
	}
	filtered := func() string {
		from, s := read()
		return fmt.Sprintf("SELECT * FROM %s WHERE %s", from, g.condition(s, 0))
	}
	if source = "(" + source + ")"; g.chance(70) {
		with, source = "WITH once AS "+pick(g, "", "", "MATERIALIZED ")+source, "once"
		if g.chance(30) {
			with += fmt.Sprintf(", twice AS (%s UNION ALL %s)", filtered(), filtered())
			source = "twice"
		}
	}
	left, a := read()
	right, b := read()
	where := fmt.Sprintf("WHERE (%s) AND", g.condition(a, 0))
	return strings.TrimSpace(with + " " + pick(g,
		filtered()+" UNION ALL "+filtered(),
		filtered()+" UNION "+filtered()+" UNION "+filtered(),
		fmt.Sprintf("SELECT %s FROM %s %s JOIN %s ON %s %s %s", selectList([]string{a[0].sql, pick(g, b...).sql}),
			left, g.joinKind(), right, g.compare(a, b, "="), where, g.condition(b, 0)),
		fmt.Sprintf("SELECT * FROM %s %s %s (SELECT FROM %s WHERE %s AND %s)", left, where, pick(g, "EXISTS", "NOT EXISTS"), right, g.comparison(a, b), g.condition(b, 0)),
		fmt.Sprintf("SELECT * FROM %s WHERE %s %s (SELECT %s FROM %s)", left, a[0].sql, g.operator(), g.aggregate(b, integer).sql, right)))
}

// firstRanks returns only what it ranks by, as row_number may break a tie either way.
func (g *Generator) firstRanks() string {
	from, own := g.block(nil, 0)
	partition, order := g.columnsOf(own, 0, 2), g.columnsOf(own, 1, 3)
	items, window := slices.Concat(partition, order), ""
	if len(partition) > 0 {
		window = "PARTITION BY " + strings.Join(partition, ", ")
	}
	for i := range order {
		order[i] += pick(g, "", " DESC") + pick(g, "", " NULLS FIRST", " NULLS LAST")
	}
	over := fmt.Sprintf("() OVER (%s ORDER BY %s)", window, strings.Join(order, ", "))
	calls := []string{pick(g, "rank", "row_number") + over, pick(g, "rank", "rank", "dense_rank") + over}
	return fmt.Sprintf("SELECT * FROM (SELECT %s %s) ranked WHERE c%d %s %d", selectList(append(calls, items...)),
		from, g.IntN(2), pick(g, "=", "<", "<=", "BETWEEN 2 AND"), pick(g, 1, 2, 3, 50))
}

func (g *Generator) pivot() string {
	from, all := g.graph()
	if g.chance(60) {
		g.room = maxWork
		from, all = g.joins(nil, 2, 0)
		from = "FROM " + from
	}
	keys := g.columnsOf(all, 0, 2)
	items := append([]string{g.aggregate(all, integer).sql}, keys...)
	for range 1 + g.IntN(3) {
		v, function, otherwise := pick(g, all...), pick(g, "min", "max", "count"), ""
		if v.family <= float {
			function, otherwise = pick(g, function, "sum", "sum"), pick(g, "", "", " ELSE 1 - 1", " ELSE 1")
		}
		if v.family == decimal && otherwise != "" { // PostgreSQL would print a bare constant without decimals
			otherwise += " + 0.0"
		}
		items = append(items, fmt.Sprintf("%s(CASE WHEN %s THEN %s%s END%s)", function, g.condition(all, 0), v.sql, otherwise, pick(g, "", "", "", " ORDER BY "+pick(g, all...).sql)))
	}
	if len(keys) > 0 {
		from += " GROUP BY " + strings.Join(keys, ", ")
	}
	return "SELECT " + selectList(items) + " " + from
}

// unmatched asks for the padded rows of a left join, or for those that only look padded.
func (g *Generator) unmatched() string {
	left, a := g.source(nil, 1)
	right, b := g.source(nil, 1)
	key, items := pick(g, b...), append([]string{a[0].sql}, g.columnsOf(slices.Concat(a, b), 0, 3)...)
	return fmt.Sprintf("SELECT %s FROM %s LEFT JOIN %s ON %s %s %s%s WHERE %s IS NULL", selectList(items), left, right,
		key.sql, pick(g, "=", "=", "<", "IS NOT DISTINCT FROM"), g.partner(a, key).sql, g.residual(a, b, 0), pick(g, key, key, pick(g, b...)).sql)
}
