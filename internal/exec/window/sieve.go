package window

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Sieve serves one worker. It drops the rows that cannot be among the first of their
// partition, because it has passed enough others whose first ordering value comes earlier.
type Sieve struct {
	work      spill.Work
	partition []order.Key
	key       order.Key
	top       int

	partitions *hashtable.Groups // nil if there is only one
	// best has, for each partition, a heap of its top least words so far, the greatest first.
	best          []int64
	seen, dropped int
	retired       bool

	keys         []*vector.Vector
	groups, kept []int32
	words        []int64
	selector     vector.Selector
}

const (
	// maxSieveWords bounds the heaps of a Sieve.
	maxSieveWords = 1 << 21
	// A Sieve that has dropped under a quarter of this many rows gives up.
	sieveTrial = 1 << 17
)

// NewSieve returns one for the first top ranks. It closes the work's account if it gives up.
func NewSieve(spec Spec, columns []types.Type, top int, work spill.Work) *Sieve {
	s := &Sieve{work: work, partition: spec.Partition, key: spec.Order[0], top: top, keys: make([]*vector.Vector, len(spec.Partition))}
	var keyTypes []types.Type
	for _, key := range spec.Partition {
		keyTypes = append(keyTypes, columns[key.Column])
	}
	if keyTypes != nil {
		s.partitions = hashtable.NewGroups(keyTypes, 0, work.Memory)
	}
	return s
}

// Before returns a step that hands the rows that it keeps to next.
func (s *Sieve) Before(next spill.Push) spill.Push {
	return func(b *vector.Batch) error {
		if s.retired || !s.makeRoom(b) {
			s.retire()
			return next(b)
		}
		kept := s.sift(s.wordsOf(b.Columns[s.key.Column]))
		if s.seen, s.dropped = s.seen+b.Len, s.dropped+b.Len-len(kept); s.seen >= sieveTrial && 4*s.dropped < s.seen {
			s.retire()
		}
		if len(kept) == 0 {
			return nil
		}
		return next(s.selector.Keep(b, kept))
	}
}

func (s *Sieve) retire() {
	if !s.retired {
		s.retired = true
		s.work.Memory.Close()
	}
}

// makeRoom finds each row's partition, and reports whether all could be given a heap.
func (s *Sieve) makeRoom(b *vector.Batch) bool {
	count := 1
	if s.groups = vector.Sized(s.groups, b.Len); s.partitions != nil {
		for i, key := range s.partition {
			s.keys[i] = b.Columns[key.Column]
		}
		s.partitions.Insert(s.groups, s.keys)
		count = s.partitions.Len()
	}
	if old, words := len(s.best), count*s.top; words > old {
		if words > maxSieveWords || !s.work.Fits(4*(s.work.Memory.Used()+8*int64(words))) {
			return false
		}
		s.best = memory.Extend(s.work.Memory, s.best, words)
		vector.Fill(s.best[old:], math.MaxInt64)
	}
	return true
}

// wordsOf returns integers that are less only where a value comes earlier. Values that
// differ may have the same word.
func (s *Sieve) wordsOf(v *vector.Vector) []int64 {
	s.words = vector.Sized(s.words, v.Len())
	switch v.Type().Kind() {
	case types.IntKind:
		copy(s.words, v.Ints())
	case types.FloatKind:
		kernel.OrderFloats(s.words, v.Ints())
	case types.WideKind:
		for i, x := range v.Wides() {
			s.words[i] = wideWord(x)
		}
	case types.BytesKind:
		for i, text := range v.Strings() {
			var prefix [8]byte
			copy(prefix[:], text)
			s.words[i] = int64(binary.BigEndian.Uint64(prefix[:])) ^ math.MinInt64
		}
	}
	flip, nulls := -int64(kernel.Bit(s.key.Descending)), v.Nulls()
	for i := range s.words {
		if s.words[i] ^= flip; nulls != nil && nulls[i] {
			s.words[i] = math.MaxInt64 ^ -int64(kernel.Bit(s.key.NullsFirst))
		}
	}
	return s.words
}

// wideWord keeps the length of x and its leading bits, as a float would.
func wideWord(x types.Int128) int64 {
	const kept = 56
	sign := x.Hi >> 63
	hi, lo := uint64(x.Hi^sign), x.Lo^uint64(sign)
	length := bits.Len64(lo)
	if hi != 0 {
		length = 64 + bits.Len64(hi)
	}
	shift := max(length-kept, 0)
	if shift >= 64 {
		lo = hi >> (shift - 64)
	} else {
		lo = lo>>shift | hi<<(64-shift)
	}
	return (int64(shift)<<kept | int64(lo)) ^ sign
}

func (s *Sieve) sift(words []int64) []int32 {
	s.kept = s.kept[:0]
	for row, word := range words {
		heap := s.best[int(s.groups[row])*s.top:][:s.top]
		if word > heap[0] {
			continue
		}
		s.kept = append(s.kept, int32(row))
		at := 0
		for child := 1; child < len(heap); child = 2*at + 1 {
			if child+1 < len(heap) && heap[child+1] > heap[child] {
				child++
			}
			if heap[child] <= word {
				break
			}
			heap[at], at = heap[child], child
		}
		heap[at] = word
	}
	return s.kept
}
