package druid

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// fuzz checks that every request gives either JSON or an error that is the user's. The
// seeds are the lines of one kind in the HTTP port's cases.
func fuzz(f *testing.F, seedKind string, read func(*engine.Session, string) (*Query, error)) {
	const cases = "../httpapi/testdata/"
	file := func(name string) string {
		text, err := os.ReadFile(cases + name)
		if err != nil {
			f.Fatal(err)
		}
		return string(text)
	}
	db := engine.New(engine.Options{Memory: 64 << 20}) // with no access to files
	owner := db.NewSession()
	defer owner.Close()
	if _, err := owner.RunScript(f.Context(), file("setup.sql")+"CREATE USER reader; GRANT SELECT ON SCHEMA public, lookup TO reader", engine.Discard{}); err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(file("sql.cases") + file("native.cases")) {
		if seed, is := strings.CutPrefix(line, seedKind+" "); is {
			f.Add(seed)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := db.NewSessionFor("reader")
		defer s.Close()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var reply bytes.Buffer
		q, err := read(s, text)
		if err == nil {
			err = q.Run(ctx, &reply)
		}
		if err != nil && sqlerr.From(err).Code == sqlerr.InternalError {
			t.Fatal(err, sqlerr.From(err).Detail)
		}
		if err == nil && !json.Valid(reply.Bytes()) {
			t.Fatalf("the reply is %q", reply.Bytes())
		}
	})
}

func FuzzSQL(f *testing.F) {
	fuzz(f, "sql", func(s *engine.Session, sql string) (*Query, error) { return SQL(s, BareSQL(sql)) })
}

const overTrips = `{"dataSource":"trips","intervals":"0000/3000",`

func FuzzNative(f *testing.F) {
	fuzz(f, "native", func(s *engine.Session, body string) (*Query, error) {
		return Native(s, []byte(overTrips+strings.TrimPrefix(body, "{")))
	})
}

func FuzzExpression(f *testing.F) {
	f.Add(`-id ^ 2 + 7 / 2.5e0 % riders >= "Fare" && !isnull(zone) || 'a\u00e9\n' + zone == null`)
	f.Add(`case_searched(like(zone, 'N%'), timestamp_shift(__time, 'P1D', id), cast(substring(zone, 0, -1), 'LONG'))`)
	fuzz(f, "expression", func(s *engine.Session, expression string) (*Query, error) {
		quoted, _ := json.Marshal(expression)
		return Native(s, []byte(overTrips+`"queryType":"scan","virtualColumns":[{"type":"expression","name":"v","expression":`+string(quoted)+"}]}"))
	})
}

// A spec is only read here: nothing polls it.
func FuzzLookupSpec(f *testing.F) {
	f.Add(`"type":"uri","uriPrefix":"file:/data","fileRegex":"a.*","pollPeriod":"PT5M","namespaceParseSpec":{"format":"tsv","columns":["k","v"]}`)
	f.Add(`"type":"jdbc","table":"t","keyColumn":"k","valueColumn":"v","pollPeriod":5,"connectorConfig":{"connectURI":"jdbc:postgresql://h/d?password=p","password":{}}`)
	f.Fuzz(func(t *testing.T, source string) {
		request, err := spec.Parse([]byte(`{"lookupExtractorFactory":{"type":"cachedNamespace","extractionNamespace":{` + source + "}}}"))
		if err != nil {
			return
		}
		specs := Specs{}
		if specs.Add(DefaultTier, "l", request); request.Err() != nil {
			return
		}
		if _, err := json.Marshal(specs); err != nil {
			t.Error(err)
		}
	})
}
