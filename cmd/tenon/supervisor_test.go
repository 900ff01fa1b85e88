package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/cluster/clustertest"
	"github.com/tenondb/tenon/internal/stream/kafkatest"
)

// Each command goes through one broker while messages are on their way, and is looked at through the other.
func TestAnyBrokerControlsASupervisor(t *testing.T) {
	const root = "/druid/indexer/v1/supervisor"
	c := newTestCluster(t, clustertest.StartEtcd(t), "/tenon", "file://"+t.TempDir(), nil)
	kafka, err := kafkatest.StartFake()
	mustNotFail(t, err)
	defer kafka.Close()
	mustNotFail(t, kafka.CreateTopic(t.Context(), "clicks", 1))
	first, second := c.add("first", "broker", "front"), c.add("second", "broker", "front")
	reader := c.add("reader", "data,ingest", "hot")
	spec := `{"type": "kafka", "dataSchema": {"dataSource": "clicks", "timestampSpec": {"column": "t"}, "metricsSpec": [{"type": "count", "name": "n"}]},
		"ioConfig": {"topic": "clicks", "consumerProperties": {"bootstrap.servers": "` + kafka.Address + `"}, "inputFormat": {"type": "json"}}}`
	sent := 0
	for i, step := range [][2]string{{"", `"id":"clicks"`}, {"/clicks/suspend", "SUSPENDED"}, {"/clicks/resume", `"suspended":false`},
		{"/clicks/terminate", "[]"}, {"", `"id":"clicks"`}, {"", `"id":"clicks"`}} {
		reply, err := http.Post("http://"+first.http+root+step[0], "application/json", strings.NewReader(spec))
		mustNotFail(t, err)
		text, err := io.ReadAll(reply.Body)
		mustNotFail(t, errors.Join(err, reply.Body.Close()))
		if got := second.get(root + "?state=true"); reply.StatusCode != http.StatusOK || !strings.Contains(got, step[1]) {
			t.Fatalf("%v: got %s, and then %s", step, text, got)
		}
		for range 20 {
			message := fmt.Sprintf(`{"t": 0, "tags": %s}`, []string{`"a"`, `["b", "a"]`}[min(i, 1)*sent%2])
			mustNotFail(t, kafka.Client.ProduceSync(t.Context(), &kgo.Record{Topic: "clicks", Value: []byte(message)}).FirstErr())
			sent++
		}
		switch i {
		case 2:
			second.await("SELECT sum(n) > 40 FROM clicks", "t")
		case 4:
			reader.stop()
			reader.start()
		}
		first, second = second, first
	}
	first.want(fmt.Sprintf(`SELECT wait_for_offsets('clicks', '{"0": %d}')`, sent), "t")
	second.want("SELECT string_agg(tags::text || n, ' ' ORDER BY tags) FROM clicks", "{a}70 {a,b}50")
}
