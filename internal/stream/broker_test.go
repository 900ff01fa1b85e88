package stream

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stream/kafkatest"
	"github.com/tenondb/tenon/internal/testneeds"
)

func TestStart(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.run("CREATE TABLE t (id int)")
		for id := range 4 {
			r := record(numbered(id, id)[0])
			r.Timestamp = time.Now().Add(time.Duration(id-4) * time.Hour)
			s.produce(r)
		}
		s.subscribe("table = 't', start = 'latest'")
		s.send(`{"id": 4}`)
		s.settled(allIDs, "4")
		for start, want := range map[string]string{
			"earliest": "0 1 2 3 4", `{"0": 3}`: "3 4", time.Now().Add(-150 * time.Minute).Format(time.RFC3339): "2 3 4", "2999-01-01": "",
		} {
			s.run("TRUNCATE t; ALTER SUBSCRIPTION s SET (start = '" + start + "')")
			s.settled(allIDs, want)
		}
		s.run(`ALTER SUBSCRIPTION s SET (start = '{"0": 6}')`)
		s.await(state, "stopped")
	})
}

func TestTopicAndPartitionsMayComeLater(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.topic += "later"
		s.run("CREATE TABLE t (id int)")
		s.subscribe("table = 't', start = 'latest'")
		s.await(state, "retrying")
		s.must(s.broker.CreateTopic(s.ctx, s.topic, 1))
		s.send(`{"id": 1}`)
		s.settled(allIDs, "1")
		_, err := s.broker.Admin.UpdatePartitions(s.ctx, 3, s.topic)
		s.must(err)
		for produced := false; !produced; time.Sleep(20 * time.Millisecond) {
			s.broker.Client.ForceMetadataRefresh()
			produced = s.broker.Client.ProduceSync(s.ctx, &kgo.Record{Topic: s.topic, Partition: 2, Value: []byte(`{"id": 2}`)}).FirstErr() == nil
			s.must(s.ctx.Err())
		}
		s.await(allIDs, "1 2")
	})
}

func TestOnlyCommittedTransactionsAreRead(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.run("CREATE TABLE t (id int)")
		s.subscribe("table = 't'")
		producer, err := s.broker.NewClient(kgo.TransactionalID(s.topic), kgo.DefaultProduceTopic(s.topic))
		s.must(err)
		defer producer.Close()
		for id, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
			s.must(producer.BeginTransaction())
			s.must(producer.ProduceSync(s.ctx, record(numbered(id, id)[0])).FirstErr())
			s.must(producer.EndTransaction(s.ctx, end))
			s.expect(fmt.Sprintf(`SELECT wait_for_offsets('s', '{"0": %d}')`, 2*id+2), "t") // the marker has an offset
		}
		s.expect(allIDs, "1")
		s.await("SELECT lag, messages FROM sys.subscriptions", "0|1")
		s.run("TRUNCATE t; ALTER SUBSCRIPTION s SET (start = 'earliest')")
		s.settled(allIDs, "1")
	})
}

func (s *scene) removeBefore(offset int64) {
	var before kadm.Offsets
	before.AddOffset(s.topic, 0, offset, -1)
	removed, err := s.broker.Admin.DeleteRecords(s.ctx, before)
	s.must(err)
	s.must(removed.Error())
}

func TestRemovedOffsetsStopTheSubscription(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.run("CREATE TABLE t (id int)")
		s.subscribe("table = 't'")
		s.send(numbered(0, 1)...)
		s.settled(allIDs, "0 1")
		s.run("ALTER SUBSCRIPTION s DISABLE")
		s.send(numbered(2, 5)...)
		s.removeBefore(4)
		s.run("ALTER SUBSCRIPTION s ENABLE")
		s.expectError(s.waiting(), sqlerr.ObjectNotInPrerequisiteState)
		s.expect("SELECT state, split_part(error, ';', 1) FROM sys.subscriptions", "stopped|offsets 2 to 3 of partition 0 were removed before they were read")
		s.run("ALTER SUBSCRIPTION s SET (start = 'earliest')")
		s.settled(allIDs, "0 1 4 5")
	})
}

func TestOffsetsRemovedUnderARunningReaderStopIt(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.run("CREATE TABLE t (id int)")
		producer, err := s.broker.NewClient(kgo.TransactionalID(s.topic), kgo.DefaultProduceTopic(s.topic))
		s.must(err)
		defer producer.Close()
		s.subscribe("table = 't'")
		s.send(`{"id": 0}`)
		s.settled(allIDs, "0")
		s.must(producer.BeginTransaction()) // it holds the reader back
		s.must(producer.ProduceSync(s.ctx, record(`{"id": 1}`)).FirstErr())
		s.send(numbered(2, 4)...)
		s.removeBefore(3)
		s.must(producer.EndTransaction(s.ctx, kgo.TryCommit))
		s.await(state, "stopped")
		s.expect(allIDs, "0")
	})
}

