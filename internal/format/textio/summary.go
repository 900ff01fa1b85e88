package textio

import (
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// maxDescribed bounds the columns that are sampled. JSON with many sparse keys
// would otherwise turn a short sample into a great many NULLs.
const maxDescribed = 200

// A summary is what a sample tells the planner.
type summary struct {
	stats.RowCount
	distinct []float64
	samples  []*vector.Buffer
}

func (s *summary) Distinct(field int) float64 { return s.distinct[field] }

func (s *summary) Sample(field int) vector.Column {
	if field >= len(s.samples) {
		return nil
	}
	return s.samples[field]
}

// summarize ignores what it cannot read: the scan will report it.
func summarize(t *Table) *summary {
	s := &summary{RowCount: stats.RowCount(t.Rows), distinct: make([]float64, len(t.Columns))}
	described := t.Columns[:min(len(t.Columns), maxDescribed)]
	fields, columns := make([]int, len(described)), make([]*vector.Buffer, len(described))
	for i, column := range described {
		fields[i], columns[i] = i, vector.NewBuffer(column.Type, nil)
	}
	sample, _ := t.Sample()
	decoder, rows, size := t.NewDecoder(fields), 0, 0
	for _, c := range sample.Chunks {
		decoder.Start(c)
		b, err := decoder.Next()
		for ; b != nil && err == nil; b, err = decoder.Next() {
			for i, v := range b.Columns {
				columns[i].Append(v)
			}
			rows += b.Len
		}
		if err == nil {
			size += len(c.Text)
		}
	}
	if t.Rows == 0 {
		const usualRecord = 100
		if s.RowCount = stats.RowCount(t.size() / usualRecord); rows > 0 && size > 0 {
			s.RowCount = stats.RowCount(float64(sample.Size) * float64(rows) / float64(size))
		}
	}
	if rows == 0 {
		return s
	}
	picks := make([]int32, min(rows, vector.BatchSize))
	for i := range picks {
		picks[i] = int32(i * rows / len(picks))
	}
	var picked vector.Vector
	for i, column := range columns {
		picked.SetView(column.Type(), column, picks, false)
		s.samples = append(s.samples, vector.NewBuffer(column.Type(), nil))
		s.samples[i].Append(&picked)
		s.distinct[i] = estimateDistinct(column, s.Rows())
	}
	return s
}

// estimateDistinct scales the distinct values of a sample to all rows. A sample
// is runs of neighbours, so a value repeated in a row counts as met once.
func estimateDistinct(sample *vector.Buffer, rows float64) float64 {
	var (
		meetings    = map[types.Value]int{}
		previous    = types.Null
		runs, once  float64
		least, most int64
	)
	for i := range sample.Len() {
		if v := sample.Value(i); !v.Null && v != previous {
			if runs == 0 {
				least, most = v.Int, v.Int
			}
			meetings[v]++
			previous, runs, least, most = v, runs+1, min(least, v.Int), max(most, v.Int)
		}
	}
	for _, n := range meetings {
		if n == 1 {
			once++
		}
	}
	if runs == 0 {
		return 0
	}
	// The estimator of Haas and Stokes, which PostgreSQL also uses.
	share := min(float64(sample.Len())/max(rows, 1), 1)
	estimate := runs * float64(len(meetings)) / (runs - once + once*share)
	if sample.Kind() == types.IntKind {
		estimate = min(estimate, float64(most)-float64(least)+1)
	}
	return min(estimate, rows)
}
