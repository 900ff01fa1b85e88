package stream

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestFieldsFillColumns(t *testing.T) {
	s := onFake(t)
	s.run(`CREATE TABLE t (n int GENERATED ALWAYS AS IDENTITY, id int, "fkId" bigint, userid text, price numeric, at timestamptz(0),
		tags text[], doc jsonb, kind text DEFAULT 'plain')`)
	s.send(`{"id": 1, "fkId": 2, "userId": "é\n", "price": 1.5, "at": "2026-01-02T03:04:05.7+01:00", "tags": ["a", null], "doc": {"b":1,"a":[2]}, "extra": {}}`,
		`{"id": "2", "fkid": 9, "userid": "exact", "USERID": "folded", "price": 2.125, "kind": null}`, `{"id": 2}`)
	s.subscribe("table = 't'")
	s.settled("TABLE t", `1|1|2|é`+"\n"+`|1.5|2026-01-02 02:04:06+00|{a,NULL}|{"a": [2], "b": 1}|plain `+
		`2|2|NULL|exact|2.125|NULL|NULL|NULL|NULL 3|2|NULL|NULL|NULL|NULL|NULL|NULL|plain`)
	s.await("SELECT state, lag, messages, rejected, offsets FROM sys.subscriptions", `running|0|3|0|{"0": 3, "1": 0}`)
}

func TestLastMessageOfEachKeyWins(t *testing.T) {
	for _, options := range []string{"", ", batch_size = 7", ", query = $$SELECT (value->>'id')::int, value->>'k' AS k, (value->>'v')::int AS v FROM message$$"} {
		t.Run(options, func(t *testing.T) {
			s, random, model := onFake(t), rand.New(rand.NewPCG(1, 2)), map[string]int{}
			s.run("CREATE TABLE t (id int, k text, v int NOT NULL, PRIMARY KEY (id, k))")
			s.subscribe("table = 't', delete_when = $$value->>'gone' = 'true'$$" + options)
			for range 4 {
				var records []*kgo.Record
				for range 700 {
					id, k, v := 10+random.IntN(40), string(rune('a'+random.IntN(3))), random.IntN(1000)
					key, row := fmt.Sprintf(`{"id": %d, "k": %q`, id, k), fmt.Sprint(id, "|", k)
					r := record(fmt.Sprintf(`%s, "v": %d}`, key, v))
					switch model[row] = v; v % 5 {
					case 0:
						r = tombstone(key + "}")
						delete(model, row)
					case 1:
						r = record(key + `, "gone": true}`)
						delete(model, row)
					}
					r.Partition, records = int32(id%2), append(records, r)
				}
				s.produce(records...)
				var want []string
				for _, row := range slices.Sorted(maps.Keys(model)) {
					want = append(want, fmt.Sprint(row, "|", model[row]))
				}
				s.settled("SELECT * FROM t ORDER BY id, k", strings.Join(want, " "))
			}
			s.expect(rejections, "")
		})
	}
}

func TestOneTopicFeedsManyTables(t *testing.T) {
	s := onFake(t)
	s.run(`CREATE TABLE "A" (id bigint PRIMARY KEY, content text); CREATE VIEW v AS SELECT 1 AS id;
		CREATE TABLE "A_B" (id bigint REFERENCES "A", "fkId" bigint, PRIMARY KEY (id, "fkId"))`)
	message := func(table, crud string, id, fk int) string {
		return fmt.Sprintf(`{"messageType":"A","fkId":%d,"id":%d,"crudType":%q,"content":%q,"table":%q}`, fk, id, crud, crud, table)
	}
	s.send(message("A_B", "create", 1, 2), message("A", "create", 1, 0), message("A_B", "create", 1, 3), message("A", "update", 1, 0),
		message("A_B", "delete", 1, 2), message("a", "create", 1, 0), message("v", "create", 1, 0), `{"id": 5}`,
		message("A", "create", 2, 0), message("A", "delete", 2, 0), message("A", "create", 3, 0), message("A", "create", 4, 0))
	s.produce(tombstone(`{"table": "A", "id": 3}`), tombstone("4"))
	s.subscribe("table_field = 'table', delete_when = $$value->>'crudType' = 'delete'$$")
	s.settled(`SELECT * FROM "A" ORDER BY 1; TABLE "A_B"`, "1|update 4|create 1|3")
	s.expect(rejections, "5|42P01 6|0A000 7|22P04 13|22P04")
}

