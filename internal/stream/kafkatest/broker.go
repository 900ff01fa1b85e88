// Package kafkatest runs Kafka brokers for tests and benchmarks: Apache Kafka itself,
// from a class path, or franz-go's kfake. Both listen on 127.0.0.1 alone.
package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/testneeds"
)

// Variable names the environment variable that holds Apache Kafka's class path.
const Variable = "TENON_TEST_KAFKA"

// The user of a real broker's Secure address, for any mechanism of SASL.
const (
	User     = "reader"
	Password = "open-sesame"
)

// A Broker is a cluster of one node.
type Broker struct {
	Address string
	// Secure needs TLS and SASL, and Authority is the file of its certificate. A fake has neither.
	Secure, Authority string
	// Client is connected to Address. It sends each record to the partition that it names.
	Client *kgo.Client
	Admin  *kadm.Client

	fake    *kfake.Cluster
	dir     string
	process *exec.Cmd
}

// Installed reports whether there is a real broker to start.
func Installed() bool { return os.Getenv(Variable) != "" }

// Need calls Absent if there is no real broker.
func Need(t testing.TB) {
	t.Helper()
	if !Installed() {
		testneeds.Absent(t, Variable+", the class path of Apache Kafka 4,")
	}
}

// StartFake starts kfake.
func StartFake(options ...kfake.Opt) (_ *Broker, err error) {
	b := new(Broker)
	if b.fake, err = kfake.NewCluster(append(options, kfake.NumBrokers(1))...); err != nil {
		return nil, err
	}
	b.Address = b.fake.ListenAddrs()[0]
	return b, b.connect()
}

// Start starts Apache Kafka in a temporary directory.
func Start() (_ *Broker, err error) {
	if !Installed() {
		return nil, fmt.Errorf("set %s to the class path of Apache Kafka 4", Variable)
	}
	b := new(Broker)
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	if b.dir, err = os.MkdirTemp("", "tenon-kafka"); err != nil {
		return nil, err
	}
	if err := b.configure(); err != nil {
		return nil, err
	}
	format := b.java("kafka.tools.StorageTool", "format", "-t", "dGVub24tdGVzdC1rYWZrYQ", "-c", b.path("server.properties"),
		"--add-scram", "SCRAM-SHA-256=[name="+User+",password="+Password+"]", "--add-scram", "SCRAM-SHA-512=[name="+User+",password="+Password+"]")
	if out, err := format.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("formatting Kafka's directory: %w: %s", err, out)
	}
	if err := b.connect(); err != nil {
		return nil, err
	}
	return b, b.Resume()
}

func (b *Broker) path(name string) string { return filepath.Join(b.dir, name) }

func (b *Broker) java(args ...string) *exec.Cmd {
	return exec.Command("java", append([]string{"-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", os.Getenv(Variable)}, args...)...)
}

func (b *Broker) connect() (err error) {
	b.Client, err = b.NewClient()
	b.Admin = kadm.NewClient(b.Client)
	return err
}

// NewClient returns another client like Client, which the caller closes.
func (b *Broker) NewClient(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(b.Address), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0),
		kgo.MetadataMinAge(50 * time.Millisecond), kgo.UnknownTopicRetries(-1),
	}, options...)...)
}

func (b *Broker) configure() error {
	var addresses [3]string
	for i := range addresses {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer func() { _ = free.Close() }() // held until all three differ
		addresses[i] = free.Addr().String()
	}
	b.Address, b.Secure, b.Authority = addresses[0], addresses[1], b.path("certificate.pem")
	properties := fmt.Sprintf(`process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://%[1]s,SASL_SSL://%[2]s,CONTROLLER://%[3]s
advertised.listeners=PLAINTEXT://%[1]s,SASL_SSL://%[2]s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
controller.listener.names=CONTROLLER
controller.quorum.voters=1@%[3]s
log.dirs=%[4]s
auto.create.topics.enable=false
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
broker.heartbeat.interval.ms=250
broker.session.timeout.ms=3000
ssl.keystore.type=PEM
ssl.keystore.location=%[5]s
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%[6]s="%[7]s";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
`, b.Address, b.Secure, addresses[2], b.path("data"), b.path("key.pem"), User, Password)
	return errors.Join(WriteCertificate(b.Authority, b.path("key.pem")), os.WriteFile(b.path("server.properties"), []byte(properties), 0o600))
}

// Real reports whether the broker is Apache Kafka, which alone has Kill and Resume.
func (b *Broker) Real() bool { return b.fake == nil }

// Kill ends the broker's process at once.
func (b *Broker) Kill() {
	if b.process != nil {
		_ = b.process.Process.Kill() // it may have died already
		_ = b.process.Wait()
		b.process = nil
	}
}

// Resume starts the broker's process on the data and addresses that it had, and waits for it.
func (b *Broker) Resume() error {
	log, err := os.Create(b.path("log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	process := b.java("kafka.Kafka", b.path("server.properties"))
	process.Stdout, process.Stderr = log, log
	if err := process.Start(); err != nil {
		return err
	}
	b.process = process
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if cluster, err := b.Admin.BrokerMetadata(ctx); err == nil && len(cluster.Brokers) > 0 {
			return nil
		}
	}
	said, _ := os.ReadFile(log.Name())
	return fmt.Errorf("the broker did not start: %s", said)
}

// CreateTopic returns once each partition can be read.
func (b *Broker) CreateTopic(ctx context.Context, name string, partitions int32) error {
	if _, err := b.Admin.CreateTopic(ctx, partitions, 1, nil, name); err != nil {
		return err
	}
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if ends, err := b.Admin.ListEndOffsets(ctx, name); err == nil && ends.Error() == nil && len(ends[name]) == int(partitions) {
			return nil
		}
	}
	return ctx.Err()
}

// Ends returns a topic's end offsets, as wait_for_offsets takes them.
func (b *Broker) Ends(ctx context.Context, topic string) (string, error) {
	ends, err := b.Admin.ListEndOffsets(ctx, topic)
	text, separator := "{", ""
	for partition, end := range ends[topic] {
		text, separator = fmt.Sprintf(`%s%s"%d": %d`, text, separator, partition, end.Offset), ", "
	}
	return text + "}", errors.Join(err, ends.Error())
}

// Close ends the broker, and removes its data.
func (b *Broker) Close() {
	if b.Client != nil {
		b.Client.Close()
	}
	if b.Kill(); b.fake != nil {
		b.fake.Close()
	}
	_ = os.RemoveAll(b.dir) // it is temporary anyway
}
