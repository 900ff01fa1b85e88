package join

import (
	"fmt"
	"slices"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/vector"
)

// An anyOf is a Table with a hash table for each list of Search.AnyOf. A pair comes from
// the first list that it matches.
type anyOf struct {
	searcher
	arms []*Built
}

func newAnyOf(b *Built) *anyOf {
	t := &anyOf{searcher: searcher{b}}
	for _, keys := range b.options.Search.AnyOf {
		t.arms = append(t.arms, Build(b.rows, Options{Keys: slices.Concat(b.options.Keys, keys), Memory: b.options.Memory, Threads: b.options.Threads}))
	}
	return t
}

func (t *anyOf) Share(account *memory.Account, threads parallel.Threads) Table {
	return &anyOf{searcher: searcher{t.share(account, threads)}, arms: t.arms}
}

func (t *anyOf) Describe() string { return fmt.Sprintf("%d hash tables", len(t.arms)) }

func (t *anyOf) NewMatcher() Matcher {
	m := &anyOfMatcher{marker: marker{built: t.Built}, arms: make([]armMatcher, len(t.arms))}
	for i, arm := range t.arms {
		m.arms[i] = armMatcher{Matcher: arm.NewMatcher(), own: t.options.Search.AnyOf[i]}
	}
	return m
}

type armMatcher struct {
	Matcher
	own  []Key
	keys vector.Batch // those of all arms, and then its own
}

type anyOfMatcher struct {
	marker
	arms []armMatcher
	at   int

	left, right   []int32
	same, matches []bool
	stored        vector.Vector
}

func (m *anyOfMatcher) Probe(b *vector.Batch) {
	common := len(m.built.options.Keys)
	rest := b.Columns[common:]
	for i := range m.arms {
		arm := &m.arms[i]
		arm.keys.Len, arm.keys.Columns = b.Len, append(append(arm.keys.Columns[:0], b.Columns[:common]...), rest[:len(arm.own)]...)
		rest = rest[len(arm.own):]
		arm.Probe(&arm.keys)
	}
	m.at = 0
}

func (m *anyOfMatcher) Next() (left, right []int32) { return m.NextUnsettled(nil) }

func (m *anyOfMatcher) NextUnsettled(settled []bool) (left, right []int32) {
	for len(left) == 0 && m.at < len(m.arms) {
		if left, right = m.arms[m.at].NextUnsettled(settled); len(left) == 0 {
			m.at++
		}
		for earlier := 0; earlier < m.at && len(left) > 0; earlier++ {
			left, right = m.without(&m.arms[earlier], left, right)
		}
	}
	return left, right
}

// without drops the pairs that an arm has given already.
func (m *anyOfMatcher) without(arm *armMatcher, left, right []int32) (keptLeft, keptRight []int32) {
	m.same, m.matches = vector.Sized(m.same, len(left)), vector.Sized(m.matches, len(left))
	vector.Fill(m.matches, true)
	for k, key := range arm.own {
		column, probing := m.built.rows.Columns[key.Column], arm.keys.Columns[len(m.built.options.Keys)+k]
		m.stored.SetView(column.Type(), column, right, false)
		hashtable.CompareKeys(m.same, probing, left, &m.stored)
		nulls := probing.Nulls()
		for j, i := range left {
			m.matches[j] = m.matches[j] && m.same[j] && (nulls == nil || key.NullsMatch || !nulls[i])
		}
	}
	m.left, m.right = vector.Sized(m.left, len(left)), vector.Sized(m.right, len(left))
	n := 0
	for j, given := range m.matches {
		m.left[n], m.right[n] = left[j], right[j]
		n += kernel.Bit(!given)
	}
	return m.left[:n], m.right[:n]
}
