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
}

func startAt(t *table) chain {
	c := chain{}.arriveAt(t)
	c.from = quoteTable(t.Name) + " " + c.end.alias
	return c
}

func (c chain) arriveAt(t *table) chain {
	c.tables++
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
		left := c.end
		c = c.arriveAt(h.to)
		c.from += " JOIN " + quoteTable(h.to.Name) + " " + c.end.alias + " ON " + equal(left.columns(h.left), c.end.columns(h.right))
	}
	return c
}

// withKey holds the last table to the key that starts at some argument.
func (c chain) withKey(argument int) chain {
	key := c.end.columns(c.end.table.key.Fields)
	return c.and(equal(key, placeholders(argument, len(key))))
}

// subquery returns the last table's rows, after clauses such as LIMIT.
func (c chain) subquery(clauses string) chain {
	c.from, c.where = "(SELECT "+c.end.alias+".*"+c.clauses()+" "+clauses+") "+c.end.alias, nil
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
