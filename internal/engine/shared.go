package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/tenondb/tenon/internal/store"
)

// OpenShared returns one node's database of a cluster.
func OpenShared(ctx context.Context, log store.Log, files store.Files, options Options) (_ *Database, err error) {
	db := newDatabase(options)
	if db.store, err = store.OpenShared(ctx, log, files, db.budget, options.Sizes, db.deriver()); err != nil {
		return nil, err
	}
	return db, nil
}

// Store returns what holds the tables, for the parts of a cluster that place and keep them.
func (db *Database) Store() *store.Store { return db.store }

// CatchUp applies what other nodes have committed, and acts on it.
func (db *Database) CatchUp(ctx context.Context) error {
	err := db.store.CatchUp(ctx)
	db.joins.Refresh()
	impatient, cancel := context.WithCancel(ctx)
	cancel()
	db.followSubscriptions(impatient)
	return err
}

// refresh lets a session with no snapshot yet see what other nodes have committed.
func (s *Session) refresh(ctx context.Context) {
	if s.block == nil || s.block.transaction == nil {
		s.db.store.Refresh(ctx)
	}
}

// maxLosses is how often a lone statement may lose a race in a cluster, where it cannot
// shut the other nodes out.
const maxLosses = 50

// triesAgain reports whether a transaction that has failed so often is to run once more.
func (db *Database) triesAgain(ctx context.Context, err error, losses int) bool {
	if !errors.Is(err, store.ErrConflict) || losses > 1 && !db.store.IsShared() || losses > maxLosses {
		return false
	}
	if losses > 1 {
		time.Sleep(rand.N(time.Duration(losses) * time.Millisecond))
		db.store.Refresh(ctx)
	}
	return true
}
