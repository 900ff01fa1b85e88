package console_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/httpapi/console"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func TestValuesKeepEveryDigit(t *testing.T) {
	p := start(t, "", "").opened()
	r := p.result(`SET timezone = 'Asia/Tokyo';
		SELECT 9223372036854775807 a, 12345678901234567890123456789.123456789 b, NULL::text c, '' d, true e, timestamptz '2024-01-01Z' f, 7 / 2 g, NULL h`)
	p.wantJSON(r.First, `{"start":0,"rows":[["9223372036854775807","12345678901234567890123456789.123456789",null,"","true","2024-01-01 09:00:00+09","3",null]],"known":1,"whole":true}`)
	p.wantJSON(r.Columns[5], `{"name":"f","type":"timestamp with time zone","class":"moment"}`)
	if long := *p.result("SELECT 'x' || repeat('é', 20000)").First.Rows[0][0]; long != "x"+strings.Repeat("é", 16383)+"\x0040001" {
		t.Errorf("a long value ends in %q", long[len(long)-20:])
	}
	p.wantJSON(p.result("SELECT 1 WHERE false").First, `{"start":0,"rows":[],"known":0,"whole":true}`)
	p.wantJSON(p.result("SELECT").First.Rows, `[[]]`)
}

func TestScripts(t *testing.T) {
	p := start(t, "", "").opened()
	run := p.run("CREATE TABLE t (total int); INSERT INTO t VALUES (length('😀é'));\nSELECT '😀', totl FROM t; DROP TABLE t")
	failed := run.Outcomes[2]
	p.wantJSON([]any{run.Outcomes[1].Tag, failed.From, failed.To, run.Skipped, run.Secret}, `["INSERT 0 1",66,90,1,false]`)
	p.wantJSON(failed.Failure, `{"code":"42703","message":"column \"totl\" does not exist","hint":"Did you mean \"total\"?","position":79}`)
	p.wantRows("TABLE t", `[["2"]]`)

	if run := p.run("SELECT 1 / (n - 90000) FROM generate_series(1, 100000) n; DROP TABLE t"); run.Skipped != 1 {
		t.Errorf("a late failure did not stop the script: %+v", run.Outcomes)
	}
	many := p.run(strings.Repeat("SELECT 1;", 25)).Outcomes
	p.wantJSON([]any{many[4].Result, many[4].Tag, many[5].Result.First.Rows}, `[null,"SELECT 1",[["1"]]]`)
	p.wantJSON(p.run("CREATE USER ann PASSWORD 'hers'").Secret, "true")
	p.wantJSON(p.run("-- nothing").Outcomes, "[]")
}

func TestASessionLasts(t *testing.T) {
	p := start(t, "", "CREATE TABLE t (a int)").opened()
	relations := func() (names []string) {
		for _, r := range call[console.Catalog](p, "GET console/catalog?tab="+filepath.Base(p.tab), nil).Relations {
			if r.Kind == "table" {
				names = append(names, fmt.Sprint(r.SQL, " ", *r.Rows))
			}
		}
		return names
	}
	p.wantJSON(p.run("BEGIN; INSERT INTO t VALUES (1)").State, `{"transaction":"open","fresh":false}`)
	p.wantJSON(relations(), `["t 1"]`)
	p.wantRows("TABLE t", "[]")
	p.wantJSON(p.run("SELECT 1 / 0").State.Transaction, `"failed"`)
	relations()
	p.wantJSON(p.run("ROLLBACK").State, `{"transaction":"none","fresh":true}`)
	p.wantJSON(p.run(`CREATE TEMP TABLE t AS SELECT 1; CREATE TABLE "session_user" (a int); CREATE TABLE "A""b" (a int)`).State.Fresh, "false")
	p.wantJSON(relations(), `["\"A\"\"b\" 0","\"session_user\" 0","t 1","public.t 0"]`)
	p.run(`DROP TABLE "session_user"; SET search_path = public, pg_temp`)
	p.wantJSON(relations(), `["public.\"A\"\"b\" 0","pg_temp.t 1","public.t 0"]`)
	p.run("SET search_path = lookup")
	p.wantJSON(relations(), `["public.\"A\"\"b\" 0","t 1","public.t 0"]`)

	p.run("BEGIN; INSERT INTO public.t VALUES (2); SELECT * FROM generate_series(1, 1000000000000)")
	p.run("COMMIT") // which the unread rows do not spoil
	p.wantRows("TABLE t", `[["2"]]`)
	call[bool](p, "DELETE TAB", nil)
	p.await("the session to end", func() bool { return p.db.Stats().Sessions == 0 })
}

func (p page) pageOf(r *console.Result, start, count int) console.Page {
	p.Helper()
	return call[console.Page](p, "POST TAB/page", object{"result": r.ID, "start": start, "count": count})
}