func TestBadMessagesAreRejectedAlone(t *testing.T) {
	s := onFake(t)
	s.run("CREATE TABLE t (id int PRIMARY KEY, name varchar(3) NOT NULL UNIQUE)")
	s.send(`{"id": 1, "name": "a"}`, `{"id": 2,`, `[1]`, `{"id": "x", "name": "b"}`, `{"id": 3}`, `{"id": 4, "name": "a"}`, `{"id": 5, "name": "long"}`,
		"{\"id\": 6, \"name\": \"\xff\"}", `{"id": 7, "name": "\u0000"}`, `{"id": 8, "name": "c", "divisor": 0}`, ``, `{"id": 9, "name": "d"}`, `{"id": 10, "name": "e"}`)
	s.produce(tombstone("9"), tombstone("nine"), new(kgo.Record))
	s.subscribe("table = 't', delete_when = $$1 / (value->>'divisor')::int > 1$$")
	s.settled(allIDs, "1 10")
	s.expect(rejections, "1|22P02 2|22P04 3|22P02 4|23502 5|23505 6|22001 7|22P02 8|22P05 9|22012 10|22P02 14|22P02 15|22000")
	s.expect(`SELECT subscription, partition, encode(value, 'escape'), size, error FROM sys.rejected_messages WHERE "offset" = 3`,
		`s|0|{"id": "x", "name": "b"}|24|column "id": invalid input syntax for type integer: "x"`)
}

func TestRejectedMessagesAreBounded(t *testing.T) {
	s := onFake(t)
	s.run("CREATE TABLE t (id int, v int NOT NULL)")
	s.subscribe("table = 't', batch_size = 700")
	s.send(append(numbered(1, 2500), strings.Repeat("x", 100_000))...)
	s.settled(`SELECT count(*), min("offset"), max(length(value)), max(size) FROM sys.rejected_messages`, "1000|1501|16384|100000")
	s.expect("SELECT rejected FROM sys.subscriptions", "2501")
}

func TestQueryReshapesAndJoinsOnArrival(t *testing.T) {
	s := onFake(t)
	s.run(`CREATE TABLE parts (id int PRIMARY KEY, price numeric(5, 2)); INSERT INTO parts VALUES (1, 10), (2, 20);
		CREATE TABLE t (id int PRIMARY KEY, price numeric, sent timestamptz, made timestamptz, source text, place text, note text DEFAULT 'none')`)
	s.subscribe(`table = 't', query = $$SELECT p.price, key::int AS id, at AS sent, to_timestamp((value->'meta'->>'ms')::bigint / 1000.0) AS made,
		headers->>'source' AS source, partition || ':' || "offset" AS place
		FROM message m JOIN parts p ON p.id = (m.value->>'part')::int WHERE value->>'skip' IS NULL$$`)
	sale := func(key, value string) *kgo.Record {
		return &kgo.Record{Key: []byte(key), Value: []byte(value), Timestamp: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC), Headers: []kgo.RecordHeader{{Key: "source", Value: []byte("web")}}}
	}
	s.produce(sale("1", `{"part": 1, "meta": {"ms": 1500}}`), sale("2", `{"part": 3}`), sale("3", `{"part": "x"}`), sale("4", `{"part": 1, "skip": 1}`),
		sale("5", `{"part": 2}`), tombstone("5"))
	s.settled("TABLE t", "1|10.00|2100-01-01 00:00:00+00|1970-01-01 00:00:01.5+00|web|0:0|none")
	s.run("UPDATE parts SET price = 11")
	s.produce(sale("6", `{"part": 1}`))
	s.settled("SELECT id, price FROM t ORDER BY 1", "1|10.00 6|11.00")
	s.expect(rejections, "2|22P02")
}

