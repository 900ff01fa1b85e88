package engine

import (
	"context"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/postgres"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// trySource finds what would keep a subscription to PostgreSQL from starting, before it is stored.
func (a *attempt) trySource(s *catalog.Subscription) error {
	return postgres.Replicating.With(a.ctx, s.Connection, func(c *postgres.Conn) error {
		tables, err := c.Published(a.ctx, s.Publications, new(postgres.Types))
		if err != nil {
			return err
		}
		return bind.CheckReplicas(s, tables, a.snapshot.Catalog)
	})
}

// Durable reports whether the tables outlast the process.
func (db *Database) Durable() bool { return db.store.Durable() }

// Catalog returns the one that the transaction sees.
func (in *Ingestion) Catalog() catalog.Catalog { return in.unit.transaction.View().Catalog }

// Replicate makes or replaces the copy of a published table.
func (in *Ingestion) Replicate(s *catalog.Subscription, p *postgres.Published, rows format.Table) error {
	return in.Try(func() error {
		a := in.attempt()
		c, err := bind.Replica(s, p, rows, a.bindOptions())
		if err == nil {
			_, err = a.apply(c, in.Memory)
		}
		return err
	})
}

// Relate is called once all published tables have their copies: see bind.RelateReplicas.
func (in *Ingestion) Relate(s *catalog.Subscription, tables []postgres.Published) error {
	a := in.attempt()
	_, err := a.apply(bind.RelateReplicas(s, tables, a.bindOptions()), in.Memory)
	return err
}

// MergeCatalog is for the end of long work: see store.Transaction.MergeCatalog.
func (in *Ingestion) MergeCatalog() {
	in.session.db.store.Refresh(in.ctx)
	in.unit.transaction.MergeCatalog()
}

// Forget removes a dropped subscription whose slot has gone.
func (in *Ingestion) Forget(s *catalog.Subscription) error {
	in.unit.transaction.Define(in.Catalog().WithoutDropping(s.ID))
	return in.ForgetDropped()
}

// WaitForLSN implements expr.Actions. It goes by the latest commit, not the snapshot.
func (a *attempt) WaitForLSN(name string, text *string) (err error) {
	if a.listed == nil || a.listed.writes { // it may hold a lock that the subscription needs
		return sqlerr.Unsupported("wait_for_lsn in anything but a query")
	}
	s := a.db.store.Current().Catalog.Subscription(name)
	var wanted postgres.LSN
	switch {
	case s == nil:
		return bind.UnknownSubscription(a.db.store.Current().Catalog, name)
	case s.Publications == nil:
		return sqlerr.New(sqlerr.WrongObjectType, `subscription "%s" is not to PostgreSQL`, name)
	case text != nil:
		wanted, err = postgres.ParseLSN(*text)
	default:
		if err = a.NeedSuperuser("read from another server"); err == nil {
			wanted, err = sourceEnd(a.ctx, s)
		}
	}
	if err != nil {
		return err
	}
	return a.waitFor(name, func(_ *catalog.Subscription, p Progress) (bool, error) { return p.Copied && p.LSN >= wanted, nil })
}

func sourceEnd(ctx context.Context, s *catalog.Subscription) (end postgres.LSN, _ error) {
	err := postgres.Following.With(ctx, s.Connection, func(c *postgres.Conn) (err error) {
		end, err = c.End(ctx)
		return err
	})
	return end, err
}
