package stream

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/stream/decode"
)

const (
	// fetchBytes bounds one answer of a broker, as it is compressed.
	fetchBytes    = 2 << 20
	minShareBytes = fetchBytes / 8
	// handOverBytes is how much is decoded before the writer may have it.
	handOverBytes = 256 << 10
)

// A message is a record and what it means.
type message struct {
	decode.Message
	record *kgo.Record
	// cause says why the message could not be decoded.
	cause error
}

// size is about the memory that m keeps alive.
func (m *message) size() int {
	const perMessage, perMember = 64, 16
	n := perMessage + len(m.record.Key) + max(len(m.record.Value), len(m.Value)) + perMember*len(m.Members)
	for _, header := range m.record.Headers {
		n += len(header.Key) + len(header.Value)
	}
	return n
}

// A fetcher fills an inbox with decoded messages, those of each partition in order.
type fetcher struct {
	subscription *catalog.Subscription
	topic        topic
	queue        *inbox
	// next holds the offsets of the partitions that have given no record yet.
	next    offsets
	decoder *decode.Decoder
	decoded []message
}

func (f *fetcher) fetch(ctx context.Context, options []kgo.Opt) (err error) {
	if f.decoder, err = decode.New(f.subscription); err != nil {
		return err
	}
	from := map[int32]kgo.Offset{}
	for partition, offset := range f.next {
		from[partition] = kgo.NewOffset().At(offset)
	}
	// With a backlog, one partition must not fill every answer while the others wait.
	share := int32(max(fetchBytes/max(len(from), 1), minShareBytes))
	client, err := kgo.NewClient(append(slices.Clip(options),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{f.topic.name: from}), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), // a transaction's marker has an offset, which must be passed too
		kgo.FetchMaxBytes(int32(min(fetchBytes, f.queue.maxBytes))), kgo.FetchMaxPartitionBytes(share),
		kgo.FetchMaxWait(time.Second),
	)...)
	if err != nil {
		return err
	}
	defer client.Close()
	for err == nil {
		fetches := client.PollFetches(ctx)
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			if err == nil {
				err = f.take(ctx, p)
			}
		})
	}
	return err
}

func (f *fetcher) take(ctx context.Context, p kgo.FetchTopicPartition) error {
	if len(p.Records) > 0 {
		if err := f.checkFirst(ctx, p.Records[0]); err != nil {
			return err
		}
	}
	for records := p.Records; len(records) > 0; records = records[len(f.decoded):] {
		if err := f.decodeSome(ctx, records); err != nil {
			return err
		}
		if err := f.queue.put(f.decoded); err != nil {
			return err
		}
	}
	if _, lost := errors.AsType[*kgo.ErrDataLoss](p.Err); lost {
		return newGap("the broker has lost messages of partition %d that were read already", p.Partition)
	}
	if errors.Is(p.Err, kerr.OffsetOutOfRange) {
		return newGap("the next offset of partition %d was removed before it was read", p.Partition)
	}
	if p.Err != nil {
		return brokerFailure{f.topic.failure(p.Err)}
	}
	return nil
}

// checkFirst makes up for the client, which silently moves a first offset that is out of
// range. Compaction and aborted transactions also leave holes, so the broker is asked.
func (f *fetcher) checkFirst(ctx context.Context, r *kgo.Record) error {
	next, first := f.next[r.Partition]
	delete(f.next, r.Partition)
	switch {
	case !first || r.Offset == next:
		return nil
	case r.Offset < next:
		return newGap("offset %d is next, but partition %d goes on at %d", next, r.Partition, r.Offset)
	}
	if err := f.topic.checkHeld(ctx, offsets{r.Partition: next}); err != nil {
		return brokerFailure{err}
	}
	return nil
}

// decodeSome sets decoded from the first of the records.
func (f *fetcher) decodeSome(ctx context.Context, records []*kgo.Record) error {
	f.decoded = f.decoded[:0]
	for bytes := 0; bytes < handOverBytes && len(f.decoded) < len(records); {
		r := records[len(f.decoded)]
		f.decoded = append(f.decoded, message{record: r})
		m := &f.decoded[len(f.decoded)-1]
		if !r.Attrs.IsControl() {
			m.cause = f.decoder.Decode(ctx, &m.Message, r.Key, r.Value)
		}
		if m.cause != nil && errors.Is(m.cause, decode.ErrRegistry) {
			return m.cause
		}
		bytes += m.size()
	}
	return nil
}
