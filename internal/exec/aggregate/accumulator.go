// Package aggregate owns the running state of aggregate functions, for many groups
// at once.
package aggregate

import (
	"fmt"
	"slices"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Function is an aggregate, as expr.ResolveAggregate names its parts.
type Function struct {
	Name   string
	Args   []types.Type
	Result types.Type
}

// A state is one function's work on rows that count: no filter or NULL reaches it.
type state interface {
	grow(groups int)
	// update adds row i of args to groups[i].
	update(groups []int32, args []*vector.Vector) error
	// read fills dst. What it gives for a group with no rows is ignored.
	read(dst *vector.Vector, t types.Type, groups []int32) error
}

// A mergeable state does not depend on the order of its rows.
type mergeable interface {
	// merge adds other's group from[i] to groups[i], in that order. Other may be
	// the state itself.
	merge(groups []int32, other state, from []int32) error
}

// A wholeState has a faster way when all rows go to group 0.
type wholeState interface {
	updateWhole(n int, args []*vector.Vector) (done bool)
}

// A maskedState can be given rows whose argument is NULL, which is cheaper than picking the others.
type maskedState interface {
	updateMasked(groups []int32, arg *vector.Vector, nulls []bool) (done bool)
}

// An Accumulator runs one Function over numbered groups, for one worker. Once it
// is complete, workers may Read it together.
type Accumulator struct {
	function Function
	state    state
	account  *memory.Account
	strict   int // how many leading arguments make a row not count when NULL
	groups   int
	// seen is which groups have a row that counts. While it is nil, all do.
	seen []bool

	rows, picked, from []int32
	selector           vector.Selector
}

// New returns an accumulator with no groups.
func New(f Function, account *memory.Account) *Accumulator {
	a := &Accumulator{function: f, account: account, strict: min(len(f.Args), 1)}
	switch f.Name {
	case "count":
		a.state = &count{account: account}
	case "sum":
		a.state = newSum(f.Args[0], account)
	case "min", "max", "any_value":
		a.state = newExtreme(f.Name, f.Args[0], account)
	case "earliest_by", "latest_by":
		a.state = newEarliest(f.Name, account)
	case "bit_and", "bit_or", "bit_xor":
		a.state = newBitwise(f.Name, account)
	case "m2", "comoment":
		a.state, a.strict = &comoment{account: account}, len(f.Args)
	case "string_agg":
		a.state = &joinedText{account: account, add: addDelimited}
	case "json_agg":
		a.state, a.strict = &joinedText{account: account, add: addJSONElement, open: "[", close: "]"}, 0
	case "json_object_agg":
		a.state, a.strict = &joinedText{account: account, add: addJSONField, open: "{ ", close: " }"}, 0
	case "array_agg":
		a.state, a.strict = newList(f.Args[0], finishArray, account), 0
	case "percentile_cont", "percentile_disc":
		a.state = newList(f.Args[0], percentile(f.Name, rankSorted), account)
	case "mode":
		a.state = newList(f.Args[0], finishMode, account)
	default:
		panic(fmt.Sprintf("aggregate: no function %q", f.Name))
	}
	return a
}

// Mergeable reports whether the function ignores order, so that Merge may be used.
func (f Function) Mergeable() bool {
	_, ok := New(f, nil).state.(mergeable)
	return ok
}

// Reserve makes sure of n groups, the new ones empty.
func (a *Accumulator) Reserve(n int) {
	a.trackEmpty()
	a.grow(n)
}

func (a *Accumulator) grow(n int) {
	if n > a.groups {
		a.groups = n
		if a.state.grow(n); a.seen != nil {
			a.seen = memory.ExtendZeroed(a.account, a.seen, n)
		}
	}
}

func (a *Accumulator) trackEmpty() {
	if a.seen == nil {
		a.seen = memory.Alloc[bool](a.account, a.groups)
		vector.Fill(a.seen, true)
	}
}

// Update adds row i of args to groups[i], unless filter, which may be nil, is not
// true there. There are now total groups, and each new one has a row here.
func (a *Accumulator) Update(groups []int32, total int, args *vector.Batch, filter *vector.Vector) error {
	if masked, ok := a.state.(maskedState); ok && filter == nil && a.strict == 1 && vector.AnyNull(args.Columns[0].Nulls()) {
		a.trackEmpty()
		a.grow(total)
		if nulls := args.Columns[0].Nulls(); masked.updateMasked(groups, args.Columns[0], nulls) {
			a.seeUnless(groups, nulls)
			return nil
		}
	}
	if rows, all := a.counted(args, filter); !all {
		a.trackEmpty()
		a.picked = vector.Sized(a.picked, len(rows))
		vector.Gather(a.picked, groups, rows)
		groups, args = a.picked, a.selector.Select(args, rows)
	}
	if a.grow(total); len(groups) == 0 {
		return nil
	}
	if whole, ok := a.state.(wholeState); ok && total == 1 && whole.updateWhole(len(groups), args.Columns) {
		a.see(groups[:1])
		return nil
	}
	a.see(groups)
	return a.state.update(groups, args.Columns)
}

func (a *Accumulator) see(groups []int32) {
	if seen := a.seen; seen != nil {
		for _, group := range groups {
			seen[group] = true
		}
	}
}

func (a *Accumulator) seeUnless(groups []int32, nulls []bool) {
	if a.groups <= len(groups) && !slices.Contains(a.seen, false) {
		return
	}
	seen, skipped := memory.Cast[uint8](a.seen), memory.Cast[uint8](nulls[:len(groups)])
	for i, group := range groups {
		seen[group] |= skipped[i] ^ 1
	}
}

// counted returns the rows that count, unless all do.
func (a *Accumulator) counted(args *vector.Batch, filter *vector.Vector) (rows []int32, all bool) {
	rows = vector.Identity(args.Len)
	a.rows = vector.Sized(a.rows, args.Len)
	dropNulls := func(v *vector.Vector) {
		if nulls := v.Nulls(); vector.AnyNull(nulls) {
			n := 0
			for _, row := range rows {
				a.rows[n] = row
				n += kernel.Bit(!nulls[row])
			}
			rows = a.rows[:n]
		}
	}
	if filter != nil {
		rows = kernel.SelectRange(a.rows, filter.Ints(), 1, 1)
		dropNulls(filter)
	}
	for _, arg := range args.Columns[:a.strict] {
		dropNulls(arg)
	}
	return rows, len(rows) == args.Len
}

// Merge adds other's group from[i] to groups[i], in that order. Other may be a.
func (a *Accumulator) Merge(groups []int32, other *Accumulator, from []int32) error {
	if other.seen == nil {
		a.see(groups)
		return a.state.(mergeable).merge(groups, other.state, from)
	}
	a.picked, a.from = a.picked[:0], a.from[:0]
	for i, source := range from {
		if other.seen[source] {
			a.see(groups[i : i+1])
			a.picked, a.from = append(a.picked, groups[i]), append(a.from, source)
		}
	}
	return a.state.(mergeable).merge(a.picked, other.state, a.from)
}

// Read makes dst the results of the groups.
func (a *Accumulator) Read(dst *vector.Vector, groups []int32) error {
	if err := a.state.read(dst, a.function.Result, groups); err != nil {
		return err
	}
	if _, counts := a.state.(*count); a.seen != nil && !counts {
		for i, group := range groups {
			if !a.seen[group] {
				dst.SetNull(i)
			}
		}
	}
	return nil
}
