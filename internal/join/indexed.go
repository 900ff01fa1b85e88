package join

import (
	"fmt"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vector"
)

// Indexed is a stored table, found through one of its join indexes. Nothing is
// built. Its row ids are positions, some of which are deleted rows, so it cannot
// stand on a side whose unmatched rows are wanted.
type Indexed struct {
	index   *table.Index
	chain   *segment.Chain
	runs    int
	fields  []int
	columns []vector.Column
}

// OpenIndex returns the given fields of a table as a Joinable.
func OpenIndex(v *table.Version, index int, fields []int) (*Indexed, error) {
	found, err := v.Index(index)
	if err != nil {
		return nil, err
	}
	x := &Indexed{index: found, runs: len(v.Parts()), fields: fields}
	x.chain, _ = v.Segments()
	for _, field := range fields {
		x.columns = append(x.columns, x.chain.Column(field))
	}
	// A padded view reads the first row in the place of a missing one.
	if x.chain.Rows() > 0 {
		err = x.chain.Segments[0].Verify(fields...)
	}
	return x, err
}

// Len implements Joinable.
func (x *Indexed) Len() int { return x.chain.Rows() }

// Column implements Joinable.
func (x *Indexed) Column(i int) vector.Column { return x.columns[i] }

// Unique implements Joinable.
func (x *Indexed) Unique() bool { return x.index.Unique() }

// Matched implements Joinable. No plan asks for it.
func (x *Indexed) Matched() []uint64 { panic("join: an index keeps no marks") }

// Describe implements Joinable.
func (x *Indexed) Describe() string { return fmt.Sprintf("stored index, runs: %d", x.runs) }

// NewMatcher implements Joinable.
func (x *Indexed) NewMatcher() Matcher {
	return &indexMatcher{Indexed: x, prober: x.index.NewProber(), verified: make([]bool, len(x.chain.Segments)), unverified: len(x.chain.Segments)}
}

type indexMatcher struct {
	*Indexed
	prober      *table.Prober
	keys        int
	left, right []int32

	// A segment's columns are verified when a match first lies in it.
	verified   []bool
	unverified int
	err        error
}

func (m *indexMatcher) Probe(keys *vector.Batch) {
	m.keys = keys.Len
	m.prober.Probe(keys)
}

func (m *indexMatcher) Next() (left, right []int32) { return m.NextUnsettled(nil) }

func (m *indexMatcher) NextUnsettled(settled []bool) (left, right []int32) {
	if left, right = m.prober.Next(settled); len(left) > 0 && m.Unique() && !m.prober.Done() {
		left, right = m.collect(left, right)
	}
	for i := 0; i < len(right) && m.unverified > 0; i++ {
		if number, _ := m.chain.Locate(int(right[i])); !m.verified[number] {
			if m.err = m.chain.Segments[number].Verify(m.fields...); m.err != nil {
				return nil, nil
			}
			m.verified[number], m.unverified = true, m.unverified-1
		}
	}
	return left, right
}

// collect brings the pairs of all runs together, in the order of the keys.
func (m *indexMatcher) collect(left, right []int32) (allLeft, allRight []int32) {
	m.left, m.right = vector.Sized(m.left, m.keys), vector.Sized(m.right, m.keys)
	vector.Fill(m.right, -1)
	for ; len(left) > 0; left, right = m.prober.Next(nil) {
		for j, i := range left {
			m.right[i] = right[j]
		}
	}
	n := 0
	for i, row := range m.right {
		m.left[n], m.right[n] = int32(i), row
		n += kernel.Bit(row >= 0)
	}
	return m.left[:n], m.right[:n]
}

func (m *indexMatcher) Mark([]int32) { panic("join: an index keeps no marks") }

func (m *indexMatcher) Err() error { return m.err }
