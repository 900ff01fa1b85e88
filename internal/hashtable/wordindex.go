package hashtable

import (
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/vector"
)

// A wordIndex numbers keys that are a fixed count of integers. Unless they ascend, they
// index an array while their ranges multiply to little, and after that are hashed.
type wordIndex struct {
	account  *memory.Account
	expected int
	n        int
	keys     [][]int64 // by word, then group

	unordered bool

	axes  []axis
	cells []int32 // group + 1

	hashed bool
	slots  []groupSlot
	shift  uint

	added []int32 // the rows of this batch that began a group
}

// An axis is the range of one word that the array covers.
type axis struct{ lo, size int64 }

type groupSlot struct {
	tag   int64 // the one word, or else a hash of all
	group int32 // plus 1
}

const (
	freeCells     = 1 << 18
	cellsPerGroup = 16
	maxCells      = 1 << 28
)

// addWord adds a word that is zero in every group so far.
func (x *wordIndex) addWord() int {
	if len(x.keys) == 1 && !x.unordered {
		x.endAscending()
	}
	x.keys = append(x.keys, memory.Zeroed[int64](x.account, x.n))
	x.axes = append(x.axes, axis{size: int64(min(x.n, 1))})
	if x.hashed {
		x.hashAll()
	}
	return len(x.keys) - 1
}

func (x *wordIndex) insert(groups []int32, s *GroupScratch) {
	if !x.unordered && !x.insertAscending(groups, s.words[0]) {
		x.endAscending()
	}
	if x.unordered {
		x.insertAnywhere(groups, s)
	}
	for w, words := range s.words {
		x.keys[w] = memory.Extend(x.account, x.keys[w], x.n+len(x.added))
		vector.Gather(x.keys[w][x.n:], words, x.added)
	}
	x.n += len(x.added)
}

func (x *wordIndex) insertAnywhere(groups []int32, s *GroupScratch) {
	if !x.hashed && !x.cover(s.words, len(groups)) {
		x.hashAll()
	}
	if x.added = x.added[:0]; x.hashed {
		x.insertHashed(groups, s)
	} else {
		x.insertCells(groups, x.pack(s, s.words))
	}
}

func (x *wordIndex) insertCells(groups []int32, packed []int64) {
	cells := x.cells
	if kernel.Uncached(cells) {
		for i, cell := range packed {
			groups[i] = int32(cell)
		}
		kernel.Prefetch(cells, groups)
	}
	if kernel.Translate(groups, cells, packed, 0) {
		return
	}
	// Whether a row begins a group is hard to predict, so there is no branch on it.
	added, first, n := vector.Sized(x.added, len(packed)), int32(x.n+1), 0
	for i, cell := range packed {
		group := cells[cell]
		isNew := kernel.Bit(group == 0)
		group |= (first + int32(n)) & -int32(isNew)
		cells[cell], groups[i], added[n] = group, group-1, int32(i)
		n += isNew
	}
	x.added = added[:n]
}

// pack returns the cell of each key, all of which the array covers.
func (x *wordIndex) pack(s *GroupScratch, words [][]int64) []int64 {
	s.packed = vector.Sized(s.packed, len(words[0]))
	var offset int64
	for _, a := range x.axes {
		offset = offset*a.size + a.lo
	}
	if len(words) == 1 {
		kernel.MulAdd(s.packed, words[0], 1, -offset)
	}
	from := words[0]
	for w := 1; w < len(words); w++ {
		kernel.MulAdd(s.packed, from, x.axes[w].size, -offset*int64(kernel.Bit(w == len(words)-1)))
		kernel.Add(s.packed, s.packed, words[w])
		from = s.packed
	}
	return s.packed
}

// cover grows the array to hold the words, unless it would be too large.
func (x *wordIndex) cover(words [][]int64, n int) bool {
	limit := min(max(freeCells, cellsPerGroup*int64(max(x.n+n, x.expected))), maxCells)
	cells, grown := int64(1), false
	for w := range words {
		a := &x.axes[w]
		lo, hi := kernel.MinMax(words[w])
		if lo < -1<<61 || hi > 1<<61 {
			return false
		}
		if end := a.lo + a.size; a.size == 0 {
			*a, grown = axis{lo: lo, size: hi - lo + 1}, true
		} else if lo < a.lo || hi >= end {
			// Leave room on the side that grew, so that rebuilding is rare.
			if lo < a.lo {
				a.lo = lo - a.size/2
			}
			if hi >= end {
				end = hi + 1 + a.size/2
			}
			a.size, grown = end-a.lo, true
		}
		if a.size > limit/cells {
			return false
		}
		cells *= a.size
	}
	if grown {
		memory.Free(x.account, x.cells)
		x.cells = memory.Zeroed[int32](x.account, int(cells))
		x.eachStored(func(s *GroupScratch, first int) {
			for i, cell := range x.pack(s, s.words) {
				x.cells[cell] = int32(first + i + 1)
			}
		})
	}
	return true
}

func (x *wordIndex) eachStored(f func(s *GroupScratch, first int)) {
	s := &GroupScratch{words: make([][]int64, len(x.keys))}
	for first := 0; first < x.n; first += vector.BatchSize {
		for w, keys := range x.keys {
			s.words[w] = keys[first:min(first+vector.BatchSize, x.n)]
		}
		f(s, first)
	}
}

func (x *wordIndex) find(groups []int32, s *GroupScratch) {
	if !x.unordered {
		x.findAscending(groups, s.words[0])
		return
	}
	if x.hashed {
		for row, tag := range x.tags(s) {
			groups[row] = x.locate(tag, s, row).group - 1
		}
		return
	}
	clear(groups)
	for w, a := range x.axes {
		for row, word := range s.words[w] {
			groups[row] |= -int32(kernel.Bit(uint64(word-a.lo) >= uint64(a.size)))
		}
	}
	for row, cell := range x.pack(s, s.words) {
		if groups[row] == 0 {
			groups[row] = x.cells[cell] - 1
		}
	}
}
