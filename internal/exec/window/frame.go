package window

import (
	"sort"

	"github.com/tenondb/tenon/internal/plan"
)

// frame returns the positions in a row's frame, before exclusion. It may be empty.
func (w *window) frame(call *Call, position int32) span {
	start := w.bound(call, call.Frame.Start, 0, position)
	return span{start, max(start, w.bound(call, call.Frame.End, 1, position))}
}

// bound returns where the frame starts, for side 0, or where it ends, for side 1.
func (w *window) bound(call *Call, b plan.FrameBound, side, position int32) int32 {
	partition := w.partitions.around(position)
	offset := min(b.Offset, int64(len(w.sorted)))
	switch b.Kind {
	case plan.UnboundedPreceding:
		return partition.start
	case plan.UnboundedFollowing:
		return partition.end
	case plan.CurrentRow:
		offset = 0
	case plan.Preceding:
		offset = -offset
	}
	if call.Frame.Unit == plan.RowsFrame {
		return clamp(int64(position+side)+offset, partition)
	}
	if call.Frame.Unit == plan.GroupsFrame || b.Kind == plan.CurrentRow {
		groups := span{w.peers.of[partition.start], w.peers.of[partition.end-1] + 1}
		return w.peers.starts[clamp(int64(w.peers.of[position]+side)+offset, groups)]
	}
	key, edge := w.Order[0], w.rows.Columns[call.Edges[side]]
	return partition.start + int32(sort.Search(int(partition.end-partition.start), func(i int) bool {
		return key.CompareAcross(w.rows.Columns[key.Column], w.sorted[int(partition.start)+i], edge, w.sorted[position]) >= int(side)
	}))
}

func clamp(x int64, within span) int32 {
	return int32(min(max(x, int64(within.start)), int64(within.end)))
}

// spans returns a row's frame without what it excludes, in order. Any may be empty.
func (w *window) spans(call *Call, position int32) [3]span {
	frame, own := w.frame(call, position), span{position, position + 1}
	hole := own
	switch call.Frame.Exclude {
	case plan.ExcludeNone:
		return [3]span{frame}
	case plan.ExcludeGroup, plan.ExcludeTies:
		hole = w.peers.around(position)
	}
	inFrame := func(s span) span { return span{clamp(int64(s.start), frame), clamp(int64(s.end), frame)} }
	hole = inFrame(hole)
	spans := [3]span{0: {frame.start, hole.start}, 2: {hole.end, frame.end}}
	if call.Frame.Exclude == plan.ExcludeTies {
		spans[1] = inFrame(own)
	}
	return spans
}
