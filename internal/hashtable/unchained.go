package hashtable

import (
	"math/bits"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/vector"
)

// The layout of Birler et al., "Simple, Efficient, and Robust Hash Tables for
// Join Processing", DaMoN 2024:
//
//	directory   0 | end,tag | end,tag | …     by hash prefix
//	entries     key,row | key,row | …         a bucket ends where the next begins

type entry struct {
	key int64
	row int32
	_   int32 // so that a stored entry has no undefined bytes
}

const (
	tagBits = 16
	// A partition of this many entries is sorted within the second-level cache.
	partitionEntries = 1 << 13
	maxPartitionBits = 9
)

// tags are the 16-bit words with four bits set, repeated to fill the table.
var tags = func() (table [2048]uint16) {
	word := uint16(0b1111)
	for i := range table {
		table[i] = word
		if word == 0b1111<<12 {
			word = 0b1111
			continue
		}
		carried := word + word&-word
		word = carried | (word^carried)>>(2+bits.TrailingZeros16(word))
	}
	return table
}()

func tagOf(hash uint64) uint64 { return uint64(tags[hash>>16%uint64(len(tags))]) }

// prefixBits returns how many bits number at least n buckets, and at least two.
func prefixBits(n int) uint { return uint(bits.Len(uint(max(n, 2) - 1))) }

func (t *Table) buildUnchained(in Input) {
	n := len(in.Keys)
	// While the directory fits in the cache, spare buckets make collisions rare.
	directoryBits := prefixBits(max(n+n/8, min(4*n, 1<<15)))
	partitionBits := min(prefixBits(n/partitionEntries), maxPartitionBits, directoryBits)
	t.layout, t.shift = Unchained, 64-directoryBits
	t.directory = memory.Alloc[uint64](in.Memory, 1<<directoryBits+1)
	t.directory[0] = 0

	starts := t.partition(in, partitionBits)
	buckets := 1 << (directoryBits - partitionBits)
	repeats := make([]bool, in.Threads)
	in.Threads.Split(len(starts)-1, func(share, first, last int) {
		var scratch []entry
		for p := first; p < last; p++ {
			scratch = memory.Extend(in.Memory, scratch[:0], starts[p+1]-starts[p])
			copy(scratch, t.entries[starts[p]:])
			repeats[share] = t.sortPartition(scratch, starts[p], p*buckets, buckets, repeats[share])
		}
		memory.Free(in.Memory, scratch)
	})
	t.unique = !vector.AnyNull(repeats)
}

// partition lays the entries out by the top bits of their hash, in row order, and
// returns where each partition starts, and the end.
func (t *Table) partition(in Input, partitionBits uint) []int {
	shift := (64 - partitionBits) & 63
	next := make([][]int, in.Threads)
	in.Threads.Split(len(in.Keys), func(share, start, end int) {
		counts := make([]int, 1<<partitionBits)
		for i, key := range in.Keys[start:end] {
			counts[kernel.Hash(uint64(key))>>shift] += kernel.Bit(!in.skips(start + i))
		}
		next[share] = counts
	})
	starts, total := make([]int, 1<<partitionBits+1), 0
	for p := range 1 << partitionBits {
		for _, counts := range next {
			counts[p], total = total, total+counts[p]
		}
		starts[p+1] = total
	}
	t.entries = memory.Alloc[entry](in.Memory, total)
	in.Threads.Split(len(in.Keys), func(share, start, end int) {
		at, entries := next[share], t.entries
		for i, key := range in.Keys[start:end] {
			if !in.skips(start + i) {
				p := kernel.Hash(uint64(key)) >> shift
				entries[at[p]] = entry{key: key, row: int32(start + i)}
				at[p]++
			}
		}
	})
	return starts
}

