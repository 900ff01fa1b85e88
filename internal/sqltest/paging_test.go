package sqltest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/sqltest/generate"
	"github.com/tenondb/tenon/internal/sqltest/oracle"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vfs/vfstest"
)

// TestGeneratedPages holds the pages of a query, end to end, to PostgreSQL's whole
// ordered result, with writes and compactions between them.
func TestGeneratedPages(t *testing.T) {
	const queries = 20
	dsn, first := oracleDSN(t), setting(t, "TENON_TEST_SEED", 1)
	seeds := setting(t, "TENON_TEST_QUERIES", 4000) / queries / 2
	var paged, sought atomic.Int64
	t.Cleanup(func() {
		if t.Logf("%d queries had several pages, and %d of those sought", paged.Load(), sought.Load()); sought.Load() < int64(seeds*queries/4) {
			t.Error("that is too few")
		}
	})
	for seed := first; seed < first+seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			g, forTenon, forPostgres := generate.NewPager(uint64(seed))
			postgres, err := oracle.Connect(t.Context(), dsn)
			p := newPair(t, postgres, err, nil)
			p.postgresOnly(strings.Join(forPostgres, ";\n"))
			_, p.session = openDir(t, new(vfstest.Dir), engine.Options{Threads: 1 + seed%3, Sizes: table.Sizes{SegmentRows: 2 + seed%9, BufferRows: 1 + seed%13}})
			mustRun(t, p.session, strings.Join(forTenon, ";\n"))
			for i := 0; i < queries && !t.Failed(); i++ {
				q := g.Query()
				want, err := postgres.Query(t.Context(), q.Select+q.OrderBy)
				if err != nil {
					t.Fatalf("PostgreSQL: %v\n%s", err, q.Select)
				}
				mustRun(t, p.session, "DELETE FROM p WHERE passing; DEALLOCATE ALL; SET join_strategy = "+[]string{"auto", "auto", "hash", "index"}[g.IntN(4)])
				r := &pageReader{t: t, session: p.session, query: q, size: 1 + g.IntN(7)}
				next := []func() []string{r.byLiterals, r.byParameters, r.byToken}[i%3]
				var got []string
				for page := next(); len(page) > 0 && len(got) <= len(want); page = next() {
					r.last, got = page[len(page)-1], append(got, slices.DeleteFunc(slices.Clone(page), func(row string) bool { return row[0] == 't' })...)
					if q.Stable && g.IntN(3) == 0 {
						mustRun(t, p.session, g.Churn())
					}
				}
				if !slices.Equal(got, want) {
					t.Fatalf("%s\n%s\nway %d, pages of %d\ngot  %q\nwant %q", strings.Join(forTenon[:4], "\n"), q.Select+q.OrderBy, i%3, r.size, got, want)
				}
				if len(want) > r.size {
					paged.Add(1)
					if strings.Contains(strings.Join(mustRun(t, p.session, "EXPLAIN "+r.next(r.key())), ""), "start key") {
						sought.Add(1)
					}
				}
			}
		})
	}
}

// A pageReader gives the page after its last row, in each of the ways that there are.
type pageReader struct {
	t        *testing.T
	session  *engine.Session
	query    generate.PagedQuery
	size     int
	last     string
	prepared bool
	token    string
}

