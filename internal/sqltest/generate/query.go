package generate

import (
	"fmt"
	"slices"
	"strings"
)

// maxWork bounds the product of the sizes of a query's tables, so that PostgreSQL
// can answer even by nested loops.
const maxWork = 400_000

// Query returns the next query. Its first column is an integer.
func (g *Generator) Query() string {
	g.aliases, g.room = 0, maxWork
	if g.chance(12) {
		return g.graphQuery()
	}
	if g.chance(10) {
		return g.report()
	}
	sql, _ := g.query(nil, 2, nil)
	return sql
}

func (g *Generator) alias() string {
	g.aliases++
	return fmt.Sprint("a", g.aliases)
}

func (g *Generator) scan(t table) (string, scope) {
	alias := g.alias()
	s := scope{{alias + ".id", integer}, {alias + ".k", integer}}
	for _, c := range t.columns {
		s = append(s, value{alias + "." + c.name, c.family})
	}
	return t.name + " " + alias, s
}

// source returns a table, or a subquery that may read outer.
func (g *Generator) source(outer scope, depth int) (string, scope) {
	if depth > 0 && g.chance(25) {
		sql, families := g.query(outer, depth-1, nil)
		alias, s := g.alias(), scope{}
		for i, f := range families {
			s = append(s, value{fmt.Sprintf("%s.c%d", alias, i), f})
		}
		return fmt.Sprintf("(%s) %s", sql, alias), s
	}
	t := pick(g, g.tables...)
	if t.rows > g.room {
		t = slices.MinFunc(g.tables, func(a, b table) int { return a.rows - b.rows })
	}
	g.room = max(g.room/max(t.rows, 1), 1)
	// Two large tables may meet on a key, which hardly multiplies their rows.
	if other := pick(g, g.tables[3:]...); t.rows > 100 && g.chance(60) {
		left, leftScope := g.scan(t)
		right, rightScope := g.scan(other)
		key := pick(g, leftScope...)
		return fmt.Sprintf("(%s %s JOIN %s ON %s = %s%s)", left, g.joinKind(), right, key.sql,
			g.like(rightScope, key.family, key.family.comparesWith).sql, g.residual(leftScope, rightScope, 0)), slices.Concat(leftScope, rightScope)
	}
	return g.scan(t)
}

func (g *Generator) joinKind() string {
	return pick(g, "INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL")
}

func (g *Generator) residual(left, right scope, depth int) string {
	switch g.IntN(9) {
	case 3:
		return " AND " + g.rangeCondition(left, right)
	case 0:
		return " AND " + g.compare(left, right, "=")
	case 1:
		return " AND " + g.comparison(left, right)
	case 2:
		return " AND " + g.condition(slices.Concat(left, right), depth)
	}
	return ""
}

// joins returns a tree of the given number of sources.
func (g *Generator) joins(outer scope, sources, depth int) (string, scope) {
	if sources == 1 {
		return g.source(outer, depth)
	}
	onRight := pick(g, 1, 1, 1+g.IntN(sources-1))
	left, leftScope := g.joins(outer, sources-onRight, depth)
	kind, sight, lateral := g.joinKind(), outer, ""
	if (kind == "INNER" || kind == "LEFT") && onRight == 1 && g.chance(50) {
		sight, lateral = slices.Concat(outer, leftScope), "LATERAL "
	}
	right, rightScope := g.joins(sight, onRight, depth)
	if strings.HasPrefix(right, "(SELECT") || strings.HasPrefix(right, "(WITH") {
		right = lateral + right
	}
	both := slices.Concat(leftScope, rightScope)
	on := g.compare(leftScope, rightScope, "=") + g.residual(leftScope, rightScope, depth)
	switch n := g.IntN(100); {
	case kind == "FULL": // PostgreSQL needs an equality
	case n < 25:
		on = pick(g, "true", g.comparison(leftScope, rightScope), on+" OR "+g.comparison(leftScope, rightScope), g.condition(slices.Concat(outer, both), depth))
	case n < 35:
		on = g.rangeCondition(leftScope, rightScope) + g.residual(leftScope, rightScope, depth)
	case n < 42:
		on = g.eitherKey(leftScope, rightScope) + g.residual(leftScope, rightScope, depth)
	}
	return fmt.Sprintf("(%s %s JOIN %s ON %s)", left, kind, right, on), both
}

