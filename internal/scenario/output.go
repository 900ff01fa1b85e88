package scenario

import (
	"bufio"
	"cmp"
	"context"
	"os"
	"strconv"

	"github.com/tenondb/tenon/internal/scenario/broker"
	"github.com/tenondb/tenon/internal/scenario/wire"
)

// A sink is a topic or a file. Write keeps neither slice.
type sink interface {
	Write(partition int32, key, value []byte) error
	Close() error
}

// A file has a record's value on each line.
type file struct {
	*os.File
	buffer *bufio.Writer
}

func (f file) Write(_ int32, _, value []byte) error {
	_, _ = f.buffer.Write(value) // the buffer keeps its error
	return f.buffer.WriteByte('\n')
}

func (f file) Close() error { return cmp.Or(f.buffer.Flush(), f.File.Close()) }

type nowhere struct{}

func (nowhere) Write(int32, []byte, []byte) error { return nil }
func (nowhere) Close() error                      { return nil }

// An output encodes messages and queries into their sinks.
type output struct {
	encoder           *wire.Encoder
	messages, queries sink
	key, value        []byte
}

func (s *stream) messageTopic() broker.Topic {
	return broker.Topic{Name: s.MessageTopic, Partitions: s.Partitions}
}

// queryTopic has one partition, which keeps the queries in the order of their offsets.
func (s *stream) queryTopic() broker.Topic { return broker.Topic{Name: s.QueryTopic, Partitions: 1} }

func (s *stream) openOutput(ctx context.Context) (o *output, err error) {
	o = &output{encoder: wire.NewEncoder(s.Scenario, s.PrettyJSON)}
	if o.messages, err = s.openSink(ctx, s.MessageFile, s.messageTopic()); err != nil {
		return nil, err
	}
	if o.queries, err = s.openSink(ctx, s.QueryFile, s.queryTopic()); err != nil {
		return nil, cmp.Or(err, o.messages.Close())
	}
	return o, nil
}

func (s *stream) openSink(ctx context.Context, path string, topic broker.Topic) (sink, error) {
	switch {
	case path != "":
		f, err := os.Create(path)
		return file{f, bufio.NewWriterSize(f, 64<<10)}, err
	case s.cluster != nil:
		return s.cluster.NewProducer(ctx, topic, s.Timeout)
	}
	return nowhere{}, nil
}

func (o *output) message(m *wire.Message) error {
	o.key, o.value = strconv.AppendInt(o.key[:0], m.ID, 10), o.encoder.AppendMessage(o.value[:0], m)
	return o.messages.Write(m.Partition, o.key, o.value)
}

func (o *output) query(q *wire.Query) error {
	o.key, o.value = append(o.key[:0], q.Key()...), o.encoder.AppendQuery(o.value[:0], q)
	return o.queries.Write(0, o.key, o.value)
}

func (o *output) close() error { return cmp.Or(o.messages.Close(), o.queries.Close()) }
