package stream

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
)

func TestCSV(t *testing.T) {
	s := onFake(t)
	s.run("CREATE TABLE t (id int PRIMARY KEY, name text, tags int[], doc jsonb)")
	s.subscribe("table = 't', format = 'csv', delimiter = ';', delete_when = $$value->>'name' = 'gone'$$")
	s.send(`1;"a;""b""";{1,2};"{""k"": 1}"`+"\r\n", `2;"";;`, `3;;;`, `4;x`, `5;x;;;`, `6;"x;;`, `7;x;{;`, `8;x;;`, `8;gone;;`)
	s.settled("SELECT * FROM t ORDER BY 1", `1|a;"b"|{1,2}|{"k": 1} 2||NULL|NULL 3|NULL|NULL|NULL`)
	s.expect(rejections, "3|22P04 4|22P04 5|22P04 6|22P02")
}

// A registry serves schemas as Confluent's does. Their ids count from 1.
type registry struct {
	schemas []string
	down    atomic.Bool
	url     string
}

const moneySchema = `{"type": "fixed", "name": "shop.Money", "size": 12, "logicalType": "decimal", "precision": 20, "scale": 2}`

func (s *scene) serveSchemas(schemas ...string) *registry {
	r := &registry{schemas: schemas}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var id int
		_, _ = fmt.Sscanf(request.URL.Path, "/schemas/ids/%d", &id)
		user, password, _ := request.BasicAuth()
		switch {
		case r.down.Load() || user != "me" || password != "hunter2":
			w.WriteHeader(http.StatusServiceUnavailable)
		case request.URL.Path == "/subjects/money/versions/1":
			_ = json.NewEncoder(w).Encode(map[string]string{"schema": moneySchema})
		case id > math.MaxInt32:
			http.NotFound(w, request)
		case id < 1 || id > len(schemas):
			http.Error(w, `{"error_code": 40403, "message": "Schema not found"}`, http.StatusNotFound)
		default:
			text, _ := json.Marshal(schemas[id-1])
			_, _ = fmt.Fprintf(w, `{"schema": %s, "references": [{"name": "shop.Money", "subject": "money", "version": 1}]}`, text)
		}
	}))
	s.Cleanup(server.Close)
	r.url = strings.Replace(server.URL, "://", "://me:hunter2@", 1)
	return r
}

type object = map[string]any

func (r *registry) encode(s *scene, id byte, value any) []byte {
	s.Helper()
	var cache avro.SchemaCache
	_, err := cache.Parse(moneySchema)
	s.must(err)
	schema, err := cache.Parse(r.schemas[id-1])
	s.must(err)
	data, err := schema.AppendEncode([]byte{0, 0, 0, 0, id}, value)
	s.must(err)
	return data
}

func TestAvro(t *testing.T) {
	s := onFake(t)
	r := s.serveSchemas(`"long"`, `{"type": "record", "name": "Sale", "namespace": "shop", "fields": [{"name": "id", "type": "long"}]}`,
		`{"type": "record", "name": "Sale", "namespace": "shop", "fields": [{"name": "id", "type": "long"},
		{"name": "price", "type": "Money"}, {"name": "cost", "type": ["null", "shop.Money"]}, {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
		{"name": "day", "type": {"type": "int", "logicalType": "date"}}, {"name": "tags", "type": {"type": "array", "items": "string"}},
		{"name": "raw", "type": "bytes"}, {"name": "size", "type": {"type": "enum", "name": "Size", "symbols": ["S", "L"]}},
		{"name": "more", "type": {"type": "map", "values": "double"}}]}`)
	s.run("CREATE TABLE t (id bigint PRIMARY KEY, price numeric(20, 2), cost numeric, at timestamptz, day date, tags text[], raw bytea, size text, more jsonb)")
	r.down.Store(true)
	s.subscribe("table = 't', format = 'avro', schema_registry = '" + r.url + "'")
	at := time.Date(2026, 3, 4, 5, 6, 7, 8e6, time.UTC)
	full := r.encode(s, 3, object{"id": 1, "price": big.NewRat(-1234, 100), "cost": nil, "at": at, "day": at, "tags": []string{"a", "b"},
		"raw": []byte{0, 255}, "size": "L", "more": map[string]float64{"x": 1.5}})
	s.produce(&kgo.Record{Key: make([]byte, 8), Value: full}, &kgo.Record{Value: r.encode(s, 2, object{"id": 2})}, &kgo.Record{Value: r.encode(s, 2, object{"id": 3})},
		&kgo.Record{Key: r.encode(s, 1, 3)}, record("{}"), record("\x00\x00\x00\x00\x09"), &kgo.Record{Value: full[:len(full)-3]}, record("\x00\xff\x00\x00\x01"))
	s.await("SELECT state, rejected, strpos(error || schema_registry, 'hunter2') FROM sys.subscriptions", "retrying|0|0")
	r.down.Store(false)
	s.settled("SELECT * FROM t ORDER BY 1", `1|-12.34|NULL|2026-03-04 05:06:07.008+00|2026-03-04|{a,b}|\x00ff|L|{"x": 1.5} 2`+strings.Repeat("|NULL", 8))
	s.expect(rejections, "4|22P04 5|22P04 6|22P04 7|22P04")
	s.await(state, "running")
}

func changeEvent(op, before, after string) string {
	return fmt.Sprintf(`{"before": %s, "after": %s, "source": {"table": "t"}, "op": %q, "ts_ms": 1}`, before, after, op)
}

