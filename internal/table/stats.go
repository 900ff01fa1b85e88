package table

import (
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A summary holds a column's statistics, each made on first use.
type summary struct {
	distinct func() float64
	sample   func() vector.Column
}

func (v *Version) summary(field int) *summary {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.summaries == nil {
		v.summaries = map[int]*summary{}
	}
	if v.summaries[field] == nil {
		v.summaries[field] = &summary{
			distinct: sync.OnceValue(func() float64 { return v.countDistinct(field) }),
			sample:   sync.OnceValue(func() vector.Column { return v.drawSample(field) }),
		}
	}
	return v.summaries[field]
}

// Rows implements stats.Table.
func (v *Version) Rows() (rows float64) {
	for _, p := range v.parts {
		rows += float64(p.Live())
	}
	return rows
}

// Runs returns how many look-ups a probe of a join index takes; 0 if the table has
// too many rows for one.
func (v *Version) Runs() int {
	if chain, _ := v.Segments(); chain.Rows() > vector.MaxRows {
		return 0
	}
	return max(len(v.parts), 1)
}

// Distinct implements stats.Table.
func (v *Version) Distinct(field int) float64 { return v.summary(field).distinct() }

// Sample implements stats.Table.
func (v *Version) Sample(field int) vector.Column { return v.summary(field).sample() }

// Column implements stats.Table. Deleted rows count, which only makes it claim less.
func (v *Version) Column(field int) stats.Column {
	if field == catalog.PositionField {
		return stats.Column{NotNull: true}
	}
	c := stats.Column{NotNull: true, Min: math.MaxInt64, Max: math.MinInt64}
	chain, _ := v.Segments()
	for _, s := range chain.Segments {
		c.NotNull = c.NotNull && !s.Column(field).HasNulls()
		if v.types[field].Kind() == types.IntKind {
			lo, hi := s.Ints(field).Bounds()
			c.Min, c.Max = min(c.Min, lo), max(c.Max, hi)
		}
	}
	c.Bounded = c.Min <= c.Max
	return c
}

// countDistinct and drawSample leave out a damaged run: the scan will report it.
func (v *Version) countDistinct(field int) float64 {
	isKey := func(index catalog.Index) bool { return index.Unique && slices.Equal(index.Fields, []int{field}) }
	if field == catalog.PositionField || slices.ContainsFunc(v.indexes, isKey) {
		return v.Rows()
	}
	var all stats.Sketch
	for _, p := range v.parts {
		if sketch, err := p.Run.Sketch(field, parallel.Threads(runtime.GOMAXPROCS(0))); err == nil {
			all.Merge(sketch)
		}
	}
	return min(all.Distinct(), v.Rows())
}

// drawSample takes from each run its share of a batch of rows.
func (v *Version) drawSample(field int) vector.Column {
	if field == catalog.PositionField {
		return nil
	}
	chain, _ := v.Segments()
	sample, n, passed := vector.NewBuffer(v.types[field], nil), min(chain.Rows(), vector.BatchSize), 0
	var values vector.Vector
	for _, p := range v.parts {
		passed += p.Run.Rows()
		from := p.Run.Sample()
		rows := from.Spread(passed*n/chain.Rows() - sample.Len())
		if from.NewVerifier([]int{field}).Verify(rows) != nil {
			return nil
		}
		values.SetView(v.types[field], from.Column(field), rows, false)
		sample.Append(&values)
	}
	return sample
}