// sortPartition fills the partition's buckets, and reports whether a key is known
// to repeat, here or before.
func (t *Table) sortPartition(unsorted []entry, start, firstBucket, buckets int, repeats bool) bool {
	directory := t.directory[1+firstBucket:][:buckets]
	shift, mask := t.shift&63, uint64(buckets-1)
	clear(directory)
	for _, e := range unsorted {
		hash := kernel.Hash(uint64(e.key))
		bucket := &directory[hash>>shift&mask]
		if tag := tagOf(hash); !repeats && *bucket&tag == tag {
			*bucket |= suspect
		}
		*bucket = *bucket + 1<<tagBits | tagOf(hash)
	}
	var suspects [][2]int
	end := uint64(start)
	for i, bucket := range directory {
		count := bucket &^ suspect >> tagBits
		if bucket&suspect != 0 {
			suspects = append(suspects, [2]int{int(end), int(end + count)})
		}
		directory[i] = end<<tagBits | bucket&(1<<tagBits-1)
		end += count
	}
	for _, e := range unsorted {
		bucket := &directory[kernel.Hash(uint64(e.key))>>shift&mask]
		t.entries[*bucket>>tagBits] = e
		*bucket += 1 << tagBits
	}
	for _, run := range suspects {
		if hasRepeat(t.entries[run[0]:run[1]]) {
			return true
		}
	}
	return repeats
}

// suspect marks, while counting, a bucket that was given the same tag twice.
const suspect = 1 << 63

func hasRepeat(bucket []entry) bool {
	if len(bucket) > 32 {
		return true // assuming so is safe, and all but certain
	}
	for i, e := range bucket {
		for _, earlier := range bucket[:i] {
			if e.key == earlier.key {
				return true
			}
		}
	}
	return false
}

// seekUnchained works in short passes, so that many cache misses overlap.
func (c *Cursor) seekUnchained(keys []int64) {
	t := c.table
	c.buckets = vector.Sized(c.buckets, len(keys))
	if kernel.Uncached(t.directory) {
		for i, key := range keys {
			c.starts[i] = int32(kernel.Hash(uint64(key)) >> (t.shift & 63))
		}
		kernel.Prefetch(t.directory, c.starts[:len(keys)])
	}
	readBuckets(c.buckets, t.directory, keys, t.shift)
	left, starts, ends, n := c.probes[:len(keys)], c.starts[:len(keys)], c.ends[:len(keys)], 0
	for i, b := range c.buckets {
		left[n], starts[n], ends[n] = int32(i), b.start, b.end
		n += kernel.Bit(b.start < b.end)
	}
	c.left = left[:n]
	kernel.Prefetch(t.entries, starts[:n])
	if t.unique {
		c.keepFound(c.left, c.resolveUnique(keys))
	}
}

type bucket struct{ start, end int32 }

// readBuckets finds each key's bucket, which is empty if its tag rules the key out.
func readBuckets(found []bucket, directory []uint64, keys []int64, shift uint) {
	found = found[:len(keys)]
	for i, key := range keys {
		hash := kernel.Hash(uint64(key))
		pair := directory[hash>>(shift&63):][:2]
		passes := -int32(kernel.Bit(tagOf(hash)&^pair[1] == 0))
		found[i] = bucket{start: int32(pair[0] >> tagBits), end: int32(pair[1]>>tagBits) & passes}
	}
}

// resolveUnique replaces each candidate's start by its row, or -1, and reports
// whether all have one.
func (c *Cursor) resolveUnique(keys []int64) (all bool) {
	entries, left := c.table.entries, c.left
	starts, ends := c.starts[:len(left)], c.ends[:len(left)]
	c.found = vector.Sized(c.found, len(left))
	found := c.found
	for j, i := range left {
		e := &entries[starts[j]]
		found[j] = e.row | -int32(kernel.Bit(e.key != keys[i]))
	}
	c.pending = vector.Sized(c.pending, len(left))
	pending, n := c.pending, 0
	for j, row := range found {
		pending[n] = int32(j)
		n += kernel.Bit(row < 0)
	}
	all = true
	for _, j := range pending[:n] {
		key := keys[left[j]]
		for _, e := range entries[starts[j]+1 : ends[j]] {
			if e.key == key {
				found[j] = e.row
				break
			}
		}
		all = all && found[j] >= 0
	}
	copy(starts, found)
	return all
}
