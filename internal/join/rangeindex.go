package join

import (
	"math/bits"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/vector"
)

// A rangeIndex holds rows by key, and within a key in the order of one bound's column,
// so that those that meet the bound are the first of their group. A second bound on the
// same column cuts off the start, and one on another column is left to a skyline.
type rangeIndex struct {
	sorted, second *axis // second may be nil
	skyline        *skyline

	// groupOf has the group of each key's first row. With no keys it is nil, and there is one.
	groupOf []int32
	groups  []rangeGroup
	words   []int64
	rows    []int32
	// directory has, for each bucket, the position of its first word.
	directory []int32
}

// A rangeGroup cuts the span of one key's words into equal buckets, so that a search of
// evenly spread values starts next to its end.
type rangeGroup struct {
	least       int64
	first, last int32 // buckets
	start       int32
	shift       uint8
}

// wordsPerBucket is the least that a bucket holds on average.
const wordsPerBucket = 2

func (g *rangeGroup) bucket(word int64) int32 {
	offset := uint64(max(word, g.least)-g.least) >> (g.shift & 63)
	return g.first + int32(min(offset, uint64(g.last-g.first)))
}

func newRangeIndex(b *Built) *rangeIndex {
	x, bounds, account := new(rangeIndex), b.options.Search.Bounds, b.options.Memory
	// Rows often come in rising order, which then needs no sort.
	first := kernel.Bit(len(bounds) == 2 && bounds[0].Above)
	sorted, words, free := newAxis(b, first)
	x.sorted = sorted
	starts := x.place(b, words)
	free()
	order.SortRuns(x.words, x.rows, starts, b.options.Threads, account)
	x.fillDirectory(b, starts)
	memory.Free(account, starts)
	if len(bounds) == 1 {
		return x
	}
	if other := bounds[1-first]; other.Column == sorted.Column && other.Above != sorted.Above {
		second := *sorted
		second.Bound, second.operand, x.second = other, 1-first, &second
		return x
	}
	x.second, words, free = newAxis(b, 1-first)
	defer free()
	x.skyline = newSkyline(words, x.second.flip(), x.rows, b.options)
	return x
}

// place lays out the rows that can match by group, and returns where each starts, and the end.
func (x *rangeIndex) place(b *Built, words []int64) (starts []int32) {
	account := b.options.Memory
	group, count := x.number(b)
	defer memory.Free(account, group)
	for _, bound := range b.options.Search.Bounds {
		for row, null := range b.rows.Columns[bound.Column].Nulls() {
			if null {
				group[row] = -1
			}
		}
	}
	starts = memory.Zeroed[int32](account, count+1)
	next := starts[1:] // a group's start while it is filled, and then its end
	for _, g := range group {
		if g >= 0 {
			next[g]++
		}
	}
	total := int32(0)
	for g, n := range next {
		next[g], total = total, total+n
	}
	x.words, x.rows = memory.Alloc[int64](account, int(total)), memory.Alloc[int32](account, int(total))
	flip := x.sorted.flip()
	for row, g := range group {
		if g >= 0 {
			at := next[g]
			x.words[at], x.rows[at], next[g] = words[row]^flip, int32(row), at+1
		}
	}
	return starts
}

// number returns each row's group, or -1 if its key matches nothing, and how many there are.
func (x *rangeIndex) number(b *Built) (group []int32, count int) {
	n, keys := b.Len(), b.options.Keys
	if len(keys) == 0 {
		return memory.Zeroed[int32](b.options.Memory, n), 1
	}
	group, x.groupOf = memory.Alloc[int32](b.options.Memory, n), memory.Alloc[int32](b.options.Memory, n)
	threads := b.options.Threads.For(n)
	threads.Split(n, func(_, start, end int) {
		finder, batch := firstFinder{matcher: b.NewMatcher()}, vector.NewBatch(len(keys))
		for ; start < end; start += vector.BatchSize {
			batch.Len = min(vector.BatchSize, end-start)
			b.readKeys(batch, keys, start)
			copy(group[start:], finder.find(batch))
		}
	})
	for row, first := range group {
		if int(first) == row {
			x.groupOf[row] = int32(count)
			count++
		}
	}
	threads.Split(n, func(_, start, end int) {
		for row := start; row < end; row++ {
			if first := group[row]; first >= 0 {
				group[row] = x.groupOf[first]
			}
		}
	})
	return group, count
}

func (x *rangeIndex) fillDirectory(b *Built, starts []int32) {
	x.groups = memory.Alloc[rangeGroup](b.options.Memory, len(starts)-1)
	buckets := int32(0)
	for i := range x.groups {
		g := rangeGroup{first: buckets, last: buckets, start: starts[i]}
		if words := x.words[starts[i]:starts[i+1]]; len(words) > 2*wordsPerBucket {
			span := uint64(words[len(words)-1] - words[0])
			g.least, g.shift = words[0], uint8(bits.Len64(span/uint64(len(words)/wordsPerBucket)))
			g.last += int32(span >> g.shift)
		}
		x.groups[i], buckets = g, g.last+1
	}
	x.directory = memory.Zeroed[int32](b.options.Memory, int(buckets)+1)
	b.options.Threads.For(len(x.words)).Split(len(x.groups), func(_, first, last int) {
		for i := first; i < last; i++ {
			g, ends := &x.groups[i], x.directory[1:]
			for at := g.start; at < starts[i+1]; at++ {
				ends[g.bucket(x.words[at])] = at + 1
			}
			end := g.start
			for bucket := g.first; bucket <= g.last; bucket++ {
				end = max(end, ends[bucket])
				ends[bucket] = end
			}
		}
	})
}

// A rangeSeeker searches a batch of limits together, a step of each at a time, so that
// their cache misses overlap.
type rangeSeeker struct{ ends, open []int32 }

// seek sets at[j] to the position after the last word of groups[j] that is at most limits[j].
func (s *rangeSeeker) seek(x *rangeIndex, at, groups []int32, limits []int64) {
	s.ends, s.open = vector.Sized(s.ends, len(at)), vector.Sized(s.open, len(at))
	ends, open, words, n := s.ends, s.open, x.words, 0
	for j, g := range groups {
		at[j] = x.groups[g].bucket(limits[j])
	}
	for j, bucket := range at {
		at[j], ends[j] = x.directory[bucket], x.directory[bucket+1]
	}
	for j := range at {
		open[n] = int32(j)
		n += kernel.Bit(at[j] < ends[j])
	}
	for n > 0 {
		for _, j := range open[:n] {
			lo, hi := at[j], ends[j]
			middle := lo + (hi-lo)>>1
			within := -int32(kernel.Bit(words[middle] <= limits[j]))
			at[j], ends[j] = lo+(middle+1-lo)&within, middle+(hi-middle)&within
		}
		left := 0
		for _, j := range open[:n] {
			open[left] = j
			left += kernel.Bit(at[j] < ends[j])
		}
		n = left
	}
}
