package join

import (
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Key is a column by which rows are found. Its type may not NeedsKey.
type Key struct {
	Column     int
	NullsMatch bool
}

// Options says how to build a table.
type Options struct {
	// Keys may be empty: then every row matches.
	Keys []Key
	// Existence says that only whether a key has a match will be asked.
	Existence bool
	Search    Search
	Memory    *memory.Account
	Threads   parallel.Threads
}

// Built is a Table that finds its rows through a hash table.
type Built struct {
	rows    *vector.Rows
	options Options
	table   *hashtable.Table
	coder   keyCoder
	// checksFirsts says that keys are hashed and no two that differ hash alike, so that
	// a probe need compare only the first row that it finds.
	checksFirsts bool

	mu    sync.Mutex
	marks [][]uint64
}

// Build indexes the rows, which must not change afterwards.
func Build(rows *vector.Rows, options Options) *Built {
	b := &Built{rows: rows, options: options}
	if len(options.Keys) == 0 {
		b.table = hashtable.All(rows.Len)
		return b
	}
	b.coder = newKeyCoder(rows, options.Keys)
	in := hashtable.Input{
		Hashed:    b.coder.form == hashedKey,
		Existence: options.Existence,
		Memory:    options.Memory,
		Threads:   options.Threads,
	}
	if first := rows.Columns[options.Keys[0].Column]; b.coder.form == plainKey && first.Type().Kind() == types.IntKind {
		in.Keys, in.Skip = first.Ints(), first.Nulls()
	} else {
		in.Keys, in.Skip = b.encodeRows(b.coder)
		defer memory.Free(options.Memory, in.Keys)
		defer memory.Free(options.Memory, in.Skip)
	}
	b.table = hashtable.Build(in)
	b.checksFirsts = in.Hashed && !b.hashesCollide()
	return b
}

func (b *Built) hashesCollide() bool {
	threads := b.options.Threads.For(b.rows.Len)
	collide := make([]bool, threads)
	threads.Each(len(collide), func(share int) {
		checker, keys := new(checker), vector.NewBatch(len(b.coder.keys))
		collide[share] = !b.table.EachRepeat(share, len(collide), func(rows, firsts []int32) bool {
			for i, key := range b.coder.keys {
				column := b.rows.Columns[key.Column]
				keys.Columns[i].SetView(column.Type(), column, rows, false)
			}
			same, _ := checker.check(b, keys, vector.Identity(len(rows)), firsts)
			return len(same) == len(rows)
		})
	})
	return slices.Contains(collide, true)
}

// encodeRows returns the word of every row, and which rows can match nothing.
func (b *Built) encodeRows(coder keyCoder) (words []int64, skip []bool) {
	n := b.rows.Len
	words = memory.Alloc[int64](b.options.Memory, n)
	for _, key := range coder.keys {
		if skip == nil && b.rows.Columns[key.Column].HasNulls() {
			skip = memory.Zeroed[bool](b.options.Memory, n)
		}
	}
	b.options.Threads.For(n).Split(n, func(_, start, end int) {
		encoder, keys := keyEncoder{keyCoder: coder}, vector.NewBatch(len(coder.keys))
		for ; start < end; start += vector.BatchSize {
			keys.Len = min(vector.BatchSize, end-start)
			b.readKeys(keys, coder.keys, start)
			encoded, skipped := encoder.encode(keys)
			copy(words[start:], encoded)
			if skip != nil {
				copy(skip[start:], skipped)
			}
		}
	})
	return words, skip
}

// readKeys makes dst read the keys of dst.Len rows from start.
func (b *Built) readKeys(dst *vector.Batch, keys []Key, start int) {
	for i, key := range keys {
		column := b.rows.Columns[key.Column]
		dst.Columns[i].SetSpan(column.Type(), column, start, dst.Len)
	}
}

// Share implements Table.
func (b *Built) Share(account *memory.Account, threads parallel.Threads) Table {
	return b.share(account, threads)
}

func (b *Built) share(account *memory.Account, threads parallel.Threads) *Built {
	shared := &Built{rows: b.rows, options: b.options, table: b.table, coder: b.coder, checksFirsts: b.checksFirsts}
	shared.options.Memory, shared.options.Threads = account, threads
	return shared
}

// Len implements Joinable.
func (b *Built) Len() int { return b.rows.Len }

// RowBytes returns the size of the rows, without the table that finds them.
func (b *Built) RowBytes() int64 { return b.rows.Bytes() }

// Column implements Joinable.
func (b *Built) Column(i int) vector.Column { return b.rows.Columns[i] }

// Unique implements Joinable.
func (b *Built) Unique() bool { return b.table.Unique() }

// Describe implements Joinable.
func (b *Built) Describe() string { return b.table.Layout().String() }

// NewMatcher implements Joinable.
func (b *Built) NewMatcher() Matcher { return b.newMatcher() }

func (b *Built) newMatcher() *builtMatcher {
	return &builtMatcher{marker: marker{built: b}, cursor: b.table.NewCursor(), encoder: keyEncoder{keyCoder: b.coder}}
}

func (b *Built) newMarks() []uint64 {
	return memory.Zeroed[uint64](b.options.Memory, (b.rows.Len+63)/64)
}

// Matched implements Joinable.
func (b *Built) Matched() []uint64 {
	all := b.newMarks()
	for _, marks := range b.marks {
		for i, word := range marks {
			all[i] |= word
		}
	}
	b.marks = nil
	return all
}
