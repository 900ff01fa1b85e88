package sqltest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
)

func graphSchema(t *testing.T, options engine.Options) *engine.Session {
	session := engine.New(options).NewSession()
	t.Cleanup(session.Close)
	mustRun(t, session, `
		CREATE TABLE parts AS SELECT i AS id, i AS kind FROM generate_series(0, 999) s (i);
		CREATE TABLE orders AS SELECT i AS id, i % 5000 AS buyer, i % 3 AS v FROM generate_series(0, 99999) s (i);
		CREATE TABLE buyers AS SELECT i AS id, 'buyer ' || i AS name FROM generate_series(0, 4999) s (i);
		CREATE TABLE lines AS SELECT i % 100000 AS ord, i % 997 AS part FROM generate_series(0, 199999) s (i);
		CREATE TABLE edges AS SELECT i % 1000 AS src, i * 37 % 997 AS dst, i % 5 AS w FROM generate_series(0, 29999) s (i);
		CREATE TABLE hubs AS SELECT CASE WHEN i % 50 = 0 THEN 0 ELSE i END AS src, CASE WHEN i % 50 = 1 THEN 0 ELSE i * 7 % 50000 END AS dst FROM generate_series(0, 49999) s (i)`)
	return session
}

const (
	// The filter is three joins from the orders, and both of their joins come before it.
	badOrder = `SELECT count(*), min(name) FROM (parts p JOIN lines l ON p.id = l.part AND p.kind = 5)
		JOIN (orders o JOIN buyers b ON b.id = o.buyer) ON o.id = l.ord`
	chain     = " FROM edges a JOIN edges b ON a.dst = b.src JOIN edges c ON b.dst = c.src JOIN edges d ON c.dst = d.src"
	triangles = " FROM %[1]s a JOIN %[1]s b ON a.dst = b.src JOIN %[1]s c ON b.dst = c.src AND c.dst = a.src"
)

var actualRows = regexp.MustCompile(`Join .*actual rows=(\d+)`)

func explained(t *testing.T, session *engine.Session, settings, sql string) (text string, mostJoined int) {
	text = strings.Join(mustRun(t, session, settings+"; EXPLAIN ANALYZE "+sql), "\n")
	mustRun(t, session, "RESET ALL")
	for _, match := range actualRows.FindAllStringSubmatch(text, -1) {
		rows, _ := strconv.Atoi(match[1]) // it is digits
		mostJoined = max(mostJoined, rows)
	}
	return text, mostJoined
}

func TestJoinsStaySmallInTheMiddle(t *testing.T) {
	cases := []struct {
		name, settings, sql, want string
		most                      int
	}{
		{"a filter reaches a side that is built", "SET join_collapse_limit = 1", "SELECT o.v FROM lines l JOIN orders o ON o.id = l.ord JOIN parts p ON p.id = l.part WHERE kind = 5", `built left, 201 rows`, 201},
		{"or crosses joins both ways", "SET join_collapse_limit = 1", "SELECT count(*) FROM (orders o JOIN lines l ON o.id = l.ord) JOIN (lines m JOIN parts p ON p.id = m.part) ON m.ord = o.id WHERE kind = 5", ``, 500},
		{"a chain is counted link by link", "", "SELECT count(*)" + chain, ``, 30_000},
		{"with arguments from several sides", "", "SELECT a.w, sum(b.w), avg(d.w), min(c.w), count(DISTINCT a.src % 2)" + chain + " GROUP BY 1", ``, 300_000},
		{"and under DISTINCT", "", "SELECT DISTINCT a.w" + chain, ``, 150_000},
		{"through outer joins", "", "SELECT count(*), count(d.w)" + strings.ReplaceAll(chain, "JOIN", "LEFT JOIN"), ``, 1_000_000},
		{"rows that will match nothing are not multiplied", "SET join_collapse_limit = 1",
			"SELECT a.w, b.w FROM (edges a JOIN edges b ON a.dst = b.src) JOIN (SELECT id FROM orders WHERE id > 995) o ON o.id = b.dst", `Transfer filters`, 1000},
		{"a triangle is intersected", "", "SELECT a.src, b.src, c.src" + fmt.Sprintf(triangles, "edges"), `Join inner, intersect`, 40_000},
		{"also if only a hub multiplies", "", "SELECT a.src, b.src, c.src" + fmt.Sprintf(triangles, "hubs"), `Join inner, intersect`, 40_000},
		{"and a square", "", "SELECT a.src, b.src, c.src, d.src FROM hubs a, hubs b, hubs c, hubs d WHERE a.dst = b.src AND b.dst = c.src AND c.dst = d.src AND d.dst = a.src AND a.src < 3000 AND a.src > 0", ``, 100_000},
	}
	session := graphSchema(t, engine.Options{Threads: 4})
	for _, c := range cases {
		if text, most := explained(t, session, c.settings, c.sql); most > c.most || !regexp.MustCompile(c.want).MatchString(text) {
			t.Errorf("%s: want %q and at most %d rows from a join, got\n%s", c.name, c.want, c.most, text)
		}
	}
}

