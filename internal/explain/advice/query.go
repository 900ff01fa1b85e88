package advice

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// maxKeys is how many of the most frequent keys are looked at one by one.
const maxKeys = 1000

var bigint = types.Of(types.Int8)

// keysOf returns a side's keys, in the rows that meet the given conditions on its columns.
func (a *Advisor) keysOf(s *side, conds []*expr.Expr) plan.Node {
	scan := &plan.Scan{Table: s.scan.Table, Files: s.scan.Files, Stats: s.scan.Stats, Fields: slices.Clone(s.scan.Fields)}
	for _, c := range s.scan.Cols {
		scan.Cols = append(scan.Cols, a.IDs.Column(c.Name, c.Type))
	}
	filter := &plan.Filter{Input: scan}
	for _, cond := range conds {
		if !cond.Volatile() {
			filter.Conds = append(filter.Conds, replaced(cond, s.scan.Cols, plan.Refs(scan.Cols)))
		}
	}
	keys := &plan.Project{Input: filter}
	for _, key := range s.keys {
		keys.Add(a.IDs.Column("key", key.Type), replaced(key, s.scan.Cols, plan.Refs(scan.Cols)))
	}
	return keys
}

// matched returns the keys that others have too, or with AntiJoin those that they lack.
func matched(kind plan.JoinKind, keys, others plan.Node) plan.Node {
	join := &plan.Join{Kind: kind, Left: keys, Right: others}
	for i, key := range keys.Columns() {
		join.Conds = append(join.Conds, expr.Predicate(expr.OpEq, key.Ref(), others.Columns()[i].Ref()))
	}
	return join
}

// countedBy returns each value of some columns, and then in how many rows it is.
func (a *Advisor) countedBy(rows plan.Node, keys []expr.Column) plan.Node {
	return &plan.Aggregate{Input: rows, Keys: slices.Clone(keys), Calls: []plan.AggCall{{Out: a.IDs.Column("rows", bigint), Func: "count"}}}
}

func (a *Advisor) count(rows plan.Node) (n int64, err error) {
	err = a.Run(a.countedBy(rows, nil), func(b *vector.Batch) error {
		n = b.Columns[0].Value(0).Int
		return nil
	})
	return n, err
}

// A frequency is a key and the number of rows that have it.
type frequency struct {
	key  key
	rows int64
}

// mostFrequent returns the first keys that are in at least the given number of rows.
func (a *Advisor) mostFrequent(rows plan.Node, least int64) (found []frequency, err error) {
	keys := rows.Columns()
	groups := a.countedBy(rows, keys)
	count := groups.Columns()[len(keys)]
	sort := &plan.Sort{Keys: []plan.SortKey{{Column: count, Descending: true}}}
	sort.Input = &plan.Filter{Input: groups, Conds: []*expr.Expr{expr.Predicate(expr.OpGe, count.Ref(), expr.Bigint(least))}}
	for _, key := range keys {
		sort.Keys = append(sort.Keys, plan.SortKey{Column: key})
	}
	err = a.Run(&plan.Limit{Input: sort, Count: maxKeys}, func(b *vector.Batch) error {
		for row := range b.Len {
			found = append(found, frequency{a.keyAt(b.Columns[:len(keys)], row), b.Columns[len(keys)].Value(row).Int})
		}
		return nil
	})
	return found, err
}
