package table

import (
	"math"
	"runtime"
	"sync"

	"github.com/tenondb/tenon/internal/kernel"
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
func (v *Version) Rows() float64 { return float64(v.rows) }

// Distinct implements stats.Table.
func (v *Version) Distinct(field int) float64 { return v.summary(field).distinct() }

// Sample implements stats.Table.
func (v *Version) Sample(field int) vector.Column { return v.summary(field).sample() }

// Column implements stats.Table.
func (v *Version) Column(field int) stats.Column {
	c := stats.Column{NotNull: true, Min: math.MaxInt64, Max: math.MinInt64}
	for _, s := range v.segments {
		c.NotNull = c.NotNull && !s.Column(field).HasNulls()
		if v.types[field].Kind() == types.IntKind {
			lo, hi := s.Ints(field).Bounds()
			c.Min, c.Max = min(c.Min, lo), max(c.Max, hi)
		}
	}
	c.Bounded = c.Min <= c.Max
	return c
}

func (v *Version) countDistinct(field int) float64 {
	parallel.Threads(runtime.GOMAXPROCS(0)).For(v.rows).Each(len(v.segments), func(i int) { v.segments[i].Sketch(field) })
	var all stats.Sketch
	for _, s := range v.segments {
		all.Merge(s.Sketch(field))
	}
	return min(all.Distinct(), v.Rows())
}

// drawSample takes one row from each of a batch of equal stretches.
func (v *Version) drawSample(field int) vector.Column {
	sample := vector.NewBuffer(v.types[field], nil)
	n, drawn, first := min(v.rows, vector.BatchSize), 0, 0
	var values vector.Vector
	var rows []int32
	for _, s := range v.segments {
		for rows = rows[:0]; drawn < n; drawn++ {
			start, end := v.rows*drawn/n, v.rows*(drawn+1)/n
			row := start + int(kernel.Hash(uint64(drawn))>>16%uint64(end-start)) - first
			if row >= s.Rows() {
				break
			}
			rows = append(rows, int32(row))
		}
		values.SetView(v.types[field], s.Column(field), rows, false)
		sample.Append(&values)
		first += s.Rows()
	}
	return sample
}