func TestAReplacedTopicStopsTheSubscription(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.run("CREATE TABLE t (id int)")
		s.subscribe("table = 't'")
		s.await(state, "running")
		_, err := s.broker.Admin.DeleteTopics(s.ctx, s.topic)
		s.must(err)
		s.must(s.broker.CreateTopic(s.ctx, s.topic, 2))
		s.await("SELECT state, error LIKE '%replaced%' FROM sys.subscriptions", "stopped|t")
	})
}

func TestABrokerThatGoesAwayIsRetried(t *testing.T) {
	s := onReal(t) // alone, as the others share the broker
	s.run("CREATE TABLE t (id int)")
	s.subscribe("table = 't'")
	s.send(`{"id": 1}`)
	s.settled(allIDs, "1")
	s.broker.Kill()
	s.await(state, "retrying")
	s.must(s.broker.Resume())
	s.send(`{"id": 2}`)
	s.settled(allIDs, "1 2")
	s.await(state, "running")
}

func TestTLSAndSASL(t *testing.T) {
	s := onReal(t)
	s.run("CREATE TABLE t (id int)")
	s.subscribe("table = 't', enabled = false")
	connect := func(password, options string) {
		s.run(fmt.Sprintf("ALTER SUBSCRIPTION s CONNECTION 'kafka://%s:%s@%s?%s'; ALTER SUBSCRIPTION s ENABLE", kafkatest.User, password, s.broker.Secure, options))
	}
	for i, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		connect(kafkatest.Password, "sasl="+mechanism+"&tls_ca="+s.broker.Authority)
		s.send(`{"id": 1}`)
		s.settled("SELECT count(*) FROM t", fmt.Sprint(i+1))
	}
	connect("mistaken", "tls_ca="+s.broker.Authority)
	s.await("SELECT state, error LIKE '%SASL%', error LIKE '%mistaken%' FROM sys.subscriptions", "retrying|t|f")
	connect(kafkatest.Password, "tls=true")
	s.await("SELECT state, error LIKE '%certificate%' FROM sys.subscriptions", "retrying|t")
}

func TestClientCertificate(t *testing.T) {
	s := onFake(t)
	certificate, key := filepath.Join(t.TempDir(), "certificate.pem"), filepath.Join(t.TempDir(), "key.pem")
	s.must(kafkatest.WriteCertificate(certificate, key))
	pair, err := tls.LoadX509KeyPair(certificate, key)
	s.must(err)
	config := &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	config.ClientCAs.AddCert(pair.Leaf)
	secure, err := kafkatest.StartFake(kfake.TLS(config), kfake.SeedTopics(1, s.topic))
	s.must(err)
	defer secure.Close()
	connection := "kafka://" + secure.Address + "?tls_ca=" + certificate
	s.run("CREATE TABLE t (id int); CREATE SUBSCRIPTION s CONNECTION '" + connection + "' PUBLICATION " + s.topic + " WITH (table = 't')")
	s.await(state, "retrying")
	s.run("ALTER SUBSCRIPTION s CONNECTION '" + connection + "&tls_cert=" + certificate + "&tls_key=" + key + "'")
	s.await(state, "running")
}

func TestAnotherClientsMessagesAreRead(t *testing.T) {
	s := onReal(t)
	if _, err := exec.LookPath("kcat"); err != nil {
		testneeds.Absent(t, "kcat")
	}
	s.run("CREATE TABLE t (id int PRIMARY KEY, codec text)")
	s.subscribe("table = 't', query = $$SELECT (value->>'id')::int, headers->>'codec' FROM message$$")
	for id, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		kcat := exec.CommandContext(s.ctx, "kcat", "-P", "-b", s.broker.Address, "-t", s.topic, "-p", "1", "-z", codec, "-K", "=", "-Z", "-H", "codec="+codec)
		kcat.Stdin = strings.NewReader(strings.Repeat(fmt.Sprintf("%d={\"id\": %[1]d}\n9={\"id\": 9}\n9=\n", id), 20))
		if out, err := kcat.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	s.settled("SELECT * FROM t ORDER BY 1", "0|none 1|gzip 2|snappy 3|lz4 4|zstd")
}
