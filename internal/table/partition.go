package table

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/types/joda"
)

// Partition returns the start of a segment's partition, if the table has them.
func (l *layout) Partition(s *segment.Segment) (start int64, ok bool) {
	if l.partitioning == nil {
		return 0, false
	}
	first, _ := s.Ints(l.partitioning.Field).Bounds()
	return l.partitioning.Start(first), true
}

// Times returns those that a segment's partition covers.
func (l *layout) Times(s *segment.Segment) joda.Interval {
	if start, ok := l.Partition(s); ok {
		return l.partitioning.Times(start)
	}
	return catalog.AllTime
}

// mixesPartitions is true only of a loader's segments, before they make a run.
func (l *layout) mixesPartitions(s *segment.Segment) bool {
	if l.partitioning == nil {
		return false
	}
	first, last := s.Ints(l.partitioning.Field).Bounds()
	return l.partitioning.Start(first) != l.partitioning.Start(last)
}

// WithoutPartitions returns v less the partitions whose starts pass a test; nil if it
// has no row in them. It reads none of their rows.
func (v *Version) WithoutPartitions(expired func(start int64) bool) *Version {
	parts, dropped := slices.Clone(v.parts), false
	for at, p := range parts {
		deleted, before := make([][]uint64, len(p.Run.Segments)), p.dead
		for i, s := range p.Run.Segments {
			deleted[i] = p.Deleted(i)
			if start, _ := v.Partition(s); expired(start) {
				if live := s.Rows() - kernel.CountMask(deleted[i]); live > 0 {
					deleted[i], p.dead = kernel.FillMask(make([]uint64, (s.Rows()+63)/64), s.Rows()), p.dead+live
				}
			}
		}
		if p.deleted = deleted; p.dead > before {
			parts[at], dropped = p, true
		}
	}
	if !dropped {
		return nil
	}
	next := v.With(parts)
	next.changes++
	return next
}
