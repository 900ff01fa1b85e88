package table

import (
	"cmp"

	"github.com/tenondb/tenon/internal/segment"
)

// Sizes says where one database cuts its tables. Zero is the default; tests lower
// them, so that a few rows make many segments and files.
type Sizes struct {
	// SegmentRows is the size of a full segment, at most segment.TargetRows.
	SegmentRows int
	// BufferRows is the size below which a run belongs to the write buffer: it lives
	// on the heap and in the journal, and is soon merged with its neighbours.
	BufferRows int
}

// bufferBytes is the most that a run of the write buffer takes.
const bufferBytes = 4 << 20

func (s Sizes) withDefaults() Sizes {
	return Sizes{
		SegmentRows: min(cmp.Or(s.SegmentRows, segment.TargetRows), segment.TargetRows),
		BufferRows:  cmp.Or(s.BufferRows, segment.TargetRows/8),
	}
}

// fits allows for the batch by which a loader overshoots.
func (s Sizes) fits(rows int) bool {
	return rows <= s.SegmentRows*segment.MaxRows/segment.TargetRows
}

// Small reports whether p belongs to the write buffer.
func (l *layout) Small(p Part) bool {
	return p.Run.File == "" && p.Run.Rows() < l.sizes.BufferRows && p.bytes < bufferBytes
}
