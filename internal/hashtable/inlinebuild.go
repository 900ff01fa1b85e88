package hashtable

import (
	"sync/atomic"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
)

const (
	// cachedCells is a table so small that spare cells cost less than collisions.
	cachedCells = 1 << 13
	// A part's cells stay in the cache while they are filled.
	cellsPerPart = 1 << 15
	maxParts     = 1 << 10
)

// An inlineBuilder deals the rows into parts by their hashes, and then fills each part's cells.
type inlineBuilder struct {
	*Table
	in    Input
	parts []part
	// firsts has the first row of each row's key, or -1 if it is skipped.
	firsts  []int32
	repeats atomic.Bool
}

type part struct {
	// rows are as cells, in order; after settle, only the displaced ones at the front are.
	rows      []cell
	displaced int
	extra     int // where the cells for those start
	repeats   bool
}

func (t *Table) buildInline(in Input) {
	n := len(in.Keys)
	size := max(2*n, min(8*n, cachedCells), 1)
	if n >= uncachedRows {
		size = min(2*in.estimateDistinct(), 1<<31-maxParts*cellsPerWord)
	}
	parts := min(max(size/cellsPerPart, int(in.Threads)), maxParts)
	words := (size + parts*cellsPerWord - 1) / (parts * cellsPerWord) * parts
	if t.layout, t.cells = Inline, memory.Alloc[cell](in.Memory, words*cellsPerWord); size >= 2*uncachedRows {
		t.present = memory.Zeroed[uint64](in.Memory, words)
	}
	b := &inlineBuilder{Table: t, in: in, parts: make([]part, parts), firsts: memory.Alloc[int32](in.Memory, n)}
	defer memory.Free(in.Memory, b.firsts)
	rows := b.deal()
	b.fill()
	memory.Free(in.Memory, rows)
	if t.unique = !b.repeats.Load(); !t.unique {
		t.sortBySlot(in, b.firsts, n)
	}
}

// deal returns the space of all parts' rows.
func (b *inlineBuilder) deal() []cell {
	in, parts := b.in, len(b.parts)
	next := make([][]int32, in.Threads) // by share and part: a count, and then a place
	in.Threads.Split(len(in.Keys), func(share, start, end int) {
		counts := make([]int32, parts)
		for row := start; row < end; row++ {
			if b.firsts[row] = -1; !in.skips(row) {
				b.firsts[row] = int32(row)
				counts[homeOf(in.Keys[row], parts)]++
			}
		}
		next[share] = counts
	})
	rows, at := memory.Alloc[cell](in.Memory, len(in.Keys)), int32(0)
	for number := range b.parts {
		start := at
		for _, counts := range next {
			if counts != nil {
				counts[number], at = at, at+counts[number]
			}
		}
		b.parts[number].rows = rows[start:at]
	}
	in.Threads.Split(len(in.Keys), func(share, start, end int) {
		places := next[share]
		for i, key := range in.Keys[start:end] {
			if !in.skips(start + i) {
				place := &places[homeOf(key, parts)]
				rows[*place] = cell{key: key, row: int32(start + i + 1)}
				*place++
			}
		}
	})
	return rows
}

// fill expects about a fifth of the rows to be displaced. Parts that find no room wait for more.
func (b *inlineBuilder) fill() {
	var taken atomic.Int64
	b.extra = memory.Alloc[cell](b.in.Memory, len(b.in.Keys)/4)
	room, cells := len(b.extra), len(b.cells)/len(b.parts)
	b.in.Threads.Each(len(b.parts), func(number int) {
		p := &b.parts[number]
		clear(b.cells[number*cells:][:cells])
		if b.present != nil {
			b.markPresent(p.rows)
		}
		b.settle(p)
		if p.extra = int(taken.Add(int64(p.displaced))) - p.displaced; p.extra+p.displaced <= room {
			b.chain(p)
		}
	})
	if needed := int(taken.Load()); needed > room {
		b.extra = memory.Reserve(b.in.Memory, b.extra, needed)[:needed]
		b.in.Threads.Each(len(b.parts), func(number int) {
			if p := &b.parts[number]; p.extra+p.displaced > room {
				b.chain(p)
			}
		})
	}
}

// settle gives rows their homes where those are free.
func (b *inlineBuilder) settle(p *part) {
	cells, rows, n, same := b.cells, p.rows, 0, 0
	for i, r := range rows {
		c := &cells[homeOf(r.key, len(cells))]
		// Whether a cell is free is hard to predict, so there is no branch on it.
		free := kernel.Bit(c.row == 0)
		c.key, c.row = c.key|r.key&-int64(free), c.row|r.row&-int32(free)
		other := kernel.Bit(c.key != r.key)
		rows[i], rows[n] = rows[n], r
		n, same = n+other, same|(1-free)&(1-other)
	}
	p.displaced, p.repeats = n, same != 0
}

// chain hangs the displaced rows from their homes, and then notes each repeated key's first row.
func (b *inlineBuilder) chain(p *part) {
	free := p.extra
	for _, r := range p.rows[:p.displaced] {
		if c := b.lastFor(r.key); c.key == r.key {
			p.repeats = true
		} else {
			b.extra[free], c.next = r, ^int32(free)
			free++
		}
	}
	if !p.repeats || b.in.Existence && !b.in.Hashed {
		return
	}
	b.repeats.Store(true)
	for _, r := range p.rows {
		b.firsts[r.row-1] = b.lastFor(r.key).row - 1
	}
}

// lastFor returns the cell that has a key, or else the end of its chain.
func (t *Table) lastFor(key int64) *cell {
	c := &t.cells[homeOf(key, len(t.cells))]
	for c.key != key && c.next != 0 {
		c = &t.extra[^c.next]
	}
	return c
}
