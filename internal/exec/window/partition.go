package window

import (
	"slices"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// rankPartitions returns, for each row, the place of its partition in their order. Text is so
// hashed once, where sorting would compare it many times. It returns nil if that would not pay.
func (w *window) rankPartitions() *vector.Buffer {
	keys, keyTypes := &vector.Rows{}, make([]types.Type, len(w.Partition))
	for i, key := range w.Partition {
		keys.Columns, keyTypes[i] = append(keys.Columns, w.rows.Columns[key.Column]), w.rows.Columns[key.Column].Type()
	}
	if w.rows.Len < vector.BatchSize || !slices.ContainsFunc(keyTypes, func(t types.Type) bool { return t.Kind() == types.BytesKind }) {
		return nil
	}
	account := memory.Temporary(w.Memory)
	defer account.Close()
	groups, firsts := hashtable.NewGroups(keyTypes, 0, account), vector.NewRows(keyTypes, account)
	of, b, selector := memory.Alloc[int32](account, w.rows.Len), vector.NewBatch(len(keyTypes)), new(vector.Selector)
	for start := 0; start < len(of); start += vector.BatchSize {
		b.Len = min(len(of)-start, vector.BatchSize)
		for i, column := range keys.Columns {
			b.Columns[i].SetSpan(keyTypes[i], column, start, b.Len)
		}
		if groups.Insert(of[start:][:b.Len], b.Columns); groups.Len() > len(of)/minPartitionRows {
			return nil
		}
		if added := groups.Added(); len(added) > 0 {
			firsts.Append(selector.Select(b, added))
		}
	}
	byKeys, places := make([]order.Key, len(keyTypes)), memory.Alloc[int64](account, firsts.Len)
	for i := range byKeys {
		byKeys[i].Column = i
	}
	for place, group := range order.Sort(firsts, byKeys, w.Threads, account) {
		places[group] = int64(place)
	}
	ranks, v := vector.NewBuffer(types.Of(types.Int8), w.Memory), new(vector.Vector)
	ranks.Reserve(len(of), 0)
	for part := range slices.Chunk(of, vector.BatchSize) {
		vector.Gather(v.ResetInts(ranks.Type(), len(part)), places, part)
		ranks.Append(v)
	}
	return ranks
}

// minPartitionRows is the least average size of partitions that are worth ranking.
const minPartitionRows = 8

// findRuns cuts the sorted rows into partitions, by the given keys, and those into peers.
func (w *window) findRuns(rows *vector.Rows, partition []order.Key) {
	begins := memory.Zeroed[bool](w.Memory, len(w.sorted))
	defer memory.Free(w.Memory, begins)
	cut := func(keys []order.Key) runs {
		w.Threads.For(len(begins)).Split(len(begins), func(_, start, end int) {
			for _, key := range keys {
				w.markChanges(begins, max(start, 1), end, key, rows.Columns[key.Column])
			}
		})
		return w.runsOf(begins)
	}
	if len(begins) > 0 {
		begins[0] = true
	}
	w.partitions = cut(partition)
	if w.peers = w.partitions; len(w.Order) > 0 {
		w.peers = cut(w.Order)
	}
}

// markChanges flags the positions at which a key differs from the one before.
func (w *window) markChanges(begins []bool, start, end int, key order.Key, column *vector.Buffer) {
	if values := column.Ints(); column.HoldsWords() && column.Kind() != types.FloatKind && !column.HasNulls() {
		var space [1 + vector.BatchSize/4]int64
		for flags := memory.Cast[uint8](begins); start < end; start += len(space) - 1 {
			gathered := space[:min(len(space), 1+end-start)]
			vector.Gather(gathered, values, w.sorted[start-1:][:len(gathered)])
			for i, value := range gathered[1:] {
				flags[start+i] |= uint8(kernel.Bit(value != gathered[i]))
			}
		}
		return
	}
	for i := start; i < end; i++ {
		begins[i] = begins[i] || key.CompareAcross(column, w.sorted[i-1], column, w.sorted[i]) != 0
	}
}

func (w *window) runsOf(begins []bool) runs {
	count := 0
	for _, begin := range begins {
		count += kernel.Bit(begin)
	}
	r := runs{of: memory.Alloc[int32](w.Memory, len(begins)), starts: memory.Alloc[int32](w.Memory, count+1)}
	run := 0
	for i, begin := range begins {
		r.starts[run] = int32(i)
		run += kernel.Bit(begin)
		r.of[i] = int32(run - 1)
	}
	r.starts[count] = int32(len(begins))
	return r
}
