// Package stream owns the reading of Kafka topics, PostgreSQL's publications and polled
// lookups into tables. Package engine keeps the subscriptions and their progress, and
// writes each batch in one transaction.
//
// A subscription joins no consumer group. Its offsets are rows that commit with the
// rows of its messages, so after any failure it just reads on from those.
package stream

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
)

// latestWait bounds how long a statement waits for a subscription to find the latest offsets,
// make its first copy or drop its slot.
const latestWait = 5 * time.Second

// streams has a reader for each enabled subscription of the latest commit.
type streams struct {
	db    *engine.Database
	log   *slog.Logger
	peers Peers // nil outside a cluster

	// following is held while readers start and stop, which may wait for a commit.
	following sync.Mutex
	followed  []*catalog.Subscription
	closed    bool

	mu      sync.Mutex
	readers map[int64]*reader // written only under both locks
}

// Start runs a database's subscriptions until it closes. The log may be nil.
func Start(db *engine.Database, log *slog.Logger) { StartAmong(db, log, nil) }

// Peers sees to it that one node of a cluster reads each subscription.
type Peers interface {
	// Hold calls read whenever this node is that one, with a context that ends when it no
	// longer is, and tells the others its status. It returns when ctx ends.
	Hold(ctx context.Context, id int64, status func() engine.Reading, read func(context.Context))
	// Reading returns the status that the holder has told.
	Reading(id int64) engine.Reading
}

// StartAmong is Start for a node of a cluster.
func StartAmong(db *engine.Database, log *slog.Logger, peers Peers) {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	db.Attach(&streams{db: db, log: log, peers: peers, readers: map[int64]*reader{}})
}

// Follow implements engine.Streams.
func (s *streams) Follow(ctx context.Context) {
	for _, r := range s.match() {
		// A message that is sent after the statement returns must not count as old. And small
		// tables of PostgreSQL are there by then, as the slot of a dropped subscription is gone.
		if r.subscription.Start.Latest || r.subscription.Topic == "" {
			select {
			case <-r.placed:
			case <-ctx.Done():
			case <-time.After(r.patience()):
			}
		}
	}
}

// match returns the readers that it has started.
func (s *streams) match() (started []*reader) {
	s.following.Lock()
	defer s.following.Unlock()
	wanted := s.db.Subscriptions()
	if s.closed || slices.Equal(wanted, s.followed) {
		return nil
	}
	s.followed = wanted
	s.stopAllBut(wanted)
	// What a failure leaves behind is never shown, and goes at the next change.
	_ = s.db.Ingest(context.Background(), (*engine.Ingestion).ForgetDropped)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, subscription := range wanted {
		if !subscription.Disabled && s.readers[subscription.ID] == nil {
			r := startReader(s.db, subscription, s.log.With("subscription", subscription.Name), s.peers)
			s.readers[subscription.ID], started = r, append(started, r)
		}
	}
	return started
}

func (s *streams) stopAllBut(kept []*catalog.Subscription) {
	for id, r := range s.readers {
		if !slices.Contains(kept, r.subscription) {
			r.stop()
			s.mu.Lock()
			delete(s.readers, id)
			s.mu.Unlock()
		}
	}
}

// Reading implements engine.Streams.
func (s *streams) Reading(id int64) engine.Reading {
	if s.peers != nil {
		return s.peers.Reading(id)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.readers[id]; r != nil {
		return r.health.reading()
	}
	return engine.Reading{}
}

// Close implements engine.Streams.
func (s *streams) Close() {
	s.following.Lock()
	defer s.following.Unlock()
	s.closed = true
	s.stopAllBut(nil)
}
