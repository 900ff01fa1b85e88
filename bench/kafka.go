package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/stream/kafkatest"
)

const topicPartitions = 4

// A kafka is a real broker, and the topics made on it.
type kafka struct {
	*settings
	*kafkatest.Broker
	topics int
}

// withKafka skips a suite, saying so, if there is no broker to start.
func (s *settings) withKafka(f func(*kafka) error) error {
	if !kafkatest.Installed() {
		fmt.Printf("\nSkipped: set %s to the class path of Apache Kafka 4.\n", kafkatest.Variable)
		return nil
	}
	broker, err := kafkatest.Start()
	if err != nil {
		return err
	}
	defer broker.Close()
	return f(&kafka{settings: s, Broker: broker})
}

// A messageMaker returns the nth message's value, and the row that it is about.
type messageMaker func(n int) (value []byte, key int)

// A topic has had so many messages sent to it.
type topic struct {
	*kafka
	name     string
	messages int
}

// newTopic returns a topic that holds the first n messages.
func (k *kafka) newTopic(n int, message messageMaker) (*topic, error) {
	k.topics++
	t := &topic{kafka: k, name: fmt.Sprint("topic", k.topics)}
	if err := k.CreateTopic(context.Background(), t.name, topicPartitions); err != nil {
		return nil, err
	}
	var failure atomic.Pointer[error]
	done := func(_ *kgo.Record, err error) {
		if err != nil {
			failure.Store(new(err))
		}
	}
	for t.messages < n {
		k.Client.Produce(context.Background(), t.next(message), done)
	}
	if err := k.Client.Flush(context.Background()); err != nil || failure.Load() == nil {
		return t, err
	}
	return nil, *failure.Load()
}

// next returns the topic's next message, which the caller sends.
func (t *topic) next(message messageMaker) *kgo.Record {
	value, key := message(t.messages)
	t.messages++
	return &kgo.Record{Topic: t.name, Partition: int32(key % topicPartitions), Value: value}
}

// consume hands each message to take, and returns how long all took.
func (t *topic) consume(take func(value []byte) error) (time.Duration, error) {
	start := time.Now()
	client, err := t.NewClient(kgo.ConsumeTopics(t.name), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return 0, err
	}
	defer client.Close()
	for read := 0; read < t.messages && err == nil; {
		fetches := client.PollFetches(context.Background())
		err = fetches.Err()
		for records := fetches.RecordIter(); !records.Done() && err == nil; read++ {
			err = take(records.Next().Value)
		}
	}
	return time.Since(start), err
}

// A sink is what a subscription writes to.
type sink struct {
	// setup makes the tables and views, and is not timed.
	setup []string
	// options are the subscription's, and check is the query whose answer is compared.
	options, check string
}

// withSink runs f on a new Tenon that has a data directory and the sink's tables.
func (k *kafka) withSink(to sink, f func(*process) error) error {
	return k.with(k.peers[:1]).withStorage(func(stored *settings) error {
		_, err := stored.withField(func(all field) error {
			if err := all.exec(to.setup...); err != nil {
				return err
			}
			return f(all[0])
		})
		return err
	})
}

// catchUp subscribes, and returns how long it took for all messages so far to be visible.
func (t *topic) catchUp(p *process, to sink) (time.Duration, error) {
	statements, err := t.subscribing(to)
	if err != nil {
		return 0, err
	}
	return p.exec(statements)
}

func (t *topic) subscribing(to sink) (statements []string, _ error) {
	ends, err := t.Ends(context.Background(), t.name)
	return []string{
		fmt.Sprintf("CREATE SUBSCRIPTION s CONNECTION 'kafka://%s' PUBLICATION %s WITH (%s)", t.Address, t.name, to.options),
		fmt.Sprintf("SELECT wait_for_offsets('s', '%s')", ends),
	}, err
}

// ingesting returns an entrant that reads the whole topic into a new database each round.
func (t *topic) ingesting(name string, to sink) entrant {
	return entrant{name, func(int) (rows [][]string, elapsed time.Duration, err error) {
		err = t.withSink(to, func(p *process) (err error) {
			if elapsed, err = t.catchUp(p, to); err == nil {
				rows, _, err = p.query(to.check)
			}
			return err
		})
		return rows, elapsed, err
	}}
}
