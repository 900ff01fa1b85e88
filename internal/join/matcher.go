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
	checker
	keys *vector.Batch

	// The first row of each code, plus 1, in the dictionary last seen.
	dictionary vector.Column
	rowOfCode  []int32
}

func (m *builtMatcher) Probe(keys *vector.Batch) {
	switch m.keys = keys; {
	case !m.built.checksFirsts:
		words, skip := m.encoder.encode(keys)
		m.cursor.Seek(words, skip, keys.Len)
	case !m.probeCodes(keys):
		m.cursor.SeekFirsts(m.firsts(keys))
	}
}

// firsts returns the positions of the keys that have a match, and the first row of each.
func (m *builtMatcher) firsts(keys *vector.Batch) (left, right []int32) {
	left, right = m.cursor.Firsts(m.encoder.encode(keys))
	return m.check(m.built, keys, left, right)
}

// maxProbedDictionary bounds the entries looked up ahead of the rows that use them.
const maxProbedDictionary = 1 << 15

// probeCodes looks up coded text once for each code, and not for each row.
func (m *builtMatcher) probeCodes(keys *vector.Batch) bool {
	coder := m.encoder.keyCoder
	if len(coder.keys) != 1 || coder.keys[0].NullsMatch || keys.Columns[0].Type().Kind() != types.BytesKind {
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
	m.cursor.SeekFirsts(m.left, m.right)
	return true
}

func (m *builtMatcher) probeDictionary(dictionary vector.Column, t types.Type) {
	m.dictionary, m.rowOfCode = dictionary, vector.Sized(m.rowOfCode, dictionary.Len()+1)
	vector.Fill(m.rowOfCode, -1)
	entries := vector.NewBatch(1)
	for start := 0; start < dictionary.Len(); start += vector.BatchSize {
		entries.Len = min(vector.BatchSize, dictionary.Len()-start)
		entries.Columns[0].SetSpan(t, dictionary, start, entries.Len)
		left, right := m.firsts(entries)
		for j, i := range left {
			m.rowOfCode[1+start+int(i)] = right[j]
		}
	}
}

func (m *builtMatcher) Next() (left, right []int32) { return m.NextUnsettled(nil) }

func (m *builtMatcher) NextUnsettled(settled []bool) (left, right []int32) {
	for {
		if settled == nil {
			left, right = m.cursor.Next()
		} else {
			left, right = m.cursor.NextUnsettled(settled)
		}
		if len(left) == 0 || m.encoder.form != hashedKey || m.built.checksFirsts {
			return left, right
		}
		if left, right = m.check(m.built, m.keys, left, right); len(left) > 0 {
			return left, right
		}
	}
}

// A checker is one worker's space for comparing keys.
type checker struct {
	left, right []int32
	same        []bool
	stored      vector.Vector
}

// check drops the pairs whose keys only hash alike.
func (c *checker) check(b *Built, keys *vector.Batch, left, right []int32) (keptLeft, keptRight []int32) {
	c.same = vector.Sized(c.same, len(left))
	c.left, c.right = vector.Sized(c.left, len(left)), vector.Sized(c.right, len(left))
	for i, key := range b.coder.keys {
		column := b.rows.Columns[key.Column]
		c.stored.SetView(column.Type(), column, right, false)
		if len(left) == 0 || hashtable.CompareKeys(c.same, keys.Columns[i], left, &c.stored) {
			continue
		}
		n := 0
		for j := range left {
			c.left[n], c.right[n] = left[j], right[j]
			n += kernel.Bit(c.same[j])
		}
		left, right = c.left[:n], c.right[:n]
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
