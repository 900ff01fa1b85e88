package window

import (
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

type valueFunc func(position int32) (types.Value, error)

// valueFunction returns a function that is not an aggregate, or else nil.
func (w *window) valueFunction(call Call) valueFunc {
	whole := func(f func(position int32, partition span) int32) valueFunc {
		return func(at int32) (types.Value, error) {
			return types.Value{Int: int64(f(at, w.partitions.around(at)))}, nil
		}
	}
	share := func(f func(peers, partition span) (part, all int32)) valueFunc {
		return func(at int32) (types.Value, error) {
			part, all := f(w.peers.around(at), w.partitions.around(at))
			return types.Value{Float: float64(part) / float64(max(all, 1))}, nil
		}
	}
	switch call.Name {
	case "row_number":
		return whole(func(at int32, p span) int32 { return at - p.start + 1 })
	case "rank":
		return whole(func(at int32, p span) int32 { return w.peers.around(at).start - p.start + 1 })
	case "dense_rank":
		return whole(func(at int32, p span) int32 { return w.peers.of[at] - w.peers.of[p.start] + 1 })
	case "percent_rank":
		return share(func(peers, p span) (int32, int32) { return peers.start - p.start, p.end - p.start - 1 })
	case "cume_dist":
		return share(func(peers, p span) (int32, int32) { return peers.end - p.start, p.end - p.start })
	case "ntile":
		return func(at int32) (types.Value, error) { return w.ntile(&call, at) }
	case "lag":
		return func(at int32) (types.Value, error) { return w.shifted(&call, at, -1), nil }
	case "lead":
		return func(at int32) (types.Value, error) { return w.shifted(&call, at, 1), nil }
	case "first_value":
		return func(at int32) (types.Value, error) { return w.nth(&call, at, types.Value{Int: 1}) }
	case "nth_value":
		return func(at int32) (types.Value, error) { return w.nth(&call, at, w.arg(&call, 1, at)) }
	case "last_value":
		return func(at int32) (types.Value, error) { return w.last(&call, at), nil }
	}
	return nil
}

func (w *window) arg(call *Call, i int, position int32) types.Value {
	return w.rows.Columns[call.Columns[i]].Value(int(w.sorted[position]))
}

func (w *window) ntile(call *Call, at int32) (types.Value, error) {
	partition := w.partitions.around(at)
	buckets := w.arg(call, 0, partition.start)
	if buckets.Null {
		return buckets, nil
	}
	if buckets.Int <= 0 {
		return buckets, sqlerr.New(sqlerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")
	}
	// The first buckets each take one of the rows left over.
	rows, row := int64(partition.end-partition.start), int64(at-partition.start)
	size, larger := rows/buckets.Int, rows%buckets.Int
	if row < larger*(size+1) {
		return types.Value{Int: row/(size+1) + 1}, nil
	}
	return types.Value{Int: (row-larger)/size + 1}, nil
}

func (w *window) shifted(call *Call, at int32, direction int64) types.Value {
	offset, partition := w.arg(call, 1, at), w.partitions.around(at)
	if offset.Null {
		return offset
	}
	if to := int64(at) + direction*offset.Int; to >= int64(partition.start) && to < int64(partition.end) {
		return w.arg(call, 0, int32(to))
	}
	return w.arg(call, 2, at)
}

func (w *window) nth(call *Call, at int32, n types.Value) (types.Value, error) {
	if n.Null {
		return n, nil
	}
	if n.Int <= 0 {
		return n, sqlerr.New(sqlerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")
	}
	for _, s := range w.spans(call, at) {
		if n.Int <= int64(s.end-s.start) {
			return w.arg(call, 0, s.start+int32(n.Int-1)), nil
		}
		n.Int -= int64(s.end - s.start)
	}
	return types.Null, nil
}

func (w *window) last(call *Call, at int32) types.Value {
	spans := w.spans(call, at)
	for i := len(spans) - 1; i >= 0; i-- {
		if s := spans[i]; s.start < s.end {
			return w.arg(call, 0, s.end-1)
		}
	}
	return types.Null
}
