package engine

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// Merge writes rows such as Shape returns, as if one by one in the order of their
// messages. Each replaces the row that has its primary key or, if deletes holds for
// its message's number, only removes it.
func (in *Ingestion) Merge(t *catalog.Table, rows *vector.Rows, deletes func(number int64) bool) error {
	m := &merge{Ingestion: in, table: t, rows: rows, numbers: rows.Columns[len(t.Columns)].Ints(), account: memory.Temporary(in.Memory)}
	defer m.account.Close()
	if err := m.checkNulls(deletes); err != nil || rows.Len == 0 {
		return err
	}
	added := memory.Alloc[int32](m.account, rows.Len)
	for row := range added {
		added[row] = int32(row)
	}
	if !slices.IsSorted(m.numbers) {
		slices.SortStableFunc(added, func(a, b int32) int { return cmp.Compare(m.numbers[a], m.numbers[b]) })
	}
	var removed []int64
	if key := t.PrimaryKey(); key != nil {
		m.keys = &vector.Rows{Len: rows.Len}
		for _, field := range key.Fields {
			m.keys.Columns = append(m.keys.Columns, rows.Columns[field])
		}
		var err error
		added = m.inKeyOrder(m.lastOfEachKey(added))
		if removed, err = m.storedPositions(added); err != nil {
			return err
		}
	}
	return m.write(removed, slices.DeleteFunc(added, func(row int32) bool { return deletes(m.numbers[row]) }))
}

type merge struct {
	*Ingestion
	table      *catalog.Table
	rows, keys *vector.Rows
	numbers    []int64
	account    *memory.Account
}

// checkNulls also checks the rows that later ones replace, so that what is refused
// does not depend on how messages are batched. A delete needs only its key.
func (m *merge) checkNulls(deletes func(int64) bool) error {
	key := m.table.PrimaryKey()
	if key == nil && slices.ContainsFunc(m.numbers, deletes) {
		return sqlerr.New(sqlerr.DataException, `cannot delete from table "%s": it has no primary key`, m.table.Name)
	}
	for field, c := range m.table.Columns {
		inKey := key != nil && slices.Contains(key.Fields, field)
		for row, null := range m.rows.Columns[field].Nulls() {
			if null && c.NotNull && (inKey || !deletes(m.numbers[row])) {
				return NotNullViolation(m.table, field)
			}
		}
	}
	return nil
}

// lastOfEachKey keeps, in place and in order, the rows whose key no later one has.
func (m *merge) lastOfEachKey(rows []int32) []int32 {
	words, spare := memory.Alloc[int64](m.account, len(rows)), memory.Alloc[int64](m.account, vector.BatchSize)
	batch := vector.NewBatch(len(m.keys.Columns))
	for start := 0; start < len(rows); start += vector.BatchSize {
		m.keys.Span(batch, start, min(vector.BatchSize, len(rows)-start))
		hashtable.HashKeys(words[start:start+batch.Len], spare[:batch.Len], batch.Columns)
	}
	width := bits.Len(uint(len(rows))) + 1
	slots, kept := memory.Zeroed[int32](m.account, 1<<width), len(rows) // a slot is one more than its row
	for _, row := range slices.Backward(rows) {
		const spread = 0x9e3779b97f4a7c15
		slot := uint64(words[row]) * spread >> (64 - width)
		for slots[slot] != 0 && (words[slots[slot]-1] != words[row] || !m.sameKey(slots[slot]-1, row)) {
			slot = (slot + 1) & uint64(len(slots)-1)
		}
		if slots[slot] == 0 {
			kept--
			slots[slot], rows[kept] = row+1, row
		}
	}
	return rows[kept:]
}

func (m *merge) sameKey(a, b int32) bool {
	for _, c := range m.keys.Columns {
		if types.Compare(c.Type(), c.Value(int(a)), c.Value(int(b))) != 0 {
			return false
		}
	}
	return true
}

// inKeyOrder spares the table a second encoding of the rows, if that is its order.
func (m *merge) inKeyOrder(rows []int32) []int32 {
	key := m.table.RowKey()
	if !m.table.StoresInOrderOf(key) || slices.ContainsFunc(m.keys.Columns, func(c *vector.Buffer) bool { return c.Type().NeedsKey() }) {
		return rows
	}
	var keys []order.Key
	for i, part := range key.Parts {
		keys = append(keys, order.Key{Column: i, Descending: part.Descending})
	}
	wanted := memory.Zeroed[bool](m.account, m.rows.Len)
	for _, row := range rows {
		wanted[row] = true
	}
	return slices.DeleteFunc(order.Sort(m.keys, keys, 1, m.account), func(row int32) bool { return !wanted[row] })
}

// storedPositions finds the table's rows that have the keys of the given ones.
func (m *merge) storedPositions(rows []int32) (positions []int64, _ error) {
	v := m.unit.transaction.View().Tables[m.table.ID]
	if v.Rows() == 0 {
		return nil, nil
	}
	if v.Runs() == 0 {
		return nil, tooLargeToSearch(m.table)
	}
	prober, keys := v.Index(0).NewProber(), vector.NewBatch(len(m.keys.Columns))
	positions = memory.Alloc[int64](m.account, len(rows))[:0]
	for chunk := range slices.Chunk(rows, vector.BatchSize) {
		m.keys.View(keys, chunk)
		prober.Probe(keys)
		for _, found := prober.Next(nil); len(found) > 0; _, found = prober.Next(nil) {
			for _, position := range found {
				positions = append(positions, int64(position))
			}
		}
		if err := prober.Err(); err != nil {
			return nil, err
		}
	}
	return positions, nil
}

func (m *merge) write(removed []int64, added []int32) error {
	t, threads := m.unit.transaction, m.session.settings.threads
	loader := t.NewLoader(m.ctx, m.table, threads, m.account)
	defer loader.Close()
	columns := &vector.Rows{Len: m.rows.Len, Columns: m.rows.Columns[:len(m.table.Columns)]}
	// A shorter segment would be copied again.
	shares := parallel.Threads(max(min(threads, len(added)/(segment.TargetRows/8)), 1))
	failures := make([]error, shares)
	shares.Split(len(added), func(share, start, end int) {
		appender, batch := loader.NewAppender(), vector.NewBatch(len(columns.Columns))
		for chunk := range slices.Chunk(added[start:end], vector.BatchSize) {
			columns.View(batch, chunk)
			if failures[share] = appender.Append(share, batch); failures[share] != nil {
				return
			}
		}
		failures[share] = appender.Flush(share)
	})
	if err := cmp.Or(failures...); err != nil {
		return err
	}
	runs, err := loader.Finish()
	if err != nil {
		return err
	}
	return t.Write(m.table.ID, removed, runs, threads)
}
