package resttree

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
)

// A source is a table under an alias.
type source struct {
	table *table
	alias string
}

func (s source) column(field int) string { return s.alias + "." + quote(s.table.Columns[field].Name) }

func (s source) columns(fields []int) (columns []string) {
	for _, field := range fields {
		columns = append(columns, s.column(field))
	}
	return columns
}

// A chain is the FROM and WHERE of a run of joins. Its methods return a longer one.
type chain struct {
	from   string
	where  []string
	end    source
	tables int
	// joined holds, by field of the last table, the column that the last join made equal to
	// it. fixed holds the parameter that it equals. The planner carries only constants
	// across a join, so a chain repeats a parameter on the other side itself.
	joined, fixed map[int]string
}

func startAt(t *table) chain {
	c := chain{}.arriveAt(t)
	c.from = quoteTable(t.Name) + " " + c.end.alias
	return c
}

func (c chain) arriveAt(t *table) chain {
	c.tables, c.joined, c.fixed = c.tables+1, map[int]string{}, nil
	c.end = source{t, "t" + strconv.Itoa(c.tables)}
	for _, field := range t.key.Fields {
		if !t.key.Primary && !t.Columns[field].NotNull { // such a row has no path, and no place in a page
			c = c.and(c.end.column(field) + " IS NOT NULL")
		}
	}
	return c
}

func (c chain) and(condition string) chain {
	c.where = append(slices.Clip(c.where), condition)
	return c
}

func (c chain) follow(r *relationship) chain {
	for _, h := range r.hops {
		left, fixed := c.end, c.fixed
		c = c.arriveAt(h.to)
		c.from += " JOIN " + quoteTable(h.to.Name) + " " + c.end.alias + " ON " + equal(left.columns(h.left), c.end.columns(h.right))
		for i, field := range h.right {
			if !h.equalAlike(i) {
				continue
			}
			c.joined[field] = left.column(h.left[i])
			if parameter, ok := fixed[h.left[i]]; ok {
				c = c.and(c.end.column(field) + " = " + parameter)
			}
		}
	}
	return c
}

// withKey holds the last table to the key that starts at some argument.
func (c chain) withKey(argument int) chain {
	fields := c.end.table.key.Fields
	c.fixed = map[int]string{}
	for i, parameter := range placeholders(argument, len(fields)) {
		c.fixed[fields[i]] = parameter
		c = c.and(c.end.column(fields[i]) + " = " + parameter)
		if partner, ok := c.joined[fields[i]]; ok {
			c = c.and(partner + " = " + parameter)
		}
	}
	return c
}

// equalAlike reports whether one pair of a hop's columns, if equal, are equal to the same others.
func (h hop) equalAlike(pair int) bool {
	a, b := h.from.Columns[h.left[pair]].Type, h.to.Columns[h.right[pair]].Type
	return a.ID == b.ID || a.IsInteger() && b.IsInteger()
}

// subquery returns the last table's rows, after clauses such as LIMIT.
func (c chain) subquery(clauses string) chain {
	c.from, c.where = "(SELECT "+c.end.alias+".*"+c.clauses()+" "+clauses+") "+c.end.alias, nil
	c.joined, c.fixed = nil, nil
	return c
}

func (c chain) clauses() string {
	if c.where == nil {
		return " FROM " + c.from
	}
	return " FROM " + c.from + " WHERE " + strings.Join(c.where, " AND ")
}

func equal(left, right []string) string {
	pairs := make([]string, len(left))
	for i := range pairs {
		pairs[i] = left[i] + " = " + right[i]
	}
	return strings.Join(pairs, " AND ")
}

func placeholders(first, count int) (texts []string) {
	for i := range count {
		texts = append(texts, "$"+strconv.Itoa(first+i+1))
	}
	return texts
}

func list(items []string) string { return strings.Join(items, ", ") }

// quote never leaves a name bare, so it needs no list of keywords.
func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func quoteTable(name catalog.Name) string { return quote(name.Schema) + "." + quote(name.Name) }
