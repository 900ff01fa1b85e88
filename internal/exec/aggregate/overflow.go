package aggregate

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/vector"
)

// When its groups fill the memory, a Grouping takes no new ones. Rows of groups that it
// has are added as before, and the others go to partitions. A Grouping of its own then
// runs on each partition, and merges into the groups that stayed, which come out last.
//
// That cannot help where a group's state grows with its rows, as that of string_agg does.
// Then the rows are only collected, and grouped once their size is known.
type overflow struct {
	collects bool
	stopped  atomic.Bool
	groups   atomic.Int64

	mu     sync.Mutex
	rows   *spill.Collector // nil until one has not found a group
	pieces *spill.Pieces
	inner  *Grouping // of the piece whose groups are being given

	// Of a Grouping that runs on a piece: the partials that its groups may merge into,
	// how often its rows have been split, and whether it must take them all.
	above []*Partial
	level int
	whole bool
}

// groupBytes is a generous size for a group's place in the index, which may grow to
// that at one stroke.
const groupBytes = 56

func (g *Grouping) begin() {
	g.Expected = int(min(int64(g.Expected), g.Allowance()/(2*groupBytes*int64(g.Threads))))
	if g.Space == nil || !slices.ContainsFunc(g.Calls, func(c Call) bool { return !c.Mergeable() }) {
		return
	}
	if g.whole = g.whole || len(g.Keys) == 0; g.whole {
		g.Work = g.Paged()
	} else {
		g.collects = true
	}
}

// need returns the bytes that rows take while their growing states are made.
func (g *Grouping) need(rows, bytes int64) int64 {
	return (2*bytes + rows*spill.SortBytes) * int64(len(g.Calls))
}

// A sieve is what a Partial needs once it takes no new groups.
type sieve struct {
	write       spill.Push
	counted     int // groups that the Grouping knows of
	resting     int // batches that go to disk unseen
	scratch     hashtable.GroupScratch
	known, rest []int32
	selector    vector.Selector
}

func (p *Partial) isFull() bool {
	g := p.grouping
	if g.collects || g.whole || p.Len() == 0 {
		return g.collects
	}
	if !g.stopped.Load() && p.counted < p.Len() {
		groups := g.groups.Add(int64(p.Len() - p.counted))
		p.counted = p.Len()
		// Each of its buffers may double, but not all do at once.
		if g.Space != nil && (groups > vector.MaxRows/2 || !g.Fits(max(g.Memory.Used(), groups*groupBytes)/2)) {
			g.stopped.Store(true)
		}
	}
	return g.stopped.Load()
}

// sift adds the rows of known groups, and spills the others.
func (p *Partial) sift(b *vector.Batch) error {
	if p.write == nil {
		p.write = p.grouping.newWriter()
	}
	if p.resting--; p.resting >= 0 || p.Len() == 0 {
		return p.write(b)
	}
	p.index.Find(p.groups, p.keys, &p.scratch)
	known, rest, found := vector.Sized(p.known, b.Len), vector.Sized(p.rest, b.Len), 0
	for row, group := range p.groups {
		known[found], rest[row-found], p.groups[found] = int32(row), int32(row), group
		found += kernel.Bit(group >= 0)
	}
	// States that merge need not be found now, so a search that finds little rests.
	if p.known, p.rest = known, rest; found < b.Len/8 && p.grouping.Parallel() {
		p.resting = 15
	}
	if found > 0 {
		if err := p.update(p.groups[:found], p.selector.Keep(b, known[:found])); err != nil || found == b.Len {
			return err
		}
	}
	return p.write(p.selector.Keep(b, rest[:b.Len-found]))
}

func (g *Grouping) newWriter() spill.Push {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.rows == nil {
		g.rows = spill.NewCollector(g.Child(), g.Input, g.Keys, g.need(1, 8*int64(len(g.Input))))
		if g.rows.Level = g.level; !g.collects {
			g.rows.Spill()
		}
	}
	return g.rows.NewWriter()
}

func (g *Grouping) endOverflow() error {
	if g.rows == nil {
		return nil
	}
	g.rows.SpillUnlessFits(g.need(1, g.rows.Memory.Used()/max(g.rows.Len(), 1)))
	if !g.rows.Spilled() {
		defer g.rows.Memory.Close()
		sources, err := g.rows.Sources()
		if err != nil {
			return err
		}
		return g.groupInner(sources...)
	}
	partitions, err := g.rows.Partitions()
	g.pieces = partitions.Pieces(g.Child(), func(piece *spill.Blocks) int64 {
		if !g.collects {
			return 0 // its own Grouping can spill
		}
		return g.need(piece.Rows, piece.Bytes)
	})
	return err
}

func (g *Grouping) groupInner(sources ...vector.Source) error {
	inner := &Grouping{Input: g.Input, Keys: g.Keys, Calls: g.Calls, Work: g.Child()}
	g.inner, inner.level, inner.whole = inner, g.level+1, g.collects
	readers := inner.Alone()
	if g.Parallel() {
		inner.above, readers = slices.Concat(g.above, g.partials), inner.Work
	}
	var pushes []spill.Push
	for _, source := range sources {
		used := 0
		err := readers.Drain(source, func() spill.Push {
			if used++; used > len(pushes) {
				pushes = append(pushes, g.InSampledBites(g.Input, inner.NewPartial().Add))
			}
			return pushes[used-1]
		})
		if err != nil {
			return err
		}
	}
	return inner.Finish()
}

func (g *Grouping) nextOverflowed() (vector.Source, error) {
	for {
		if g.inner != nil {
			if source, err := g.inner.Next(); source != nil || err != nil {
				return source, err
			}
			g.inner.Memory.Close()
			g.inner = nil
		}
		if g.pieces == nil {
			return nil, nil
		}
		piece, err := g.pieces.Next()
		if piece == nil {
			g.pieces = nil
			g.rows.Memory.Close()
			return nil, err
		}
		if err := g.groupInner(piece.Source()); err != nil {
			return nil, err
		}
	}
}
