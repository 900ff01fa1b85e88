package csv

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/formattest"
	"github.com/tenondb/tenon/internal/format/textio"
)

type readCase struct{ name, content, options, want string }

func request(t testing.TB, content, options string) format.Request {
	return format.Request{Format: "csv", Paths: []string{formattest.Save(t, "f.csv", content)}, Options: formattest.Options(options)}
}

func checkAll(t *testing.T, cases []readCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { formattest.Check(t, Open, request(t, c.content, c.options), c.want) })
	}
}

const (
	plain     = "id,name\n1,Zoë\n2,Bob\n"
	plainRows = "id bigint, name text\n1|Zoë\n2|Bob"
)

func inUTF16(s string, bigEndian bool) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func gzipped(t testing.TB, s string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write([]byte(s)); errors.Join(err, w.Close()) != nil {
		t.Fatal("could not compress")
	}
	return out.String()
}

func TestStorage(t *testing.T) {
	packed := gzipped(t, plain)
	checkAll(t, []readCase{
		{"BOM", "\ufeff" + plain, "", plainRows},
		{"UTF-16LE", inUTF16("\ufeff"+plain, false), "", plainRows},
		{"UTF-16BE", inUTF16("\ufeff"+plain, true), "", plainRows},
		{"UTF-16LE without BOM", inUTF16(plain, false), "", plainRows},
		{"UTF-16BE without BOM", inUTF16(plain, true), "", plainRows},
		{"UTF-16 cut in half a character", inUTF16("\ufeff"+plain, false) + "x", "", "ERROR 22021"},
		{"Windows-1252", "n\xb0,name\n1,Zo\xeb\n2,\x80\n", "", "n° bigint, name text\n1|Zoë\n2|€"},
		{"Cyrillic is not taken for Western", "id,name\n1,\xcc\xee\xf1\xea\xe2\xe0\n", "", "ERROR 22021: f.csv, line 2"},
		{"a named encoding", "id,name\n1,\xcc\xee\xf1\xea\xe2\xe0\n", "encoding=WIN1251", "id bigint, name text\n1|Москва"},
		{"two encodings", plain + "3,Zo\xeb\n", "", "ERROR 22021"},
		{"NUL", plain + "3,a\x00b\n", "", "ERROR 22021: f.csv, line 4: the text holds a NUL byte"},
		{"gzip", packed, "", plainRows},
		{"gzip of UTF-16 with a BOM", gzipped(t, inUTF16("\ufeff"+plain, false)), "", plainRows},
		{"gzip with a BOM", gzipped(t, "\ufeff"+plain), "", plainRows},
		{"truncated gzip", packed[:len(packed)-6], "", `ERROR XX001: "f.csv" is cut short`},
		{"zstd", string(zstd.EncodeTo(nil, []byte(plain))), "", plainRows},
		{"a workbook", "PK\x03\x04", "", `ERROR 22P04: "f.csv" is not text`},
		{"empty", "", "", `ERROR 22P04: "f.csv" has no rows`},
		{"empty, with names", "", "names=a&b", "a text, b text"},
	})
}

