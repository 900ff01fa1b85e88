package stream

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format/postgres"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// An outdated table is one whose changes do not fit its copy, so that it has to be copied again.
type outdated uint32

func (o outdated) Error() string { return fmt.Sprintf("the table of OID %d has changed", uint32(o)) }

// replay writes a table's changes from PostgreSQL, with the outcome that they would have one by one.
func replay(in *engine.Ingestion, r *catalog.Relation, changes []postgres.Change) error {
	for i, c := range slices.Backward(changes) {
		if c.Old == nil && c.New == nil {
			if err := in.Clear(r.Name); err != nil {
				return err
			}
			changes = changes[i+1:]
			break
		}
	}
	for len(changes) > 0 {
		layout, n := changes[0].Table, 1
		for n < len(changes) && (changes[n].Table == layout || alike(changes[n].Table, layout)) {
			n++
		}
		if layout.Columns != r.Table.Source.Layout {
			return outdated(layout.OID)
		}
		if err := in.Try(func() error { return newNetEffect(r.Table, layout).write(in, changes[:n]) }); err != nil {
			return err
		}
		changes = changes[n:]
	}
	return nil
}

func alike(a, b *postgres.Layout) bool {
	return a.Columns == b.Columns && a.Full == b.Full && slices.Equal(a.Identity, b.Identity)
}

// A netEffect sums up changes as the stored rows that go, and the new rows that stay.
type netEffect struct {
	table  *catalog.Table
	layout *postgres.Layout
	// A row is known by these fields: those of a unique index, or if that is -1, all.
	identity []int
	index    int

	gone  [][]postgres.Cell
	come  []newRow
	known map[string][]int // places in come, by identity
	key   []byte
}

type newRow struct {
	cells []postgres.Cell // nil once a later change has taken it away
	// from is the place in gone of the row that has its unchanged values; -1 for none.
	from int
}

func newNetEffect(t *catalog.Table, layout *postgres.Layout) *netEffect {
	e := &netEffect{table: t, layout: layout, identity: layout.Identity, known: map[string][]int{}}
	e.index = slices.IndexFunc(t.Indexes, func(x catalog.Index) bool {
		if layout.Full { // any other may hold NULLs
			return x.Primary
		}
		return x.Unique && slices.Equal(slices.Sorted(slices.Values(x.Fields)), layout.Identity)
	})
	if e.index >= 0 {
		e.identity = t.Indexes[e.index].Fields
	}
	return e
}

// keyOf goes by the text of the values, as the source always names a row by those that it last sent.
func (e *netEffect) keyOf(row []postgres.Cell) []byte {
	e.key = e.key[:0]
	for _, field := range e.identity {
		e.key = append(binary.AppendUvarint(append(e.key, row[field].DataType), uint64(len(row[field].Data))), row[field].Data...)
	}
	return e.key
}

func (e *netEffect) add(c postgres.Change, removesAny bool) error {
	row := newRow{cells: c.New, from: -1}
	if c.Old != nil {
		if e.index < 0 && !e.layout.Full {
			return outdated(e.layout.OID)
		}
		var earlier []postgres.Cell
		if places := e.known[string(e.keyOf(c.Old))]; len(places) > 0 {
			taken := &e.come[places[0]]
			earlier, row.from, taken.cells, e.known[string(e.key)] = taken.cells, taken.from, nil, places[1:]
		} else {
			row.from, e.gone = len(e.gone), append(e.gone, c.Old)
		}
		if slices.ContainsFunc(c.New, postgres.IsUnchanged) {
			row.cells = e.filled(c, earlier)
		}
	}
	if row.cells == nil {
		return nil
	}
	if removesAny {
		key := string(e.keyOf(row.cells))
		e.known[key] = append(e.known[key], len(e.come))
	}
	e.come = append(e.come, row)
	return nil
}

// filled returns a new row with those of its unchanged values that are at hand.
func (e *netEffect) filled(c postgres.Change, earlier []postgres.Cell) []postgres.Cell {
	cells := slices.Clone(c.New)
	for field, cell := range cells {
		switch {
		case !postgres.IsUnchanged(cell):
		case slices.Contains(e.layout.Identity, field):
			cells[field] = c.Old[field]
		case earlier != nil:
			cells[field] = earlier[field]
		}
	}
	return cells
}

func (e *netEffect) write(in *engine.Ingestion, changes []postgres.Change) error {
	removesAny := slices.ContainsFunc(changes, func(c postgres.Change) bool { return c.Old != nil })
	for _, c := range changes {
		if err := e.add(c, removesAny); err != nil {
			return err
		}
	}
	edit := in.Edit(e.table)
	positions, err := e.remove(edit)
	if err != nil {
		return err
	}
	values := make([]types.Value, len(e.table.Columns))
	for _, row := range e.come {
		for field, cell := range row.cells {
			switch {
			case !postgres.IsUnchanged(cell):
				values[field], err = e.parse(field, cell)
			case row.from < 0 || positions[row.from] == engine.Absent: // a row filter or retention had kept it out
				err = outdated(e.layout.OID)
			default:
				values[field], err = edit.Value(positions[row.from], field)
			}
			if err != nil {
				return err
			}
		}
		if row.cells != nil {
			edit.Add(values...)
		}
	}
	return edit.Finish()
}

// remove takes away the rows that are gone, and returns where they were.
func (e *netEffect) remove(edit *engine.Edit) (positions []int64, err error) {
	keys := make([][]types.Value, len(e.gone))
	for i, row := range e.gone {
		keys[i] = make([]types.Value, len(e.identity))
		for k, field := range e.identity {
			if postgres.IsUnchanged(row[field]) {
				return nil, outdated(e.layout.OID)
			}
			if keys[i][k], err = e.parse(field, row[field]); err != nil {
				return nil, err
			}
		}
	}
	if e.index >= 0 {
		positions, err = edit.FindKeys(e.index, keys)
	} else {
		positions, err = edit.FindRows(keys)
	}
	if err != nil {
		return nil, err
	}
	expires := e.table.Partitioning != nil && e.table.Partitioning.Retention != types.Span{}
	for _, position := range positions {
		if position != engine.Absent {
			edit.Remove(position)
		} else if !expires {
			return nil, sqlerr.New(sqlerr.DataException, "the source has changed a row that its copy lacks").WithHint(copyAgain)
		}
	}
	return positions, nil
}

func (e *netEffect) parse(field int, cell postgres.Cell) (types.Value, error) {
	if postgres.IsNull(cell) {
		return types.Null, nil
	}
	c := &e.table.Columns[field]
	value, err := types.Parse(c.Type, memory.String(cell.Data), time.UTC)
	if err != nil {
		return value, within(fmt.Sprintf(`column "%s"`, c.Name), err)
	}
	return value, nil
}

// within puts the place of a failure before its message.
func within(place string, err error) error {
	cause := *sqlerr.From(err)
	cause.Message, cause.Cause = place+": "+cause.Message, err
	return &cause
}