func TestPagesAreComputedWhenWanted(t *testing.T) {
	p := start(t, "", "").opened()
	r := p.result("SELECT n, md5(n::text), random() FROM generate_series(1, 1000000000000) n")
	for _, start := range []int{200_000, 2000, 199_950, 0} {
		got := p.pageOf(r, start, 100)
		for i, row := range got.Rows {
			if *row[0] != strconv.Itoa(start+i+1) {
				t.Fatalf("row %d is %s", start+i, *row[0])
			}
		}
		if len(got.Rows) != 100 || got.Whole || got.Known > 210_000 {
			t.Errorf("from %d: %d rows, of %d", start, len(got.Rows), got.Known)
		}
	}
	if again := p.pageOf(r, 0, 1); *again.Rows[0][2] != *r.First.Rows[0][2] || p.db.Stats().TempBytes == 0 {
		t.Errorf("the first row changed, or no rows are on disk")
	}
	p.refused("POST TAB/page", object{"result": r.ID, "count": 1 << 40}, sqlerr.InvalidParameterValue)

	late := p.result("SELECT 1 / (n - 500000) FROM generate_series(1, 1000000) n")
	p.refused("POST TAB/page", object{"result": r.ID, "count": 1}, sqlerr.InvalidCursorName)
	p.refused("POST TAB/page", object{"result": late.ID, "start": -1, "count": 100}, sqlerr.DivisionByZero)
	p.wantJSON(p.pageOf(late, 5, 1).Rows, `[["0"]]`)

	limited := p.result("SET temp_file_limit = '2MB'; SELECT md5(n::text) FROM generate_series(1, 1000000) n")
	p.refused("POST TAB/page", object{"result": limited.ID, "start": -1, "count": 100}, sqlerr.ConfigurationLimitExceeded)
}

func (p page) offer(r *console.Result, kind string) (ticket string) {
	p.Helper()
	return call[string](p, "POST TAB/downloads", object{"result": r.ID, "kind": kind})
}

func (p page) download(r *console.Result, kind string) string {
	p.Helper()
	ticket := p.offer(r, kind)
	data := p.bodyOf(p.send("GET console/downloads/"+ticket, nil, "X-Tenon-Console", ""))
	call[bool](p, "GET TAB/downloads/"+ticket, nil)
	if again := p.send("GET console/downloads/"+ticket, nil); again.StatusCode != 403 {
		p.Errorf("a ticket was taken twice: %d", again.StatusCode)
	}
	return string(data)
}

func TestAWriteRunsOnce(t *testing.T) {
	p := start(t, "", "CREATE TABLE t (n bigint)").opened()
	r := p.result("INSERT INTO t SELECT * FROM generate_series(1, 100050) RETURNING n, n")
	p.wantRows("SELECT count(*) FROM t", `[["100050"]]`)
	if csv := p.download(r, "csv"); !strings.HasPrefix(csv, "n,n\n1,1\n") || strings.Count(csv, "\n") != 100051 {
		t.Errorf("the CSV has %d lines", strings.Count(csv, "\n"))
	}
	last := p.pageOf(r, -1, 100)
	p.wantJSON([]any{last.Start, len(last.Rows), last.Known, last.Whole}, "[100000,50,100050,true]")
	path := filepath.Join(t.TempDir(), "result.parquet")
	must(t, os.WriteFile(path, []byte(p.download(r, "parquet")), 0o600))
	p.wantRows("SELECT count(*), sum(n_1), (SELECT count(*) FROM t) FROM '"+path+"'", `[["100050","5005051275","100050"]]`)
}

func TestADownloadOutlastsTheNextRunAndTellsOfItsFailure(t *testing.T) {
	p := start(t, "", "").opened()
	ticket := p.offer(p.result("SELECT * FROM generate_series(1, 50000)"), "csv")
	late := p.result("SELECT md5(n::text), 1 / (n - 200000) FROM generate_series(1, 1000000) n")
	if lines := strings.Count(string(p.bodyOf(p.send("GET console/downloads/"+ticket, nil))), "\n"); lines != 50001 {
		t.Errorf("got %d lines", lines)
	}
	ticket = p.offer(late, "csv")
	if _, err := io.Copy(io.Discard, p.send("GET console/downloads/"+ticket, nil).Body); err == nil {
		t.Error("a part ended as if it were whole")
	}
	p.refused("GET TAB/downloads/"+ticket, nil, sqlerr.DivisionByZero)
	p.refused("POST TAB/downloads", object{"result": late.ID, "kind": "xlsx"}, sqlerr.InvalidParameterValue)
	p.send("GET console/downloads/"+p.offer(p.result("SELECT * FROM generate_series(1, 1000000000000)"), "csv"), nil) // must not hold up the stop
}

