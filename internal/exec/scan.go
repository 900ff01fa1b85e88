package exec

import (
	"sync"

	"github.com/tenondb/tenon/internal/exec/scan"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func (e *executor) filtersOf(n *plan.Scan) *scan.Filters {
	if e.filters == nil {
		e.filters = map[*plan.Scan]*scan.Filters{}
	}
	if e.filters[n] == nil {
		e.filters[n] = new(scan.Filters)
	}
	return e.filters[n]
}

func (e *executor) openScan(n *plan.Scan, at site) (stream, error) {
	if n.Table == nil {
		return e.openFiles(n, at)
	}
	if n.Seek != nil {
		return e.openSeek(n, at)
	}
	var describing sync.Mutex
	return e.scanStored(n, e.filtersOf(n), at, func(source *scan.Table, rows, skippedBlocks int) {
		e.Progress.advance(rows)
		if at.stats.skip(skippedBlocks); at.stats != nil {
			describing.Lock()
			defer describing.Unlock()
			at.stats.setNote(func() string { return source.Describe(n.Table) })
		}
	}), nil
}

// scanStored reads a table, and tells done of each morsel.
func (e *executor) scanStored(n *plan.Scan, filters *scan.Filters, at site, done func(source *scan.Table, rows, skippedBlocks int)) stream {
	source := &scan.Table{Fields: n.Fields, Types: plan.Types(n.Cols), Filters: filters, Share: e.shareOf(n)}
	source.Done = func(rows, skippedBlocks int) { done(source, rows, skippedBlocks) }
	for _, slots := range n.Slots {
		if at := plan.Position(n.Cols, slots.Column); at >= 0 {
			source.Links = append(source.Links, scan.Link{Column: at, Link: e.Kept.Slots(slots.To, slots.ToFields).Link(n.Table, slots.Fields)})
		}
	}
	var rest []*expr.Expr
	if filters.Survivors == nil {
		rest = e.pushConditions(n, source)
	}
	s := streamOf(at, source.Over(e.Tables(n.Table.ID), e.Threads))
	return e.filtered(s, at, rest, n.Cols).then(at, sift(source.Filters, scan.KeyFilter.HasBloom))
}

func sift(filters *scan.Filters, wanted func(scan.KeyFilter) bool) operator {
	return func(next push) push {
		sieve := filters.NewSieve(wanted)
		return func(b *vector.Batch) error {
			if b = sieve.Sift(b); b.Len == 0 {
				return nil
			}
			return next(b)
		}
	}
}

func (e *executor) openFiles(n *plan.Scan, at site) (stream, error) {
	options, filters := format.ScanOptions{Fields: n.Fields, Conditions: n.Conds, Columns: n.Cols, Env: e.Env}, e.filtersOf(n)
	for _, cond := range n.Conds {
		if b, ok := plan.BoundOf(cond); ok {
			options.Bounds = append(options.Bounds, format.Bound{Field: n.Fields[plan.Position(n.Cols, b.Column.ID)], Min: b.Min, Max: b.Max})
		}
	}
	for _, key := range filters.Keys {
		if set := key.Set; set != nil {
			options.Bounds = append(options.Bounds, format.Bound{Field: n.Fields[key.Column], Min: types.Value{Int: set.Min}, Max: types.Value{Int: set.Max}})
		}
	}
	source, err := n.Files.Scan(e.ctx, options)
	if err != nil {
		return nil, err
	}
	e.files = append(e.files, source)
	e.Progress.watch(source, n.Stats.Rows())
	s := streamOf(at, source).then(at, sift(filters, func(scan.KeyFilter) bool { return true }))
	return e.filtered(s, at, n.Conds, n.Cols), nil
}
