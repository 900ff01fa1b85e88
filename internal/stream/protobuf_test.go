package stream

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/tenondb/tenon/internal/format/protobuf"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func (s *scene) marshal(m proto.Message) []byte {
	data, err := proto.Marshal(m)
	s.must(err)
	return data
}

func (s *scene) base64(m proto.Message) string {
	return base64.StdEncoding.EncodeToString(s.marshal(m))
}

func (s *scene) descriptors() *descriptorpb.FileDescriptorSet {
	text, err := os.ReadFile("../format/protobuf/testdata/sale.txtpb")
	s.must(err)
	set := new(descriptorpb.FileDescriptorSet)
	s.must(prototext.Unmarshal(text, set))
	return set
}

func (s *scene) sale(text string) string {
	t, err := protobuf.Find(s.marshal(s.descriptors()), "Sale")
	s.must(err)
	m := dynamicpb.NewMessage(t)
	s.must(prototext.Unmarshal([]byte(text), m))
	return string(s.marshal(m))
}

func TestProtobuf(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.run("CREATE TABLE t (id bigint PRIMARY KEY, shop_name text, at timestamptz, tags text[], price jsonb, size text, raw bytea, weight float8, took interval, stock int)")
		options := "table = 't', format = 'protobuf', descriptor_set = '" + s.base64(s.descriptors()) + "'"
		for _, wrong := range []string{"table = 't', format = 'protobuf'", options + ", message_type = 'None'", options + ", schema_registry = 'http://127.0.0.1'",
			strings.Replace(options, "protobuf", "json", 1), "table = 't', format = 'protobuf', descriptor_set = 'sale.desc'", "table = 't', message_type = 'Sale'"} {
			s.expectError(s.creation(wrong+", enabled = false"), sqlerr.InvalidParameterValue)
		}
		s.subscribe(options + ", message_type = 'shop.Sale'")
		s.send(s.sale(`id: 9007199254740993 shop_name: "n" at {seconds: 86400 nanos: 1000} tags: ["b", "a"] price {cents: 5} size: L raw: "\377" weight: nan
			took {seconds: 90 nanos: 500000000} stock {value: 3}`), "", "\x12\x05a", s.sale("id: 18446744073709551615"), s.sale("id: 2"))
		s.produce(tombstone("2"))
		s.settled("SELECT * FROM t ORDER BY 1", `0||NULL|{}|NULL|S|\x|0|NULL|NULL `+
			`9007199254740993|n|1970-01-02 00:00:00.000001+00|{b,a}|{"cents": 5, "currency": "EUR"}|L|\xff|NaN|00:01:30.5|3`)
		s.expect(rejections, "2|22P04 3|22003")
	})
}

func TestProtobufWithARegistry(t *testing.T) {
	s := onFake(t)
	var serializes atomic.Bool
	files := s.descriptors().File
	money, sale := s.base64(files[0]), s.base64(files[1])
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const reply = `{"schemaType": "PROTOBUF", "schema": %q, "references": [%s]}`
		switch {
		case !serializes.Load() || r.URL.Query().Get("format") != "serialized":
			_, _ = fmt.Fprintf(w, reply, `syntax = "proto3";`, "")
		case r.URL.Path == "/subjects/money/versions/2":
			_, _ = fmt.Fprintf(w, reply, money, "")
		case r.URL.Path == "/schemas/ids/1":
			_, _ = fmt.Fprintf(w, reply, sale, `{"name": "money.proto", "subject": "money", "version": 2}`)
		case r.URL.Path == "/schemas/ids/2":
			_, _ = fmt.Fprint(w, `{"schema": "\"long\""}`)
		default:
			http.Error(w, `{"error_code": 40403, "message": "Schema not found"}`, http.StatusNotFound)
		}
	}))
	s.Cleanup(server.Close)
	s.run("CREATE TABLE t (id bigint PRIMARY KEY, price jsonb)")
	s.subscribe("table = 't', format = 'protobuf', schema_registry = '" + server.URL + "'")
	const id, first, nested = "\x00\x00\x00\x00\x01", "\x00", "\x04\x00\x00"
	s.send(id+first+s.sale("id: 1 price {cents: 5}"), id+"\x02\x00"+s.sale("id: 2"), id+nested+s.sale("id: 3 price {}"),
		id, id+"\x02\x02", id+"\x04\x00\x02", "\x00\x00\x00\x00\x02\x00", "\x00\x00\x00\x00\x09\x00", s.sale("id: 4"))
	s.produce(&kgo.Record{Key: []byte(id + nested + s.sale("id: 2"))})
	s.await("SELECT state, rejected, error LIKE '%format=serialized%' FROM sys.subscriptions", "retrying|0|t")
	serializes.Store(true)
	s.settled("SELECT id, price->>'cents' FROM t ORDER BY 1", "1|5 3|NULL")
	s.expect(rejections, "3|22P04 4|22P04 5|22P04 6|22P04 7|22P04 8|22P04")
}
