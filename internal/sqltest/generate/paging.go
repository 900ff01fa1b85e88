package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// pagedKinds lists, for each type, values at which seeking tends to go wrong.
var pagedKinds = []struct {
	sqlType string
	values  []string
}{
	{"smallint", []string{"-32768", "-1", "0", "1", "32767"}},
	{"bigint", []string{"-9223372036854775808", "-9223372036854775807", "0", "255", "256", "9223372036854775807"}},
	{"text", []string{"", " ", "a", "a ", "aa", "aaaaaaaa", "aaaaaaaaa", "aaaaaaaab", "B", "é"}},
	{"numeric(30,2)", []string{"-9999999999999999999999999999.99", "-0.01", "0.00", "0.10", "92233720368547758.08"}},
	{"float8", []string{"-Infinity", "-1e-300", "0", "0.5", "Infinity", "NaN"}},
	{"date", []string{"-infinity", "1969-12-31", "1970-01-01", "2024-02-29", "infinity"}},
	{"timestamptz", []string{"1901-01-01 00:00:00+00", "2024-01-01 00:00:00+00", "2024-01-01 00:00:00.000001+00"}},
	{"interval", []string{"-1 day", "00:00:00", "23:00:00", "29 days", "1 mon 1 day"}},
	{"boolean", []string{"false", "true"}},
	{"bytea", []string{`\x`, `\x00`, `\x0000`, `\x00ff`, `\xff`}},
}

// A sortColumn is a column in its place in a key.
type sortColumn struct {
	name                             string
	kind                             int
	descending, nullsFirst, nullable bool
}

func (c sortColumn) of(table string) sortColumn {
	c.name = table + "." + c.name
	return c
}

func (c sortColumn) ordered(backward bool) string {
	return c.name + map[bool]string{true: " DESC"}[c.descending != backward] + map[bool]string{true: " NULLS FIRST", false: " NULLS LAST"}[c.nullsFirst != backward]
}

func joinColumns(columns []sortColumn, text func(sortColumn) string) string {
	texts := make([]string, len(columns))
	for i, c := range columns {
		texts[i] = text(c)
	}
	return strings.Join(texts, ", ")
}

func nameOf(c sortColumn) string { return c.name }

// A Pager makes a parent table p with a key and an index, its children c, a
// dimension d, and queries that page through them.
type Pager struct {
	*Generator
	key, index []sortColumn
	// childKey is what an offset names of a child, after its parent's key.
	childKey []sortColumn
}

// NewPager returns the pager for a seed, and the statements that make its tables in
// Tenon and in PostgreSQL, which has no directions in a primary key.
func NewPager(seed uint64) (_ *Pager, tenon, postgres []string) {
	g := &Pager{Generator: &Generator{Rand: rand.New(rand.NewPCG(seed, 1))}}
	g.key, g.index = g.sortColumns("k", 1+g.IntN(3), false), g.sortColumns("x", 1+g.IntN(2), true)
	foreign := slices.Clone(g.key)
	for i := range foreign {
		foreign[i].descending = foreign[i].descending != g.chance(25)
	}
	g.childKey = g.sortColumns("n", 1+g.IntN(2), false)
	childPrimary, childIndex := slices.Concat(foreign, g.childKey), ""
	if g.chance(40) {
		childPrimary, childIndex = g.childKey, pick(g.Generator, "", "btree", "hash")
	}

	define := func(c sortColumn) string { return c.name + " " + pagedKinds[c.kind].sqlType }
	directed := func(c sortColumn) string { return c.name + map[bool]string{true: " DESC"}[c.descending] }
	tables := func(keyed func(sortColumn) string, options string) []string {
		return []string{
			fmt.Sprintf("CREATE TABLE p (%s, f int, d int, passing boolean, PRIMARY KEY (%s))%s", joinColumns(slices.Concat(g.key, g.index), define), joinColumns(g.key, keyed), options),
			fmt.Sprintf("CREATE TABLE c (%s, v int, PRIMARY KEY (%s))", joinColumns(slices.Concat(foreign, g.childKey), define), joinColumns(childPrimary, keyed)),
			"CREATE TABLE d (id int PRIMARY KEY, name text); INSERT INTO d SELECT i, 'name ' || i FROM generate_series(0, 3) i",
		}
	}
	tenon, postgres = tables(directed, pick(g.Generator, "", "", " WITH (sort_by = 'f')")), tables(nameOf, "")
	tenon = append(tenon, fmt.Sprintf("CREATE INDEX ON p (%s)", joinColumns(g.index, func(c sortColumn) string { return c.ordered(false) })))
	if childIndex != "" {
		tenon = append(tenon, fmt.Sprintf("CREATE INDEX ON c USING %s (%s)", childIndex, joinColumns(foreign, nameOf)))
	}
	var rows []string
	for range 1 + g.IntN(5) {
		rows = append(rows, g.parents(false), g.insert("c", slices.Concat(foreign, g.childKey), func() string { return fmt.Sprint(g.IntN(4)) }))
	}
	return g, append(tenon, rows...), append(postgres, rows...)
}

func (g *Pager) sortColumns(prefix string, n int, nullable bool) []sortColumn {
	columns := make([]sortColumn, n)
	for i := range columns {
		c := sortColumn{name: fmt.Sprint(prefix, i), kind: g.IntN(len(pagedKinds)), descending: g.chance(50), nullable: nullable}
		c.nullsFirst = c.descending != (nullable && g.chance(50))
		columns[i] = c
	}
	return columns
}

