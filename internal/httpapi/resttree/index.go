package resttree

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
)

// An index is a join index that a query would use.
type index struct {
	table   catalog.Name
	columns []string
	sql     string
}

func newIndex(t *table, fields []int) index {
	columns := t.columnNames(slices.Sorted(slices.Values(fields)))
	quoted := make([]string, len(columns))
	for i, name := range columns {
		quoted[i] = quote(name)
	}
	return index{t.Name, columns, "CREATE INDEX CONCURRENTLY ON " + quoteTable(t.Name) + " USING hash (" + list(quoted) + ")"}
}

func hasIndex(t *catalog.Table, fields []int) bool {
	return slices.ContainsFunc(t.Indexes, func(index catalog.Index) bool { return !index.ForViews() && sameSet(index.Fields, fields) })
}

func (x index) isMissing(c catalog.Catalog) bool {
	r := c.Find(x.table)
	if r == nil || r.Table == nil {
		return false
	}
	return !hasIndex(r.Table, fieldsNamed(r, x.columns))
}

// retryAfter is how long an index that could not be built is left alone.
const retryAfter = time.Minute

// An indexer builds indexes as the superuser, on behalf of users who may only read.
type indexer struct {
	// ctx is the server's, so that clients who give up cannot keep an index from being built.
	ctx context.Context
	db  *engine.Database
	log *slog.Logger
	// claimed has the SQL of each index that is being built, or has lately failed.
	claimed sync.Map
}

// create builds an index, unless another request is doing so. A query is right without it.
func (b *indexer) create(x index) {
	if _, taken := b.claimed.LoadOrStore(x.sql, struct{}{}); taken {
		return
	}
	release := func() { b.claimed.Delete(x.sql) }
	if x.isMissing(b.db.Catalog()) {
		session := b.db.NewSession()
		defer session.Close()
		if err := session.Run(b.ctx, x.sql, engine.Discard{}); err != nil {
			b.log.Warn("could not create an index for the REST tree", "statement", x.sql, "error", err)
			time.AfterFunc(retryAfter, release)
			return
		}
	}
	release()
}
