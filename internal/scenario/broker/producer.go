package broker

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	bufferedRecords = 20_000
	// Records and their bytes are cut from slabs, to spare the collector.
	slabRecords = 256
	slabBytes   = 64 << 10
)

// A Producer sends to one topic that was empty, from one goroutine.
type Producer struct {
	client  *kgo.Client
	ctx     context.Context
	topic   string
	records []kgo.Record
	bytes   []byte
	done    func(*kgo.Record, error)
	failure atomic.Pointer[error]
	next    []int64 // by partition, the offset that the next record must get; only done uses it
}

// NewProducer returns a producer that fails if a record is not taken within the timeout.
func (c *Cluster) NewProducer(ctx context.Context, t Topic, timeout time.Duration) (_ *Producer, err error) {
	p := &Producer{ctx: ctx, topic: t.Name, next: make([]int64, t.Partitions)}
	p.done = p.acknowledge
	largest := usualRecord
	if c.made[t.Name] {
		largest = largeRecord
	}
	p.client, err = kgo.NewClient(kgo.SeedBrokers(c.Addresses...), kgo.DefaultProduceTopic(t.Name), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(int32(largest)),
		kgo.MaxBufferedRecords(bufferedRecords), kgo.MaxBufferedBytes(largeRecord), kgo.RecordDeliveryTimeout(max(timeout, time.Second)),
		kgo.AllowIdempotentProduceCancellation(), kgo.MetadataMinAge(retryPause))
	return p, err
}

// acknowledge also guards the offsets, on which every expected answer rests.
func (p *Producer) acknowledge(r *kgo.Record, err error) {
	if err == nil && r.Offset != p.next[r.Partition] {
		err = fmt.Errorf("a record got offset %d of partition %d, not %d, so something else is writing there", r.Offset, r.Partition, p.next[r.Partition])
	}
	if p.next[r.Partition]++; err != nil {
		p.failure.CompareAndSwap(nil, new(fmt.Errorf("sending to topic %q: %w", p.topic, err)))
	}
}

// Write queues a copy of a record. Its error may be that of an earlier one.
func (p *Producer) Write(partition int32, key, value []byte) error {
	if len(p.records) == 0 {
		p.records = make([]kgo.Record, slabRecords)
	}
	size := len(key) + len(value)
	if len(p.bytes) < size {
		p.bytes = make([]byte, max(size, slabBytes))
	}
	r := &p.records[0]
	r.Partition, r.Key, r.Value = partition, p.bytes[:len(key)], p.bytes[len(key):size]
	copy(r.Key, key)
	copy(r.Value, value)
	p.records, p.bytes = p.records[1:], p.bytes[size:]
	p.client.Produce(p.ctx, r, p.done)
	return p.err()
}

func (p *Producer) err() error {
	if err := p.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Close waits until the broker has every record.
func (p *Producer) Close() error {
	defer p.client.Close()
	if err := p.client.Flush(p.ctx); err != nil {
		return err
	}
	return p.err()
}
