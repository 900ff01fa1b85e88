// Package hashtable owns the pointer-free tables that find rows by key: the
// Table of a join, the Groups of an aggregation, and the Strings of a dictionary.
package hashtable

import (
	"math"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/vector"
)

// A Layout is how a Table finds a key.
type Layout uint8

// The layouts. Join indexes store these numbers.
const (
	Everything Layout = iota // no key: every row matches
	Bitmap                   // only says whether a key is present
	Direct                   // key - least key indexes an array
	Ranked                   // the count of lesser keys, from a bitmap, indexes an array
	Unchained                // a directory by hash prefix, over rows sorted by it: compact, and so the one to store
	Inline                   // keys and rows at their hash: quicker, and so the one to build for a query
)

func (l Layout) String() string {
	return [...]string{"nested loop", "bitmap", "direct array", "ranked array", "unchained", "hash table"}[l]
}

// A Table maps 64-bit keys to the rows that have them. It never changes.
type Table struct {
	layout Layout
	rows   int
	unique bool

	set    *KeySet
	ranks  []int32 // of Ranked: the set bits before each word
	slots  []int32 // of a unique table, the row or -1; else where its run starts in sorted
	sorted []int32

	directory []uint64 // end of the bucket << 16 | Bloom tag, after one zero entry
	entries   []entry
	shift     uint

	cells, extra []cell
	present      []uint64 // nil unless the table is large
}

// An Input is the rows of a Table: row i has Keys[i], unless Skip[i].
type Input struct {
	Keys []int64
	Skip []bool // may be nil
	// Hashed says that the keys are hashes, and so not worth testing for density.
	Hashed bool
	// Lasting says that the table will be kept, so that its size counts for more.
	Lasting bool
	// SpareBits is a size of bitmap that pays however few the keys are.
	SpareBits uint64
	// Existence says that one match is as good as any, and its row is not needed.
	Existence bool

	Memory  *memory.Account
	Threads parallel.Threads
}

// Build returns the best Table for the keys.
func Build(in Input) *Table {
	in.Threads = in.Threads.For(len(in.Keys))
	t := &Table{rows: len(in.Keys)}
	if !in.Hashed {
		t.set = NewKeySet(in)
	}
	switch {
	case t.set != nil && t.set.Bits != nil:
		t.buildDense(in)
	case in.Lasting:
		t.buildUnchained(in)
	default:
		t.buildInline(in)
	}
	return t
}

// All returns the Table in which each of n rows matches every key.
func All(n int) *Table { return &Table{layout: Everything, rows: n, unique: n <= 1} }

// Layout returns how keys are found.
func (t *Table) Layout() Layout { return t.layout }

// Unique is true only if no key gives two rows.
func (t *Table) Unique() bool { return t.unique }

// EachRepeat calls f, a batch at a time and until it returns false, with each row of an
// Inline table that is not the first of its key, and that first. It covers one share of so many.
func (t *Table) EachRepeat(share, shares int, f func(rows, firsts []int32) bool) bool {
	var rows, firsts []int32
	for first := t.rows * share / shares; first < t.rows*(share+1)/shares && !t.unique; first++ {
		run := t.sorted[t.slots[first]:t.slots[first+1]]
		for _, row := range run[min(1, len(run)):] {
			if rows, firsts = append(rows, row), append(firsts, int32(first)); len(rows) == vector.BatchSize {
				if !f(rows, firsts) {
					return false
				}
				rows, firsts = rows[:0], firsts[:0]
			}
		}
	}
	return len(rows) == 0 || f(rows, firsts)
}

// KeySet returns the keys present; nil if they are hashed.
func (t *Table) KeySet() *KeySet { return t.set }

// Bounds returns the least and greatest key, and how many are not skipped.
func (in Input) Bounds() (lo, hi int64, count int) {
	if in.Skip == nil {
		lo, hi = kernel.MinMax(in.Keys)
		return lo, hi, len(in.Keys)
	}
	lo, hi = math.MaxInt64, math.MinInt64
	for i, key := range in.Keys {
		if !in.Skip[i] {
			lo, hi = min(lo, key), max(hi, key)
			count++
		}
	}
	return lo, hi, count
}

func (in Input) skips(row int) bool { return in.Skip != nil && in.Skip[row] }