func TestQuerySeesOneMessageAtATime(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT count(*) FROM message":                                                             "1 1 1",
		"SELECT DISTINCT 7 FROM message":                                                           "7 7 7",
		"SELECT e::text::int FROM message, json_array_elements(value) e":                           "1 2 2 3 5",
		"SELECT sum(e::text::int) FROM message, json_array_elements(value) e":                      "3 10 NULL",
		"SELECT e::text::int FROM message, json_array_elements(value) e ORDER BY 1 DESC LIMIT 1":   "2 5",
		`WITH m AS (SELECT "offset" AS o FROM message) SELECT o FROM m UNION ALL SELECT -o FROM m`: "-2 -1 0 0 1 2",
		`SELECT coalesce(k.n, -1) FROM message m LEFT JOIN known k ON k.n = m."offset"`:            "-1 -1 1",
		`SELECT n FROM known WHERE n IN (SELECT "offset" FROM message)`:                            "1",
		`SELECT (SELECT count(*) FROM known WHERE n > "offset") FROM message`:                      "1 1 2",
	} {
		t.Run(query, func(t *testing.T) {
			s := onFake(t)
			s.run("CREATE TABLE t (id bigint); CREATE TABLE known AS SELECT 1 AS n UNION ALL SELECT 9")
			s.send("[1, 2]", "[2, 3, 5]", "[]")
			s.subscribe("table = 't', query = $$" + query + "$$")
			s.settled(allIDs, want)
		})
	}
}

func TestAValueThatIsNotSupportedIsRejectedAlone(t *testing.T) {
	const query = "query = $$SELECT (value->>'id')::int, (value->>'v')::%s::text FROM message$$"
	for name, c := range map[string]struct{ view, options, good, bad, code string }{
		"numeric":     {options: fmt.Sprintf(query, "numeric"), good: "1", bad: "NaN", code: "0A000"},
		"array":       {options: fmt.Sprintf(query, "int[]"), good: "{1}", bad: "{{1},{2}}", code: "0A000"},
		"regclass":    {options: fmt.Sprintf(query, "regclass"), good: "t", bad: "absent", code: "42P01"},
		"delete_when": {options: "delete_when = $$(value->>'v')::interval < '0'$$", good: "1 day", bad: "infinity", code: "0A000"},
		"view":        {view: "CREATE MATERIALIZED VIEW m AS SELECT v::numeric(9, 2) FROM t", options: "format = 'json'", good: "1", bad: "NaN", code: "0A000"},
	} {
		t.Run(name, func(t *testing.T) {
			s := onFake(t)
			s.run("CREATE TABLE t (id int PRIMARY KEY, v text); " + c.view)
			for id, v := range []string{c.good, c.bad, c.good} {
				s.send(fmt.Sprintf(`{"id": %d, "v": %q}`, id, v))
			}
			s.subscribe("table = 't', " + c.options)
			s.settled(allIDs, "0 2")
			s.expect(rejections, "1|"+c.code)
		})
	}
}

func TestAMessageThatFailsALiveViewIsRejectedAlone(t *testing.T) {
	s := onFake(t)
	s.run("CREATE TABLE t (id int PRIMARY KEY); CREATE MATERIALIZED VIEW v AS SELECT id, 12 / (id - 3) AS share FROM t")
	s.send(numbered(1, 5)...)
	s.subscribe("table = 't'")
	s.settled(allIDs+"; SELECT share FROM v ORDER BY id", "1 2 4 5 -6 -12 12 6")
	s.expect(rejections, "2|22012")
}
