package decode

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/avro"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

func FuzzMembersAgreeWithTheParser(f *testing.F) {
	for _, seed := range []string{
		`{}`, ` { "a" : -0.5e+3 , "b":[1,{"c":"]\""}],"a long plain key":"é\u00e9\n", "":null,"t":true } `, `{"a":01}`, `{"a":1,}`, `{"a":1.}`, `{"a":-}`,
		`{"a":"\ud800"}`, "{\"a\":\"12345678\x01\"}", "{\"12345678\xff\":1}", `{"a":[}]}`, `{"a":nul}`, `{"a":1}x`, `{"a"`, `{"a":"\`, `[]`, ``,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		members, ok := appendMembers(nil, text)
		if ok != IsObject(text) {
			t.Fatalf("%q: got %t", text, ok)
		} else if !ok {
			return
		}
		var got, want []string
		for _, m := range members {
			got = append(got, jsonb.Unquote(m.QuotedKey(text)), m.Value(text))
		}
		for key, value := range jsonb.Members(text) {
			want = append(want, key, value)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", text, got, want)
		}
	})
}

func FuzzCSVReadsWhatALibraryWrites(f *testing.F) {
	f.Add(`a,"b"`, "\r\n")
	f.Add("", `"`)
	f.Fuzz(func(t *testing.T, a, b string) {
		if types.CheckText(a) != nil || types.CheckText(b) != nil {
			return
		}
		format := newCSVFormat([]string{"A", "B"}, "")
		if out, err := format.appendObject(nil, a); err == nil && !IsObject(string(out)) {
			t.Fatalf("%q gives %s", a, out)
		}
		var record strings.Builder
		var got struct{ A, B string }
		if err := csv.NewWriter(&record).WriteAll([][]string{{a, b}}); err != nil {
			t.Fatal(err)
		}
		out, err := format.appendObject(nil, record.String())
		if err != nil || json.Unmarshal(out, &got) != nil || got.A != a || got.B != b {
			t.Fatalf("%q gives %s, %v", record.String(), out, err)
		}
	})
}

func FuzzAvroGivesJSON(f *testing.F) {
	schema := avro.MustParse(`{"type": "record", "name": "Node", "fields": [{"name": "next", "type": ["null", "Node", "boolean", "float", "double", "string",
		{"type": "long", "logicalType": "timestamp-millis"}, {"type": "int", "logicalType": "date"},
		{"type": "bytes", "logicalType": "decimal", "precision": 60, "scale": 40}, {"type": "fixed", "name": "U", "size": 16, "logicalType": "uuid"},
		{"type": "enum", "name": "E", "symbols": ["a"]}, {"type": "array", "items": "Node"}, {"type": "map", "values": "Node"}]}]}`)
	compiled, err := compileAvro(schema)
	if err != nil {
		f.Fatal(err)
	}
	for branch := range byte(14) {
		for _, rest := range []string{"", "\x00", "\x02a", "\x01\x02\x00\x00", "12345678", strings.Repeat("\x02", 16), strings.Repeat("\x02", 300)} {
			f.Add(append([]byte{2 * branch}, rest...))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if out, err := compiled.appendJSON(nil, data); err == nil && !IsObject(string(out)) {
			t.Fatalf("%q gives %s", data, out)
		}
	})
}

func TestAvroBoundsWhatTakesNoBytes(t *testing.T) {
	compiled, err := compileAvro(avro.MustParse(`{"type": "array", "items": "null"}`))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := compiled.appendJSON(nil, []byte("\xfe\xff\xff\xff\xff\xff\x01\x00")); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Error(err)
	}
}

func TestDecimals(t *testing.T) {
	for _, c := range []struct {
		unscaled string
		scale    int64
		want     string
	}{
		{"", 0, "0"}, {"\xff", 2, "-0.01"}, {"\x00\xff", 1, "25.5"}, {"\x05", -2, "5e2"}, {"\x05", 40, "5e-40"},
		{"\x01" + strings.Repeat("\x00", 8), 1, "1844674407370955161.6"}, {"\xff" + strings.Repeat("\x00", 17), 0, "-87112285931760246646623899502532662132736e0"},
	} {
		if got, err := appendDecimal(nil, []byte(c.unscaled), c.scale); string(got) != c.want || err != nil {
			t.Errorf("%q at scale %d: got %s, %v", c.unscaled, c.scale, got, err)
		}
	}
}

func FuzzChangeEventsGiveObjects(f *testing.F) {
	f.Add([]byte(`{"op": "d", "before": {"id": 1}, "source": {"table": "t"}}`))
	f.Add([]byte(`{"schema": null, "payload": null}`))
	f.Add([]byte(`{"schema": {"fields": [{"field": "after", "fields": [{"field": "a", "items": {"name": "date"}}, {"field": "b", "type": "bytes"},
		{"field": "c", "name": "io.debezium.data.VariableScaleDecimal"}, {"field": "d", "name": "time-millis"}, {"field": "e", "name": "io.debezium.data.Json"}]}]},
		"payload": {"op": "c", "after": {"a": [1], "b": "AA==", "c": {"scale": 1, "value": "AA=="}, "d": 5, "e": " 1"}, "source": {"table": "t"}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, tableField := range []string{"", "table"} {
			d, _ := New(&catalog.Subscription{Format: catalog.DebeziumMessages, TableField: tableField})
			var m Message
			if err := d.Decode(context.Background(), &m, data, data); err == nil && (m.Action == Write || m.Action == Delete) && !IsObject(m.Value) {
				t.Fatalf("%s gives %s", data, m.Value)
			}
		}
	})
}

func TestJSONIsDecodedWithNoAllocation(t *testing.T) {
	d, _ := New(&catalog.Subscription{Format: catalog.JSONMessages, TableField: "table"})
	value, m := []byte(`{"id": 1, "name": "plain text", "price": 1.5, "table": "t"}`), new(Message)
	allocations := testing.AllocsPerRun(1000, func() { _ = d.Decode(context.Background(), m, nil, value) })
	if allocations > 0 || m.Table != "t" || len(m.Members) != 4 {
		t.Errorf("%v allocations for %+v", allocations, m)
	}
}
