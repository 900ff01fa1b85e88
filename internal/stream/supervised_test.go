package stream

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/druid/ingest"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stream/kafkatest"
)

var supervising = engine.Options{NewFeeder: ingest.NewFeeder}

// supervise submits the supervisor s of the table t, from fields of its dataSchema and ioConfig.
func (s *scene) supervise(schema, io string, allowed ...string) {
	s.Helper()
	dirs, err := ingest.NewDirectories(allowed)
	s.must(err)
	_, err = ingest.SubmitSupervisor(s.ctx, s.session, fmt.Appendf(nil, `{"type": "kafka", "id": "s", "spec": {
		"dataSchema": {"dataSource": "t", "timestampSpec": {"column": "at"}, %s},
		"ioConfig": {"topic": %q, "consumerProperties": {"bootstrap.servers": %q}, %s}}}`, schema, s.topic, s.broker.Address, io), dirs)
	s.must(err)
}

func supervised(t *testing.T) *scene {
	s := onFake(t)
	s.use(engine.New(supervising), nil)
	return s
}

const (
	asJSON     = `"inputFormat": {"type": "json"}`
	noRollup   = `"granularitySpec": {"rollup": false}`
	columnsOfT = "SELECT column_name, udt_name FROM information_schema.columns WHERE table_name = 't' AND column_name <> '__time' ORDER BY ordinal_position"
)

func TestASupervisorRollsUpEachMessageOnce(t *testing.T) {
	onBoth(t, func(s *scene) {
		const schema = `"dimensionsSpec": {"dimensions": ["shop", "tags"]}, "granularitySpec": {"queryGranularity": "hour"}, "metricsSpec": [{"type": "count", "name": "n"},
			{"type": "longSum", "name": "total", "fieldName": "x"}, {"type": "doubleMax", "name": "most", "fieldName": "x"}, {"type": "floatMin", "name": "least", "fieldName": "x"}]`
		dir, random := s.TempDir(), rand.New(rand.NewPCG(1, 2))
		s.use(engine.OpenPath(dir, supervising))
		s.run("CREATE TABLE sent (hour int, shop text, tags text[], x int)")
		s.send(`{"at": 0, "shop": "before the start"}`)
		s.supervise(schema, asJSON)
		s.run("CREATE MATERIALIZED VIEW live AS SELECT sum(n) FROM t")
		var records []*kgo.Record
		var rows []string
		for range 600 {
			hour, shop, tags, x := random.IntN(30), random.IntN(3), random.IntN(3), random.IntN(100)
			records = append(records, &kgo.Record{Topic: s.topic, Partition: random.Int32N(2), Value: fmt.Appendf(nil, `{"at": %d, "shop": %s, "tags": %s, "x": %d}`,
				hour*3600_000+x, []string{`"a"`, "7", "null"}[shop], []string{`"p"`, `["q", "p"]`, "[]"}[tags], x)})
			rows = append(rows, fmt.Sprintf("(%d, %s, %s, %d)", hour, []string{"'a'", "'7'", "NULL"}[shop], []string{"'{p}'", "'{p,q}'", "NULL"}[tags], x))
		}
		s.run("INSERT INTO sent VALUES " + strings.Join(rows, ", "))
		var sending sync.WaitGroup
		defer sending.Wait()
		sending.Go(func() {
			for i := 0; i < len(records); i += 3 {
				if err := s.broker.Client.ProduceSync(s.ctx, records[i:i+3]...).FirstErr(); err != nil {
					s.Error(err)
				}
				time.Sleep(2 * time.Millisecond)
			}
		})
		for round := range 9 {
			time.Sleep(50 * time.Millisecond)
			switch round % 3 {
			case 0:
				s.must(ingest.Control(s.ctx, s.session, "s", ingest.Terminate))
				s.expect("SELECT count(*) FROM sys.subscriptions", "0")
				fallthrough
			case 1:
				s.close()
				s.use(engine.OpenPath(dir, supervising))
			}
			if round%3 != 1 {
				s.supervise(schema, asJSON)
			}
		}
		sending.Wait()
		s.settled("SELECT extract(epoch FROM __time)::int / 3600, shop, tags, n, total, most, least FROM t ORDER BY 1, 2, 3",
			s.run("SELECT hour, shop, tags, count(*), sum(x), max(x), min(x) FROM sent GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"))
		s.expect("TABLE live", "600")
	})
}

func TestASupervisorLogsIn(t *testing.T) {
	t.Parallel()
	s := onReal(t)
	s.use(engine.New(supervising), nil)
	s.send(`{"at": 0, "id": 1}`)
	s.supervise(noRollup, asJSON+fmt.Sprintf(`, "useEarliestOffset": true, "consumerProperties": {"bootstrap.servers": %q, "security.protocol": "SASL_SSL",
		"sasl.mechanism": "SCRAM-SHA-512", "sasl.jaas.config": "a.ScramLoginModule required username='%s' password=\"%s\";",
		"ssl.truststore.type": "PEM", "ssl.truststore.location": %q}`, s.broker.Secure, kafkatest.User, kafkatest.Password, s.broker.Authority))
	s.settled(allIDs, "1")
}

