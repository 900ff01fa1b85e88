package exec

import (
	"cmp"
	"slices"

	"github.com/tenondb/tenon/internal/exec/scan"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// handDownFilters tells the scans below the probing side which keys can match.
func (j *joinRun) handDownFilters(built join.Table) {
	// A round of a recursion keeps tables for later rounds, which need all their rows.
	if j.probe.preserved || j.outer != nil || j.Unfiltered {
		return
	}
	defer j.at.stats.timeSerial()()
	for i, key := range j.keyExprs(j.probe) {
		if key.Op != expr.OpColumn || key.Type.NeedsKey() {
			continue
		}
		// Right under the join, a filter only pays if it works on encoded values.
		targets, worth, worthAny := plan.Origins(j.probe.node, key.Column), join.FilterWorth{}, false
		for _, t := range targets {
			worthAny = worthAny || t.Scan.EstimatedRows > float64(built.Len())
			if t.Scan.EstimatedRows > 8*float64(built.Len()) {
				worth.Bloom, worth.Bits = worth.Bloom || t.Remote, max(worth.Bits, j.bitsWorthReading(t))
			}
		}
		if !worthAny {
			continue
		}
		filter := built.Filter(i, worth)
		for _, t := range targets {
			if lookup := lookupFor(t, built, i); filter != nil || lookup != nil {
				filters := j.filtersOf(t.Scan)
				filters.Keys = append(slices.Clip(filters.Keys), scan.KeyFilter{Column: t.Column, Filter: cmp.Or(filter, new(join.Filter)), Lookup: lookup})
			}
		}
	}
}

// bitsWorthReading returns the size of a bitmap that a scan would repay. If the column is
// clustered, each segment reads only a cached part of even a large one.
func (e *executor) bitsWorthReading(column plan.Origin) uint64 {
	const bitsPerRow, cachedBits = 4, 1 << 21
	n := column.Scan
	if n.Table == nil || n.EstimatedRows < cachedBits || n.Fields[column.Column] < 0 || n.Cols[column.Column].Type.Kind() != types.IntKind {
		return 0
	}
	chain, _ := e.Tables(n.Table.ID).Segments()
	if len(chain.Segments) == 0 {
		return 0
	}
	if lo, hi := chain.Segments[len(chain.Segments)/2].Ints(n.Fields[column.Column]).Bounds(); uint64(hi-lo) > cachedBits {
		return 0
	}
	return uint64(min(bitsPerRow*n.EstimatedRows, float64(max(e.Memory.Room(), 0))))
}

// handDownRanges spares the build side the rows whose keys lie beyond any that the other's
// table holds. A table that can be cached is left whole.
func (j *joinRun) handDownRanges() {
	n := j.node
	if j.build.preserved || j.outer != nil || j.Unfiltered || n.Test != nil || n.NullAware || n.Strategy == plan.Link || j.build.node.Info().EstimatedRows < vector.BatchSize {
		return
	}
	if _, cacheable := j.tableKey(j.build); cacheable {
		return
	}
	built, probing := j.keyExprs(j.build), j.keyExprs(j.probe)
	for i, key := range n.Keys {
		if key.NullsMatch || built[i].Op != expr.OpColumn || probing[i].Op != expr.OpColumn || built[i].Type.Kind() != types.IntKind {
			continue
		}
		for _, source := range plan.Sources(j.probe.node, probing[i].Column) {
			met := j.boundsOf(source)
			for _, t := range plan.Origins(j.build.node, built[i].Column) {
				own := j.boundsOf(t)
				if covered := float64(min(own.Max, met.Max)) - float64(max(own.Min, met.Min)); met.Bounded && own.Bounded && 2*covered < float64(own.Max)-float64(own.Min) {
					filters := j.filtersOf(t.Scan)
					filters.Keys = append(slices.Clip(filters.Keys), scan.KeyFilter{Column: t.Column, Filter: &join.Filter{Set: &hashtable.KeySet{Min: met.Min, Max: met.Max}}})
				}
			}
		}
	}
}

// boundsOf goes by the version that is read, which a kept plan has not seen.
func (j *joinRun) boundsOf(column plan.Origin) stats.Column {
	n := column.Scan
	if n.Table == nil || n.Fields[column.Column] < 0 || column.Abroad {
		return stats.Column{}
	}
	return j.Tables(n.Table.ID).Column(n.Fields[column.Column])
}

// lookupFor returns the search of a scan's bitmap index for a key's values, or nil.
func lookupFor(t plan.Origin, built join.Table, key int) *scan.Lookup {
	if t.Scan.Table == nil {
		return nil
	}
	index := t.Scan.Table.BitmapOn(t.Scan.Fields[t.Column])
	if index < 0 {
		return nil
	}
	values, ok := built.Values(key)
	if !ok {
		return nil
	}
	return &scan.Lookup{Column: t.Column, Index: index, Values: &segment.ValueSet{Points: values}}
}
