package join

import (
	"cmp"
	"fmt"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/parallel"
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
	v.IndexHits(index).Add(1)
	x := &Indexed{index: v.Index(index), runs: len(v.Parts()), fields: fields}
	x.chain, _ = v.Segments()
	for _, field := range fields {
		x.columns = append(x.columns, x.chain.Column(field))
	}
	// A padded view reads the first row in the place of a missing one.
	return x, x.chain.NewVerifier(fields).Verify(vector.Identity(min(x.chain.Rows(), 1)))
}

// VerifyWith lets several threads share the first reading of the table's pages,
// which is most of a short query's time in a new process.
func (x *Indexed) VerifyWith(threads parallel.Threads) { x.index.Threads = threads }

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
	m := &indexMatcher{Indexed: x, prober: x.index.NewProber(), verifier: x.chain.NewVerifier(x.fields)}
	m.verifier.Threads = x.index.Threads
	return m
}

type indexMatcher struct {
	*Indexed
	prober      *table.Prober
	keys        int
	left, right []int32

	verifier *segment.Verifier
	err      error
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
	if m.err = cmp.Or(m.err, m.prober.Err(), m.verifier.Verify(right)); m.err != nil {
		return nil, nil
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