// Each case is run with its messages in one batch, and with each in its own.
func TestSupervisorsMakeRows(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before, schema, format    string
		messages                  []string
		columns, rows, rejections string
	}{
		"flatten": {
			schema: `"timestampSpec": {"column": "when", "format": "posix"}, "dimensionsSpec": {"dimensions": ["id", "city", "last", "big", "zip"]}`,
			format: `"type": "json", "flattenSpec": {"fields": [{"type": "path", "name": "when", "expr": "$.meta['at']"}, {"type": "jq", "name": "city", "expr": ".user.city"},
				{"type": "path", "name": "last", "expr": "$.items[-1].n"}, {"type": "path", "name": "big", "expr": "$.items[?(@.n > 1)].sku"},
				{"type": "tree", "name": "zip", "nodes": ["user", "zip"]}]}`,
			messages: []string{`{"id": 1, "meta": {"at": 1}, "city": "hidden", "user": {"city": "Oslo", "zip": 7}, "items": [{"n": 3, "sku": "z"}, {"n": 1}, {"n": 2, "sku": "<"}]}`,
				`{"id": 2, "meta": {"at": 2}, "city": "hidden", "user": [1], "items": {"n": 1}}`, `{"id": 3, "meta": 5}`, `[]`, `{"id": "\u0000", "meta": {"at": 2}}`},
			columns: "id|text city|text last|text big|_text zip|text", rows: "1|Oslo|2|{<,z}|7 2|NULL|NULL|NULL|NULL", rejections: "2|22007 3|22P04 4|22P05",
		},
		"transform": {
			schema: `"dimensionsSpec": {"dimensions": ["sum", {"type": "double", "name": "half"}, "or", {"type": "long", "name": "flag"}]}, "transformSpec": {
				"transforms": [{"type": "expression", "name": "sum", "expression": "a + b"}, {"type": "expression", "name": "half", "expression": "c / 2"},
					{"type": "expression", "name": "or", "expression": "nvl(d, 'none')"}],
				"filter": {"type": "not", "field": {"type": "selector", "dimension": "kind", "value": "test"}}}`,
			messages: []string{`{"at": 1, "kind": "x", "a": 1, "b": 2, "c": 3, "flag": true}`, `{"at": 2, "kind": ["y", "x"], "a": "1", "b": "2", "c": 3.0, "d": "d", "flag": 5}`,
				`{"at": 3, "kind": "x", "flag": "no"}`, `{"at": 4, "kind": ["x", "test"]}`, `{"at": 5, "kind": "test"}`, `{"at": 6}`, `{"at": 7, "kind": "x", "a": [1]}`},
			columns: "sum|text half|float8 or|text flag|int8", rows: "3|1|none|1 12|1.5|d|5 NULL|NULL|none|NULL", rejections: "6|0A000",
		},
		"multi-value": {
			before: "CREATE TABLE t (__time timestamptz, fixed text) WITH (time_column = '__time'); CREATE VIEW v AS SELECT fixed FROM t",
			schema: `"dimensionsSpec": {"dimensions": ["fixed", "sorted", {"name": "set", "multiValueHandling": "sorted_set"}, {"name": "kept", "multiValueHandling": "ARRAY"},
				{"type": "auto", "name": "declared", "castToType": "ARRAY<STRING>"}]}`,
			messages: []string{`{"at": 1, "fixed": "f", "sorted": "[1]", "set": 1, "declared": "x"}`,
				`{"at": 2, "sorted": ["b", null, "a", "b"], "set": ["b", "a", "b"], "kept": ["b", 1], "declared": []}`, `{"at": 3, "fixed": ["f"]}`, `{"at": 4, "sorted": [], "kept": "k"}`},
			columns: "fixed|text sorted|_text set|_text kept|_text declared|_text",
			rows:    "f|{[1]}|{1}|NULL|{x} NULL|{NULL,a,b,b}|{a,b}|{b,1}|{} NULL|NULL|NULL|{k}|NULL", rejections: "2|42804",
		},
		"all fields": {
			schema: `"dimensionsSpec": {"dimensionExclusions": ["secret"]}`, format: `"type": "json", "flattenSpec": {}`,
			messages: []string{`{"at": 1, "A": 1, "secret": 1, "nested": {}, "none": null}`, `{"at": 2, "a": 1.50, "l": [1]}`, `{"at": 3, "": 1}`},
			columns:  "A|text a|text l|_text", rows: "1|NULL|NULL NULL|1.50|{1}", rejections: "2|22000",
		},
		"types": {
			before: "CREATE TABLE t (__time timestamptz, n bigint) WITH (time_column = '__time')", schema: `"dimensionsSpec": {"useSchemaDiscovery": true}`,
			messages: []string{`{"at": 1, "n": 1, "x": 1, "s": "a", "l": ["b", "a"]}`, `{"at": 2, "x": 1.5, "s": 2}`, `{"at": 3, "n": "many"}`, `{"at": 4, "x": 2, "n": true}`},
			columns:  "n|int8 x|float8 s|text l|_text", rows: "1|1|a|{b,a} NULL|1.5|2|NULL 1|2|NULL|NULL", rejections: "2|42804",
		},
		"no row, no column": {
			schema:   `"transformSpec": {"filter": {"type": "selector", "dimension": "a", "value": "x"}}`,
			messages: []string{`{"at": 1, "a": "x"}`, `{"at": 2, "a": ["y"], "b": 1}`, `{"a": ["x"], "c": 1}`}, columns: "a|text", rows: "x", rejections: "2|22007",
		},
		"tsv": {
			schema: `"timestampSpec": {"column": "at", "format": "d/M/yyyy"}`, format: `"type": "tsv", "columns": ["at", "a", "b"]`,
			messages: []string{"1/2/2031\t\"x\ty\"", "2031-02-01\t\t"}, columns: "a|text b|text", rows: `"x|y"`, rejections: "1|22007",
		},
	} {
		for _, size := range []string{"", "1"} {
			t.Run(name+size, func(t *testing.T) {
				s := supervised(t)
				s.run(c.before)
				s.supervise(noRollup+", "+c.schema, `"inputFormat": {`+cmp.Or(c.format, `"type": "json"`)+"}")
				s.run("ALTER SUBSCRIPTION s SET (batch_size = '" + size + "')")
				s.send(c.messages...)
				s.produce(tombstone("1"))
				s.settled(columnsOfT, c.columns)
				s.expect("SELECT "+s.run("SELECT string_agg(quote_ident(column_name), ', ') FROM ("+columnsOfT+") c")+" FROM t ORDER BY __time", c.rows)
				s.expect(rejections, c.rejections)
			})
		}
	}
}