func (r *pageReader) key() []string {
	return strings.Split(strings.ReplaceAll(r.last, `\\`, `\`), "\t")[1:][:len(r.query.Key)]
}

func (r *pageReader) next(values []string) string {
	sql := r.query.Select
	if !r.query.Natural || r.size%2 == 0 {
		sql += r.query.OrderBy
	}
	return fmt.Sprintf("%s LIMIT %d OFFSET (%s) = (%s)", sql, r.size, strings.Join(r.query.Key, ", "), strings.Join(values, ", "))
}

func (r *pageReader) byLiterals() []string {
	if r.last == "" {
		return mustRun(r.t, r.session, fmt.Sprint(r.query.Select, r.query.OrderBy, " LIMIT ", r.size))
	}
	return mustRun(r.t, r.session, r.next(r.key()))
}

func (r *pageReader) byParameters() []string {
	if r.last == "" {
		return r.byLiterals()
	}
	if !r.prepared {
		var parameters []string
		for i := range r.query.Key {
			parameters = append(parameters, fmt.Sprint("$", i+1))
		}
		r.prepared = true
		mustRun(r.t, r.session, "PREPARE page AS "+r.next(parameters))
	}
	return mustRun(r.t, r.session, "EXECUTE page ("+strings.Join(r.key(), ", ")+")")
}

func (r *pageReader) byToken() (rows []string) {
	if r.last != "" && r.token == "" {
		return nil
	}
	rows, next, err := runPage(r.t, r.session, r.query.Select+r.query.OrderBy, r.size, r.token)
	if r.token = next; err != nil {
		r.t.Fatalf("%v\n%s", err, r.query.Select)
	}
	return rows
}

type pageCollector struct {
	collector
	request engine.PageRequest
	next    string
}

func (c *pageCollector) Page() engine.PageRequest { return c.request }

func (c *pageCollector) NextPage(token string) { c.next = token }

func runPage(t *testing.T, session *engine.Session, sql string, size int, token string) (rows []string, next string, _ error) {
	c := &pageCollector{collector: collector{session: session}, request: engine.PageRequest{Size: int64(size), Token: token, Query: sql}}
	err := session.Run(t.Context(), sql, c)
	return c.lines, c.next, err
}

// Sorting everything would give the right pages too, so this counts what is read.
func TestPagesReadFewRows(t *testing.T) {
	_, session := openDir(t, new(vfstest.Dir), engine.Options{})
	mustRun(t, session, `
		CREATE TABLE t (a int, b text, at bigint, score int, dim int, PRIMARY KEY (a, b DESC));
		CREATE INDEX by_score ON t (score DESC);
		CREATE TABLE dim (id int PRIMARY KEY, name text);
		CREATE TABLE parent (id int, PRIMARY KEY (id DESC));
		CREATE TABLE child (parent int, n int, PRIMARY KEY (parent, n));
		CREATE TABLE loose (id int PRIMARY KEY, parent int);
		CREATE INDEX ON loose (parent);
		CREATE TABLE events (at timestamptz, n int, PRIMARY KEY (n, at)) WITH (time_column = 'at');
		CREATE VIEW v AS SELECT a, b, score FROM t WHERE at >= 0;
		INSERT INTO t SELECT i / 10, 'b' || i % 10, i, nullif(i % 5000, 7) / (i % 3 + 1), i % 20000 FROM generate_series(0, 199999) i;
		INSERT INTO dim SELECT i, 'name ' || i FROM generate_series(0, 19999) i;
		INSERT INTO parent SELECT generate_series(1, 30000);
		INSERT INTO child SELECT CASE WHEN i < 100000 THEN 20000 ELSE i % 30000 END, i FROM generate_series(1, 150000) i;
		INSERT INTO loose SELECT n, parent FROM child;
		INSERT INTO events SELECT timestamptz '2024-01-01' + i * interval '1 minute', i % 1000 FROM generate_series(1, 100000) i;
		UPDATE t SET at = at WHERE a % 700 = 0; DELETE FROM t WHERE at % 1000 = 3; INSERT INTO t VALUES (15000, 'new', 1, 1, 1)`)
	for _, query := range []string{
		"SELECT * FROM t LIMIT 20",
		"SELECT * FROM t ORDER BY a, b DESC LIMIT 20",
		"SELECT * FROM t LIMIT 20 OFFSET (a, b) = (15000, 'b5')",
		"SELECT * FROM t ORDER BY a DESC, b LIMIT 20 OFFSET (a, b) = (15000, 'b5')",
		"SELECT * FROM t LIMIT 20 OFFSET (a) = (15000)",
		"SELECT * FROM t WHERE at % 2 = 0 LIMIT 20 OFFSET (a, b) = (19990, 'b5')",
		"SELECT * FROM t WHERE a >= 18000 LIMIT 20 OFFSET (a, b) = (100, '')",
		"SELECT * FROM t WHERE a < 101 LIMIT 20 OFFSET (a, b) = (100, 'b5')",
		"SELECT * FROM t WHERE a IN (5, 7000, 19000, 12000) AND b > 'b2' LIMIT 20 OFFSET (a, b) = (7000, 'b5')",
		"SELECT * FROM t LIMIT 20 OFFSET (score, a, b) = (700, 9000, 'b0')",
		"SELECT * FROM t LIMIT 20 OFFSET (score, a, b) = (NULL, 15000, 'b0')",
		"SELECT * FROM t ORDER BY score DESC LIMIT 20",
		"SELECT * FROM t WHERE score > 4995",
		"SELECT * FROM t WHERE score = 4998 ORDER BY a LIMIT 20 -- by its hash index",
		"SELECT a, count(*) FROM t GROUP BY a LIMIT 5 OFFSET (a) = (15000)",
		"SELECT DISTINCT a FROM t LIMIT 5 OFFSET (a) = (15000)",
		"SELECT * FROM v LIMIT 20 OFFSET (a, b) = (15000, 'b5')",
		"WITH w AS (SELECT a, at FROM t) SELECT * FROM w LIMIT 20 OFFSET (a) = (15000)",
		"SELECT count(*) FROM (SELECT at FROM t LIMIT 20 OFFSET (a, b) = (15000, 'b5')) s",
		"SELECT * FROM t JOIN dim x ON x.id = dim LEFT JOIN dim y ON y.id = score LIMIT 20 OFFSET (a, b) = (19990, 'b5')",
		"SELECT * FROM t WHERE dim IN (SELECT id FROM dim) LIMIT 20 OFFSET (a, b) = (15000, 'b5')",
		"SELECT * FROM parent JOIN child ON parent = id LIMIT 20 OFFSET (id, n) = (20000, 50000)",
		"SELECT * FROM parent LEFT JOIN child ON parent = id LIMIT 20 OFFSET (id, n) = (20000, 50000)",
		"SELECT * FROM parent LEFT JOIN child ON parent = id ORDER BY id, n DESC LIMIT 20 OFFSET (id, n) = (20000, 5)",
		"SELECT * FROM parent p JOIN loose l ON parent = p.id JOIN dim ON dim.id = p.id - 1 LIMIT 20 OFFSET (p.id, l.id) = (20000, 50000)",
		"SELECT * FROM parent JOIN child ON parent = id ORDER BY id DESC, n LIMIT 20",
		"SELECT * FROM events LIMIT 20 OFFSET (n, at) = (500, '2024-02-01')",
	} {
		text, read := strings.Join(mustRun(t, session, "EXPLAIN ANALYZE "+query), "\n"), 0
		for _, match := range regexp.MustCompile(`rows read: (\d+)|actual rows=(\d+)`).FindAllStringSubmatch(text, -1) {
			n, _ := strconv.Atoi(match[1] + match[2])
			read = max(read, n)
		}
		if scans := strings.Count(text, "Scan "); read > 150 || scans > strings.Count(text, "rows read") {
			t.Errorf("%s\n%s", query, text)
		}
	}
	expectPlan(t, session, "SELECT * FROM t LIMIT 5 OFFSET (score, a) = (7, 8)", `(?s)index: by_score.*start key: after \(7, 8\)`)
	expectPlan(t, session, "SELECT * FROM t ORDER BY at DESC, a LIMIT 5 OFFSET (at, a) = (7, 8)", `does not seek`)
}

func TestAPageTokenServesOneSearchPath(t *testing.T) {
	_, session := openDir(t, new(vfstest.Dir), engine.Options{})
	mustRun(t, session, "CREATE SCHEMA s; CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE s.t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	_, token, err := runPage(t, session, "TABLE t", 1, "")
	if err != nil {
		t.Fatal(err)
	}
	mustRun(t, session, "SET search_path = s")
	if _, _, err := runPage(t, session, "TABLE t", 1, token); err == nil || sqlerr.From(err).Code != sqlerr.InvalidParameterValue {
		t.Errorf("the token of another table gave %v", err)
	}
}

func TestPageTokens(t *testing.T) {
	dir := new(vfstest.Dir)
	_, session := openDir(t, dir, engine.Options{})
	mustRun(t, session, "CREATE TABLE t AS SELECT i % 2 AS tie FROM generate_series(1, 9) i; CREATE USER ann SUPERUSER")
	const query = "SELECT tie FROM t ORDER BY tie DESC LIMIT 7"
	var all []string
	var db *engine.Database
	var token, firstToken string
	for pages := 0; pages == 0 || token != ""; pages++ {
		rows, next, err := runPage(t, session, query, 3, token)
		if err != nil || pages > 2 {
			t.Fatal(pages, err)
		}
		if all, token = append(all, rows...), next; pages == 0 {
			firstToken = next
		}
		dir = dir.Crash(nil)
		db, session = openDir(t, dir, engine.Options{})
		mustRun(t, session, "VACUUM")
	}
	if got := strings.Join(all, ""); got != "1111100" {
		t.Errorf("got %s", got)
	}
	refused := func(session *engine.Session, sql, token string, want sqlerr.Code) {
		t.Helper()
		if _, _, err := runPage(t, session, sql, 3, token); err == nil || sqlerr.From(err).Code != want {
			t.Errorf("%s: got %v", sql, err)
		}
	}
	refused(session, query+" ", firstToken, sqlerr.InvalidParameterValue)
	refused(db.NewSessionFor("ann"), query, firstToken, sqlerr.InvalidParameterValue)
	refused(session, query, firstToken[1:]+"A", sqlerr.InvalidParameterValue)
	refused(session, "SELECT * FROM generate_series(1, 9)", "", sqlerr.FeatureNotSupported)
	refused(session, "DELETE FROM t", "", sqlerr.FeatureNotSupported)
	mustRun(t, session, "ALTER TABLE t ADD other int")
	refused(session, query, firstToken, sqlerr.InvalidParameterValue)
}

func TestACursorKeepsItsSnapshotUntilItIsIdle(t *testing.T) {
	db := engine.New(engine.Options{Threads: 3})
	reader, writer := db.NewSession(), db.NewSession()
	mustRun(t, writer, "CREATE TABLE t AS SELECT generate_series(1, 500000) AS n")
	mustRun(t, reader, "BEGIN; DECLARE c CURSOR WITH HOLD FOR SELECT n FROM t; COMMIT")
	mustRun(t, writer, "DROP TABLE t")
	expectRows(t, reader, "MOVE 299999 c; FETCH 2 c", "300000", "300001")
	mustRun(t, reader, "SET cursor_idle_timeout = '1ms'; MOVE c")
	for db.Stats().MemoryUsed > 0 {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(20 * time.Millisecond)
	expectCode(t, reader, "FETCH c", sqlerr.InvalidCursorName)
}
