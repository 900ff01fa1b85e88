package httpapi

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/format/postgres/pgtest"
)

const (
	names     = lookups + "/__default/names"
	allNames  = "SELECT string_agg(k || '=' || v, ' ' ORDER BY k) FROM lookup.names"
	pollState = "SELECT state FROM sys.subscriptions"
)

func polledSpec(version, source string) string {
	return fmt.Sprintf(`{"version":%q,"lookupExtractorFactory":{"type":"cachedNamespace","extractionNamespace":{%s}}}`, version, source)
}

func fileSource(path, parseSpec string) string {
	return fmt.Sprintf(`"type":"uri","uri":"file:%s","pollPeriod":"PT0.01S","namespaceParseSpec":{%s}`, path, parseSpec)
}

func replaceFile(t *testing.T, path, text string) {
	must(t, os.WriteFile(path+".new", []byte(text), 0o600))
	must(t, os.Rename(path+".new", path))
}

func (s site) value(sql string) string {
	s.Helper()
	return strings.TrimSpace(s.want("POST /druid/v2/sql", fmt.Sprintf(`{"query":%q,"resultFormat":"csv"}`, sql), 200, ""))
}

func (s site) wantValue(sql, want string) {
	s.Helper()
	if got := s.value(sql); got != want {
		s.Fatalf("%s: got %s, want %s", sql, got, want)
	}
}

func (s site) awaitValue(sql, want string) {
	s.Helper()
	s.await(sql+" to give "+want, func() bool { return s.value(sql) == want })
}

func TestALookupPollsItsFileAndOutlastsFailures(t *testing.T) {
	dir, path := t.TempDir(), filepath.Join(t.TempDir(), "names")
	s := start(t, dir)
	replaceFile(t, path, `{"a": "1", "b": 2} {"c": null}`)
	spec := polledSpec("a", fileSource(path, `"format":"simpleJson"`))
	s.want("POST "+names, spec, 202, "")
	s.wantValue(allNames, "a=1 b=2")
	s.want("POST "+lookups+"/hot/names", lookupSpec("a", `{}`), 409, "another tier")
	s.want("POST "+lookups+"/hot/names", spec, 202, "")
	s.want("DELETE "+lookups+"/hot/names", "", 202, "")

	replaceFile(t, path, `{"a": "9"} {"b"`)
	s.awaitValue(pollState, "retrying")
	s.stop()
	must(t, os.Remove(path))
	s = start(t, dir)
	s.awaitValue("SELECT count(*) FROM sys.subscriptions WHERE error LIKE '%could not open%'", "1")
	s.wantValue(allNames, "a=1 b=2")
	replaceFile(t, path, `{"b": "3", "d": "4"}`)
	s.awaitValue(allNames, "b=3 d=4")
	s.awaitValue(pollState, "running")
	s.want("GET "+names, "", 200, `"uri":"file:`+path)

	s.exec("CREATE USER ann; GRANT ALL ON SCHEMA lookup TO ann")
	s.as("ann").want("POST "+lookups+"/__default/hers", spec, 403, "polled")
	s.as("ann").want("DELETE "+names, "", 403, "polled")
	s.as("ann").want("GET "+names, "", 200, `{"type":"cachedNamespace"}`)

	s.want("POST "+names, lookupSpec("b", `{"x":"y"}`), 202, "")
	s.wantValue(allNames, "x=y")
	s.wantValue(pollState, "")
	s.want("POST "+names, polledSpec("c", fileSource(path, `"format":"simpleJson"`)), 202, "")
	s.want("DELETE "+names, "", 202, "")
	s.wantValue(pollState, "")
}

func TestPolledFilesOfEachFormat(t *testing.T) {
	s, folder := start(t, ""), t.TempDir()
	for i, c := range []struct{ parseSpec, text string }{
		{`"format":"csv","columns":["key","value"]`, "01,old\n01,\\N\nb,\"2\"\nc,\n"},
		{`"format":"csv","hasHeaderRow":true,"skipHeaderRows":1,"keyColumn":"K","valueColumn":"V"`, "title\nV,x,K\n\\N,,01\n2,,b\n"},
		{`"format":"tsv","delimiter":"|","columns":["x","k","v"],"keyColumn":"k","valueColumn":"v"`, "\"|01|\\N\n|b|2\n"},
		{`"format":"customJson","keyFieldName":"k","valueFieldName":"v"`, `{"k": "01", "v": "\\N"}` + "\n" + `{"v": 2, "k": "b"} {"k": "c"}`},
	} {
		path := filepath.Join(folder, fmt.Sprint(i))
		replaceFile(t, path, c.text)
		s.want("POST "+names, polledSpec("a", fileSource(path, c.parseSpec)), 202, "")
		s.wantValue(allNames, `01=\N b=2`)
		s.want("DELETE "+names, "", 202, "")
	}
	for age, name := range []string{"other", "v1", "v2"} {
		replaceFile(t, filepath.Join(folder, name), `{"file": "`+name+`"}`)
		must(t, os.Chtimes(filepath.Join(folder, name), time.Time{}, time.Now().Add(-time.Duration(age)*time.Hour)))
	}
	s.want("POST "+names, polledSpec("a", `"type":"uri","uriPrefix":"file://`+folder+`","fileRegex":"v\\d","namespaceParseSpec":{"format":"simpleJson"}`), 202, "")
	s.wantValue(allNames, "file=v1")

	good := fileSource(filepath.Join(folder, "v1"), `"format":"simpleJson"`)
	for cause, source := range map[string]string{
		"must be a file": strings.Replace(good, "file:", "hdfs:", 1), "months": strings.Replace(good, "PT0.01S", "P1M", 1),
		"avro": strings.Replace(good, "simpleJson", "avro", 1), "needs columns": strings.Replace(good, "simpleJson", "csv", 1),
		"jdbc:postgresql": `"type":"jdbc","connectorConfig":{"connectURI":"jdbc:mysql://127.0.0.1/x"}`,
	} {
		s.want("POST "+names, polledSpec("b", source), 400, cause)
	}
}

func TestALookupPollsPostgres(t *testing.T) {
	server, s := pgtest.Start(t), start(t, "")
	source := server.NewDatabase(t, `CREATE TABLE names (id int, "Name" text, shown bool); INSERT INTO names VALUES (1, 'a', true), (2, 'b', false), (3, NULL, true)`)
	s.want("POST "+names, polledSpec("a", fmt.Sprintf(`"type":"jdbc","table":"names","keyColumn":"ID","valueColumn":"Name","filter":"shown","pollPeriod":20,
		"connectorConfig":{"connectURI":"jdbc:postgresql://127.0.0.1:%d/%s?ssl=false","user":"postgres","password":%q}`, source.Port, source.Name, pgtest.Password)), 202, "")
	s.wantValue(allNames, "1=a")
	if shown := s.want("GET "+names, "", 200, "connectURI") + s.value("SELECT * FROM sys.subscriptions"); strings.Contains(shown, pgtest.Password) {
		t.Error(shown)
	}
	server.Kill()
	s.awaitValue(pollState, "retrying")
	s.wantValue("SELECT LOOKUP('1', 'names')", "a")
	must(t, server.Resume())
	source.Run(t, "UPDATE names SET shown = NOT shown")
	s.awaitValue(allNames, "2=b")
}
