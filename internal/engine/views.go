package engine

import (
	"context"
	"slices"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/liveview"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/table"
)

// table returns a table as the statement sees it. In a transaction that has written, a
// materialized view shows those writes, though it takes them in only at the commit.
func (a *attempt) table(id catalog.TableID) *table.Version {
	if a.unit == nil || a.copying || !a.snapshot.IsDerived(id) {
		return a.snapshot.Tables[id]
	}
	a.previewing.Do(func() {
		if a.preview, a.previewErr = a.transaction.Preview(a.ctx, a.snapshot); a.previewErr != nil {
			a.preview = a.snapshot // execute fails before it reads that
		}
	})
	return a.preview.Tables[id]
}

// define makes a statement's catalog the transaction's, with what its materialized views
// need, and makes the copies that it calls for.
func (a *attempt) define(c *bind.Change, account *memory.Account) error {
	change := liveview.Redefinition{Before: a.snapshot.Catalog, After: *c.Catalog, NewID: a.db.store.NewID, KeepIndexes: c.Tag == "DROP INDEX", Renames: c.Renames}
	for _, w := range c.Copies {
		if w.CopyOf != 0 && a.transaction.Unwritten(w.CopyOf) {
			change.SameRows = append(change.SameRows, w.Table.ID)
		}
	}
	fitted, err := change.Fit()
	if err != nil {
		return err
	}
	a.transaction.Define(fitted)
	defer func() { a.copying = false }()
	for _, w := range c.Copies {
		a.copying = w.CopyOf != 0
		if _, err := a.write(w, account); err != nil {
			return err
		}
		if slices.Contains(change.SameRows, w.Table.ID) {
			a.transaction.NoteCopy(w.Table.ID, w.CopyOf)
		}
	}
	return nil
}

// authorizeLiveView guards the tables of a new materialized view. It gives them indexes,
// and an error in its query would fail their writers.
func (a *attempt) authorizeLiveView(in catalog.Catalog, old, now *catalog.Relation) error {
	if now.Live() == nil || old != nil && !slices.ContainsFunc(in.Beneath(now), func(name catalog.Name) bool {
		was, is := a.snapshot.Catalog.Find(name), in.Find(name)
		return was != nil && is != nil && is.Table == nil && was.View.Definition() != is.View.Definition()
	}) {
		return nil
	}
	for _, name := range in.Beneath(now) {
		if r := in.Find(name); r != nil && r.Table != nil {
			if err := a.need(a.user, catalog.AllRights, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// commitBlock commits a transaction of several statements.
func (s *Session) commitBlock(ctx context.Context) error {
	t := s.block.transaction
	if !t.BuildsAside() { // which may take long, and would hold up all behind a statement that runs alone
		s.db.commits.RLock()
		defer s.db.commits.RUnlock()
	}
	return t.CommitContext(ctx)
}
