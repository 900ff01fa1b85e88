package generate

import (
	"fmt"
	"slices"
	"strings"
)

// The queries of this file check each other, and need no oracle.

// Partition returns a query, and three that together have its rows: those for which
// some condition in WHERE, ON or HAVING is true, is false and is NULL.
func (g *Generator) Partition() (whole string, parts []string) {
	g.aliases, g.room = 0, maxWork
	from, own := g.joins(nil, pick(g, 1, 2, 2, 3), 1)
	var tail, condition string
	switch g.IntN(4) {
	case 0:
		right, added := g.source(nil, 1)
		on := pick(g, "true", g.compare(own, added, "="), g.rangeCondition(own, added))
		condition = pick(g, g.condition(slices.Concat(own, added), 1), g.rangeCondition(own, added), g.eitherKey(own, added))
		whole = fmt.Sprintf("SELECT %s FROM %s JOIN %s ON %s", g.someOf(slices.Concat(own, added)), from, right, on)
		tail = " AND "
	case 1:
		key := g.ofFamily(own, integer)
		groups := scope{key, g.aggregate(own, integer), g.aggregate(own, pick(g, own...).family)}
		whole = fmt.Sprintf("SELECT %s FROM %s GROUP BY %s", g.someOf(groups), from, key.sql)
		tail, condition = " HAVING ", g.condition(groups, 0)
	default:
		whole = fmt.Sprintf("SELECT %s FROM %s", g.someOf(own), from)
		tail, condition = " WHERE ", g.condition(own, 2)
	}
	for _, form := range []string{"(%s)", "NOT (%s)", "(%s) IS NULL"} {
		parts = append(parts, whole+tail+fmt.Sprintf(form, condition))
	}
	return whole, parts
}

func (g *Generator) someOf(s scope) string {
	items := make([]string, 1+g.IntN(4))
	for i := range items {
		items[i] = pick(g, s...).sql
	}
	return strings.Join(items, ", ")
}

// Asof returns an ASOF join and its LATERAL form. Of the right row they read only what
// its ties share.
func (g *Generator) Asof() (asof, lateral string) {
	g.aliases, g.room = 0, maxWork
	left, leftScope := g.joins(nil, pick(g, 1, 1, 2), 1)
	right, rightScope := g.source(nil, 1)
	column := pick(g, rightScope...)
	operator, kind := pick(g, ">=", ">", "<=", "<"), pick(g, "", "LEFT")
	other := g.partner(leftScope, column)
	if !slices.Contains(leftScope, other) {
		column, other = g.ofFamily(rightScope, integer), g.ofFamily(leftScope, integer)
	}
	on, nearest := fmt.Sprintf("%s %s %s", other.sql, operator, column.sql), "ASC"
	if operator[0] == '>' {
		nearest = "DESC"
	}
	for range g.IntN(3) {
		on = fmt.Sprintf("%s = %s AND %s", g.ofFamily(leftScope, integer).sql, g.ofFamily(rightScope, integer).sql, on)
	}
	// A filter above the join must not reach the right side, where it would change what is nearest.
	items, where := g.someOf(leftScope), "true"
	if g.chance(50) {
		where = g.condition(append(slices.Clone(leftScope), value{"@", column.family}, value{"@", column.family}), g.IntN(2))
	}
	if g.chance(30) {
		more, added := g.source(nil, 0)
		key := pick(g, g.ofFamily(leftScope, integer), value{"@", column.family})
		where = fmt.Sprintf("(%s) AND %s IN (SELECT %s FROM %s WHERE %s)", where, key.sql, g.partner(added, key).sql, more, g.condition(added, 0))
	}
	asof = fmt.Sprintf("SELECT %s, @ FROM %s ASOF %s JOIN %s ON %s WHERE %s", items, left, kind, right, on, where)
	lateral = fmt.Sprintf("SELECT %s, @ FROM %s %s JOIN LATERAL (SELECT %s AS at FROM %s WHERE %s ORDER BY 1 %s LIMIT 1) nearest ON true WHERE %s",
		items, left, kind, column.sql, right, on, nearest, where)
	return strings.ReplaceAll(asof, "@", column.sql), strings.ReplaceAll(lateral, "@", "nearest.at")
}
