package console

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// pageRows is the size of a result's first page.
const pageRows = 100

// A result is the rows of one run of a statement. Pages and downloads all come from that run.
type result struct {
	*engine.Scroll
	zone      *time.Location
	downloads atomic.Int32
}

// A Result is how the page first learns of a result.
type Result struct {
	ID      int      `json:"id"`
	Columns []Column `json:"columns"`
	First   Page     `json:"first"`
}

// A Page is some rows of a result.
type Page struct {
	Start int64 `json:"start"`
	Rows  []Row `json:"rows"`
	// Known is how many rows the result has so far, and Whole whether that is all.
	Known int64 `json:"known"`
	Whole bool  `json:"whole"`
}

// dropResults spares those being downloaded, unless they read a transaction that may now end.
func (t *Tab) dropResults() {
	for id, r := range t.results {
		if r.downloads.Load() == 0 || !r.Whole() && t.session.Status() != engine.Idle {
			t.drop(id)
		}
	}
}

func (t *Tab) drop(id int) {
	t.results[id].Close()
	delete(t.results, id)
}

// useResult is use for work on one result.
func (t *Tab) useResult(ctx context.Context, id int, work func(context.Context, *result) error) error {
	return t.use(ctx, func(ctx context.Context) error {
		if r := t.results[id]; r != nil {
			return work(ctx, r)
		}
		return sqlerr.New(sqlerr.InvalidCursorName, "the result is no longer kept").WithHint("Run its statement again.")
	})
}

// Page returns so many rows of a result from a start, or its last page if the start is negative.
func (t *Tab) Page(ctx context.Context, id int, start, count int64) (page Page, err error) {
	if count < 1 || count > maxGridRows || start > math.MaxInt64/2 {
		return page, sqlerr.New(sqlerr.InvalidParameterValue, "a page has from 1 to %d rows, and starts within its result", maxGridRows)
	}
	err = t.useResult(ctx, id, func(ctx context.Context, r *result) (err error) {
		page, err = r.page(ctx, start, count)
		return err
	})
	return page, err
}

func (r *result) page(ctx context.Context, start, count int64) (Page, error) {
	wanted := start + count + 1 // the one more shows whether a page follows
	if start < 0 {
		wanted = math.MaxInt64
	}
	if err := r.Reach(ctx, wanted); err != nil {
		return Page{}, err
	}
	if start < 0 || start >= r.Len() {
		start = max(r.Len()-1, 0) / count * count
	}
	page, reader := Page{Start: start, Rows: []Row{}, Known: r.Len(), Whole: r.Whole()}, r.Rows.NewReader()
	for row, end := start, min(start+count, r.Len()); row < end; {
		b, first, err := reader.BatchOf(row)
		if err != nil {
			return Page{}, err
		}
		for ; row < min(end, first+int64(b.Len)); row++ {
			page.Rows = append(page.Rows, rowOf(r.Fields, b, int(row-first), r.zone))
		}
	}
	return page, nil
}
