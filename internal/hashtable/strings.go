package hashtable

import (
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// The numbers that no string has.
const (
	NullCode   = -1
	absentCode = -2
)

// Strings numbers distinct strings from 0, in the order it meets them.
type Strings struct {
	values  *vector.Buffer
	slots   []uint64 // top half of the hash | number + 1
	account *memory.Account

	// The number, plus 2, of each code, plus 1, of the dictionary last seen; 0 if unknown.
	dictionary vector.Column
	known      []int32
	unknown    []int32
	fetched    vector.Vector
	numbers    []int64
	scratch    stringScratch
}

// stringScratch is one worker's space for finding a batch of strings.
type stringScratch struct {
	hashes []uint64
	places []int32
	likely vector.Vector
}

// NewStrings returns an empty set.
func NewStrings(account *memory.Account) *Strings {
	return &Strings{
		values:  vector.NewBuffer(types.Of(types.Bytea), account),
		slots:   memory.Zeroed[uint64](account, 16),
		account: account,
	}
}

// Values returns the strings by number.
func (s *Strings) Values() *vector.Buffer { return s.values }

// Free returns the set's memory.
func (s *Strings) Free() {
	s.values.Free()
	memory.Free(s.account, s.slots)
	memory.Free(s.account, s.known)
}

// Intern sets dst[i] to the number of v's row i, adding those that are new.
func (s *Strings) Intern(dst []int64, v *vector.Vector) {
	dictionary, codes, ok := v.Encoded()
	if !ok {
		s.internFlat(dst, v)
		return
	}
	if dictionary != s.dictionary {
		s.dictionary, s.known = dictionary, s.known[:0]
	}
	s.known = memory.ExtendZeroed(s.account, s.known, dictionary.Len()+1)
	s.known[0] = NullCode + 2
	if translate(dst, s.known, codes) {
		return
	}
	s.unknown = s.unknown[:0]
	for _, code := range codes {
		if s.known[code+1] == 0 {
			s.known[code+1] = NullCode + 2
			s.unknown = append(s.unknown, code)
		}
	}
	s.fetched.SetView(v.Type(), dictionary, s.unknown, false)
	s.numbers = vector.Sized(s.numbers, len(s.unknown))
	s.internFlat(s.numbers, &s.fetched)
	for i, code := range s.unknown {
		s.known[code+1] = int32(s.numbers[i]) + 2
	}
	translate(dst, s.known, codes)
}

func translate(dst []int64, known, codes []int32) (complete bool) {
	dst = dst[:len(codes)]
	signs := int32(0)
	for i, code := range codes {
		number := known[code+1] - 1
		signs |= number
		dst[i] = int64(number) - 1
	}
	return signs >= 0
}

func (s *Strings) internFlat(dst []int64, v *vector.Vector) {
	strs, nulls := v.Strings(), v.Nulls()
	s.reserve(s.values.Len() + len(strs))
	hashes := s.hash(strs, &s.scratch)
	for i, str := range strs {
		if nulls != nil && nulls[i] {
			dst[i] = NullCode
			continue
		}
		slot := s.find(str, hashes[i])
		if *slot == 0 {
			s.values.AppendString(str)
			*slot = hashes[i]>>32<<32 | uint64(s.values.Len())
		}
		dst[i] = int64(uint32(*slot)) - 1
	}
}

// hash also draws each string's first slot into the cache, and then the string that is there.
func (s *Strings) hash(strs []string, scratch *stringScratch) []uint64 {
	scratch.hashes = vector.Sized(scratch.hashes, len(strs))
	for i, str := range strs {
		scratch.hashes[i] = kernel.HashString(str)
	}
	if !kernel.Uncached(s.slots) {
		return scratch.hashes
	}
	places, n := vector.Sized(scratch.places, len(strs)), 0
	for i, hash := range scratch.hashes {
		places[i] = int32(s.home(hash))
	}
	kernel.Prefetch(s.slots, places)
	for i, hash := range scratch.hashes {
		slot := s.slots[uint32(places[i])]
		places[n] = int32(uint32(slot)) - 1
		n += kernel.Bit(slot>>32 == hash>>32) & kernel.Bit(slot != 0)
	}
	scratch.places = places
	scratch.likely.SetView(s.values.Type(), s.values, places[:n], false)
	scratch.likely.Strings() // gathering prefetches
	return scratch.hashes
}

// lookUp is Intern without adding. It changes nothing, so workers may share s.
func (s *Strings) lookUp(dst []int64, v *vector.Vector, scratch *stringScratch) {
	nulls, hashes := v.Nulls(), s.hash(v.Strings(), scratch)
	for i, str := range v.Strings() {
		if nulls != nil && nulls[i] {
			dst[i] = NullCode
		} else if slot := *s.find(str, hashes[i]); slot == 0 {
			dst[i] = absentCode
		} else {
			dst[i] = int64(uint32(slot)) - 1
		}
	}
}

func (s *Strings) home(hash uint64) uint64 { return hash >> 32 * uint64(len(s.slots)) >> 32 }

// find returns the slot that holds str, or else the empty one where it belongs.
func (s *Strings) find(str string, hash uint64) *uint64 {
	for at := s.home(hash); ; at = (at + 1) & uint64(len(s.slots)-1) {
		slot := &s.slots[at]
		if *slot == 0 || *slot>>32 == hash>>32 && s.values.String(int(uint32(*slot))-1) == str {
			return slot
		}
	}
}

func (s *Strings) reserve(n int) {
	if 2*n <= len(s.slots) {
		return
	}
	old := s.slots
	s.slots = memory.Zeroed[uint64](s.account, 1<<prefixBits(2*n))
	for _, slot := range old {
		if slot != 0 {
			at := s.home(slot)
			for s.slots[at] != 0 {
				at = (at + 1) & uint64(len(s.slots)-1)
			}
			s.slots[at] = slot
		}
	}
	memory.Free(s.account, old)
}
