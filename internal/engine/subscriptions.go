package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// Streams reads the topics of a database's subscriptions. It is safe for concurrent use.
type Streams interface {
	// Follow starts and stops readers to match Database.Subscriptions. Once it has
	// returned, one that was stopped commits nothing more.
	Follow(context.Context)
	// Reading returns the state of a subscription's reader; zero if it has none.
	Reading(id int64) Reading
	// Close stops all readers, and waits for them.
	Close()
}

// A Reading is what only a running reader knows.
type Reading struct {
	// Ends holds the offset after each partition's last committed message; nil until the broker
	// has answered. The log of PostgreSQL is partition 0.
	Ends map[int32]int64
	// Failure is what keeps the reader from going on. It tries again.
	Failure error
	// Node is the one that reads it, in a cluster.
	Node string
}

// subscribed connects a database to its streams.
type subscribed struct {
	streams Streams // nil if no subscription is to run

	mu      sync.Mutex
	changed chan struct{} // nil if nobody waits
}

// Attach has the subscriptions run until the database closes. It is called before the first session.
func (db *Database) Attach(streams Streams) {
	db.subscribed.streams = streams
	db.followSubscriptions(context.Background())
}

// Subscriptions returns those of the latest commit, with the dropped ones whose slots are yet to go.
func (db *Database) Subscriptions() []*catalog.Subscription {
	c := db.store.Current().Catalog
	return slices.Concat(c.Subscriptions(), c.Dropping())
}

// followSubscriptions is called after a commit, with no lock held.
func (db *Database) followSubscriptions(ctx context.Context) {
	if streams := db.subscribed.streams; streams != nil {
		streams.Follow(ctx)
	}
	db.subscribed.announce()
}

// next returns a channel that is closed at the next change of any subscription or its progress.
func (s *subscribed) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}

func (s *subscribed) announce() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// WaitForOffsets implements expr.Actions. It goes by the latest commit, not the snapshot.
func (a *attempt) WaitForOffsets(name, text string) error {
	if a.listed == nil || a.listed.writes { // it may hold a lock that the subscription needs
		return sqlerr.Unsupported("wait_for_offsets in anything but a query")
	}
	offsets, err := catalog.ParseOffsets(text)
	if err != nil {
		return err
	}
	return a.waitFor(name, func(s *catalog.Subscription, p Progress) (bool, error) {
		if s.Topic == "" {
			return false, sqlerr.New(sqlerr.WrongObjectType, `subscription "%s" is not to Kafka`, name)
		}
		for partition, offset := range offsets {
			if p.Offsets[partition] < offset {
				return false, nil
			}
		}
		return true, nil
	})
}

// waitFor returns once a subscription has reached a goal. It fails if waiting would not help.
func (a *attempt) waitFor(name string, goal func(*catalog.Subscription, Progress) (reached bool, _ error)) error {
	for {
		changed, state := a.db.subscribed.next(), a.db.store.Current()
		s := state.Catalog.Subscription(name)
		if s == nil {
			return bind.UnknownSubscription(state.Catalog, name)
		}
		p, err := progressIn(state, s)
		if err != nil {
			return err
		}
		if reached, err := goal(s, p); reached || err != nil {
			return err
		}
		if idle := a.db.whyIdle(s, p); idle != "" {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `subscription "%s" is %s`, name, idle).WithDetail("%s", p.Stopped)
		}
		select {
		case <-changed:
		case <-a.ctx.Done():
			return a.ctx.Err()
		}
	}
}

// whyIdle returns the state of a subscription that is not to read, and else nothing.
func (db *Database) whyIdle(s *catalog.Subscription, p Progress) string {
	switch {
	case s.Disabled:
		return "disabled"
	case p.Stopped != "":
		return "stopped"
	case db.subscribed.streams == nil:
		return "paused"
	}
	return ""
}
