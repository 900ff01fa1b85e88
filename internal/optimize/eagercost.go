package optimize

import (
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// The costs of a row that is grouped, against one for an integer key.
const (
	textKeyCost  = 2.5
	callCost     = 0.5
	pivotCost    = 4 // of a CASE, beside its call
	joinedCost   = 2 // of passing through a join on the way
	linkedCost   = 1 // of that, by a link
	newGroupCost = 4
	hashedCost   = 4 // of a table that is not a small array

	// maxArrayGroups is about the most values of a key that are grouped in a small array.
	maxArrayGroups = 1 << 18
	// The model is rough, so grouping early must promise this share of the cost or less.
	earlyShare = 0.6
)

// saves reports whether grouping a side's rows by some keys first makes the whole cheaper,
// although the join does not multiply them.
func (e *eager) saves(side int, keys []expr.Column, rows float64) bool {
	groups := e.groups(keys, rows)
	if groups*eagerGain > rows {
		return false
	}
	early, late := e.groupingCost(keys), joinedCost+e.groupingCost(e.late.Keys)
	if e.CacheBytes > 0 && e.mayLink(side) {
		late += linkedCost - joinedCost
	}
	for _, call := range e.late.Calls {
		if early, late = early+callCost, late+callCost; e.pivotOf(side, call) != nil {
			late += pivotCost
		}
	}
	joined := e.join.EstimatedRows
	return rows*early+groups*(newGroupCost+late*joined/rows) < earlyShare*joined*late
}

// mayLink reports whether a side's stored rows meet a whole unique key, as useLink wants.
func (e *eager) mayLink(side int) bool {
	inputs, keys := e.join.Inputs(), columnSet{}
	var one source
	for _, cond := range e.join.Conds {
		key, ok := splitKey(cond, e.sides[side].columns)
		if ok && sourceOf(*inputs[side], key.Left).scan != nil && one.add(sourceOf(*inputs[1-side], key.Right)) {
			keys.addReads(key.Right)
		}
	}
	return one.scan != nil && hasUniqueKey(one.scan, keys)
}

func (o *optimizer) groupingCost(keys []expr.Column) float64 {
	cost := 1.0
	for _, key := range keys {
		if key.Type.Kind() == types.BytesKind {
			cost += textKeyCost
		} else {
			cost++
		}
	}
	if o.values(plan.Refs(keys), maxEstimate) > maxArrayGroups {
		cost += hashedCost + float64(len(keys))
	}
	return cost
}
