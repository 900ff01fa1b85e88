package table

import (
	"slices"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/segment"
)

// Partition returns the start of a segment's partition, if the table has them.
func (l *layout) Partition(s *segment.Segment) (start int64, ok bool) {
	if l.partitioning == nil {
		return 0, false
	}
	first, _ := s.Ints(l.partitioning.Field).Bounds()
	return l.partitioning.Start(first), true
}

// mixesPartitions is true only of a loader's segments, before they make a run.
func (l *layout) mixesPartitions(s *segment.Segment) bool {
	if l.partitioning == nil {
		return false
	}
	first, last := s.Ints(l.partitioning.Field).Bounds()
	return l.partitioning.Start(first) != l.partitioning.Start(last)
}

// WithoutPartitionsBefore returns v less the partitions before the one that starts
// at first; nil if it has no row in them. It reads none of their rows.
func (v *Version) WithoutPartitionsBefore(first int64) *Version {
	parts, dropped := slices.Clone(v.parts), false
	for at, p := range parts {
		deleted, before := make([][]uint64, len(p.Run.Segments)), p.dead
		for i, s := range p.Run.Segments {
			deleted[i] = p.Deleted(i)
			if start, _ := v.Partition(s); start < first {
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
