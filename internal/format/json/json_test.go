package json

import (
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/formattest"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/types"
)

func request(t testing.TB, content string) format.Request {
	return format.Request{Paths: []string{formattest.Save(t, "f.json", content)}}
}

func TestRead(t *testing.T) {
	const two = "a bigint, b text\n1|}\n{\"\n2|NULL"
	for _, c := range []struct{ name, content, want string }{
		{"lines", "\ufeff" + `{"a":1,"b":"}\n{\""}` + "\r\n\n" + `{"a":2}`, two},
		{"array", ` [{"a":1,"b":"}\n{\""} ,` + "\n" + `{"b":null,"a":2}] `, two},
		{"concatenated", `{"a":1,"b":"}\n{\""}{"a":2}`, two},
		{"pretty", "{\n\"a\": [\n{\n},\n{\n}\n]\n}\n{\n\"a\": 2\n}\n", "a jsonb\n[{}, {}]\n2"},
		{"numbers", `{"a":1,"b":1,"c":"007"}{"a":1.234,"b":1e2,"c":"1"}`, "a numeric(18,3), b double precision, c text\n1.000|1|007\n1.234|100|1"},
		{"moments", `{"a":"2024-01-02","b":"2024-01-02T03:04:05+01:00","c":"01/02/2024","d":"2024-01-02"}{"d":""}`,
			"a date, b timestamp with time zone, c text, d text\n2024-01-02|2024-01-02 02:04:05+00|01/02/2024|2024-01-02\nNULL|NULL|NULL|"},
		{"lists", `{"a":[1,null],"b":["x y"],"c":[],"d":[true],"e":[1,"x"],"f":[[1]]}`,
			"a bigint[], b text[], c text[], d boolean[], e jsonb, f jsonb\n{1,NULL}|{\"x y\"}|{}|{t}|[1, \"x\"]|[[1]]"},
		{"mixed", `{"a":1,"b":null}{"a":"1"}`, "a jsonb, b text\n1|NULL\n\"1\"|NULL"},
		{"bad value", "{\"a\":1}\n{\"a\":NaN}\n", "ERROR 22P02: f.json, line 2: invalid JSON"},
		{"cut short", "{\"a\":1}\n{\"a\":", "ERROR 22P02: f.json, line 2: invalid JSON: the text ends inside a value"},
		{"open array", "[{\"a\":1}\n", "ERROR 22P02: f.json, line 2: invalid JSON: the array is not closed"},
		{"no comma", "[{\"a\":1}\n{\"a\":1}]", "ERROR 22P02: f.json, line 2"},
		{"last comma", `[{"a":1},]`, "ERROR 22P02"},
		{"after the array", `[{"a":1}] {"a":2}`, "ERROR 22P02"},
		{"not objects", "[1]", "ERROR 22P04: f.json, line 1: a row must be a JSON object"},
		{"NUL", `{"a":"\u0000"}`, "ERROR 22P05"},
		{"too deep", `{"a":` + strings.Repeat("[", 1100) + strings.Repeat("]", 1100) + "}", "ERROR 54001"},
		{"no rows", "[]", "ERROR 22P04"},
	} {
		t.Run(c.name, func(t *testing.T) { formattest.Check(t, Open, request(t, c.content), c.want) })
	}
}

func TestALateValueOrKeyWidens(t *testing.T) {
	rows := strings.Repeat(`{"a":1,"b":[1],"c":null}`+"\n", 3000)
	sizes := textio.Sizes{Morsel: 1000, Whole: 1000, Sample: 100}
	for late, want := range map[string]string{
		`{"a":1.5}`:   "a numeric(18,1), b bigint[], c text",
		`{"a":"1"}`:   "a jsonb, b bigint[], c text",
		`{"b":[0.5]}`: "a bigint, b numeric(18,1)[], c text",
		`{"c":true}`:  "a bigint, b bigint[], c boolean",
		`{"d":1}`:     "a bigint, b bigint[], c text, d bigint",
	} {
		r := request(t, rows+late+"\n"+rows)
		if table, err := Open(t.Context(), r, sizes); err != nil || !table.Guessed() {
			t.Fatalf("%s: no guess: %v", late, err)
		}
		if got := formattest.Read(t.Context(), Open, r, sizes); !strings.HasPrefix(got, want+"\n") {
			t.Errorf("%s: got %.80s", late, got)
		}
	}
}

func TestASampleThatStartsInsideARowDoesNotCount(t *testing.T) {
	r := request(t, strings.Repeat("{\"a\": [\n{\"inner\": 1}\n], \"b\": \""+strings.Repeat("x", 30)+"\"}\n", 3001))
	got := formattest.Read(t.Context(), Open, r, textio.Sizes{Morsel: 1000, Whole: 1000, Sample: 70})
	if !strings.HasPrefix(got, "a jsonb, b text\n") {
		t.Errorf("got %.80s", got)
	}
}

func TestCopyFrom(t *testing.T) {
	check := func(content, want string) {
		t.Helper()
		r := request(t, content)
		r.Target = []format.Field{{Name: "n", Type: types.Of(types.Int4)}, {Name: "l", Type: types.ArrayOf(types.Of(types.Date))}, {Name: "j", Type: types.Of(types.JSONB)}}
		formattest.Check(t, Open, r, want)
	}
	check(`{"j":"x","N":"7","l":["2024-01-02"]}{}`, "n integer, l date[], j jsonb\n7|{2024-01-02}|\"x\"\nNULL|NULL|NULL")
	check("{}\n{\"n\":1.5}", `ERROR 22P02: f.json, line 2: column "n"`)
	check(`{"m":1}`, `ERROR 22P04: f.json, line 1: column "m"`)
}

func FuzzRead(f *testing.F) {
	f.Add(`[{"a":[1,2.5],"b":"\"]"},{"a":null}]`)
	f.Add("{\"a\":{\n}}\n{\"b\":\"2024-01-02\"}")
	f.Fuzz(func(t *testing.T, content string) { formattest.CheckAnyInput(t, Open, request(t, content)) })
}
