package table

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// sortRows returns rows of a chain in the order of the parts. If byPartition, the
// first is the time column, and only its partition counts.
func (l *layout) sortRows(chain *segment.Chain, rows []int32, parts []catalog.KeyPart, byPartition bool, w Work) ([]int32, error) {
	keys, fields, keyTypes := make([]order.Key, len(parts)), make([]int, len(parts)), make([]types.Type, len(parts))
	for i, part := range parts {
		keys[i] = order.Key{Column: i, Descending: part.Descending, NullsFirst: part.NullsFirst}
		fields[i], keyTypes[i] = part.Field, keyTypeOf(l.types[part.Field])
	}
	r, err := l.newReader(chain, fields)
	if err != nil {
		return nil, err
	}
	account := memory.Temporary(w.Memory)
	defer account.Close()
	held, form, starts := vector.NewRows(keyTypes, account), new(keyForm), new(vector.Vector)
	for batch := range slices.Chunk(rows, vector.BatchSize) {
		columns := form.of(r.read(batch))
		if byPartition {
			out := starts.ResetInts(keyTypes[0], len(batch))
			for i, at := range columns[0].Ints() {
				out[i] = l.partitioning.Start(at)
			}
			columns[0] = starts
		}
		held.Append(&vector.Batch{Len: len(batch), Columns: columns})
	}
	sorted := make([]int32, len(rows))
	vector.Gather(sorted, rows, order.Sort(held, keys, w.Threads, account))
	return sorted, w.Context.Err()
}

// orderBy finds the order of all rows of a run's chain under a key.
func (l *layout) orderBy(chain *segment.Chain, key catalog.Key, w Work) (segment.Order, error) {
	if key.Index == catalog.ByRowID {
		if _, counts := chain.CountsUp(l.idField()); counts {
			return segment.Order{}, nil
		}
	} else if l.storedInKeyOrder && l.indexes[key.Index].Primary {
		return segment.Order{}, nil
	}
	rows, _ := segment.Order{}.Append(make([]int32, 0, chain.Rows()), 0, chain.Rows())
	rows, err := l.sortRows(chain, rows, key.Parts, false, w)
	if err != nil || slices.IsSorted(rows) {
		return segment.Order{}, err
	}
	return segment.NewOrder(rows), nil
}
