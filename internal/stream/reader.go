package stream

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const (
	firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second
	// watchEvery is how often a reader looks for new partitions, and measures its lag.
	watchEvery = time.Second
)

var errNewPartitions = errors.New("the topic has new partitions")

// A reader runs one revision of a subscription. It has one way to recover from
// anything: it drops what is under way, and starts again from what is committed.
type reader struct {
	db           *engine.Database
	subscription *catalog.Subscription
	health       health
	// placed is closed once the first attempt to find the start has ended.
	placed     chan struct{}
	notePlaced func()
	stop       func()
	// outdated has the tables of PostgreSQL that are to be copied again, whatever they look like.
	outdated map[uint32]bool
}

func startReader(db *engine.Database, s *catalog.Subscription, log *slog.Logger, peers Peers) *reader {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	r := &reader{db: db, subscription: s, health: health{log: log}, placed: make(chan struct{}), outdated: map[uint32]bool{}}
	r.notePlaced = sync.OnceFunc(func() { close(r.placed) })
	r.stop = func() {
		cancel()
		running.Wait()
	}
	if peers == nil {
		running.Go(func() { r.run(ctx) })
		return r
	}
	running.Go(func() { peers.Hold(ctx, s.ID, r.health.reading, r.run) })
	running.Go(func() { r.awaitPlace(ctx) })
	return r
}

// patience returns how long a statement waits for the reader to be placed.
func (r *reader) patience() time.Duration {
	if poll := r.subscription.Poll; poll != nil {
		return max(poll.Wait, latestWait)
	}
	return latestWait
}

// awaitPlace notes when any node has found the start.
func (r *reader) awaitPlace(ctx context.Context) {
	defer r.notePlaced()
	for deadline := time.Now().Add(r.patience()); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(firstPause / 5) {
		p, err := r.db.Progress(r.subscription)
		if err != nil || !r.subscription.Dropped && (p.Offsets != nil || p.Copied || p.Stopped != "") || !slices.Contains(r.db.Subscriptions(), r.subscription) {
			return
		}
	}
}

// attempt returns nil if there is nothing more to do.
func (r *reader) attempt(ctx context.Context) error {
	switch s := r.subscription; {
	case s.Dropped:
		return r.dropSlot(ctx)
	case s.Poll != nil:
		return r.poll(ctx)
	case s.Publications != nil:
		return r.follow(ctx)
	}
	return r.read(ctx)
}

