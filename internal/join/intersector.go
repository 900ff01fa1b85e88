package join

import (
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/vector"
)

// Triples are the positions of probing rows, each with a row of either Lists.
type Triples struct {
	Probing []int32
	Sides   [2][]int32
}

// An Intersector intersects pairs of lists for one worker.
type Intersector struct {
	sides [2]*Lists
	emit  func(Triples) error

	scratch    hashtable.GroupScratch
	lists      [2][]int32
	probing    [vector.BatchSize]int32
	found      [2][vector.BatchSize]int32
	n          int // of probing and found
	candidates [vector.BatchSize]int32
	work       int // entries read since the last emit
}

// maxSilentWork is how many entries are read before emit is called with what there is.
const maxSilentWork = 1 << 22

// NewIntersector returns one that gives emit up to a batch of triples at a time. It may
// give none, so that a long search can be stopped.
func NewIntersector(sides [2]*Lists, emit func(Triples) error) *Intersector {
	return &Intersector{sides: sides, emit: emit}
}

// Probe emits all triples of n rows, given their keys for each side.
func (x *Intersector) Probe(n int, keys [2][]*vector.Vector) error {
	for i, side := range x.sides {
		x.lists[i] = vector.Sized(x.lists[i], n)
		side.keys.Find(x.lists[i], keys[i], &x.scratch)
	}
	for row, first := range x.lists[0] {
		if second := x.lists[1][row]; first|second >= 0 {
			if err := x.intersect(int32(row), [2]int32{first, second}); err != nil {
				return err
			}
		}
	}
	return x.flush()
}

func (x *Intersector) flush() error {
	n := x.n
	x.n, x.work = 0, 0
	return x.emit(Triples{Probing: x.probing[:n], Sides: [2][]int32{x.found[0][:n], x.found[1][:n]}})
}

// intersect tests the shorter list against the longer's signature, and searches for what passes.
func (x *Intersector) intersect(row int32, lists [2]int32) error {
	length := func(side int) int32 {
		heads := x.sides[side].heads
		return heads[lists[side]+1].entry - heads[lists[side]].entry
	}
	short := kernel.Bit(length(1) < length(0))
	values, rows, _ := x.sides[short].list(lists[short])
	longValues, longRows, signature := x.sides[1-short].list(lists[1-short])
	at := 0
	for start := 0; start < len(values); start += vector.BatchSize {
		part := values[start:min(start+vector.BatchSize, len(values))]
		for _, i := range x.candidates[:signed(&x.candidates, part, signature)] {
			value := part[i]
			at += gallop(longValues[at:], value)
			for match := at; match < len(longValues) && longValues[match] == value; match++ {
				x.probing[x.n], x.found[short][x.n], x.found[1-short][x.n] = row, rows[start+int(i)], longRows[match]
				if x.n++; x.n == vector.BatchSize {
					if err := x.flush(); err != nil {
						return err
					}
				}
			}
		}
	}
	if x.work += len(values); x.work > maxSilentWork {
		return x.flush()
	}
	return nil
}

// signed lists the positions of the values whose bit a signature has, and returns how many.
func signed(dst *[vector.BatchSize]int32, values []int32, signature []uint64) (n int) {
	mask := len(signature) - 1
	for i, value := range values {
		dst[n&(vector.BatchSize-1)] = int32(i)
		n += int(signature[int(value>>6)&mask] >> (value & 63) & 1)
	}
	return n
}

// gallop returns how many of the sorted values are below wanted, in time that grows with the answer.
func gallop(values []int32, wanted int32) int {
	n := 4
	for n < len(values) && values[n-1] < wanted {
		n *= 4
	}
	at := 0
	for n = min(n, len(values)); n > 1; n -= n / 2 {
		at += n / 2 & int((values[at+n/2-1]-wanted)>>31)
	}
	if n == 1 && values[at] < wanted {
		at++
	}
	return at
}
