package engine

import (
	"context"
	"maps"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A Feeder writes the messages of a subscription that one of Druid's supervisors has made.
type Feeder interface {
	// Feed may be given no messages, and then fails only if all would.
	Feed(*Ingestion, Messages) error
}

// Messages are those of a batch, in order.
type Messages interface {
	Len() int
	// Value returns one of a message's bind.MessageFields.
	Value(message, field int) types.Value
	Reject(message int, cause error)
}

// NewFeeder returns a subscription's feeder; nil if it has no supervisor.
func (db *Database) NewFeeder(s *catalog.Subscription) (Feeder, error) {
	if s.Supervisor == "" {
		return nil, nil
	} else if db.options.NewFeeder == nil {
		return nil, sqlerr.Unsupported("running a supervisor in this process")
	}
	return db.options.NewFeeder(s)
}

const supervising = "see or control supervisors"

// A Supervised is the status of a supervisor's subscription, and its Reading.Ends.
type Supervised struct {
	SubscriptionStatus
	Ends map[int32]int64
}

// Supervised returns them all, in order of name.
func (s *Session) Supervised(ctx context.Context) (all []Supervised, _ error) {
	s.refresh(ctx)
	if err := s.NeedSuperuser(supervising); err != nil {
		return nil, err
	}
	for _, status := range s.db.SubscriptionStatuses() {
		if status.Supervisor == "" {
			continue
		}
		one := Supervised{SubscriptionStatus: status}
		if status.Lag >= 0 {
			one.Ends = s.db.subscribed.streams.Reading(status.ID).Ends
		}
		all = append(all, one)
	}
	return all, nil
}

// Supervise is Ingest for work that changes subscriptions, whose readers have followed when it returns.
func (s *Session) Supervise(ctx context.Context, work func(*Ingestion) error) error {
	s.refresh(ctx)
	if err := s.NeedSuperuser(supervising); err != nil {
		return err
	}
	defer s.db.followSubscriptions(ctx)
	return s.db.Ingest(ctx, work)
}

// RunTree is Session.RunTree within the ingestion, which gives the context.
func (in *Ingestion) RunTree(t Tree, out Receiver) error {
	a := in.attempt()
	a.input = t.Input
	_, err := a.bindAndRun(&statement{tree: t.Root, sql: t.Text, druid: t.Druid}, out)
	return err
}

// Relation returns the table or view of a name, or nil.
func (in *Ingestion) Relation(name catalog.Name) *catalog.Relation {
	return in.Catalog().Find(name)
}

// SetSupervisor gives its spec to a subscription that the transaction has made or altered.
func (in *Ingestion) SetSupervisor(subscription, spec string) {
	s := *in.Catalog().Subscription(subscription)
	s.Supervisor = spec
	in.unit.transaction.Define(in.Catalog().WithSubscription(&s))
}

// HoldProgress returns a subscription's progress. It writes that again, so that of this
// transaction and a batch under way only one can commit.
func (in *Ingestion) HoldProgress(s *catalog.Subscription) (Progress, error) {
	p, err := progressIn(in.unit.transaction.View(), s)
	if err != nil {
		return p, err
	}
	return p, in.Record(s, p, nil)
}

// SetBookmark keeps with a table where a supervisor has ended, or with nil forgets it.
func (in *Ingestion) SetBookmark(table catalog.Name, supervisor string, at *catalog.Bookmark) {
	r := *in.Relation(table)
	bookmarks := map[string]catalog.Bookmark{}
	maps.Copy(bookmarks, r.Table.Bookmarks)
	if delete(bookmarks, supervisor); at != nil {
		bookmarks[supervisor] = *at
	} else if len(bookmarks) == 0 {
		bookmarks = nil // as it is read back from the catalog
	}
	r.Table = new(*r.Table)
	r.Table.Bookmarks = bookmarks
	in.unit.transaction.Define(in.Catalog().With(&r))
}
