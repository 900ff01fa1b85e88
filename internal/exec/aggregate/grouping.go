package aggregate

import (
	"errors"
	"slices"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Grouping is GROUP BY. Each worker fills a Partial, Finish merges them, and Next
// gives the result. See overflow.go for groups that do not fit in memory.
type Grouping struct {
	Input    []types.Type
	Keys     []int // positions in the input; with none there is always one group
	Calls    []Call
	Expected int // about how many groups
	spill.Work

	partials []*Partial
	given    int // partials that Next has given
	overflow
}

// Parallel reports whether there may be more than one Partial.
func (g *Grouping) Parallel() bool {
	return !slices.ContainsFunc(g.Calls, func(c Call) bool { return !c.Parallel() })
}

// A Partial holds the groups of one worker's rows.
type Partial struct {
	grouping *Grouping
	index    *hashtable.Groups // nil without keys
	calls    []*running
	keys     []*vector.Vector
	groups   []int32
	merged   []bool // which groups went to an earlier Partial; nil if none
	sieve
}

// NewPartial adds a Partial. It is not safe for concurrent use.
func (g *Grouping) NewPartial() *Partial {
	if len(g.partials) == 0 {
		g.begin()
	}
	p := &Partial{grouping: g, keys: make([]*vector.Vector, len(g.Keys))}
	for _, call := range g.Calls {
		p.calls = append(p.calls, newRunning(call, g.Input, g.Work))
	}
	if len(g.Keys) > 0 {
		keys := make([]types.Type, len(g.Keys))
		for i, key := range g.Keys {
			keys[i] = g.Input[key]
		}
		p.index = hashtable.NewGroups(keys, g.Expected, g.Memory)
	} else {
		for _, call := range p.calls {
			call.Reserve(1)
		}
	}
	g.partials = append(g.partials, p)
	return p
}

// Len returns the number of groups.
func (p *Partial) Len() int {
	if p.index == nil {
		return 1
	}
	return p.index.Len()
}

// Add takes a batch of the input.
func (p *Partial) Add(b *vector.Batch) error {
	p.groups = vector.Sized(p.groups, b.Len) // all 0 without keys
	if p.index == nil {
		return p.update(p.groups, b)
	}
	for i, key := range p.grouping.Keys {
		p.keys[i] = b.Columns[key]
	}
	if p.isFull() {
		return p.sift(b)
	}
	if p.Len() > vector.MaxRows {
		return spill.TooManyRows()
	}
	p.index.Insert(p.groups, p.keys)
	return p.update(p.groups, b)
}

func (p *Partial) update(groups []int32, b *vector.Batch) error {
	for _, call := range p.calls {
		if err := call.add(groups, p.Len(), b); err != nil {
			return err
		}
	}
	return nil
}

// Finish ends the input. A group stays in the first Partial that has it, so none is
// inserted twice.
func (g *Grouping) Finish() error {
	if len(g.partials) == 0 {
		g.NewPartial()
	}
	if err := g.endOverflow(); err != nil {
		return err
	}
	for i, p := range g.partials {
		for _, call := range p.calls {
			if err := call.finish(); err != nil {
				return err
			}
		}
		for _, earlier := range slices.Concat(g.above, g.partials[:i]) {
			if err := p.mergeInto(earlier, g.Threads.For(p.Len())); err != nil {
				return err
			}
		}
	}
	return nil
}

// Next returns some of the groups, their keys and then their calls, or nil once each has
// been given. The source must have been read before the next call.
func (g *Grouping) Next() (vector.Source, error) {
	if source, err := g.nextOverflowed(); source != nil || err != nil || g.given == len(g.partials) {
		return source, err
	}
	p := g.partials[g.given]
	g.given++
	return vector.Ranges(p.Len(), p.newReader), nil
}

// live returns those of n groups from start that have not been merged away.
func (p *Partial) live(space []int32, start, n int) []int32 {
	groups := space[:copy(space, vector.Identity(n))]
	if p.merged != nil {
		groups = kernel.SelectFlags(space, p.merged[start:start+n], false)
	}
	for i := range groups {
		groups[i] += int32(start)
	}
	return groups
}

func (p *Partial) mergeInto(other *Partial, threads parallel.Threads) error {
	account := p.grouping.Memory
	if p.merged == nil {
		p.merged = memory.Zeroed[bool](account, p.Len())
	}
	from, to := make([][]int32, threads), make([][]int32, threads)
	threads.Split(p.Len(), func(share, start, end int) {
		space, found := make([]int32, min(end-start, vector.BatchSize)), make([]int32, min(end-start, vector.BatchSize))
		keys, scratch := vector.NewBatch(len(p.keys)).Columns, new(hashtable.GroupScratch)
		ours, theirs, n := memory.Alloc[int32](account, end-start), memory.Alloc[int32](account, end-start), 0
		for ; start < end; start += vector.BatchSize {
			groups := p.live(space, start, min(end-start, vector.BatchSize))
			if p.index != nil && len(groups) > 0 {
				p.readKeys(keys, groups)
				other.index.Find(found[:len(groups)], keys, scratch)
			}
			for i, group := range groups {
				ours[n], theirs[n], p.merged[group] = group, found[i], found[i] >= 0
				n += kernel.Bit(found[i] >= 0)
			}
		}
		from[share], to[share] = ours[:n], theirs[:n]
	})
	failures := make([]error, len(p.calls))
	threads.Each(len(p.calls), func(i int) {
		for share := 0; share < len(from) && failures[i] == nil; share++ {
			if len(from[share]) > 0 {
				failures[i] = other.calls[i].Merge(to[share], p.calls[i].Accumulator, from[share])
			}
		}
	})
	for share := range from {
		memory.Free(account, from[share])
		memory.Free(account, to[share])
	}
	return errors.Join(failures...)
}

func (p *Partial) readKeys(keys []*vector.Vector, groups []int32) {
	for i := range p.keys {
		p.index.ReadKey(keys[i], i, groups)
	}
}

func (p *Partial) newReader() vector.RangeFunc {
	b, space := vector.NewBatch(len(p.keys)+len(p.calls)), make([]int32, min(p.Len(), vector.BatchSize))
	return func(start, n int) (*vector.Batch, error) {
		groups := p.live(space, start, n)
		b.Len = len(groups)
		p.readKeys(b.Columns, groups)
		for i, call := range p.calls {
			if err := call.Read(b.Columns[len(p.keys)+i], groups); err != nil {
				return nil, err
			}
		}
		return b, nil
	}
}
