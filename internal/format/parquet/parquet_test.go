package parquet

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	library "github.com/parquet-go/parquet-go"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const sharedData = "../../../../shared/data/"

// readAll returns every value as text, and NULL as an empty one.
func readAll(t testing.TB, path string, bounds ...format.Bound) (rows [][]string, err error) {
	table, err := Open(format.Request{Paths: []string{path}})
	if err != nil {
		return nil, err
	}
	options := format.ScanOptions{Bounds: bounds}
	for i := range table.Fields() {
		options.Fields = append(options.Fields, i)
	}
	scan, err := table.Scan(t.Context(), options)
	if err != nil {
		return nil, err
	}
	for reader := scan.NewReader(); ; {
		if morsel, err := reader.Claim(); morsel < 0 || err != nil {
			return rows, err
		}
		for b, err := reader.Next(); b != nil || err != nil; b, err = reader.Next() {
			if err != nil || len(rows) > 1<<20 {
				return nil, err
			}
			for row := range b.Len {
				texts := make([]string, len(b.Columns))
				for i, v := range b.Columns {
					if value := v.Value(row); !value.Null {
						texts[i] = string(types.AppendText(nil, v.Type(), value, time.UTC))
					}
				}
				rows = append(rows, texts)
			}
		}
	}
}

func mustRead(t *testing.T, path string, bounds ...format.Bound) [][]string {
	t.Helper()
	rows, err := readAll(t, path, bounds...)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestPublicFiles(t *testing.T) {
	index, err := os.ReadFile(sharedData + "README.md")
	if err != nil {
		t.Skipf("%s is absent", sharedData)
	}
	listed := regexp.MustCompile("\\| `(\\S+)\\.parquet` \\| (\\d+)\\D+(\\d+)").FindAllStringSubmatch(string(index), -1)
	if len(listed) < 40 {
		t.Fatalf("the index lists only %d files", len(listed))
	}
	lastRows := map[string]string{
		"int96_from_spark": "290000-12-30 23:00:00", "fixed_length_decimal_legacy": "24.00", "byte_array_decimal": "24.00",
		"float16_nonzeros_and_nans": "2", "concatenated_gzip_members": "513", "hadoop_lz4_compressed": `1593604801 \x646566 7.7`,
	}
	for _, m := range listed {
		t.Run(m[1], func(t *testing.T) {
			rows := mustRead(t, sharedData+"parquet/"+m[1]+".parquet")
			if strconv.Itoa(len(rows)) != m[2] || len(rows) > 0 && strconv.Itoa(len(rows[0])) != m[3] {
				t.Fatalf("%d rows; want %s of %s columns", len(rows), m[2], m[3])
			}
			if want, ok := lastRows[m[1]]; ok && strings.Join(rows[len(rows)-1], " ") != want {
				t.Errorf("the last row is %q, want %q", rows[len(rows)-1], want)
			}
			if text, err := os.ReadFile(sharedData + "parquet/" + m[1] + "_expect.csv"); err == nil {
				if want, err := csv.NewReader(bytes.NewReader(text)).ReadAll(); err != nil || !slices.EqualFunc(rows, want[1:], slices.Equal) {
					t.Errorf("the values differ from the expected ones: %v", err)
				}
			}
		})
	}
}

func TestNestedValuesFromAnotherWriter(t *testing.T) {
	type point struct {
		X    int32    `parquet:"x"`
		Tags []string `parquet:"tags,list"`
	}
	type row struct {
		List     []int64          `parquet:"list,list"`
		Repeated []string         `parquet:"repeated"`
		Point    *point           `parquet:"point,optional"`
		Points   []point          `parquet:"points,list"`
		Map      map[int32]string `parquet:"map"`
	}
	path := filepath.Join(t.TempDir(), "nested.parquet")
	full := row{[]int64{1, 2}, []string{"a", "b c"}, &point{1, []string{"t"}}, []point{{2, nil}, {3, []string{"u", "v"}}}, map[int32]string{7: "x"}}
	if err := library.WriteFile(path, []row{full, {}, full}); err != nil {
		t.Fatal(err)
	}
	text := []string{"{1,2}", `{a,"b c"}`, `{"x": 1, "tags": ["t"]}`, `[{"x": 2, "tags": []}, {"x": 3, "tags": ["u", "v"]}]`, `{"7": "x"}`}
	if got := mustRead(t, path); !slices.EqualFunc(got, [][]string{text, {"{}", "{}", "", "[]", "{}"}, text}, slices.Equal) {
		t.Errorf("got %q", got)
	}
}

func write(t testing.TB, codec string, batches ...*vector.Batch) []byte {
	var fields []format.Field
	for i, v := range batches[0].Columns {
		fields = append(fields, format.Field{Name: "c" + strconv.Itoa(i), Type: v.Type()})
	}
	var out bytes.Buffer
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	w, err := NewWriter(&out, fields, []format.Option{{Name: "compression", Values: []string{codec}}})
	check(err)
	encoder := w.NewEncoder()
	for _, b := range batches {
		_, err := encoder.Encode(b)
		check(err)
		check(encoder.Flush())
	}
	check(w.Close())
	return out.Bytes()
}

func save(t testing.TB, data []byte) string {
	path := filepath.Join(t.TempDir(), "t.parquet")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func everyType(t testing.TB) (b *vector.Batch, texts []string) {
	b = &vector.Batch{Len: 2}
	for _, c := range []struct {
		typ  types.Type
		text string
	}{
		{types.Of(types.Bool), "t"}, {types.Of(types.Int2), "-32768"}, {types.Of(types.Int4), "7"}, {types.Of(types.Int8), "-9223372036854775808"},
		{types.Of(types.Float4), "0.1"}, {types.Of(types.Float8), "NaN"}, {types.Decimal(9, 2), "-1.50"}, {types.Decimal(38, 3), "-12345678901234567890123456789.001"},
		{types.Of(types.Text), "é"}, {types.Of(types.Bytea), `\x00ff`}, {types.Of(types.UUID), "f0000000-0000-0000-0000-000000000001"},
		{types.Of(types.Date), "-infinity"}, {types.Of(types.Time), "01:02:03.5"}, {types.Of(types.Timestamp), "1969-12-31 23:59:59.999999"},
		{types.Of(types.Timestamptz), "2024-02-29 00:00:00+00"}, {types.Of(types.Interval), "1 mon 2 days 00:00:03"}, {types.Of(types.JSONB), `{"a": [1]}`},
		{types.ArrayOf(types.Of(types.Int4)), "{1,NULL,3}"}, {types.ArrayOf(types.Of(types.Text)), "{}"},
	} {
		value, err := types.Parse(c.typ, c.text, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		b.Columns, texts = append(b.Columns, vector.New(c.typ, types.Null, value)), append(texts, c.text)
	}
	return b, texts
}

func TestEveryTypeSurvivesEveryCodec(t *testing.T) {
	b, texts := everyType(t)
	for codec := range writtenCodecs {
		if got := mustRead(t, save(t, write(t, codec, b))); !slices.EqualFunc(got, [][]string{make([]string, len(texts)), texts}, slices.Equal) {
			t.Errorf("%s: got %q", codec, got)
		}
	}
}

func TestRowGroupsOutsideTheBoundsAreSkipped(t *testing.T) {
	var batches []*vector.Batch
	for n := range int64(150) {
		b := vector.NewBatch(1)
		b.Len = 2000
		b.Columns[0].SetConst(types.Of(types.Int8), types.Value{Int: n}, b.Len)
		batches = append(batches, b)
	}
	rows := mustRead(t, save(t, write(t, "snappy", batches...)), format.Bound{Min: types.Value{Int: 50}, Max: types.Value{Int: 99}})
	if len(rows) != groupRows || rows[0][0] != "50" {
		t.Errorf("read %d rows, from %s", len(rows), rows[0])
	}
}

func TestDamageIsNamed(t *testing.T) {
	b, _ := everyType(t)
	data := write(t, "none", b)
	if _, err := readAll(t, save(t, data[:len(data)-9])); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("a cut file gave %v", err)
	}
	data[bytes.Index(data, []byte("é"))] = 'x'
	if _, err := readAll(t, save(t, data)); err == nil || !strings.Contains(err.Error(), `row group 1, column "c8": a page fails its checksum`) {
		t.Errorf("a changed byte gave %v", err)
	}
}

func FuzzRead(f *testing.F) {
	b, _ := everyType(f)
	f.Add(write(f, "none", b))
	f.Add(write(f, "snappy", b))
	f.Fuzz(func(t *testing.T, data []byte) {
		path := save(t, data)
		if _, err := readAll(t, path); err != nil && !strings.Contains(err.Error(), filepath.Base(path)) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
