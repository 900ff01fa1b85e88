package httpapi

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/stream"
	"github.com/tenondb/tenon/internal/stream/kafkatest"
)

const (
	getSupervisor  = "GET /druid/indexer/v1/supervisor"
	postSupervisor = "POST /druid/indexer/v1/supervisor"
)

// supervisor returns a spec for the topic and table clicks, with more fields for its three parts.
func supervisor(broker, schema, io, tuning string) string {
	return fmt.Sprintf(`{"type":"kafka","spec":{"dataSchema":{"dataSource":"clicks","timestampSpec":{"column":"t"},"metricsSpec":[{"type":"count","name":"n"}]%s},
		"ioConfig":{"topic":"clicks","consumerProperties":{"bootstrap.servers":%q},"inputFormat":{"type":"json"},"useEarliestOffset":true%s},
		"tuningConfig":{"type":"kafka"%s}}}`, schema, broker, io, tuning)
}

func TestSupervisorsAreControlled(t *testing.T) {
	kafka, err := kafkatest.StartFake()
	must(t, err)
	defer kafka.Close()
	must(t, kafka.CreateTopic(t.Context(), "clicks", 2))
	s := start(t, "")
	defer s.stop()
	stream.Start(s.db, nil)
	send := func() {
		for partition := range int32(2) {
			must(t, kafka.Client.ProduceSync(t.Context(), &kgo.Record{Topic: "clicks", Partition: partition, Value: []byte(`{"t":0}`)}).FirstErr())
		}
	}
	wantCount := func(n int) {
		t.Helper()
		ends, err := kafka.Ends(t.Context(), "clicks")
		must(t, err)
		s.exec("SELECT wait_for_offsets('clicks', '" + ends + "')")
		s.wantRows("SELECT n FROM clicks", fmt.Sprintf("[[%d]]", n))
	}
	spec := supervisor(kafka.Address, "", "", "")
	s.want(getSupervisor, "", 200, "[]")
	send()
	s.want(postSupervisor, spec, 200, `{"id":"clicks"}`)
	wantCount(2)
	s.want(getSupervisor, "", 200, `["clicks"]`)
	s.want(getSupervisor+"?state=true", "", 200, `[{"id":"clicks","dataSource":"clicks","state":"RUNNING","detailedState":"RUNNING","healthy":true,"suspended":false}]`)
	s.want(getSupervisor+"?full", "", 200, `"topic":"clicks"`)
	s.want(getSupervisor+"/clicks/status", "", 200, `"latestOffsets":{"0":1,"1":1},"minimumLag":{"0":0,"1":0},"aggregateLag":0,"recentErrors":[]`)
	s.want(getSupervisor+"/clicks/health", "", 200, `{"healthy":true}`)

	s.want(postSupervisor+"/clicks/resume", "", 400, "already running")
	suspended := s.want(postSupervisor+"/clicks/suspend", "", 200, `"suspended":true`)
	send()
	s.want(postSupervisor, suspended, 200, "clicks")
	s.want(getSupervisor+"/clicks/status", "", 200, `"state":"SUSPENDED"`)
	s.wantRows("SELECT n FROM clicks", "[[2]]")
	s.want(postSupervisor+"/clicks/resume", "", 200, `"suspended":false`)
	wantCount(4)
	s.want(postSupervisor+"/clicks/reset", "", 200, `{"id":"clicks"}`)
	wantCount(8)

	offsets := func(text string) string {
		return `{"type":"kafka","partitions":{"type":"end","stream":"clicks","partitionOffsetMap":` + text + "}}"
	}
	s.want(postSupervisor+"/clicks/resetOffsets", offsets(`{"2":0}`), 400, "no partition")
	s.want(postSupervisor+"/clicks/resetOffsets", offsets(`{"1":99}`), 200, "clicks")
	s.await("the failure", func() bool { status, _ := s.call(getSupervisor+"/clicks/health", ""); return status == 503 })
	s.want(getSupervisor+"/clicks/status", "", 200, "partition 1 ends at 2")
	s.want(postSupervisor+"/clicks/resetOffsets", offsets(`{"1":1}`), 200, "clicks")
	wantCount(9)

	s.want(postSupervisor, supervisor(kafka.Address, "", `,"topic":"other"`, ""), 400, "Terminate it first")
	s.want(postSupervisor+"/clicks/terminate", "", 200, `{"id":"clicks"}`)
	for _, route := range []string{getSupervisor + "/clicks", getSupervisor + "/clicks/status", postSupervisor + "/clicks/terminate", postSupervisor + "/clicks/reset"} {
		s.want(route, "", 404, "does not exist")
	}
	send()
	s.want(postSupervisor, spec, 200, "clicks")
	wantCount(11)
	s.want(postSupervisor+"/suspendAll", "", 200, "success")
	s.wantRows("SELECT state FROM sys.subscriptions", `[["disabled"]]`)
	s.want(postSupervisor+"/resumeAll", "", 200, "success")
	s.want(postSupervisor+"/terminateAll", "", 200, "success")
	s.exec("DROP TABLE clicks")
	s.want(postSupervisor, spec, 200, "clicks")
	wantCount(6)
}