func TestSupervisorsReadKeysAndHeaders(t *testing.T) {
	s := supervised(t)
	s.supervise(`"timestampSpec": {"column": "kafka.timestamp", "format": "millis"}`, `"inputFormat": {"type": "kafka", "valueFormat": {"type": "json"},
		"headerFormat": {"type": "string"}, "keyFormat": {"type": "tsv", "columns": ["x"]}, "keyColumnName": "k"}`)
	s.produce(&kgo.Record{Key: []byte("a\tb"), Value: []byte(`{"kafka.header.zone": "own"}`), Timestamp: time.UnixMilli(1500),
		Headers: []kgo.RecordHeader{{Key: "env", Value: []byte("dev")}, {Key: "zone", Value: []byte("z")}}})
	s.settled(`SELECT __time, "kafka.topic", "kafka.header.env", "kafka.header.zone", k FROM t`, "1970-01-01 00:00:01.5+00|"+s.topic+"|dev|own|a")
	s.expectError("ALTER SUBSCRIPTION s SET (query = 'SELECT at FROM message')", sqlerr.InvalidParameterValue)
}

func TestSupervisorsReadProtobufAndAvro(t *testing.T) {
	s, dir := supervised(t), t.TempDir()
	const (
		schema   = `"dimensionsSpec": {"dimensions": ["shop_name", "tags", {"type": "long", "name": "cents"}]}`
		protobuf = `"inputFormat": {"type": "protobuf", "flattenSpec": {"fields": [{"type": "path", "name": "cents", "expr": "$.price.cents"}]}, "protoBytesDecoder": {%s}}`
		all      = "SELECT extract(epoch FROM __time)::int, shop_name, tags, cents FROM t ORDER BY 1"
	)
	s.must(os.WriteFile(filepath.Join(dir, "sale.desc"), s.marshal(s.descriptors()), 0o600))
	s.supervise(schema, fmt.Sprintf(protobuf, `"type": "file", "descriptor": "file://`+dir+`/sale.desc", "protoMessageType": "Sale"`), dir)
	s.send(s.sale(`at {seconds: 1} shop_name: "n" tags: ["b", "a"] price {cents: 5}`))
	s.settled(all, "1|n|{a,b}|5")
	s.supervise(strings.Replace(schema, `"shop_name"`, `"shopName"`, 1), fmt.Sprintf(protobuf, `"type": "inline", "descriptorString": "`+s.base64(s.descriptors())+`"`))
	s.send(s.sale(`at {seconds: 2} shop_name: "m"`))
	s.settled(`SELECT max("shopName") FROM t`, "m")

	r := s.serveSchemas(`{"type": "record", "name": "Sale", "fields": [{"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}}, {"name": "cents", "type": "long"}]}`)
	s.supervise(schema+`, "timestampSpec": {"column": "at", "format": "millis"}`, `"inputFormat": {"type": "avro_stream", "avroBytesDecoder": {"type": "schema_registry",
		"url": "`+strings.Replace(r.url, "me:hunter2@", "", 1)+`", "config": {"basic.auth.credentials.source": "USER_INFO", "basic.auth.user.info": "me:hunter2"}}}`)
	s.send(string(r.encode(s, 1, object{"at": time.Unix(3, 0), "cents": 9})))
	s.settled(all, "1|n|{a,b}|5 2|NULL|NULL|NULL 3|NULL|NULL|9")
}