func TestDialects(t *testing.T) {
	checkAll(t, []readCase{
		{"CRLF", strings.ReplaceAll(plain, "\n", "\r\n"), "", plainRows},
		{"CR", strings.ReplaceAll(plain, "\n", "\r"), "", plainRows},
		{"no last line end", strings.TrimSpace(plain), "", plainRows},
		{"semicolons", strings.ReplaceAll(plain, ",", ";"), "", plainRows},
		{"tabs", strings.ReplaceAll(plain, ",", "\t"), "", plainRows},
		{"bars", strings.ReplaceAll(plain, ",", "|"), "", plainRows},
		{"Excel's sep line", "sep=:\n" + strings.ReplaceAll(plain, ",", ":"), "", plainRows},
		{"spaces after commas", "id, name\n1, Zoë\n2, \"Bob\"\n", "", plainRows},
		{"empty rows", "\nid,name\n\n1,Zoë\n,\n  \n2,Bob\n,,,\n", "", plainRows},
		{"quotes", "a,b\n1,\"x\r\n\"\"y\"\",z\"\n2,5\" disk\n3,\"\"\n4,\n", "", "a bigint, b text\n1|x\r\n\"y\",z\n2|5\" disk\n3|\n4|NULL"},
		{"backslashes", "a,b\n1,\"x\\\"\n", "", "a bigint, b text\n1|x\\"},
		{"escape", "a,b\n1,\"x\\\",\\\\\"\n", `escape=\`, "a bigint, b text\n1|x\",\\"},
		{"another quote", "a,b\n1,'x,y'\n", "quote='", "a bigint, b text\n1|x,y"},
		{"no quote", "a\tb\n1\t\"Al\" Y\n", "quote=", "a bigint, b text\n1|\"Al\" Y"},
		{"bars inside cells", "1,Up,a|b\n2,Go,c|d\n", "", "column0 bigint, column1 text, column2 text\n1|Up|a|b\n2|Go|c|d"},
		{"decimal commas and no header", "1,5;2,5\n3,5;4,5\n", "", "column0 numeric(18,1), column1 numeric(18,1)\n1.5|2.5\n3.5|4.5"},
		{"one column", "name\nAnn\nBob; Cy\nDi\n", "", "name text\nAnn\nBob; Cy\nDi"},
		{"one column with commas", "name\nLee, Ann\nRay, Bob\n", "", "ERROR 22P04: f.csv, line 2"},
		{"text after a quote", "a,b\n1,\"x\"y\n", "", "ERROR 22P04: f.csv, line 2: text follows the closing quote"},
		{"open quote", plain + "3,\"x\n4,y\n", "", "ERROR 22P04: f.csv, line 4: unterminated CSV quoted field"},
		{"short row", "a,b\r\n1,\"x\r\ny\"\r\n2\r\n3,z\r\n", "", "ERROR 22P04: f.csv, line 4: expected 2 fields but found 1"},
		{"short header", "a,b\n1,2,3\n4,5,6\n", "", "ERROR 22P04: f.csv, line 2: expected 2 fields but found 3"},
		{"short header over text", "a,b\nu,v,w\nx,y,z\n", "", "ERROR 22P04: f.csv, line 2: expected 2 fields but found 3"},
		{"too wide", strings.Repeat("a,", textio.MaxColumns) + "a\n", "", "ERROR 54011"},
		{"unknown option", plain, "heder=true", `ERROR 42601: option "heder" not recognized HINT: Did you mean "header"?`},
		{"an option twice", plain, "sep=, delim=,", "ERROR 42601: conflicting"},
	})
}

func TestHeaders(t *testing.T) {
	checkAll(t, []readCase{
		{"title", "People, as of today, in full\n\n" + plain, "", plainRows},
		{"title with no gap", "People\n" + plain, "", plainRows},
		{"padded title", "People,,\nSaved,2024-01-01,\n,,\na,b,c\n1,2,3\n", "", "a bigint, b bigint, c bigint\n1|2|3"},
		{"skip", "\"open\nx,y\n" + plain, "skip=2", plainRows},
		{"none", "1,a\n2,b\n", "", "column0 bigint, column1 text\n1|a\n2|b"},
		{"none, shown by repeats", "a,Y\nb,Y\nc,Y\n", "", "column0 text, column1 text\na|Y\nb|Y\nc|Y"},
		{"refused", "a,b\nc,d\n", "header=false", "column0 text, column1 text\na|b\nc|d"},
		{"forced", "1,2\n3,4\n", "header=true", "1 bigint, 2 bigint\n3|4"},
		{"years", "land,2019,2020\nx,1,2\n", "", "land text, 2019 bigint, 2020 bigint\nx|1|2"},
		{"none, shown by addresses", "Al,al@a.org\nBo,bo@b.org\n", "", "column0 text, column1 text\nAl|al@a.org\nBo|bo@b.org"},
		{"none, shown by codes", "A1\nB2\nCC\nD4\nE5\n", "", "column0 text\nA1\nB2\nCC\nD4\nE5"},
		{"above codes", "IATA,ICAO\nAAA,AAAA\nBBB,BBBB\nCCC,CCCC\nDDD,DDDD\n", "", "IATA text, ICAO text\nAAA|AAAA\nBBB|BBBB\nCCC|CCCC\nDDD|DDDD"},
		{"doubtful code", "Aruba,AW\nChad,TD\nCuba,CU\nFiji,FJ\nPeru,PE\n", "", "ERROR 22P04"},
		{"doubtful repeat", "al,bo\nbo,cy\nal,di\n", "", "ERROR 22P04"},
		{"doubtful gap", "al,NA\nbo,1\ncy,2\n", "", "ERROR 22P04"},
		{"none, with a gap", "1,n/a\n2,5\n", "", "column0 bigint, column1 text\n1|n/a\n2|5"},
		{"doubtful", "1,five\n2,5\n3,6\n", "", "ERROR 22P04: f.csv, line 1: the first row may be a header or data"},
		{"alone", "a,b\n", "", "a text, b text"},
		{"empty and repeated names", ",a,a,a_1\n1,2,3,4\n", "", "column0 bigint, a bigint, a_2 bigint, a_1 bigint\n1|2|3|4"},
		{"names in place of a header", plain, "names=k", "k bigint, name text\n1|Zoë\n2|Bob"},
		{"names for text without one", "a,b\nc,d\n", "columns=x&y", "x text, y text\na|b\nc|d"},
	})
}

func TestTypesAndOptions(t *testing.T) {
	checkAll(t, []readCase{
		{"nullstr", "a,b\n1,NA\n-,\"NA\"\n", "nullstr=NA&-", "a bigint, b text\n1|NULL\nNULL|NULL"},
		{"a dump's NULL", "a,b\n1,\\N\n\\N,\"\\N\"\n", "", "a bigint, b text\n1|NULL\nNULL|\\N"},
		{"nullstr replaces a dump's NULL", "a,b\n1,\\N\n", "nullstr=", "a bigint, b text\n1|\\N"},
		{"quoted empty number", "a,b\n1,\"\"\n2,3\n", "", "a bigint, b bigint\n1|NULL\n2|3"},
		{"all_varchar", "a,b\n1,\"\"\n", "all_varchar=true", "a text, b text\n1|"},
		{"types by position", "a,b\n007,1.25\n", "types=int&numeric(5,1)", "a integer, b numeric(5,1)\n7|1.3"},
		{"types by name", "a;b\n1;2,5\n", "types=B:double+precision", "a bigint, b double precision\n1|2.5"},
		{"a type that does not fit", "id,name\n1,Bob\n", "types=name:int", `ERROR 22P02: f.csv, line 2: column "name": invalid input syntax`},
		{"a type for no column", plain, "types=nme:int", "ERROR 42703"},
		{"doubtful date", "a,b\n1,03/03/2024\n2,01/02/2024\n", "", `ERROR 22007: f.csv, line 3: column "b": "01/02/2024" may have the day or the month first`},
		{"doubtful declared date", "a,b\n1,01/02/2024\n", "types=b:date", "ERROR 22007"},
		{"dateformat", "a,b\n01/02/2024,03/04/2024 10:00\n", "dateformat=%d/%m/%Y", "a date, b timestamp without time zone\n2024-02-01|2024-04-03 10:00:00"},
		{"compact dateformat", "a,b\n20240201,7\n", "dateformat=%Y%m%d", "a date, b bigint\n2024-02-01|7"},
		{"timestampformat", "a,b\n1.2.24 3:04 +0100,x\n", "timestampformat=%m.%d.%y+%H:%M+%z", "a timestamp with time zone, b text\n2024-01-02 02:04:00+00|x"},
		{"doubtful number", "a;b\n1;7\n2;1.234\n", "", `ERROR 22P02: f.csv, line 3: column "b": "1.234" may have a decimal mark`},
		{"doubtful comma", "a,b\n1,\"1,234\"\n", "", "ERROR 22P02"},
		{"decimal_separator", "a;b\n1;1.234\n", "decimal_separator=,", "a bigint, b bigint\n1|1234"},
		{"settled by another column", "a;b\n1,5;1.234\n", "", "a numeric(18,1), b bigint\n1.5|1234"},
		{"settled by the delimiter", "a,b\n1,1.234\n", "", "a bigint, b numeric(18,3)\n1|1.234"},
		{"lists beside decimal points", "a,b\n1.5,\"1,2\"\n", "", "a numeric(18,1), b text\n1.5|1,2"},
	})
}

func TestSeveralFiles(t *testing.T) {
	first := formattest.Save(t, "a.csv", plain)
	with := func(content string) format.Request {
		return format.Request{Paths: []string{first, formattest.Save(t, "b.csv", content)}}
	}
	formattest.Check(t, Open, with("name;id\nCy;2.5\n"), "id numeric(18,1), name text\n1.0|Zoë\n2.0|Bob\n2.5|Cy")
	formattest.Check(t, Open, with(""), plainRows)
	formattest.Check(t, Open, with("nom,id\nCy,3\n"), "id bigint, name text, nom text\n1|Zoë|NULL\n2|Bob|NULL\n3|NULL|Cy")
	formattest.Check(t, Open, with("3,Cy\n"), "ERROR 42804")
	for _, other := range []string{"id\n3\n", "id,name,age\n3,Cy,4\n"} {
		strict := with(other)
		strict.Strict = true
		formattest.Check(t, Open, strict, "ERROR 42804")
	}
}

var sampling = textio.Sizes{Morsel: 1000, Whole: 1000, Sample: 100}

func TestALateValueWidensItsColumn(t *testing.T) {
	for _, c := range []struct{ usual, late, wantType string }{
		{"12", "1.5", "numeric(18,1)"},
		{"12", "007", "text"},
		{"12", "99999999999999999999", "numeric(38,0)"},
		{"1.5", "1.25", "numeric(18,2)"},
		{"1.5", "1e3", "double precision"},
		{"2024-01-02", "2024-01-02 10:00", "timestamp without time zone"},
		{"2024-01-02", "2024-02-30", "text"},
		{"13/01/2024", "01/13/2024", "text"},
		{"true", "yes", "text"},
		{"", "5", "bigint"},
	} {
		rows := strings.Repeat("\"x\ny\","+c.usual+"\n", 3000)
		r := request(t, "k,v\n"+rows+"z,"+c.late+"\n"+rows, "")
		table, err := Open(t.Context(), r, sampling)
		if err != nil || !table.Guessed() {
			t.Fatalf("%v: no guess: %v", c, err)
		}
		if _, err := formattest.Rows(t.Context(), table); !errors.Is(err, format.ErrGuessFailed) {
			t.Errorf("%v: the scan gave %v", c, err)
		}
		if got := formattest.Read(t.Context(), Open, r, sampling); !strings.HasPrefix(got, "k text, v "+c.wantType+"\n") {
			t.Errorf("%v: got %.80s", c, got)
		}
	}
}

func TestASampleThatStartsInsideAFieldDoesNotCount(t *testing.T) {
	r := request(t, "k,s,n\n"+strings.Repeat("1,\"first line\nsecond, line\",5\n", 3001), "")
	if got := formattest.Read(t.Context(), Open, r, sampling); !strings.HasPrefix(got, "k bigint, s text, n bigint\n") {
		t.Errorf("got %.80s", got)
	}
}

func TestADoubtInTheSampleIsSettledByTheRest(t *testing.T) {
	rows := strings.Repeat("x,01/02/2024\n", 3000)
	got := formattest.Read(t.Context(), Open, request(t, "k,v\n"+rows+"x,13/02/2024\n"+rows, ""), sampling)
	if !strings.HasPrefix(got, "k text, v date\nx|2024-02-01\n") {
		t.Errorf("got %.80s", got)
	}
}

func TestEstimates(t *testing.T) {
	const rows = 200000
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, "%d,%d\n", i, i%7)
	}
	sizes := textio.Sizes{Morsel: 1 << 20, Whole: 1000, Sample: 4000}
	table, err := Open(t.Context(), request(t, text.String(), ""), sizes)
	if err != nil {
		t.Fatal(err)
	}
	s := table.Stats()
	if math.Abs(s.Rows()/rows-1) > 0.1 || math.Abs(s.Distinct(0)/rows-1) > 0.1 || s.Distinct(1) != 7 || s.Sample(0).Len() == 0 {
		t.Errorf("%v rows, with %v and %v distinct", s.Rows(), s.Distinct(0), s.Distinct(1))
	}
}

func TestARecordOverTheLimit(t *testing.T) {
	r := request(t, gzipped(t, plain+strings.Repeat("3,x\n", 40000)+"4,\""+strings.Repeat("x", textio.MaxRecord)), "")
	r.Thorough = true
	if got := formattest.Read(t.Context(), Open, r, textio.UsualSizes); !strings.HasPrefix(got, "ERROR 54000: f.csv, line 40004") {
		t.Errorf("got %.100s", got)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{plain, "T\n\na;b\r\n1,5;\"x\"\"\n\"\r\n", "a, \"b\"\n01/02/2024, 1e5\n", "\xff\xfea\x00", "sep=|\n\xe9|1 234,5\r"} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, content string, backslash bool) {
		r := request(t, content, "")
		if backslash {
			r.Options = formattest.Options(`escape=\`)
		}
		formattest.CheckAnyInput(t, Open, r)
	})
}