func TestPlanningSettings(t *testing.T) {
	const crossed = "SELECT count(*) FROM parts p JOIN buyers b ON true JOIN parts q ON q.id = p.id AND q.kind = b.id WHERE b.id < 100"
	session := graphSchema(t, engine.Options{})
	if text, most := explained(t, session, "", crossed); most > 1000 || strings.Contains(text, "Transfer") {
		t.Errorf("a small join must be reordered, and no more:\n%s", text)
	}
	if text, _ := explained(t, session, "SET join_collapse_limit = 1", crossed); !strings.Contains(text, "nested loop") {
		t.Errorf("the written order begins with a cross product:\n%s", text)
	}
	text, _ := explained(t, session, "SET optimizer = off", "SELECT v FROM orders JOIN buyers b ON b.id = buyer WHERE name = 'buyer 1'")
	if !regexp.MustCompile(`(?s)Filter .*Join inner.*keys: .*Scan orders .*actual rows=100000,`).MatchString(text) {
		t.Errorf("no filter may move:\n%s", text)
	}
}

func TestTransferLeavesNoThinnedTableInTheCache(t *testing.T) {
	session := graphSchema(t, engine.Options{})
	const whole = "SELECT count(*) FROM lines l JOIN orders o ON o.id = l.ord JOIN buyers b ON b.id = o.buyer"
	for range 3 {
		mustRun(t, session, "SET optimizer = always; "+whole+" JOIN parts p ON p.id = l.part WHERE kind = 5; "+badOrder)
		if got := mustRun(t, session, "SET optimizer = on; "+whole); got[0] != "200000" {
			t.Fatalf("got %s rows", got[0])
		}
	}
}

func TestPassesAndListsGiveWayWhenMemoryIsShort(t *testing.T) {
	roomy, tight := graphSchema(t, engine.Options{}), graphSchema(t, engine.Options{Memory: 7 << 20})
	for sql, want := range map[string]string{
		"SELECT a.ord FROM lines a JOIN lines b ON a.ord = b.ord AND b.part < 990 JOIN lines c ON c.ord = b.ord AND a.part = c.part + 1": `passes run: [0-2] of`,
		"SELECT a.ord FROM lines a JOIN lines b ON a.ord = b.ord JOIN orders o ON o.id = a.part AND o.buyer = b.part":                    `did not fit`,
	} {
		if text, _ := explained(t, tight, "SET optimizer = always", sql); !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("want %q, got\n%s", want, text)
		}
		if sql += " ORDER BY 1"; !slices.Equal(mustRun(t, tight, "SET optimizer = always; "+sql), mustRun(t, roomy, sql)) {
			t.Errorf("the answers differ: %s", sql)
		}
	}
}

func TestJoinOfMoreTablesThanAreOrderedTogether(t *testing.T) {
	session := graphSchema(t, engine.Options{})
	from, sum := "parts t0", "t0.kind"
	for i := 1; i < 200; i++ {
		from, sum = from+fmt.Sprintf(" JOIN parts t%d ON t%[1]d.id = t%d.kind", i, i/2), sum+fmt.Sprintf(" + t%d.id", i)
	}
	if got := mustRun(t, session, "SELECT sum("+sum+") FROM "+from); got[0] != "99900000" {
		t.Errorf("got %s", got[0])
	}
}
