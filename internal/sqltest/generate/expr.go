package generate

import (
	"fmt"
	"slices"
)

// A value is an expression that a query may use.
type value struct {
	sql    string
	family family
}

// A scope is the columns in sight. It is never empty, and always has an integer.
type scope []value

func (f family) comparesWith(other family) bool { return f == other || f <= float && other <= float }

func (g *Generator) constant(f family) value {
	for {
		if kind := pick(g, columnKinds...); kind.family == f {
			return value{fmt.Sprintf("(%s)::%s", kind.value(g.IntN(6)), kind.sqlType), f}
		}
	}
}

// like returns a column that test accepts, or else a constant of family f.
func (g *Generator) like(s scope, f family, test func(family) bool) value {
	if fitting := slices.DeleteFunc(slices.Clone(s), func(v value) bool { return !test(v.family) }); len(fitting) > 0 {
		return pick(g, fitting...)
	}
	return g.constant(f)
}

func (g *Generator) ofFamily(s scope, f family) value {
	return g.like(s, f, func(other family) bool { return other == f })
}

func (g *Generator) partner(s scope, v value) value {
	if g.chance(70) {
		return g.ofFamily(s, v.family)
	}
	return g.like(s, v.family, v.family.comparesWith)
}

// dress sometimes wraps a value in an expression of its family.
func (g *Generator) dress(s scope, v value) value {
	switch n := g.IntN(24); {
	case n == 0:
		v.sql = fmt.Sprintf("coalesce(%s, %s)", v.sql, g.constant(v.family).sql)
	case n == 1:
		v.sql = fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", g.comparison(s, s), v.sql, g.ofFamily(s, v.family).sql)
	case n == 2:
		v.sql = fmt.Sprintf("nullif(%s, %s)", v.sql, g.constant(v.family).sql)
	case n <= 4 && v.family <= float:
		v.sql = fmt.Sprintf("(%s %s 1)", v.sql, pick(g, "+", "-"))
	case n == 5 && v.family == integer:
		v.sql = fmt.Sprintf("(%s %% 3)", v.sql)
	case n == 3 && v.family == text:
		v.sql = fmt.Sprintf("substr(%s, 1, 7)", v.sql)
	}
	return v
}

func (g *Generator) operator() string { return pick(g, "=", "=", "<>", "<", "<=", ">", ">=") }

func (g *Generator) compare(left, right scope, operator string) string {
	a := pick(g, left...)
	return fmt.Sprintf("%s %s %s", g.dress(left, a).sql, operator, g.dress(right, g.partner(right, a)).sql)
}

func (g *Generator) comparison(left, right scope) string {
	return g.compare(left, right, pick(g, g.operator(), g.operator(), g.operator(), "IS NOT DISTINCT FROM", "IS DISTINCT FROM"))
}

// condition returns any test of the rows in sight, with subqueries down to depth.
func (g *Generator) condition(s scope, depth int) string {
	v := pick(g, s...)
	switch n := g.IntN(20); {
	case n < 3:
		return fmt.Sprintf("(%s %s %s)", g.condition(s, depth), pick(g, "AND", "OR", "OR"), g.condition(s, depth))
	case n == 3:
		return fmt.Sprintf(pick(g, "NOT (%s)", "(%s) IS NOT TRUE", "(%s) IS NULL"), g.condition(s, depth))
	case n == 4:
		return v.sql + pick(g, " IS NULL", " IS NOT NULL")
	case n == 5:
		return fmt.Sprintf("%s %s (%s, %s)", v.sql, pick(g, "IN", "NOT IN"), g.constant(v.family).sql, pick(g, g.constant(v.family).sql, g.constant(v.family).sql, "NULL"))
	case n < 10:
		return fmt.Sprintf("%s %s %s", g.dress(s, v).sql, g.operator(), g.constant(v.family).sql)
	case n < 12 || depth == 0:
		return g.comparison(s, s)
	}
	return g.subqueryCondition(s, v, depth-1)
}

func (g *Generator) subqueryCondition(s scope, v value, depth int) string {
	if g.chance(25) {
		return fmt.Sprintf("%s %s %s", v.sql, g.operator(), g.scalar(s, v.family, depth).sql)
	}
	from, inner := g.block(s, depth)
	partner := g.dress(inner, g.partner(inner, v)).sql
	switch g.IntN(6) {
	case 0, 1:
		return fmt.Sprintf("%s (SELECT 1 %s)", pick(g, "EXISTS", "NOT EXISTS"), from)
	case 2, 3:
		return fmt.Sprintf("%s %s (SELECT %s %s)", v.sql, pick(g, "IN", "NOT IN"), partner, from)
	case 4:
		row := v.sql
		for range pick(g, 1, 1, 2, 3) {
			other := pick(g, s...)
			row, partner = row+", "+other.sql, partner+", "+g.partner(inner, other).sql
		}
		return fmt.Sprintf("(%s) %s (SELECT %s %s)", row, pick(g, "IN", "NOT IN", "NOT IN"), partner, from)
	}
	return fmt.Sprintf("%s %s %s (SELECT %s %s)", v.sql, g.operator(), pick(g, "ANY", "ALL"), partner, from)
}

// scalar returns a subquery with at most one row.
func (g *Generator) scalar(outer scope, f family, depth int) value {
	from, inner := g.block(outer, depth)
	if g.chance(25) {
		return value{fmt.Sprintf("(SELECT %s %s ORDER BY 1 %s LIMIT 1 OFFSET %d)", g.ofFamily(inner, f).sql, from, pick(g, "ASC", "DESC"), g.IntN(2)), f}
	}
	having := ""
	if g.chance(15) {
		having = fmt.Sprintf(" HAVING count(*) %s %d", g.operator(), g.IntN(3))
	}
	return value{fmt.Sprintf("(SELECT %s %s%s)", g.aggregate(inner, f).sql, from, having), f}
}

func (g *Generator) aggregate(s scope, f family) value {
	v, anyColumn := g.ofFamily(s, f).sql, pick(g, s...).sql
	options := []string{"min(" + v + ")", "max(" + v + ")"}
	switch f {
	case integer:
		options = append(options, "count(*)", "count(*)", "count("+anyColumn+")", "count(DISTINCT "+anyColumn+")",
			"count(*) FILTER (WHERE "+g.comparison(s, s)+")", "(sum("+v+" % 1000))::bigint")
	case decimal, float:
		options = append(options, "sum("+v+")", "sum(DISTINCT "+v+")")
	}
	return value{pick(g, options...), f}
}
