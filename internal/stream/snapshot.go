package stream

import (
	"context"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format/postgres"
)

// A snapshot is the published tables as they were at one place in the source's log.
type snapshot struct {
	subscription *catalog.Subscription
	session      *postgres.Conn
	tables       []postgres.Published
	// wanted tells the tables to copy even if they seem current.
	wanted func(oid uint32) bool
	copied map[uint32]bool // in the transaction under way
}

// isCurrent reports whether a copy, which may be nil, needs only the changes of its source.
// New storage is a truncation or a vacuum, unless a column was altered, which may have rewritten the rows.
func isCurrent(r *catalog.Relation, p *postgres.Published) bool {
	return r != nil && r.Table.Source.Shape == p.Shape() && (r.Table.Source.Storage == p.Storage() || r.Table.Source.Altered == p.Altered)
}

// copyAll makes the slot, and copies what came before its first change.
func (f *follower) copyAll(ctx context.Context, c *postgres.Conn) error {
	if err := f.releaseSlot(ctx); err != nil {
		return err
	}
	note := func(slot string, place postgres.LSN) error {
		old := f.progress
		f.progress.Slot, f.progress.LSN, f.progress.Copied = slot, place, false
		return f.replace(ctx, old, func(p *engine.Progress) { *p = f.progress })
	}
	// The name is stored first, so that no crash leaves a slot that nobody knows of.
	if err := note(postgres.NewSlotName(), 0); err != nil {
		return err
	}
	place, err := c.OpenSnapshot(ctx, f.progress.Slot, !f.db.Durable())
	if err == nil {
		err = note(f.progress.Slot, place)
	}
	if err != nil {
		return err
	}
	f.held.Through = place
	return f.commitSnapshot(ctx, c, place, func(uint32) bool { return true })
}

// refresh copies the tables that have changed, and brings the others to the same moment.
func (f *follower) refresh(ctx context.Context) error {
	return postgres.Replicating.With(ctx, f.subscription.Connection, func(c *postgres.Conn) error {
		place, err := c.OpenSnapshot(ctx, postgres.NewSlotName(), true)
		if err != nil {
			return err
		}
		return f.commitSnapshot(ctx, c, place, func(oid uint32) bool { return f.outdated[oid] })
	})
}

func (f *follower) commitSnapshot(ctx context.Context, c *postgres.Conn, place postgres.LSN, wanted func(uint32) bool) error {
	tables, err := c.Published(ctx, f.subscription.Publications, &f.types)
	if err == nil {
		err = f.commit(ctx, place, &snapshot{subscription: f.subscription, session: c, tables: tables, wanted: wanted})
	}
	if err != nil {
		return err
	}
	clear(f.outdated)
	return c.Run(ctx, "COMMIT")
}

// copyOutdated does nothing on a nil snapshot.
func (s *snapshot) copyOutdated(ctx context.Context, in *engine.Ingestion) error {
	if s == nil {
		return nil
	}
	if err := bind.CheckReplicas(s.subscription, s.tables, in.Catalog()); err != nil {
		return err
	}
	s.copied = map[uint32]bool{}
	followed := in.Catalog().Followed(s.subscription)
	return s.copy(ctx, in, func(p *postgres.Published) bool { return s.wanted(p.OID) || !isCurrent(followed[p.OID], p) })
}

func (s *snapshot) copy(ctx context.Context, in *engine.Ingestion, wanted func(*postgres.Published) bool) error {
	var chosen []*postgres.Published
	for i := range s.tables {
		if p := &s.tables[i]; wanted(p) {
			if err := p.Lock(ctx, s.session); err != nil {
				return err
			}
			chosen = append(chosen, p)
		}
	}
	for _, p := range chosen {
		if err := in.Replicate(s.subscription, p, p.In(s.session)); err != nil {
			return within("copying "+p.String(), err)
		}
		s.copied[p.OID] = true
	}
	return in.Relate(s.subscription, s.tables)
}

// dropSlot is all that is left to do for a dropped subscription.
func (r *reader) dropSlot(ctx context.Context) error {
	p, err := r.db.Progress(r.subscription)
	if err == nil && p.Slot != "" {
		err = postgres.Following.With(ctx, r.subscription.Connection, func(c *postgres.Conn) error { return c.DropSlot(ctx, p.Slot, p.LSN) })
	}
	if err != nil {
		return err
	}
	return r.db.Ingest(ctx, func(in *engine.Ingestion) error { return in.Forget(r.subscription) })
}
