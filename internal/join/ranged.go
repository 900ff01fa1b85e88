package join

import (
	"math"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/vector"
)

// A ranged is a Table that searches by Bounds.
type ranged struct {
	searcher
	index *rangeIndex
}

func (r *ranged) Share(account *memory.Account, threads parallel.Threads) Table {
	return &ranged{searcher: searcher{r.share(account, threads)}, index: r.index}
}

func (r *ranged) Describe() string {
	method := "sorted"
	if r.index.skyline != nil {
		method = "sorted, with a skyline"
	}
	if len(r.options.Keys) > 0 {
		return r.Built.Describe() + ", each key " + method
	}
	return method
}

func (r *ranged) NewMatcher() Matcher {
	m := &rangeMatcher{marker: marker{built: r.Built}, index: r.index}
	m.finder.matcher = r.Built.NewMatcher()
	return m
}

type rangeMatcher struct {
	marker
	index  *rangeIndex
	finder firstFinder
	seeker rangeSeeker
	keys   vector.Batch

	// Key left[j] has yet to try the positions from starts[j] to ends[j]. With a
	// skyline, seconds[j] is its limit there.
	left, groups, starts, ends []int32
	limits, seconds            []int64
	hopeless                   []bool
	at                         int

	outLeft, outRight []int32
	warmed            int64
}

func (m *rangeMatcher) Probe(b *vector.Batch) {
	x := m.index
	m.readLimits(b)
	n := len(m.left)
	m.starts, m.ends, m.at = vector.Sized(m.starts, n), vector.Sized(m.ends, n), 0
	m.seeker.seek(x, m.ends, m.groups, m.limits)
	between := x.second != nil && x.skyline == nil
	if between {
		// ^word <= second fails for the words up to ^second - 1.
		for j, second := range m.seconds {
			m.limits[j] = ^second - 1
		}
		m.seeker.seek(x, m.starts, m.groups, m.limits)
	}
	for j, g := range m.groups {
		if !between || m.seconds[j] == math.MaxInt64 {
			m.starts[j] = x.groups[g].start
		}
	}
	if m.dropFinished(nil); x.skyline != nil {
		m.warmed += x.skyline.warm(m.ends[:len(m.left)])
	}
}

// readLimits lists the keys that may have a match, with their groups and limits.
func (m *rangeMatcher) readLimits(b *vector.Batch) {
	x, keys := m.index, len(m.built.options.Keys)
	m.left, m.groups, m.hopeless = vector.Sized(m.left, b.Len), vector.Sized(m.groups, b.Len), vector.Sized(m.hopeless, b.Len)
	m.limits, m.seconds = vector.Sized(m.limits, b.Len), vector.Sized(m.seconds, b.Len)
	clear(m.hopeless)
	clear(m.groups)
	if x.sorted.limits(m.limits, m.hopeless, b.Columns[keys+x.sorted.operand]); x.second != nil {
		x.second.limits(m.seconds, m.hopeless, b.Columns[keys+x.second.operand])
	}
	if keys > 0 {
		m.keys.Len, m.keys.Columns = b.Len, b.Columns[:keys]
		for i, row := range m.finder.find(&m.keys) {
			if row < 0 {
				m.hopeless[i] = true
			} else {
				m.groups[i] = x.groupOf[row]
			}
		}
	}
	m.left = kernel.SelectFlags(m.left, m.hopeless, false)
	n := len(m.left)
	if n < b.Len {
		for j, i := range m.left {
			m.groups[j], m.limits[j], m.seconds[j] = m.groups[i], m.limits[i], m.seconds[i]
		}
	}
	m.groups, m.limits, m.seconds = m.groups[:n], m.limits[:n], m.seconds[:n]
}

// dropFinished forgets the keys with nothing left, and those marked in settled, which may be nil.
func (m *rangeMatcher) dropFinished(settled []bool) {
	n := 0
	for j, i := range m.left {
		start, end := m.starts[j], m.ends[j]
		m.left[n], m.starts[n], m.ends[n], m.seconds[n] = i, start, end, m.seconds[j]
		n += kernel.Bit(start < end) & kernel.Bit(settled == nil || !settled[i])
	}
	m.left, m.at = m.left[:n], 0
}

func (m *rangeMatcher) Next() (left, right []int32) { return m.NextUnsettled(nil) }

func (m *rangeMatcher) NextUnsettled(settled []bool) (left, right []int32) {
	if m.built.options.Search.Nearest {
		return m.nearest()
	}
	m.outLeft, m.outRight = vector.Sized(m.outLeft, vector.BatchSize), vector.Sized(m.outRight, vector.BatchSize)
	n := 0
	for n == 0 && len(m.left) > 0 {
		if n = m.fill(settled); m.at == len(m.left) {
			m.dropFinished(settled)
		}
	}
	right = m.outRight[:n]
	for j, at := range right {
		right[j] = m.index.rows[at]
	}
	return m.outLeft[:n], right
}

func (m *rangeMatcher) nearest() (left, right []int32) {
	left, m.left = m.left, m.left[:0]
	right = m.ends[:len(left)]
	for j, end := range right {
		right[j] = m.index.rows[end-1]
	}
	return left, right
}

// fill writes pairs of a key and a position, and returns how many. With settled, each key
// gives only its share of a batch before the next has a turn.
func (m *rangeMatcher) fill(settled []bool) (n int) {
	const full = vector.BatchSize - blockWords
	share := full
	if settled != nil {
		share = max(full/len(m.left), 1)
	}
	for m.at < len(m.left) && n < full {
		j, i, before := m.at, m.left[m.at], n
		if settled == nil || !settled[i] {
			m.ends[j], n = m.list(j, n, min(n+share, full))
		}
		for k := before; k < n; k++ {
			m.outLeft[k] = i
		}
		m.at += kernel.Bit(settled != nil || m.ends[j] == m.starts[j])
	}
	return n
}

func (m *rangeMatcher) list(j, n, enough int) (end int32, _ int) {
	start, end := m.starts[j], m.ends[j]
	if m.index.skyline != nil {
		return m.index.skyline.list(start, end, m.seconds[j], m.outRight, n, enough)
	}
	out := m.outRight[n:min(enough, n+int(end-start))]
	end -= int32(len(out))
	for k := range out {
		out[k] = end + int32(k)
	}
	return end, n + len(out)
}
