package target

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// batchSize is the most messages in a transaction, as in a subscription of Tenon's.
const batchSize = 50_000

// byIndex is for every connection. Statements are prepared while the tables are empty, and a
// plan that scans them would last until autovacuum came by. Each has an index for its every step.
const byIndex = "SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off; SET plan_cache_mode = force_generic_plan"

// postgres is fed by writers that each have some of the partitions, and so rows of their own.
type postgres struct {
	*database
	writers int
	stop    context.CancelFunc
	feeding sync.WaitGroup

	mu      sync.Mutex
	written []int64       // by partition
	failure error         // of a writer
	changed chan struct{} // closed and replaced when either changes
}

func openPostgres(ctx context.Context, s Spec) (Target, error) {
	p := &postgres{writers: min(s.Partitions, 2*runtime.NumCPU()), written: make([]int64, s.Partitions), changed: make(chan struct{}), stop: func() {}}
	var err error
	if p.database, err = connect(ctx, s, s.Target, p.writers, byIndex); err != nil {
		return nil, err
	}
	err = p.pool.QueryRow(ctx, `SELECT format('PostgreSQL %s, fsync %s, synchronous_commit %s', split_part(current_setting('server_version'), ' ', 1),
		current_setting('fsync'), current_setting('synchronous_commit'))`).Scan(&p.description)
	if err == nil {
		err = p.define(ctx, p.tableStatements(false))
	}
	if err != nil {
		p.pool.Close()
		return nil, err
	}
	return p, nil
}

func (p *postgres) Start(ctx context.Context) error {
	ctx, p.stop = context.WithCancel(context.WithoutCancel(ctx))
	for writer := range p.writers {
		partitions := map[int32]kgo.Offset{}
		for partition := writer; partition < p.Partitions; partition += p.writers {
			partitions[int32(partition)] = kgo.NewOffset().At(0)
		}
		client, err := kgo.NewClient(kgo.SeedBrokers(p.Brokers...), kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{p.MessageTopic: partitions}),
			kgo.FetchMaxPartitionBytes(8<<20), kgo.FetchMaxBytes(16<<20), kgo.FetchMaxWait(time.Second))
		if err != nil {
			return err
		}
		p.feeding.Go(func() {
			defer client.Close()
			err := p.feed(ctx, client)
			p.announce(func() { p.failure = fmt.Errorf("feeding PostgreSQL: %w", err) })
		})
	}
	return nil
}

// feed writes whatever has arrived during the last commit, until it fails or is stopped.
func (p *postgres) feed(ctx context.Context, client *kgo.Client) error {
	b := newBatch(p.Scenario)
	for {
		fetches := client.PollRecords(ctx, batchSize)
		if err := fetches.Err(); err != nil {
			return err
		}
		for record := range fetches.RecordsAll() {
			if err := b.add(record.Value); err != nil {
				return fmt.Errorf("offset %d of partition %d: %w", record.Offset, record.Partition, err)
			}
		}
		if err := p.pool.SendBatch(ctx, b.take()).Close(); err != nil {
			return err
		}
		p.announce(func() {
			fetches.EachPartition(func(part kgo.FetchTopicPartition) {
				if n := len(part.Records); n > 0 {
					p.written[part.Partition] = part.Records[n-1].Offset + 1
				}
			})
		})
	}
}

func (p *postgres) announce(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *postgres) Await(ctx context.Context, at Position) ([]int64, error) {
	for {
		p.mu.Lock()
		written, failure, changed := slices.Clone(p.written), p.failure, p.changed
		p.mu.Unlock()
		if failure != nil || at.Within(written) {
			return written, failure
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (p *postgres) Close() error {
	p.stop()
	p.feeding.Wait()
	p.pool.Close()
	return nil
}
