package generate

import (
	"fmt"
	"slices"
	"strings"
)

func (g *Generator) below() string { return pick(g, "<", "<=") }

// rangeCondition returns an inequality, a BETWEEN, a band or an overlap of two sides.
func (g *Generator) rangeCondition(left, right scope) string {
	if g.chance(50) {
		left, right = right, left
	}
	a := pick(g, left...)
	b := g.partner(right, a)
	switch n := g.IntN(8); {
	case n < 2:
		return fmt.Sprintf("%s %s %s", a.sql, pick(g, "<", "<=", ">", ">="), b.sql)
	case n < 4:
		return fmt.Sprintf("%s %s %s AND %[3]s %s %s", a.sql, g.below(), g.dress(right, b).sql, g.below(), g.ofFamily(left, a.family).sql)
	case n == 4 || a.family > float:
		return fmt.Sprintf("%s %s %s AND %s %s %s", a.sql, g.below(), g.ofFamily(right, b.family).sql, b.sql, g.below(), g.ofFamily(left, a.family).sql)
	case n == 5:
		return fmt.Sprintf("abs(%s - %s) %s %d", a.sql, b.sql, g.below(), g.IntN(3))
	case n == 6:
		return fmt.Sprintf("%s %s %s + %d AND %[3]s %[5]s %[1]s + %[6]d", a.sql, g.below(), b.sql, g.IntN(3), g.below(), g.IntN(3))
	}
	return fmt.Sprintf("%s BETWEEN %s - %d AND %[2]s + %[4]d", a.sql, b.sql, g.IntN(3), g.IntN(3))
}

// eitherKey returns an OR of equalities between two sides.
func (g *Generator) eitherKey(left, right scope) string {
	arms := make([]string, pick(g, 2, 2, 3))
	for i := range arms {
		if arms[i] = g.compare(left, right, "="); g.chance(25) {
			arms[i] += " AND " + g.comparison(left, slices.Concat(left, right))
		}
	}
	return "(" + strings.Join(arms, " OR ") + ")"
}

// graphQuery returns a chain, tree or cycle of many-to-many joins, mostly under aggregates.
func (g *Generator) graphQuery() string {
	from, all := g.graph()
	var keys []string
	for range g.IntN(3) {
		keys = append(keys, pick(g, all...).sql)
	}
	if g.chance(30) {
		return fmt.Sprintf("SELECT %s%s %s", pick(g, "", "DISTINCT "), selectList(slices.Insert(keys, 0, g.ofFamily(all, integer).sql)), from)
	}
	items := append([]string{g.aggregate(all, integer).sql}, keys...)
	for range g.IntN(3) {
		a, b := g.ofFamily(all, integer).sql, g.ofFamily(all, integer).sql
		items = append(items, pick(g, "count(*)", "sum("+a+")", "round(avg("+a+" % 100), 3)", "sum("+a+" % 10 * ("+b+" % 10))",
			g.aggregate(all, pick(g, all...).family).sql, g.aggregate(all, pick(g, all...).family).sql))
	}
	if len(keys) > 0 {
		from += " GROUP BY " + strings.Join(keys, ", ")
	}
	return "SELECT " + selectList(items) + " " + from
}

// graph returns FROM and WHERE for three to five tables that meet on columns with repeats.
func (g *Generator) graph() (from string, all scope) {
	var scopes []scope
	var conds []string
	edge := func(a, b scope) string {
		if g.chance(15) {
			return g.compare(a, b, "=")
		}
		return g.ofFamily(a, integer).sql + " = " + g.ofFamily(b, integer).sql
	}
	for i := range pick(g, 3, 3, 3, 4, 4, 5) {
		source, own := g.source(nil, 0)
		if i == 0 {
			from = source
		} else {
			kind := pick(g, "INNER", "INNER", "INNER", "INNER", "INNER", "INNER", "INNER", "LEFT")
			from += fmt.Sprintf(" %s JOIN %s ON %s", kind, source, edge(pick(g, scopes[i-1], scopes[i-1], pick(g, scopes...)), own))
		}
		if scopes, all = append(scopes, own), append(all, own...); g.chance(15) {
			conds = append(conds, g.condition(own, 0))
		}
	}
	for range pick(g, 0, 0, 1, 1, 2) {
		conds = append(conds, edge(pick(g, scopes[2:]...), pick(g, scopes[0], pick(g, scopes[:2]...))))
	}
	if g.chance(15) {
		conds = append(conds, g.condition(all, g.IntN(2)))
	}
	if len(conds) > 0 {
		from += " WHERE (" + strings.Join(conds, ") AND (") + ")"
	}
	return "FROM " + from, all
}