func (r *reader) run(ctx context.Context) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := sqlerr.Guard(func() error { return r.attempt(ctx) })
		if lost, ok := errors.AsType[*gap](err); ok {
			r.health.log.Error("subscription has stopped", "error", lost)
			err = r.record(ctx, func(p *engine.Progress) { p.Stopped = lost.Error() })
		}
		if err == nil || ctx.Err() != nil {
			r.notePlaced()
			return
		}
		if unreached, ok := errors.AsType[brokerFailure](err); ok {
			r.health.noteBroker(nil, unreached.error)
		} else if !errors.Is(err, errNewPartitions) {
			r.health.noteBatch(err)
		}
		if r.notePlaced(); time.Since(began) > longestPause {
			pause = firstPause
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// A brokerFailure is one that has passed once the broker answers.
type brokerFailure struct{ error }

func (f brokerFailure) Unwrap() error { return f.error }

// record commits a change of the progress alone.
func (r *reader) record(ctx context.Context, change func(*engine.Progress)) error {
	p, err := r.db.Progress(r.subscription)
	if err != nil {
		return err
	}
	return r.replace(ctx, p, change)
}

func (r *reader) replace(ctx context.Context, old engine.Progress, change func(*engine.Progress)) error {
	p := old
	change(&p)
	return r.db.Ingest(ctx, func(in *engine.Ingestion) error {
		if err := in.Expect(r.subscription, old); err != nil {
			return err
		}
		return in.Record(r.subscription, p, nil)
	})
}

// read goes on until something fails. It returns nil if the subscription has stopped.
func (r *reader) read(ctx context.Context) error {
	p, err := r.db.Progress(r.subscription)
	if err != nil || p.Stopped != "" {
		return err
	}
	if p.Offsets != nil {
		r.notePlaced()
	}
	options, err := clientOptions(r.subscription.Connection)
	if err != nil {
		return brokerFailure{err}
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return brokerFailure{err}
	}
	defer client.Close()
	t := topic{name: r.subscription.Topic, admin: kadm.NewClient(client)}
	if err := r.place(ctx, t, &p); err != nil {
		return brokerFailure{err}
	}
	r.notePlaced()
	return r.pump(ctx, t, options, p)
}

// place gives p an offset for each partition, and checks that they can be read.
func (r *reader) place(ctx context.Context, t topic, p *engine.Progress) error {
	id, ends, err := survey(ctx, t, p.Topic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) && p.Offsets == nil && r.subscription.Start.Latest {
		// All that the topic will hold comes later.
		return errors.Join(err, r.record(ctx, func(p *engine.Progress) { p.Offsets = offsets{} }))
	}
	next := maps.Clone(p.Offsets)
	if err == nil && next == nil {
		next, err = t.locate(ctx, r.subscription.Start)
	}
	if err != nil {
		return err
	}
	for partition := range ends {
		if _, known := next[partition]; !known {
			next[partition] = 0
		}
	}
	if err := t.checkHeld(ctx, next); err != nil {
		return err
	}
	if id != p.Topic || !maps.Equal(next, p.Offsets) {
		old := *p
		p.Topic, p.Offsets = id, next
		if err := r.replace(ctx, old, func(stored *engine.Progress) { *stored = *p }); err != nil {
			return err
		}
	}
	if r.health.noteBroker(ends, nil); maps.Equal(next, ends) {
		r.health.noteBatch(nil) // there is none to fail
	}
	return nil
}

// survey returns a gap if the topic is not the known one.
func survey(ctx context.Context, t topic, knownID string) (id string, ends offsets, err error) {
	if id, err = t.id(ctx); err != nil {
		return "", nil, err
	}
	if knownID != "" && id != "" && id != knownID {
		return "", nil, newGap("topic %q has been replaced by another of that name", t.name)
	}
	ends, err = t.ends(ctx)
	return id, ends, err
}

// pump writes one batch while it fetches and decodes the next.
func (r *reader) pump(ctx context.Context, t topic, options []kgo.Opt, p engine.Progress) error {
	w, err := newWriter(r.db, r.subscription, p)
	if err != nil {
		return err
	}
	fetching, cancel := context.WithCancel(ctx)
	limit := r.db.Stats().MemoryLimit
	defer runtime.KeepAlive(holdBallast(limit))
	queue := newInbox(r.subscription.BatchSize, limit)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	defer queue.close(context.Canceled)
	f := &fetcher{subscription: r.subscription, topic: t, queue: queue, next: maps.Clone(p.Offsets)}
	running.Go(func() { queue.close(sqlerr.Guard(func() error { return f.fetch(fetching, options) })) })
	running.Go(func() { queue.close(r.watch(fetching, t, p)) })
	for batch := []message(nil); ; {
		if batch, err = queue.take(batch); err != nil {
			return err
		}
		if err := errors.Join(ctx.Err(), w.commit(ctx, batch)); err != nil {
			return err
		}
		r.health.noteBatch(nil)
	}
}

// watch returns when the topic has changed. A broker that is away is only noted, as
// the client waits for it, and reads the other brokers' partitions meanwhile.
func (r *reader) watch(ctx context.Context, t topic, placed engine.Progress) error {
	for {
		select {
		case <-time.After(watchEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
		_, ends, err := survey(ctx, t, placed.Topic)
		if _, lost := errors.AsType[*gap](err); lost || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		if r.health.noteBroker(ends, err); err == nil && len(ends) > len(placed.Offsets) {
			return errNewPartitions
		}
	}
}