func (g *Pager) literal(c sortColumn) string {
	if c.nullable && g.chance(25) {
		return "NULL"
	}
	return fmt.Sprintf("'%s'::%s", pick(g.Generator, pagedKinds[c.kind].values...), pagedKinds[c.kind].sqlType)
}

// insert adds rows one statement at a time, so that the same ones lose a conflict in both systems.
func (g *Pager) insert(table string, columns []sortColumn, rest func() string) string {
	statements := make([]string, 1+g.IntN(20))
	for i := range statements {
		statements[i] = fmt.Sprintf("INSERT INTO %s VALUES (%s, %s) ON CONFLICT DO NOTHING", table, joinColumns(columns, g.literal), rest())
	}
	return "BEGIN; " + strings.Join(statements, "; ") + "; COMMIT"
}

func (g *Pager) parents(passing bool) string {
	return g.insert("p", slices.Concat(g.key, g.index), func() string { return fmt.Sprintf("%d, %d, %t", g.IntN(4), g.IntN(5), passing) })
}

// Churn returns statements for Tenon alone, which move the lasting rows and add or
// remove passing ones.
func (g *Pager) Churn() string {
	return pick(g.Generator, g.parents(true), "DELETE FROM p WHERE passing AND f < 2", "VACUUM",
		fmt.Sprintf("UPDATE p SET d = d WHERE f = %d", g.IntN(4)), fmt.Sprintf("UPDATE c SET v = v WHERE v = %d", g.IntN(4)))
}

// A PagedQuery's first output says whether the row is a passing one. The next are
// the literals of its key, one for each column of Key.
type PagedQuery struct {
	Select, OrderBy string
	Key             []string
	// Natural says that ORDER BY may be left out once there is an offset.
	Natural bool
	// Stable says that passing rows change no other.
	Stable bool
}

// Query returns the next query.
func (g *Pager) Query() PagedQuery {
	key, from, rest, grouping := g.key, "p", "p.f", ""
	natural, backward := true, g.chance(30)
	switch g.IntN(7) {
	case 0, 1:
		key = slices.Concat(g.index, g.key)
	case 2:
		key, natural = slices.Concat([]sortColumn{{name: "f", descending: g.chance(50)}}, g.key), false
	}
	key = qualified(key, "p")
	with := ""
	switch g.IntN(6) {
	case 0:
		with, from = "WITH w AS (SELECT * FROM p WHERE f <> 1) ", "w p"
	case 1:
		from = "(SELECT *, f + 1 AS g FROM p) p"
	}
	conds := []string{"true"}
	for range g.IntN(3) {
		conds = append(conds, g.filter(key[g.IntN(1+g.IntN(len(key)))]))
	}
	if g.chance(35) {
		from, rest = from+pick(g.Generator, " JOIN", " LEFT JOIN")+" d ON d.id = p.d"+pick(g.Generator, "", " AND d.name > 'name 0'"), "d.name"
	}
	passing := "p.passing"
	switch shape := g.IntN(10); {
	case shape < 4:
		on := joinColumns(g.key, func(c sortColumn) string { return fmt.Sprintf("c.%s = p.%[1]s", c.name) })
		from += pick(g.Generator, " JOIN", " LEFT JOIN") + " c ON " + strings.ReplaceAll(on, ",", " AND") + pick(g.Generator, "", " AND c.v > 1", " AND c.v <> p.f")
		key, rest = slices.Concat(key, qualified(g.childKey, "c")), rest+", c.v"
		conds = append(conds, pick(g.Generator, "true", "true", "c.v IS DISTINCT FROM 2"))
	case shape < 6:
		key = key[:1+g.IntN(len(key))]
		passing, rest, grouping = "false", "count(*), sum(p.f)", " GROUP BY "+joinColumns(key, nameOf)+pick(g.Generator, "", " HAVING sum(p.f) > 1")
	case shape == 6:
		conds = append(conds, pick(g.Generator, "", "NOT ")+"EXISTS (SELECT FROM d WHERE d.id = p.d + 1)")
	}
	literals := joinColumns(key, func(c sortColumn) string { return "quote_nullable(" + c.name + "::text)" })
	return PagedQuery{
		Select:  fmt.Sprintf("%sSELECT %s, %s, %s FROM %s WHERE %s%s", with, passing, literals, rest, from, strings.Join(conds, " AND "), grouping),
		OrderBy: " ORDER BY " + joinColumns(key, func(c sortColumn) string { return c.ordered(backward) }),
		Key:     strings.Split(joinColumns(key, nameOf), ", "), Natural: natural && !backward, Stable: grouping == "",
	}
}

func qualified(columns []sortColumn, table string) []sortColumn {
	out := make([]sortColumn, len(columns))
	for i, c := range columns {
		out[i] = c.of(table)
	}
	return out
}

func (g *Pager) filter(c sortColumn) string {
	if c.name == "p.f" || g.chance(15) {
		return fmt.Sprint("p.f <> ", g.IntN(4))
	}
	switch g.IntN(5) {
	case 0:
		return fmt.Sprintf("%s IN (%s, %s, %s)", c.name, g.literal(c), g.literal(c), g.literal(c))
	case 1:
		return fmt.Sprintf("(%s IS NULL OR %[1]s = %s)", c.name, g.literal(c))
	}
	c.nullable = false
	return fmt.Sprintf("%s %s %s", c.name, pick(g.Generator, "=", "<", "<=", ">", ">=", "<>"), g.literal(c))
}
