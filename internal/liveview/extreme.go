package liveview

import (
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// An extremeDelta follows a min or a max. It is given each group's distinct values as
// they come and go, and searches those that are left only if the extreme itself goes.
type extremeDelta struct {
	countDelta
	*update
	call
	// The best of the removed and of the added values; nil if there are none.
	removed, added []*types.Value

	version   *table.Version
	walker    *table.Walker
	positions []int32
}

func (d *extremeDelta) grow(n int) {
	d.countDelta.grow(n)
	d.removed, d.added = grown(d.removed, n), grown(d.added, n)
}

func (d *extremeDelta) beats(a, b types.Value) bool {
	if d.kind == greatest {
		a, b = b, a
	}
	return types.Compare(d.result, a, b) < 0
}

func (d *extremeDelta) add(groups []int32, values *vector.Vector, at moment) error {
	best := d.added
	if at == before {
		best = d.removed
	}
	for i, group := range groups {
		if value := values.Value(i); best[group] == nil {
			best[group] = new(vector.Detach(value))
		} else if d.beats(value, *best[group]) {
			*best[group] = vector.Detach(value)
		}
	}
	return d.countDelta.add(groups, values, at)
}

func (d *extremeDelta) merge(group int, key, was, is []types.Value) (err error) {
	if err := d.countDelta.merge(group, key, was, is); err != nil || is[0].Int == 0 {
		is[1] = types.Null
		return err
	}
	switch old, removed, added := was[1], d.removed[group], d.added[group]; {
	case added != nil && (old.Null && removed == nil || !old.Null && !d.beats(old, *added)):
		is[1] = *added
	case removed != nil && (old.Null || !d.beats(old, *removed)):
		is[1], err = d.search(key)
	default:
		is[1] = old
	}
	return err
}

// search returns the extreme among the values that a group has after the whole change.
func (d *extremeDelta) search(key []types.Value) (best types.Value, _ error) {
	if d.walker == nil {
		d.version = d.current(d.values)
		d.walker = d.version.NewWalker(d.values.def.Keys()[0], d.kind == greatest, table.Work{Context: d.pass.Context, Threads: 1, Memory: d.budget})
	}
	d.walker.Jump(table.Point{Values: key}, table.Point{Values: key, After: true})
	d.positions = d.positions[:0]
	for n := 1; len(d.positions) == 0 && !d.walker.Done(); n = min(4*n, vector.BatchSize) { // the first may be deleted
		d.positions = d.walker.Next(d.positions, n, len(key)+1)
	}
	chain, _ := d.version.Segments()
	if err := d.walker.Err(); err != nil || len(d.positions) == 0 {
		return types.Null, err
	}
	if err := chain.NewVerifier([]int{len(key)}).Verify(d.positions); err != nil {
		return types.Null, err
	}
	var values vector.Vector
	column := chain.Column(len(key))
	for i := range d.positions {
		values.SetView(d.result, column, d.positions[i:i+1], false)
		if value := values.Value(0); i == 0 || d.beats(value, best) {
			best = vector.Detach(value)
		}
	}
	return best, nil
}
