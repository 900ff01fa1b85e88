package join

import (
	"fmt"
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A nullPattern has a bit for each of up to eight lenient keys, set if it is NULL.
type nullPattern uint8

// A lenient is a Table for Search.Lenient. Its rows are split by their patterns. Each part
// meets the probing rows of each pattern through a hash table on the keys that are NULL in
// neither, which is built when it is first needed.
type lenient struct {
	searcher
	parts []lenientPart

	mu     sync.Mutex
	tables map[meeting]*Built
}

type lenientPart struct {
	pattern nullPattern
	ids     []int32
	keys    *vector.Rows // the strict ones, and then the lenient
}

// A meeting is a part, and the keys by which it is not searched.
type meeting struct {
	part    int
	ignored nullPattern
}

func addNulls(patterns []nullPattern, key int, nulls []bool) {
	for row, null := range nulls {
		patterns[row] |= nullPattern(kernel.Bit(null)) << key
	}
}

func newLenient(b *Built) *lenient {
	account, patterns := b.options.Memory, memory.Zeroed[nullPattern](b.options.Memory, b.Len())
	defer memory.Free(account, patterns)
	for i, key := range b.options.Search.Lenient {
		addNulls(patterns, i, b.rows.Columns[key.Column].Nulls())
	}
	var ids [1 << 8][]int32
	for row, pattern := range patterns {
		n := len(ids[pattern])
		ids[pattern] = memory.Extend(account, ids[pattern], n+1)
		ids[pattern][n] = int32(row)
	}
	var keys vector.Rows
	var keyTypes []types.Type
	for _, key := range slices.Concat(b.options.Keys, b.options.Search.Lenient) {
		keys.Columns, keyTypes = append(keys.Columns, b.rows.Columns[key.Column]), append(keyTypes, b.rows.Columns[key.Column].Type())
	}
	t, batch := &lenient{searcher: searcher{b}, tables: map[meeting]*Built{}}, vector.NewBatch(len(keyTypes))
	for pattern, rows := range ids {
		if len(rows) == 0 {
			continue
		}
		part := lenientPart{pattern: nullPattern(pattern), ids: rows, keys: vector.NewRows(keyTypes, account)}
		for some := range slices.Chunk(rows, vector.BatchSize) {
			keys.View(batch, some)
			part.keys.Append(batch)
		}
		t.parts = append(t.parts, part)
	}
	return t
}

func (t *lenient) table(at meeting) *Built {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tables[at] == nil {
		options := Options{Memory: t.options.Memory, Threads: t.options.Threads}
		for i, key := range t.options.Keys {
			options.Keys = append(options.Keys, Key{Column: i, NullsMatch: key.NullsMatch})
		}
		for i := range t.options.Search.Lenient {
			if at.ignored>>i&1 == 0 {
				options.Keys = append(options.Keys, Key{Column: len(t.options.Keys) + i})
			}
		}
		t.tables[at] = Build(t.parts[at.part].keys, options)
	}
	return t.tables[at]
}

func (t *lenient) Share(account *memory.Account, threads parallel.Threads) Table {
	return &lenient{searcher: searcher{t.share(account, threads)}, parts: t.parts, tables: map[meeting]*Built{}}
}

func (t *lenient) Describe() string { return fmt.Sprintf("patterns of NULLs: %d", len(t.parts)) }

func (t *lenient) NewMatcher() Matcher {
	return &lenientMatcher{marker: marker{built: t.Built}, table: t, matchers: map[meeting]*builtMatcher{}}
}

type lenientMatcher struct {
	marker
	table    *lenient
	matchers map[meeting]*builtMatcher
	finder   firstFinder

	batch    *vector.Batch
	patterns []nullPattern
	pending  []nullPattern

	// The probing rows of one pattern, and the next part that they are to meet.
	pattern  nullPattern
	rows     []int32
	selector vector.Selector
	selected *vector.Batch
	next     int

	current     Matcher // nil between parts
	keys        vector.Batch
	settled     []bool
	left, right []int32
}

func (m *lenientMatcher) Probe(b *vector.Batch) {
	m.batch, m.patterns, m.pending = b, vector.Sized(m.patterns, b.Len), m.pending[:0]
	clear(m.patterns)
	for i, column := range b.Columns[len(m.built.options.Keys):] {
		addNulls(m.patterns, i, column.Nulls())
	}
	var seen [1 << 8]bool
	for _, pattern := range m.patterns {
		if !seen[pattern] {
			seen[pattern], m.pending = true, append(m.pending, pattern)
		}
	}
	m.current, m.next = nil, len(m.table.parts)
}

// advance starts on the next meeting, and reports whether there is one.
func (m *lenientMatcher) advance() bool {
	if m.next == len(m.table.parts) {
		if len(m.pending) == 0 || len(m.table.parts) == 0 {
			return false
		}
		last := len(m.pending) - 1
		m.pattern, m.pending, m.rows, m.next = m.pending[last], m.pending[:last], m.rows[:0], 0
		for i, pattern := range m.patterns {
			if pattern == m.pattern {
				m.rows = append(m.rows, int32(i))
			}
		}
		m.selected = m.selector.Keep(m.batch, m.rows)
	}
	at := meeting{part: m.next, ignored: m.pattern | m.table.parts[m.next].pattern}
	if m.next++; m.matchers[at] == nil {
		m.matchers[at] = m.table.table(at).newMatcher()
	}
	m.current, m.keys.Len, m.keys.Columns = m.matchers[at], len(m.rows), m.keys.Columns[:0]
	for _, key := range m.matchers[at].encoder.keys {
		m.keys.Columns = append(m.keys.Columns, m.selected.Columns[key.Column])
	}
	if !m.built.options.Search.AnyWillDo {
		m.current.Probe(&m.keys)
	}
	return true
}

func (m *lenientMatcher) Next() (left, right []int32) { return m.NextUnsettled(nil) }

func (m *lenientMatcher) NextUnsettled(settled []bool) (left, right []int32) {
	for len(left) == 0 {
		if m.current == nil && !m.advance() {
			return nil, nil
		}
		if m.built.options.Search.AnyWillDo {
			left, right = m.firstPairs()
		} else {
			left, right = m.morePairs(settled)
		}
	}
	m.left, m.right = vector.Sized(m.left, len(left)), vector.Sized(m.right, len(left))
	vector.Gather(m.left, m.rows, left)
	vector.Gather(m.right, m.table.parts[m.next-1].ids, right)
	return m.left, m.right
}

// firstPairs ends a meeting with one pair for each row that has any.
func (m *lenientMatcher) firstPairs() (left, right []int32) {
	m.finder.matcher, m.current = m.current, nil
	m.left, right = m.left[:0], m.finder.find(&m.keys)
	for i, row := range right {
		if row >= 0 {
			right[len(m.left)], m.left = row, append(m.left, int32(i))
		}
	}
	return m.left, right[:len(m.left)]
}

func (m *lenientMatcher) morePairs(settled []bool) (left, right []int32) {
	if settled != nil {
		m.settled = vector.Sized(m.settled, len(m.rows))
		vector.Gather(m.settled, settled, m.rows)
		settled = m.settled
	}
	if left, right = m.current.NextUnsettled(settled); len(left) == 0 {
		m.current = nil
	}
	return left, right
}