func TestDebezium(t *testing.T) {
	for _, target := range []string{"table = 't'", "table_field = 'table'"} {
		t.Run(target, func(t *testing.T) {
			s := onFake(t)
			s.run("CREATE TABLE t (id int PRIMARY KEY, name text NOT NULL)")
			s.send(changeEvent("r", "null", `{"id": 1, "name": "old"}`), changeEvent("t", "null", "null"),
				changeEvent("c", "null", `{"id": 2, "name": "b"}`), changeEvent("c", "null", `{"id": 3, "name": "c"}`),
				changeEvent("u", `{"id": 2}`, `{"id": 2, "name": "new"}`), changeEvent("d", `{"id": 3, "name": null}`, "null"), changeEvent("m", "null", "null"),
				`{"id": 4}`, changeEvent("d", "null", "null"), changeEvent("u", "null", `{"id": 2, "name": "__debezium_unavailable_value"}`))
			s.produce(tombstone(`{"id": 3}`))
			s.subscribe(target + ", format = 'debezium'")
			s.settled("TABLE t", "2|new")
			s.expect(rejections, "7|22P04 8|22P04 9|22P04")
		})
	}
}

func TestDebeziumInfiniteTimestamps(t *testing.T) {
	s := onFake(t)
	s.run("CREATE TABLE t (since timestamp PRIMARY KEY, until timestamp)")
	s.subscribe("table = 't', format = 'debezium'")
	s.send(`{"schema": {"fields": [{"field": "after", "fields": [
		{"name": "io.debezium.time.Timestamp", "field": "since"}, {"name": "io.debezium.time.MicroTimestamp", "field": "until"}]}]},
		"payload": ` + changeEvent("c", "null", `{"since": -9223372036832400000, "until": 9223372036825200000}`) + "}")
	s.settled("TABLE t", "-infinity|infinity")
}

func TestDebeziumIsFilteredByDeleteWhen(t *testing.T) {
	s := onFake(t)
	s.run("CREATE TABLE t (id int PRIMARY KEY)")
	s.subscribe("table = 't', format = 'debezium', delete_when = $$value->>'state' <> 'open'$$, query = $$SELECT (value->>'id')::int FROM message$$")
	for id := range 3 {
		s.send(changeEvent("c", "null", fmt.Sprintf(`{"id": %d, "state": "open"}`, id)))
	}
	s.send(changeEvent("u", "null", `{"id": 0, "state": "shut"}`), changeEvent("d", `{"id": 1}`, "null"))
	s.settled(allIDs, "2")
}

func TestDebeziumSchemasGiveTypes(t *testing.T) {
	const table = "CREATE TABLE t (day date PRIMARY KEY, at timestamp, price numeric(9, 2), ratio numeric, doc jsonb)"
	const want = `2022-01-08|2022-01-08 00:00:00.000001|-1.28|0.258|{"a": 1}`
	t.Run("json", func(t *testing.T) {
		s := onFake(t)
		s.run(table)
		s.subscribe("table = 't', format = 'debezium'")
		const day = `{"type": "int32", "name": "io.debezium.time.Date", "field": "day"}`
		event := func(row string) string {
			return `{"schema": {"type": "struct", "fields": [{"type": "struct", "field": "after", "fields": [` + day + `,
				{"type": "int64", "name": "io.debezium.time.MicroTimestamp", "field": "at"},
				{"type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}, "field": "price"},
				{"type": "struct", "name": "io.debezium.data.VariableScaleDecimal", "field": "ratio"},
				{"type": "string", "name": "io.debezium.data.Json", "field": "doc"}]}]}, "payload": ` + changeEvent("c", "null", row) + "}"
		}
		s.send(event(`{"day": 19000, "at": 1641600000000001, "price": "gA==", "ratio": {"scale": 3, "value": "AQI="}, "doc": "{\"a\":1}"}`), event(`{"day": 1}`))
		s.produce(tombstone(`{"schema": {"type": "struct", "fields": [` + day + `]}, "payload": {"day": 1}}`))
		s.settled("TABLE t", want)
	})
	t.Run("avro", func(t *testing.T) {
		s := onFake(t)
		r := s.serveSchemas(`{"type": "record", "name": "Envelope", "namespace": "db.t", "fields": [
			{"name": "before", "type": ["null", {"type": "record", "name": "Value", "fields": [
				{"name": "day", "type": {"type": "int", "connect.name": "io.debezium.time.Date"}},
				{"name": "at", "type": {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}},
				{"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
				{"name": "ratio", "type": {"type": "record", "name": "V", "connect.name": "io.debezium.data.VariableScaleDecimal",
					"fields": [{"name": "scale", "type": "int"}, {"name": "value", "type": "bytes"}]}},
				{"name": "doc", "type": {"type": "string", "connect.name": "io.debezium.data.Json"}}]}]},
			{"name": "after", "type": ["null", "Value"]}, {"name": "op", "type": "string"}]}`)
		s.run(table)
		s.subscribe("table = 't', format = 'debezium', schema_registry = '" + r.url + "'")
		row := object{"day": 19000, "at": 1641600000000001, "price": big.NewRat(-128, 100), "ratio": object{"scale": 3, "value": []byte{1, 2}}, "doc": `{"a":1}`}
		s.produce(&kgo.Record{Value: r.encode(s, 1, object{"before": nil, "after": row, "op": "c"})})
		s.settled("TABLE t", want)
	})
}
