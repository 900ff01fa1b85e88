package join

import (
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// NewFilter returns the filter of one column's values. It does not point into the rows.
// A bitmap of so many bits is worth making, however sparse.
func NewFilter(rows *vector.Rows, column int, bits uint64, account *memory.Account, threads parallel.Threads) *Filter {
	f, keys := new(Filter), rows.Columns[column]
	in := hashtable.Input{Memory: account, Threads: threads, SpareBits: bits}
	if keys.Type().Kind() == types.IntKind {
		in.Keys, in.Skip = keys.Ints(), keys.Nulls()
		if f.Set = hashtable.NewKeySet(in); f.Set.Bits != nil {
			return f
		}
	} else {
		b := &Built{rows: rows, options: Options{Memory: account, Threads: threads}}
		in.Keys, in.Skip = b.encodeRows(keyCoder{form: hashedKey, keys: []Key{{Column: column}}})
		defer memory.Free(account, in.Keys)
		defer memory.Free(account, in.Skip)
	}
	f.bloom = hashtable.NewBloom(in)
	return f
}
