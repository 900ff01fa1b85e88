package stream

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format/postgres/pgtest"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A pair is a scene with a database of PostgreSQL in place of the topic.
type pair struct {
	*scene
	server *pgtest.Server
	source pgtest.Database
	dir    string
}

func withSource(t *testing.T, script string) *pair {
	t.Parallel()
	return withSourceOn(t, pgtest.Shared(t), script)
}

func withSourceOn(t *testing.T, server *pgtest.Server, script string) *pair {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	p := &pair{scene: &scene{T: t, ctx: ctx}, server: server, dir: filepath.Join(t.TempDir(), "data")}
	p.source = p.server.NewDatabase(t, script)
	p.open(p.dir, engine.Options{})
	t.Cleanup(p.close)
	return p
}

func (p *pair) open(dir string, options engine.Options) {
	p.close()
	p.use(engine.OpenPath(dir, options))
}

func (p *pair) there(script string) string {
	p.Helper()
	return p.source.Run(p.T, script)
}

func (p *pair) awaitThere(sql, want string) {
	p.Helper()
	for got := p.there(sql); got != want; got = p.there(sql) {
		if time.Sleep(20 * time.Millisecond); p.ctx.Err() != nil {
			p.Fatalf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}

func (p *pair) reading(table string) string {
	return fmt.Sprintf("read_postgres('%s', '%s')", p.source.Connection, table)
}

// equal compares the rows of a query here and one there, in any order.
func (p *pair) equal(here, there string) {
	p.Helper()
	words := func(rows string) []string { return slices.Sorted(strings.SplitSeq(rows, " ")) }
	if got, want := p.run(here), p.there(there); !slices.Equal(words(got), words(want)) {
		p.Fatalf("%s\n got %.2000s\nwant %.2000s", here, got, want)
	}
}

// everyType has a row of each kind of value, one of extremes and one of NULLs.
const everyType = `CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE duo AS (a int, b text); CREATE DOMAIN price AS numeric(8,2);
	CREATE TABLE every (id int PRIMARY KEY, b bool, s smallint, l bigint, r real, d float8, n numeric(12,3), w numeric(30,10), bare numeric, t text, v varchar(5),
		c char(4), y bytea, u uuid, day date, clock time, ts timestamp, tz timestamptz, span interval, j json, jb jsonb, ints int[], texts text[],
		m mood, moods mood[], p price, address inet, both2 duo, cash money, bits bit(3));
	CREATE FUNCTION fill(first int) RETURNS void LANGUAGE sql AS $f$ INSERT INTO every VALUES
		(first, true, 1, 2, 1.5, 0.1, -12.345, 12345678901234567890.0123456789, 3.25, E'it''s\\é', 'abc', 'ab', '\x00ff', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '2020-02-29',
			'12:34:56.789', '2020-01-02 03:04:05.678901', '2020-01-02 03:04:05+02', '1 year 2 days 03:04:05', '{"b": 1,"a":[]}', '{"b": 1,"a":[]}', '{1,NULL}', '{"a,b",""}',
			'glad', '{sad,glad}', 9.99, '10.0.0.1', (NULL, NULL), 12.5, '101'),
		(first + 1, false, -32768, -9223372036854775808, 'NaN', '-Infinity', 0, 0, -1000000, '', '', '', '', '00000000-0000-0000-0000-000000000000', 'infinity',
			'24:00', '-infinity', '0044-03-15 BC', '-1 mons +1 day -00:00:01', 'null', '"x"', '{}', '{}', 'sad', '{}', 0, '::1/64', (1, 'x'), -1, '000');
		INSERT INTO every (id) VALUES (first + 2) $f$;
	SELECT fill(1);`

func TestReadPostgresGivesEveryType(t *testing.T) {
	p := withSource(t, everyType+`CREATE VIEW "Odd ""one" AS SELECT id FROM every; CREATE TABLE bad AS SELECT 'NaN'::numeric AS n`)
	p.equal("SELECT * FROM "+p.reading("every"), "TABLE every")
	p.expect("SELECT count(*) FROM "+p.reading(`"Odd ""one"`), "3")
	p.expectError("SELECT * FROM "+p.reading("absent"), sqlerr.UndefinedTable)
	p.expectError("SELECT * FROM "+p.reading("bad"), sqlerr.FeatureNotSupported)
	p.expectError("SELECT * FROM read_postgres('every')", sqlerr.UndefinedFunction)
	p.expectError("SELECT * FROM read_postgres('nonsense', 'every')", sqlerr.InvalidParameterValue)
	p.expectError("SELECT * FROM "+strings.Replace(p.reading("every"), pgtest.Password, "wrong", 1), sqlerr.InvalidPassword)
}

func TestReadPostgresPushesDownWhatMeansTheSame(t *testing.T) {
	p := withSource(t, `CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
		CREATE TABLE t (id int, word text COLLATE "und-x-icu", alike text COLLATE blind, code char(3), n numeric(6,2), f real, at timestamptz, unread text);
		INSERT INTO t SELECT i, w, w, w, i / 4.0, i / 10.0, '2020-01-01'::timestamptz + i * interval '1 hour'
			FROM unnest('{a,B,b,Z,é,"a ",'',\\,NULL}'::text[]) WITH ORDINALITY u(w, i)`)
	p.there("ALTER DATABASE " + p.source.Name + " SET log_statement = 'all'")
	p.run("CREATE TABLE t AS SELECT * FROM " + p.reading("t"))
	for _, condition := range []string{
		"word < 'a'", "word >= 'b'", "alike = 'b'", "alike <> 'b'", "alike IN ('B', 'z')", "word = ''''", `word = '\'`, "code = 'a'", "code = 'a '::text", "code > 'a'",
		"id = 5000000000", "id > 2.5", "id NOT IN (1, NULL)", "3 < id", "n = 0.251", "n > 0.255", "n BETWEEN 0.5 AND 1", "f = 0.1", "f > 0.1", "f = 0.1::real",
		"at > '2020-01-01 03:00+00'", "at < DATE '2020-01-02'", "word IS NULL OR id < 2", "NOT (id < 4 AND word > 'a')", "length(word) = 2", "word IS DISTINCT FROM 'a'",
	} {
		p.expect("SELECT id FROM "+p.reading("t")+" WHERE "+condition+" ORDER BY 1", p.run("SELECT id FROM t WHERE "+condition+" ORDER BY 1"))
	}
	p.expect("SELECT word FROM "+p.reading("t")+" WHERE id = 4", "Z")
	if log := p.server.Log(); !strings.Contains(log, `COPY (SELECT "id", "word" FROM "public"."t" WHERE "id" = ('4'::bigint)`) {
		t.Errorf("the server was asked for more:\n%s", log[max(len(log)-1000, 0):])
	}
}

func TestOnlyASuperuserNamesAServerAndNoPasswordShows(t *testing.T) {
	p := withSource(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION pub FOR ALL TABLES")
	p.follow("")
	p.run("SELECT * FROM " + p.reading("t"))
	shown := p.run("EXPLAIN SELECT * FROM "+p.reading("t")) + p.run("TABLE sys.queries") + p.run("TABLE sys.subscriptions")
	if strings.Contains(shown, pgtest.Password) || !strings.Contains(shown, "read_postgres") {
		t.Error(shown)
	}
	p.expectError("CREATE VIEW v AS SELECT * FROM "+p.reading("t"), sqlerr.FeatureNotSupported)
	p.run("CREATE USER ann")
	p.session.Close()
	p.session = p.db.NewSessionFor("ann")
	for _, sql := range []string{"SELECT * FROM " + p.reading("t"), p.following(""), "SELECT wait_for_lsn('s')", "DROP SUBSCRIPTION s"} {
		p.expectError(sql, sqlerr.InsufficientPrivilege)
	}
}
