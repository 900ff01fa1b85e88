package csv

import (
	"errors"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/formattest"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

var target = []format.Field{{Name: "n", Type: types.Of(types.Int2)}, {Name: "s", Type: types.Of(types.Text)}}

const targetColumns = "n smallint, s text"

func copyRequest(t testing.TB, formatName, content, options string) format.Request {
	r := request(t, content, options)
	r.Format, r.Target = formatName, target
	return r
}

func TestCopyFrom(t *testing.T) {
	for _, c := range []struct{ format, content, options, want string }{
		{"csv", "1,a\n,\n 007 ,\"\"\n", "", "1|a\nNULL|NULL\n7|"},
		{"csv", "1,a\"b,\n\"\"c\"d\n2,\"a\"b\"c\"\n", "", "1|ab,\n\"cd\n2|abc"},
		{"csv", "x\r\n1;'a\\'b'\r\n", `header delimiter=; quote=' escape=\`, "1|a'b"},
		{"csv", "NA,\"NA\"\n1,\n", "null=NA", "NULL|NA\n1|"},
		{"csv", "\"\",\n", "force_null=n force_not_null=s", "NULL|"},
		{"csv", "n,\"s\"\n1,\xe9\n", "header=match encoding=LATIN1", "1|é"},
		{"csv", "n,t\n", "header=match", `ERROR 22P04: f.csv, line 1: column name mismatch in header line field 2: got "t", expected "s"`},
		{"csv", "1,a\n\n", "", `ERROR 22P04: f.csv, line 2: missing data for column "s"`},
		{"csv", "1,a,b\n", "", "ERROR 22P04: f.csv, line 1: extra data after last expected column"},
		{"csv", "1,a\n2,b\r\n", "", "ERROR 22P04: f.csv, line 2: unquoted carriage return found in data"},
		{"csv", "1,\"a\n", "", "ERROR 22P04: f.csv, line 1: unterminated CSV quoted field"},
		{"csv", "1,a\n\"\",b\n", "", `ERROR 22P02: f.csv, line 2: column "n": invalid input syntax for type smallint: ""`},
		{"csv", "1.0,a\n", "", "ERROR 22P02"},
		{"csv", "32768,a\n", "", "ERROR 22003"},
		{"csv", "1,\xe9\n", "", "ERROR 22021: f.csv, line 1"},
		{"csv", "", "delimiter=ab", "ERROR 0A000"},
		{"csv", "", "force_null=x", "ERROR 42P10"},
		{"csv", "", "on_error=ignore", "ERROR 0A000"},
		{"text", "1\ta\\tb\\\\\\101\\x42\\q\\\nc\n\\N\t\\\\N\n2\t\n\\.\n", "", "1|a\tb\\ABq\nc\nNULL|\\N\n2|"},
		{"text", "1|\"a\\|b\n", "delimiter=|", "1|\"a|b"},
		{"text", "1\t\\377\n", "", "ERROR 22021"},
		{"text", "1\ta\\.\n", "", "ERROR 22P04: f.csv, line 1: end-of-copy marker is not alone on its line"},
		{"text", "\\.\n1\ta\n", "", "ERROR 0A000"},
		{"text", "", "quote='", "ERROR 0A000: COPY QUOTE requires CSV mode"},
	} {
		if !strings.HasPrefix(c.want, "ERROR") {
			c.want = targetColumns + "\n" + c.want
		}
		t.Run(c.content, func(t *testing.T) { formattest.Check(t, Open, copyRequest(t, c.format, c.content, c.options), c.want) })
	}
}

func written(t *testing.T, formatName, options string, texts ...types.Value) string {
	var out strings.Builder
	w, err := NewWriter(&out, formatName, target, formattest.Options(options), nil)
	if err != nil {
		t.Fatal(err)
	}
	var ones vector.Vector
	ones.SetConst(target[0].Type, types.Value{Int: 1}, len(texts))
	e := w.NewEncoder()
	_, err = e.Encode(&vector.Batch{Len: len(texts), Columns: []*vector.Vector{&ones, vector.New(target[1].Type, texts...)}})
	if err := errors.Join(err, e.Flush(), w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCopyTo(t *testing.T) {
	values := []types.Value{types.Null, {Str: ""}, {Str: "é\t\"\\,\n"}}
	for _, c := range []struct{ format, options, want string }{
		{"csv", "header", "n,s\n1,\n1,\"\"\n1,\"é\t\"\"\\,\n\"\n"},
		{"csv", `force_quote=* null=- escape=\ encoding=latin1`, "\"1\",-\n\"1\",\"\"\n\"1\",\"\xe9\t\\\"\\\\,\n\"\n"},
		{"text", "", "1\t\\N\n1\t\n1\té\\t\"\\\\,\\n\n"},
		{"text", "delimiter=, header", "n,s\n1,\\N\n1,\n1,é\\t\"\\\\\\,\\n\n"},
	} {
		if got := written(t, c.format, c.options, values...); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.format, c.options, got, c.want)
		}
	}
	if got := written(t, "csv", "header"); got != "n,s\n" {
		t.Errorf("with no rows, got %q", got)
	}
}

func FuzzCopyFrom(f *testing.F) {
	f.Add("1,\"a\"\"\n\"b\r\n")
	f.Add("1\t\\x4\\\n\\7\n\\.\n")
	f.Fuzz(func(t *testing.T, content string) {
		for _, formatName := range []string{"csv", "text"} {
			formattest.CheckAnyInput(t, Open, copyRequest(t, formatName, content, ""))
		}
	})
}

func FuzzRoundTrip(f *testing.F) {
	f.Add("a\"\\.\r\n\t,\\N")
	f.Fuzz(func(t *testing.T, s string) {
		if types.CheckText(s) != nil {
			return
		}
		for _, c := range [][2]string{{"csv", ""}, {"csv", `escape=\`}, {"text", ""}} {
			r := copyRequest(t, c[0], written(t, c[0], c[1], types.Value{Str: s}), c[1])
			if got := formattest.Read(t.Context(), Open, r, textio.UsualSizes); got != targetColumns+"\n1|"+s {
				t.Errorf("%v: got %q", c, got)
			}
		}
	})
}
