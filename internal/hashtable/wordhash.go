package hashtable

import (
	"math"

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

// tags returns each key's tag, having set its home and drawn that slot into the cache.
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
	s.homes = vector.Sized(s.homes, len(tags))
	homes, shift := s.homes, x.shift&63
	for row, tag := range tags {
		homes[row] = int32(kernel.Hash(uint64(tag)) >> shift)
	}
	kernel.Prefetch(x.slots, homes)
	return tags
}

// locate returns the slot of a row's key, or else the empty one where it belongs.
func (x *wordIndex) locate(tag int64, s *GroupScratch, row int) *groupSlot {
	for words, at := s.words, uint64(uint32(s.homes[row])); ; at = (at + 1) & uint64(len(x.slots)-1) {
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
	tags, pending := x.tags(s), vector.Identity(len(groups))
	if len(s.words) == 1 {
		pending = x.findNearHome(groups, s)
	}
	for _, row := range pending {
		slot := x.locate(tags[row], s, int(row))
		if slot.group == 0 {
			x.added = append(x.added, row)
			*slot = groupSlot{tag: tags[row], group: int32(x.n + len(x.added))}
		}
		groups[row] = slot.group - 1
	}
}

// findNearHome sets the groups of the lone words that lie in or soon after their first slots,
// and returns the other rows. It has no branch on which those are, as that is hard to predict.
func (x *wordIndex) findNearHome(groups []int32, s *GroupScratch) []int32 {
	words, slots := s.words[0], x.slots
	groups, homes := groups[:len(words)], s.homes[:len(words)]
	for row, word := range words {
		groups[row] = slots[uint32(homes[row])].groupOf(word)
	}
	mask := kernel.FillMask(s.mask[:], len(words))
	kernel.MaskRange(mask, memory.Cast[uint32](groups), math.MaxUint32, 0)
	s.pending = vector.Sized(s.pending, len(words))
	pending := kernel.MaskRows(s.pending, mask, 0)
	// A step pays while the last one found most of its rows, as these are then seldom new.
	for step, tried := uint32(1), len(words); 2*len(pending) < tried; step++ {
		for _, row := range pending {
			groups[row] = slots[(uint32(homes[row])+step)&uint32(len(slots)-1)].groupOf(words[row])
		}
		n := 0
		for _, row := range pending {
			pending[n], n = row, n+kernel.Bit(groups[row] < 0)
		}
		tried, pending = len(pending), pending[:n]
	}
	return pending
}

// groupOf returns the slot's group if it has the tag, or else -1.
func (s *groupSlot) groupOf(tag int64) int32 { return s.group&-int32(kernel.Bit(s.tag == tag)) - 1 }
