package hashtable

import (
	"math"
	"slices"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/vector"
)

// The first layout of a wordIndex is none at all: while a lone word never falls, as in a
// table that was loaded in key order, a key can only be the last one or a new one.

// insertAscending reports false, having added nothing, if a word is less than the one before.
func (x *wordIndex) insertAscending(groups []int32, words []int64) bool {
	added, last, n, fell := vector.Sized(x.added, len(words)+1), int64(math.MinInt64), 0, 0
	if x.n > 0 {
		last = x.keys[0][x.n-1]
	} else if len(words) > 0 {
		added[0], last, n = 0, words[0], 1
	}
	groups = groups[:len(words)]
	for row, word := range words {
		added[n] = int32(row)
		n, fell, last = n+kernel.Bit(word > last), fell|kernel.Bit(word < last), word
		groups[row] = int32(x.n + n - 1)
	}
	x.added = added[:n*(1-fell)]
	return fell == 0
}

// findAscending is quickest for words that ascend too, like those of another worker.
func (x *wordIndex) findAscending(groups []int32, words []int64) {
	keys, at := x.keys[0][:x.n], 0 // the first key that is not less than the last word
	for row, word := range words {
		if at > 0 && keys[at-1] >= word {
			at, _ = slices.BinarySearch(keys[:at], word)
		} else if at < len(keys) && keys[at] < word {
			ahead, _ := slices.BinarySearch(keys[at:], word)
			at += ahead
		}
		if groups[row] = -1; at < len(keys) && keys[at] == word {
			groups[row] = int32(at)
			at++
		}
	}
}

// endAscending gives the keys so far an array, or else a hash table.
func (x *wordIndex) endAscending() {
	if x.unordered = true; x.n > 0 && !x.cover([][]int64{x.keys[0][:x.n]}, 0) {
		x.hashAll()
	}
}