func TestSpreadsheetsKeepTextAsText(t *testing.T) {
	p := start(t, "", "").opened()
	formula := func(parts ...string) string { return `"=""` + strings.Join(parts, `""&""`) + `"""` }
	for value, want := range map[string]string{
		"NULL": "", "''": `""`, `'Zoë, "Z"'`: `"Zoë, ""Z"""`, "true": "TRUE", "-1.50": "-1.50", "1e300::float8": "1e+300", "date '2024-01-31'": "2024-01-31",
		"123456789012345": "123456789012345", "0.000000000000000001": "0.000000000000000001", "1234567890123456": formula("1234567890123456"),
		"'-inf'::float8": formula("-Infinity"), "interval '-1 day'": formula("-1 days"),
		"'007'": formula("007"), "'1e5'": formula("1e5"), "'1/2'": formula("1/2"), "'MARCH1'": formula("MARCH1"), "'True'": formula("True"), "'#N/A'": formula("#N/A"),
		"'+A'": formula("+A"), "'@A'": formula("@A"), "' =A'": formula(" =A"), `'=A("x")'`: formula(`=A(""""x"""")`), "'a;=B'": formula("a;", "=B"),
		`E'1\n2'`:           "\"1\n2\"",
		"repeat('a1', 200)": `"` + strings.Repeat("a1", 200) + `"`,
		"repeat('1', 300)":  formula(strings.Repeat("1", 255), strings.Repeat("1", 45)),
		"repeat('=', 9000)": `"'` + strings.Repeat("=", 9000) + `"`,
	} {
		if got := p.download(p.result("SELECT "+value+` AS "=x", 1 AS y`), "spreadsheet"); got != "\ufeff"+formula("=x")+",\"y\"\r\n"+want+",1\r\n" {
			t.Errorf("%s: got %.400q", value, got)
		}
	}
}

func TestCancel(t *testing.T) {
	p := start(t, "", "").opened()
	replied := make(chan console.Run, 1)
	go func() {
		defer close(replied)
		replied <- p.run("SELECT 1; SELECT count(*) FROM generate_series(1, 1000000000000); SELECT 3")
	}()
	p.await("some progress", func() bool { return call[float64](p, "GET TAB/progress", nil) > 0 })
	call[console.Catalog](p, "GET console/catalog?tab="+filepath.Base(p.tab), nil) // does not wait
	call[bool](p, "POST TAB/cancel", nil)
	run := <-replied
	p.wantJSON([]any{run.Outcomes[0].Tag, run.Outcomes[1].Failure.Code, run.Skipped}, `["SELECT 1","57014",1]`)
	call[bool](p, "POST TAB/cancel", nil)
	p.result("SELECT 1")
}

func TestExplainChangesNothing(t *testing.T) {
	p := start(t, "", "CREATE TABLE t AS SELECT 1 AS a").opened()
	explain := func(sql string, cursor int, measure string) console.Explanation {
		return call[console.Explanation](p, "POST TAB/explain", console.ExplainRequest{SQL: sql, Cursor: cursor, Measure: measure})
	}
	p.run("PREPARE wipe AS DELETE FROM t")
	for _, rows := range []string{`[["1"]]`, `[["1"],["2"]]`} {
		for _, sql := range []string{"DELETE FROM t", "EXPLAIN ANALYZE UPDATE t SET a = 5", "EXECUTE wipe", "MERGE INTO t USING (SELECT 1 AS b) s ON a = b WHEN MATCHED THEN DELETE", "CREATE TABLE u AS TABLE t"} {
			for _, measure := range []string{"queries", "all"} {
				e := explain(sql, 0, measure)
				if e.Failure != nil || !e.Writes || e.Measured != (measure == "all") || strings.Contains(string(e.Plan), "Actual Rows") != e.Measured {
					t.Errorf("%s, %s: %+v %s", sql, measure, e.Failure, e.Plan)
				}
			}
		}
		e := explain("SELECT '😀'; SELECT b FROM t; DROP TABLE t", 28, "queries")
		p.wantJSON([]int{e.From, e.To, *e.Failure.Position}, "[13,28,20]")
		p.wantJSON(p.result("TABLE t").First.Rows, rows)
		p.run("BEGIN; INSERT INTO t VALUES (2)")
	}
	p.wantJSON(explain("DROP TABLE t", 0, "all").Failure.Code, `"42809"`)
}

func TestWatch(t *testing.T) {
	p := start(t, "", `CREATE TABLE t AS SELECT n FROM generate_series(1, 5000::bigint) n; CREATE MATERIALIZED VIEW "a.b" AS SELECT n + 9007199254740992 AS n FROM t`)
	lines := json.NewDecoder(p.send("POST console/watch", console.Name{Schema: "public", Name: "a.b"}).Body)
	next := func() (news console.News) {
		must(t, lines.Decode(&news))
		return news
	}
	p.wantJSON(next(), `{"rows":5000,"added":0,"removed":0}`)
	p.exec("UPDATE t SET n = -1 WHERE n = 1")
	p.wantJSON(next(), `{"rows":5000,"added":1,"removed":1,"samples":[{"added":false,"row":["9007199254740993"]},{"added":true,"row":["9007199254740991"]}]}`)
	p.exec("DELETE FROM t WHERE n > 1000")
	news := next()
	p.wantJSON([]any{news.Rows, news.Removed, len(news.Samples)}, "[1000,4000,20]")
	p.exec("DROP TABLE t CASCADE")
	var end console.Failure
	must(t, lines.Decode(&end))
	p.wantJSON(end.Code, `"55000"`)
}
