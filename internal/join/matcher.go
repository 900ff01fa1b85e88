package join

import (
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

type builtMatcher struct {
	marker
	cursor  *hashtable.Cursor
	encoder keyEncoder
	keys    *vector.Batch

	left, right []int32 // the pairs whose keys were checked, or that codes found
	same        []bool
	stored      vector.Vector

	// The row of each code, plus 1, in the dictionary last seen.
	dictionary vector.Column
	rowOfCode  []int32
	byCode     bool
}

func (m *builtMatcher) Probe(keys *vector.Batch) {
	if m.byCode = m.probeCodes(keys); !m.byCode {
		m.seek(keys)
	}
}

func (m *builtMatcher) seek(keys *vector.Batch) {
	m.keys = keys
	words, skip := m.encoder.encode(keys)
	m.cursor.Seek(words, skip, keys.Len)
}

// maxProbedDictionary bounds the entries looked up ahead of the rows that use them.
const maxProbedDictionary = 1 << 15

// probeCodes looks up coded text once for each code, and not for each row.
func (m *builtMatcher) probeCodes(keys *vector.Batch) bool {
	coder := m.encoder.keyCoder
	if len(coder.keys) != 1 || coder.keys[0].NullsMatch || keys.Columns[0].Type().Kind() != types.BytesKind || !m.built.Unique() {
		return false
	}
	dictionary, codes, ok := keys.Columns[0].Encoded()
	if !ok || dictionary.Len() > maxProbedDictionary {
		return false
	}
	if dictionary != m.dictionary || dictionary.Len() >= len(m.rowOfCode) {
		m.probeDictionary(dictionary, keys.Columns[0].Type())
	}
	left, right, n := vector.Sized(m.left, len(codes)), vector.Sized(m.right, len(codes)), 0
	for i, code := range codes {
		row := m.rowOfCode[code+1]
		left[n], right[n] = int32(i), row
		n += kernel.Bit(row >= 0)
	}
	m.left, m.right = left[:n], right[:n]
	return true
}

func (m *builtMatcher) probeDictionary(dictionary vector.Column, t types.Type) {
	m.dictionary, m.byCode = dictionary, false
	m.rowOfCode = vector.Sized(m.rowOfCode, dictionary.Len()+1)
	vector.Fill(m.rowOfCode, -1)
	entries := vector.NewBatch(1)
	for start := 0; start < dictionary.Len(); start += vector.BatchSize {
		entries.Len = min(vector.BatchSize, dictionary.Len()-start)
		entries.Columns[0].SetSpan(t, dictionary, start, entries.Len)
		m.seek(entries)
		left, right := m.Next()
		for j, i := range left {
			m.rowOfCode[1+start+int(i)] = right[j]
		}
	}
}

func (m *builtMatcher) Next() (left, right []int32) { return m.NextUnsettled(nil) }

func (m *builtMatcher) NextUnsettled(settled []bool) (left, right []int32) {
	if m.byCode {
		left, right = m.left, m.right
		m.left, m.right = left[:0], right[:0]
		return left, right
	}
	for {
		if settled == nil {
			left, right = m.cursor.Next()
		} else {
			left, right = m.cursor.NextUnsettled(settled)
		}
		if len(left) == 0 || m.encoder.form != hashedKey {
			return left, right
		}
		if left, right = m.check(left, right); len(left) > 0 {
			return left, right
		}
	}
}

// check drops the pairs whose keys only hash alike.
func (m *builtMatcher) check(left, right []int32) (keptLeft, keptRight []int32) {
	m.same = vector.Sized(m.same, len(left))
	m.left, m.right = vector.Sized(m.left, len(left)), vector.Sized(m.right, len(left))
	for i, key := range m.encoder.keys {
		column := m.built.rows.Columns[key.Column]
		m.stored.SetView(column.Type(), column, right, false)
		if hashtable.CompareKeys(m.same, m.keys.Columns[i], left, &m.stored) {
			continue
		}
		n := 0
		for j := range left {
			m.left[n], m.right[n] = left[j], right[j]
			n += kernel.Bit(m.same[j])
		}
		left, right = m.left[:n], m.right[:n]
	}
	return left, right
}

// A marker is the part of a Matcher that keeps one worker's marks on a Built.
type marker struct {
	built *Built
	marks []uint64
}

func (m *marker) Mark(right []int32) {
	if m.marks == nil {
		m.marks = m.built.newMarks()
		m.built.mu.Lock()
		m.built.marks = append(m.built.marks, m.marks)
		m.built.mu.Unlock()
	}
	for _, row := range right {
		m.marks[uint32(row)/64] |= 1 << (uint32(row) % 64)
	}
}

func (*marker) Err() error { return nil }
