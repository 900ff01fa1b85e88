package hashtable

import (
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/vector"
)

// The hashed layout of a wordIndex: linear probing, at most five eighths full.

// hashAll switches to hashing, or starts it afresh.
func (x *wordIndex) hashAll() {
	memory.Free(x.account, x.cells)
	memory.Free(x.account, x.slots)
	x.hashed, x.cells, x.slots = true, nil, nil
	x.reserve(x.n + 1)
	x.eachStored(func(s *GroupScratch, first int) {
		for i, tag := range x.tags(s) {
			x.place(groupSlot{tag: tag, group: int32(first + i + 1)})
		}
	})
}

func (x *wordIndex) reserve(n int) {
	if 8*n <= 5*len(x.slots) {
		return
	}
	old, size := x.slots, prefixBits(n*8/5+1)
	if len(old) >= cachedSlots && x.expected > 2*n {
		size++ // the estimate has held so far, so skip a step
	}
	x.slots, x.shift = memory.Zeroed[groupSlot](x.account, 1<<size), 64-size
	for _, slot := range old {
		if slot.group != 0 {
			x.place(slot)
		}
	}
	memory.Free(x.account, old)
}

func (x *wordIndex) home(tag int64) uint64 { return kernel.Hash(uint64(tag)) >> (x.shift & 63) }

func (x *wordIndex) place(slot groupSlot) {
	at := x.home(slot.tag)
	for x.slots[at].group != 0 {
		at = (at + 1) & uint64(len(x.slots)-1)
	}
	x.slots[at] = slot
}

// tags returns each key's tag, having drawn its first slot into the cache.
func (x *wordIndex) tags(s *GroupScratch) []int64 {
	tags := s.words[0]
	if len(s.words) > 1 {
		s.packed = vector.Sized(s.packed, len(tags))
		for _, words := range s.words[1:] {
			for row, word := range words {
				s.packed[row] = int64(kernel.Hash(uint64(tags[row]))) + word
			}
			tags = s.packed
		}
	}
	if len(x.slots) > cachedSlots/2 {
		var touched int32
		for _, tag := range tags {
			touched += x.slots[x.home(tag)].group
		}
		s.touched = touched
	}
	return tags
}

// locate returns the slot of a row's key, or else the empty one where it belongs.
func (x *wordIndex) locate(tag int64, words [][]int64, row int) *groupSlot {
	for at := x.home(tag); ; at = (at + 1) & uint64(len(x.slots)-1) {
		slot := &x.slots[at]
		if slot.group == 0 || slot.tag == tag && (len(words) == 1 || x.equal(int(slot.group-1), words, row)) {
			return slot
		}
	}
}

// equal compares all words but the last, which equal tags then imply.
func (x *wordIndex) equal(group int, words [][]int64, row int) bool {
	stored := x.keys
	if group >= x.n {
		stored, group = words, int(x.added[group-x.n])
	}
	for w, column := range words[:len(words)-1] {
		if stored[w][group] != column[row] {
			return false
		}
	}
	return true
}

func (x *wordIndex) insertHashed(groups []int32, s *GroupScratch) {
	x.reserve(x.n + len(groups))
	tags, pending := s.words[0], vector.Identity(len(groups))
	if len(s.words) > 1 {
		tags = x.tags(s)
	} else {
		s.pending = vector.Sized(s.pending, len(groups))
		pending = x.findAtHome(groups, s.pending, tags)
	}
	for _, row := range pending {
		slot := x.locate(tags[row], s.words, int(row))
		if slot.group == 0 {
			x.added = append(x.added, row)
			*slot = groupSlot{tag: tags[row], group: int32(x.n + len(x.added))}
		}
		groups[row] = slot.group - 1
	}
}

// findAtHome sets the groups of the lone words that lie in their first slots, and returns the
// other rows. It has no branch, so that cache misses overlap.
func (x *wordIndex) findAtHome(groups, pending []int32, words []int64) []int32 {
	slots, shift, n := x.slots, x.shift&63, 0
	groups = groups[:len(words)]
	for row, word := range words {
		slot := &slots[kernel.Hash(uint64(word))>>shift]
		groups[row], pending[n] = slot.group-1, int32(row)
		n += kernel.Bit(slot.tag != word) | kernel.Bit(slot.group == 0)
	}
	return pending[:n]
}
