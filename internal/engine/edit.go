package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// An Edit removes some rows of a table and adds others, as one step. It reads the table as it was before.
type Edit struct {
	in      *Ingestion
	table   *catalog.Table
	before  *table.Version
	fields  []int // all
	removed []int64
	added   *format.Builder
}

// Absent is the position of a row that a table lacks.
const Absent = -1

// Edit starts on a table. Nothing else may change that until Finish.
func (in *Ingestion) Edit(t *catalog.Table) *Edit {
	e := &Edit{in: in, table: t, before: in.unit.transaction.View().Tables[t.ID]}
	for field := range t.Columns {
		e.fields = append(e.fields, field)
	}
	e.added = e.newBuilder(e.fields)
	return e
}

func (e *Edit) newBuilder(of []int) *format.Builder {
	fields := make([]format.Field, len(of))
	for i, field := range of {
		fields[i].Type = e.table.Columns[field].Type
	}
	return format.NewBuilder(fields, e.in.Memory)
}

func absentRows(n int) []int64 { return slices.Repeat([]int64{Absent}, n) }

// FindKeys returns the position of the row that has each key of a unique index.
func (e *Edit) FindKeys(index int, keys [][]types.Value) ([]int64, error) {
	positions := absentRows(len(keys))
	if e.before.Rows() == 0 || len(keys) == 0 {
		return positions, nil
	}
	if e.before.Runs() == 0 {
		return nil, tooLargeToSearch(e.table)
	}
	sought := e.newBuilder(e.table.Indexes[index].Fields)
	for _, key := range keys {
		sought.Add(key...)
	}
	prober, first := e.before.Index(index).NewProber(), 0
	return positions, sought.Rows().Each(func(b *vector.Batch) error {
		prober.Probe(b)
		for places, found := prober.Next(nil); len(found) > 0; places, found = prober.Next(nil) {
			for i, place := range places {
				positions[first+int(place)] = int64(found[i])
			}
		}
		first += b.Len
		return prober.Err()
	})
}

func tooLargeToSearch(t *catalog.Table) error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `table "%s" has too many rows to be searched by its key`, t.Name)
}

// FindRows returns for each row the position of one that prints alike, and none twice.
// It reads the whole table.
func (e *Edit) FindRows(rows [][]types.Value) ([]int64, error) {
	positions := absentRows(len(rows))
	if len(rows) == 0 {
		return positions, nil
	}
	var text []byte
	printed := func(value func(field int) types.Value) []byte {
		text = text[:0]
		for field, c := range e.table.Columns {
			if v := value(field); !v.Null {
				text = types.AppendText(append(text, 1), c.Type, v, time.UTC)
			}
			text = append(text, 0) // which no text holds
		}
		return text
	}
	// Most rows are told apart by their integers, which need no printing.
	integers := slices.DeleteFunc(slices.Clone(e.fields), func(field int) bool { return e.table.Columns[field].Type.Kind() != types.IntKind })
	mixed := func(value func(field int) types.Value) (sum int64) {
		for _, field := range integers {
			if v := value(field); !v.Null {
				sum = sum*1_000_003 + v.Int
			}
		}
		return sum
	}
	likely, sought := map[int64]bool{}, map[string][]int{}
	for i, row := range rows {
		value := func(field int) types.Value { return row[field] }
		key := string(printed(value))
		likely[mixed(value)], sought[key] = true, append(sought[key], i)
	}
	return positions, e.before.EachPlaced(e.fields, func(b *vector.Batch, first int64, places []int32) error {
		for row, place := range places {
			value := func(field int) types.Value { return b.Columns[field].Value(row) }
			if !likely[mixed(value)] {
				continue
			}
			if waiting := sought[string(printed(value))]; len(waiting) > 0 {
				positions[waiting[0]], sought[string(text)] = first+int64(place), waiting[1:]
			}
		}
		return e.in.ctx.Err()
	})
}

// Each calls f with every row, which is valid only during the call.
func (e *Edit) Each(f func(position int64, row []types.Value)) error {
	values := make([]types.Value, len(e.fields))
	return e.before.EachPlaced(e.fields, func(b *vector.Batch, first int64, places []int32) error {
		for row, place := range places {
			for field, c := range b.Columns {
				values[field] = c.Value(row)
			}
			f(first+int64(place), values)
		}
		return e.in.ctx.Err()
	})
}

// Value returns one field of the row at a position.
func (e *Edit) Value(position int64, field int) (v types.Value, _ error) {
	err := e.before.At(position, []int{field}, func(b *vector.Batch) {
		v = b.Columns[0].Value(0)
		v.Str = strings.Clone(v.Str)
	})
	return v, err
}

// Add adds a row.
func (e *Edit) Add(row ...types.Value) { e.added.Add(row...) }

// Remove removes the row at a position.
func (e *Edit) Remove(position int64) { e.removed = append(e.removed, position) }

// Finish writes the edit to the transaction.
func (e *Edit) Finish() error {
	m := &merge{Ingestion: e.in, table: e.table, rows: e.added.Rows(), account: e.in.Memory}
	for field, c := range e.table.Columns {
		if c.NotNull && vector.AnyNull(m.rows.Columns[field].Nulls()) {
			return NotNullViolation(e.table, field)
		}
	}
	added := make([]int32, m.rows.Len)
	for row := range added {
		added[row] = int32(row)
	}
	return m.write(e.removed, added)
}