// block returns FROM and WHERE, and the columns that FROM adds.
func (g *Generator) block(outer scope, depth int) (string, scope) {
	sources := pick(g, 1, 1, 1, 2)
	if g.aliases == 0 {
		sources = pick(g, 1, 2, 2, 3, 3, 4)
	}
	from, own := g.joins(outer, sources, depth)
	var conds []string
	if g.chance(10) {
		more, added := g.source(outer, depth)
		conds = append(conds, g.compare(own, added, "="))
		from, own = from+", "+more, slices.Concat(own, added)
	}
	if len(outer) > 0 && g.chance(70) {
		conds = append(conds, pick(g, g.compare(own, outer, "="), g.compare(own, outer, "="), g.compare(own, outer, "="), g.comparison(own, outer), g.rangeCondition(own, outer), g.eitherKey(own, outer)))
	}
	if g.chance(50) {
		conds = append(conds, g.condition(slices.Concat(own, own, outer), depth))
	}
	if len(conds) > 0 {
		from += " WHERE (" + strings.Join(conds, ") AND (") + ")"
	}
	return "FROM " + from, own
}

// query returns a SELECT of columns c0, c1 and so on, of the given families or of
// some that start with an integer.
func (g *Generator) query(outer scope, depth int, families []family) (string, []family) {
	from, own := g.block(outer, depth)
	if families == nil {
		families = []family{integer}
		for range g.IntN(4) {
			families = append(families, pick(g, own...).family)
		}
	}
	items, positions, grouped := make([]string, len(families)), make([]string, len(families)), g.chance(30)
	var keys []string
	for i, f := range families {
		v := g.ofFamily(own, f)
		switch positions[i] = fmt.Sprint(i + 1); {
		case grouped && g.chance(50):
			v = g.aggregate(own, f)
		case grouped:
			keys = append(keys, v.sql)
		default:
			v = g.item(outer, own, v, depth)
		}
		items[i] = v.sql
	}
	sql := fmt.Sprintf("SELECT %s%s %s", pick(g, "", "", "", "", "", "DISTINCT "), selectList(items), from)
	if len(keys) > 0 {
		sql += fmt.Sprintf(pick(g, " GROUP BY %s", " GROUP BY %s", " GROUP BY %s", " GROUP BY ROLLUP (%s)"), strings.Join(keys, ", "))
	}
	switch n := g.IntN(24); {
	case n < 2 && depth > 0:
		other, _ := g.query(outer, depth-1, families)
		sql = fmt.Sprintf("%s %s %s (%s)", sql, pick(g, "UNION", "UNION", "INTERSECT", "EXCEPT"), pick(g, "ALL", ""), other)
	case n < 5:
		sql += fmt.Sprintf(" ORDER BY %s %s LIMIT %d", strings.Join(positions, pick(g, ", ", " DESC, ")), pick(g, "", "NULLS FIRST"), pick(g, 0, 1, 2, 5, 100))
	case n == 5:
		sql = fmt.Sprintf("WITH c AS (%s) SELECT x.* FROM c x WHERE x.c0 %s (SELECT y.c0 + 1 FROM c y)", sql, pick(g, "IN", "NOT IN"))
	}
	return sql, families
}

// item returns an entry of a select list that has v's family.
func (g *Generator) item(outer, own scope, v value, depth int) value {
	sight := slices.Concat(own, outer)
	switch n := g.IntN(20); {
	case n < 2 && depth > 0:
		return g.scalar(sight, v.family, depth-1)
	case n == 2 && v.family == integer:
		return value{"(" + g.condition(sight, depth) + ")::int", integer}
	case n == 3:
		return g.ofFamily(sight, v.family)
	case n == 4:
		return g.constant(v.family)
	case n == 5:
		return value{g.window(own, v), v.family}
	}
	return g.dress(own, v)
}

// window returns a call whose result does not depend on how ties are ordered.
func (g *Generator) window(s scope, v value) string {
	call := pick(g, "min(%s)", "max(%s)")
	if call = fmt.Sprintf(call, v.sql); v.family == integer {
		call = pick(g, call, "rank()", "dense_rank()", "count("+v.sql+")")
	}
	frame := pick(g, "", "GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING", "RANGE BETWEEN 2 PRECEDING AND CURRENT ROW",
		"RANGE BETWEEN 1 FOLLOWING AND 3 FOLLOWING", "GROUPS 2 PRECEDING EXCLUDE TIES", "GROUPS BETWEEN CURRENT ROW AND 1 FOLLOWING EXCLUDE GROUP")
	return fmt.Sprintf("%s OVER (%s ORDER BY %s %s %s)", call, pick(g, "", "PARTITION BY "+pick(g, s...).sql), g.ofFamily(s, integer).sql, pick(g, "ASC", "DESC"), frame)
}

// selectList names its items c0, c1 and so on.
func selectList(items []string) string {
	named := make([]string, len(items))
	for i, item := range items {
		named[i] = fmt.Sprintf("%s AS c%d", item, i)
	}
	return strings.Join(named, ", ")
}
