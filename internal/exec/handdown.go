package exec

import (
	"cmp"
	"slices"

	"github.com/tenondb/tenon/internal/exec/scan"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/segment"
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
		targets, worthBloom, worthAny := plan.Origins(j.probe.node, key.Column), false, false
		for _, t := range targets {
			worthAny = worthAny || t.Scan.EstimatedRows > float64(built.Len())
			worthBloom = worthBloom || t.Remote && t.Scan.EstimatedRows > 8*float64(built.Len())
		}
		if !worthAny {
			continue
		}
		filter := built.Filter(i, worthBloom)
		for _, t := range targets {
			if lookup := lookupFor(t, built, i); filter != nil || lookup != nil {
				filters := j.filtersOf(t.Scan)
				filters.Keys = append(slices.Clip(filters.Keys), scan.KeyFilter{Column: t.Column, Filter: cmp.Or(filter, new(join.Filter)), Lookup: lookup})
			}
		}
	}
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
