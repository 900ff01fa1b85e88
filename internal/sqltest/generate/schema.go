// Package generate makes random tables and join queries, the same for a seed.
// Its queries have one right answer, and raise no error at run time.
package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A family is the types that compare with each other.
type family uint8

const (
	integer family = iota
	decimal
	float
	text
	day
)

type columnKind struct {
	name, sqlType string
	family        family
	// value makes the value numbered n, so that equal numbers match across tables.
	value func(n int) string
}

func number(format string, step int) func(int) string {
	return func(n int) string { return fmt.Sprintf(format, n*step) }
}

var columnKinds = []columnKind{
	{"k", "int", integer, number("%d", 1)},
	{"s", "smallint", integer, func(n int) string { return fmt.Sprint(n%1000 - 2) }},
	{"b", "bigint", integer, func(n int) string { return fmt.Sprint(n + n/3*1_000_000_007) }},
	{"n", "numeric(9,1)", decimal, func(n int) string { return fmt.Sprintf("%d.%d", n/2, n%2*5) }},
	{"w", "numeric(30,1)", decimal, func(n int) string { return fmt.Sprint(n, strings.Repeat("0", n%7/6*20)) }},
	{"f", "float8", float, func(n int) string { return fmt.Sprint(float64(n) / 2) }},
	{"t", "text", text, func(n int) string {
		return "'" + strings.Repeat("ab", n%4*3) + strings.TrimLeft(fmt.Sprint(n), "0") + "'"
	}},
	{"v", "varchar(30)", text, func(n int) string { return "'" + strings.TrimLeft(fmt.Sprint(n), "0") + "'" }},
	{"d", "date", day, number("date '2024-02-25' + %d", 1)},
	{"ts", "timestamp", day, number("timestamp '2024-02-25' + interval '%d hours'", 12)},
}

type table struct {
	name    string
	rows    int
	keyed   bool // on id
	columns []columnKind
	// unique is the place of a column that has the value numbered by the row's id,
	// or NULL; 0 if there is none.
	unique int
	// timeColumn, if not empty, never holds NULL.
	timeColumn string
}

// A Generator makes one database and queries on it.
type Generator struct {
	*rand.Rand
	tables  []table
	aliases int
	// room is by how much the query may still multiply its rows.
	room int
}

// New returns the generator for a seed, and the statements that make its tables.
func New(seed uint64) (*Generator, []string) {
	g := &Generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	var statements []string
	for i := range 5 {
		t := table{name: fmt.Sprint("t", i), rows: pick(g, 0, 1, 2, 3, 5, 5, 8, 8, 8, 12, 12, 20)}
		t.keyed = g.chance(65)
		if i >= 3 && seed%4 == 0 {
			t.rows = pick(g, 2047, 2048, 2049, 4097, 9000)
		}
		if i >= 3 && seed%32 == 0 {
			t.rows = pick(g, 33000, 40000)
		}
		for _, kind := range columnKinds {
			if kind.name == "k" || g.chance(60) {
				t.columns = append(t.columns, kind)
			}
		}
		if t.unique = g.IntN(len(t.columns)); !t.keyed || t.columns[t.unique].name == "s" {
			t.unique = 0
		}
		if last := t.columns[len(t.columns)-1]; !t.keyed && last.family == day && g.chance(75) {
			t.timeColumn = last.name
		}
		g.tables, statements = append(g.tables, t), append(statements, g.create(t)...)
	}
	return g, statements
}

func (g *Generator) create(t table) []string {
	definitions, rows := []string{"id int NOT NULL"}, make([]string, t.rows)
	if t.keyed {
		definitions[0] += " PRIMARY KEY"
	}
	ids := g.Perm(t.rows)
	if !t.keyed {
		slices.Sort(ids)
	}
	for row, id := range ids {
		rows[row] = fmt.Sprint("(", id+1)
	}
	for i, c := range t.columns {
		unique := i > 0 && i == t.unique
		if definitions = append(definitions, c.name+" "+c.sqlType); unique {
			definitions[i+1] += " UNIQUE"
		}
		nulls, values := pick(g, 0, 0, 0, 10, 30, 30, 30, 100), pick(g, 3, 6, 10)
		if c.name == t.timeColumn {
			definitions[i+1], nulls = definitions[i+1]+" NOT NULL DEFAULT "+c.value(1), 0
		}
		if t.rows > 100 {
			values = t.rows / pick(g, 1, 2, 5)
		}
		for row := range rows {
			switch {
			case g.chance(nulls):
				rows[row] += ", NULL"
			case unique:
				rows[row] += ", " + c.value(ids[row]+1)
			default:
				rows[row] += ", " + c.value(g.IntN(values))
			}
		}
	}
	statements := []string{fmt.Sprintf("CREATE TABLE %s (%s)", t.name, strings.Join(definitions, ", "))}
	for len(rows) > 0 {
		n := min(len(rows), 1+g.IntN(t.rows))
		statements, rows = append(statements, fmt.Sprintf("INSERT INTO %s VALUES %s)", t.name, strings.Join(rows[:n], "), "))), rows[n:]
	}
	return statements
}

func (g *Generator) chance(percent int) bool { return g.IntN(100) < percent }

func pick[T any](g *Generator, options ...T) T { return options[g.IntN(len(options))] }
