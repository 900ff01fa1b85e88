package aggregate

import (
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A distinctSet passes on the first row of each key. Once it has filled the memory, rows
// with keys that it lacks wait in partitions, each for a set of its own.
type distinctSet struct {
	work    spill.Work
	columns []types.Type
	keys    []int
	level   int
	next    spill.Push

	own      spill.Work
	seen     *hashtable.Groups
	waiting  *spill.Collector
	write    spill.Push
	values   []*vector.Vector
	rows     []int32
	scratch  hashtable.GroupScratch
	selector vector.Selector
}

func newDistinctSet(work spill.Work, columns []types.Type, keys []int, level int, next spill.Push) *distinctSet {
	s := &distinctSet{work: work, columns: columns, keys: keys, level: level, next: next, own: work.Child()}
	keyTypes := make([]types.Type, len(keys))
	for i, key := range keys {
		keyTypes[i] = columns[key]
	}
	s.seen, s.values = hashtable.NewGroups(keyTypes, 0, s.own.Memory), make([]*vector.Vector, len(keys))
	return s
}

func (s *distinctSet) add(b *vector.Batch) error {
	for i, key := range s.keys {
		s.values[i] = b.Columns[key]
	}
	s.rows = vector.Sized(s.rows, b.Len)
	n := int64(s.seen.Len())
	if s.waiting == nil && n > 0 && s.work.Space != nil && (n > vector.MaxRows/2 || !s.own.Fits(max(s.own.Memory.Used(), n*groupBytes))) {
		s.waiting = spill.NewCollector(s.work.Child().Alone(), s.columns, s.keys, 0)
		s.waiting.Level = s.level
		s.waiting.Spill()
		s.write = s.waiting.NewWriter()
	}
	if s.waiting == nil {
		s.seen.Insert(s.rows, s.values)
		return s.pass(b, s.seen.Added(), s.next)
	}
	s.seen.Find(s.rows, s.values, &s.scratch)
	missing := 0
	for row, group := range s.rows {
		s.rows[missing] = int32(row)
		missing += kernel.Bit(group < 0)
	}
	return s.pass(b, s.rows[:missing], s.write)
}

func (s *distinctSet) pass(b *vector.Batch, rows []int32, to spill.Push) error {
	if len(rows) == 0 {
		return nil
	}
	return to(s.selector.Keep(b, rows))
}

// finish passes on the rows that have waited.
func (s *distinctSet) finish() error {
	if s.own.Memory.Close(); s.waiting == nil {
		return nil
	}
	defer s.waiting.Memory.Close()
	partitions, err := s.waiting.Partitions()
	for i := 0; i < len(partitions.Parts) && err == nil; i++ {
		if part := partitions.Parts[i]; part.Rows > 0 {
			inner := newDistinctSet(s.waiting.Work, s.columns, s.keys, s.level+1, s.next)
			if err = s.waiting.Drain(part.Source(), func() spill.Push { return inner.add }); err == nil {
				err = inner.finish()
			}
		}
	}
	return err
}