// No subscription runs here, so no broker is asked.
func TestSupervisorsRefuse(t *testing.T) {
	s := start(t, "")
	with := func(schema, io, tuning string) string { return supervisor("127.0.0.1", schema, io, tuning) }
	properties := func(more string) string {
		return with("", `,"consumerProperties":{"bootstrap.servers":"127.0.0.1",`+more+"}", "")
	}
	flatten := func(field string) string {
		return with("", `,"inputFormat":{"type":"json","flattenSpec":{"fields":[{"name":"a",`+field+"}]}}", "")
	}
	for want, spec := range map[string]string{
		"kinesis": strings.Replace(with("", "", ""), "kafka", "kinesis", 1), "topic is required": with("", `,"topic":null`, ""),
		"topicPattern": with("", `,"topicPattern":"c.*"`, ""), "lateMessageRejectionPeriod": with("", `,"lateMessageRejectionPeriod":"PT1H"`, ""),
		"resetOffsetAutomatically": with("", "", `,"resetOffsetAutomatically":true`), "maxParseExceptions": with("", "", `,"maxParseExceptions":0`),
		"hyperUnique": with(`,"metricsSpec":[{"type":"hyperUnique","name":"u","fieldName":"x"}]`, "", ""), "parser": with(`,"parser":{"type":"string"}`, "", ""),
		"function": with(`,"transformSpec":{"filter":{"type":"expression","expression":"sqrt(a, b, c)"}}`, "", ""),
		"orc":      with("", `,"inputFormat":{"type":"orc"}`, ""), "jq": flatten(`"type":"jq","expr":".a | length"`), "JSONPath": flatten(`"type":"path","expr":"$.a.length()"`),
		"GSSAPI": properties(`"security.protocol":"SASL_SSL"`), "ssl.keystore.password": properties(`"ssl.keystore.password":"hunter2"`),
		"read_uncommitted": properties(`"isolation.level":"read_uncommitted"`),
		"has no username":  properties(`"security.protocol":"SASL_SSL","sasl.mechanism":"PLAIN","sasl.jaas.config":"m required password='hunter2';"`),
		"descriptor set":   with("", `,"inputFormat":{"type":"protobuf","protoBytesDecoder":{"type":"inline","descriptorString":"AAAA"}}`, ""),
	} {
		if reply := s.want(postSupervisor, spec, 400, want); strings.Contains(reply, "hunter2") {
			t.Error(reply)
		}
	}
	s.want(postSupervisor, with("", `,"inputFormat":{"type":"protobuf","protoBytesDecoder":{"descriptor":"file://`+t.TempDir()+`/a"}}`, ""), 403, "--ingest-dir")
	s.wantRows("SELECT COUNT(*) FROM sys.tables", "[[0]]")

	s.exec("CREATE USER ann; GRANT ALL ON SCHEMA public TO ann; CREATE TABLE t (id int); CREATE SUBSCRIPTION plain CONNECTION 'kafka://127.0.0.1' PUBLICATION p WITH (table = 't')")
	s.want(postSupervisor, with(`,"dataSource":"plain"`, "", ""), 409, "is no supervisor")
	s.want(postSupervisor, with(`,"dataSource":"t"`, "", ""), 400, "time column")
	s.want(postSupervisor+"/plain/terminate", "", 404, "")
	s.want(postSupervisor, with("", "", ""), 200, "")
	for _, route := range []string{postSupervisor, getSupervisor, getSupervisor + "/clicks", postSupervisor + "/clicks/suspend", postSupervisor + "/terminateAll"} {
		s.as("ann").want(route, with("", "", ""), 403, "")
	}
	s.want(getSupervisor, "", 200, `["clicks"]`)
}

func TestTasksFlattenAndKeepArrays(t *testing.T) {
	s := start(t, "")
	const all = "SELECT array_to_string(tags, '+'), city FROM f ORDER BY __time"
	s.ingest(`"dataSource":"f"`, inline(`{"t":1,"tags":"one","city":"Rome"}`), "")
	s.ingest(`"dataSource":"f","transformSpec":{"filter":{"type":"in","dimension":"tags","values":["b","[c]"]}}`,
		inline(`{"t":2,"tags":["b","a"],"user":{"city":"Oslo"}}`, `{"t":3,"tags":"[c]"}`, `{"t":4,"tags":["d"]}`)+
			`,"appendToExisting":true,"inputFormat":{"type":"json","flattenSpec":{"fields":[{"type":"path","name":"city","expr":"$.user.city"}]}}`, "")
	s.wantRows(all, `[["one","Rome"],["a+b","Oslo"],["[c]",null]]`)
	s.wantRows("SELECT COUNT(*) FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = 'f'", "[[3]]")
}
