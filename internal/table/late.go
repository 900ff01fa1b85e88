package table

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/segment"
)

// A table may gain an index at the end of its list without being rewritten, if the
// index is neither unique nor ordered. A run that is older has it built on the heap
// when it is first probed, until compaction rewrites the run.

// lateIndexes are those of one run. They go by definition and not by place, which a
// transaction that rolls back leaves to another.
type lateIndexes struct {
	mu    sync.Mutex
	built map[string]segment.JoinIndex
}

// WithIndexesOf returns v under a definition that may have more indexes.
func (v *Version) WithIndexesOf(def *catalog.Table) *Version {
	if len(def.Indexes) == len(v.indexes) {
		return v
	}
	l := *v.layout
	l.indexes, l.indexHits = def.Indexes, make([]atomic.Int64, len(def.Indexes))
	for i := range min(len(l.indexHits), len(v.indexHits)) {
		l.indexHits[i].Store(v.indexHits[i].Load())
	}
	return &Version{layout: &l, parts: v.parts, changes: v.changes}
}

func (l *layout) lacksIndex(p Part) bool { return p.Run.Indexes() < len(l.indexes) }

// mayLack reports whether a run with so many indexes can serve the table.
func (l *layout) mayLack(indexes int) bool {
	return !slices.ContainsFunc(l.indexes[indexes:], func(x catalog.Index) bool { return x.Unique || x.Ordered })
}

func (l *layout) indexOf(p Part, number int, threads parallel.Threads) (segment.JoinIndex, error) {
	if number < p.Run.Indexes() {
		return p.Run.Index(number), nil
	}
	def := l.indexes[number]
	name := fmt.Sprint(def.Fields, def.Exact, def.Near)
	p.late.mu.Lock()
	defer p.late.mu.Unlock()
	index, built := p.late.built[name]
	if built {
		return index, nil
	}
	if err := p.Run.Verify(def.Fields...); err != nil {
		return index, err
	}
	if p.late.built == nil {
		p.late.built = map[string]segment.JoinIndex{}
	}
	p.late.built[name] = l.buildIndex(p.Run.Chain, number, max(threads, 1))
	return p.late.built[name], nil
}

// BuildIndexes spares the first probe of each index that work.
func (v *Version) BuildIndexes(threads parallel.Threads) error {
	for _, p := range v.parts {
		for number := p.Run.Indexes(); number < len(v.indexes); number++ {
			if _, err := v.indexOf(p, number, threads); err != nil {
				return err
			}
		}
	}
	return nil
}
