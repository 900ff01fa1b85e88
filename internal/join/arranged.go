package join

import (
	"errors"
	"slices"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// Arranged is a Table whose rows stand at their keys, so that nothing is probed: a
// key less the least is its row id. Some ids are holes, so it cannot stand on a side
// whose unmatched rows are wanted. Its columns are packed, since it is made to be kept.
type Arranged struct {
	keys    hashtable.KeySet
	columns []vector.Column
}

// Arrange copies a table into account. It returns nil unless it has one key, whose values
// are distinct integers that lie close together, and the holes between them would take little.
func Arrange(table Table, account *memory.Account) (*Arranged, error) {
	b, plain := table.(*Built)
	if !plain || b.Len() == 0 || b.coder.form != plainKey || b.table.Layout() != hashtable.Direct || !b.Unique() {
		return nil, nil
	}
	key := b.coder.keys[0].Column
	keys, a := b.rows.Columns[key], &Arranged{keys: *b.table.KeySet(), columns: make([]vector.Column, len(b.rows.Columns))}
	if keys.Kind() != types.IntKind || keys.HasNulls() || holeBytes(b.rows, a.Len()) > 2*b.RowBytes()+min(cheapHoleBytes, account.Room()/8) {
		return nil, nil
	}
	a.keys.Bits = slices.Clone(a.keys.Bits)
	account.Add(8 * int64(len(a.keys.Bits)))

	rows := memory.Zeroed[int32](b.options.Memory, a.Len()) // a hole repeats the first row
	defer memory.Free(b.options.Memory, rows)
	for row, key := range keys.Ints() {
		rows[key-a.keys.Min] = int32(row)
	}
	failures := make([]error, len(a.columns))
	b.options.Threads.For(len(rows)).Each(len(a.columns), func(i int) {
		if a.columns[i] = (vector.Sequence{First: a.keys.Min, N: len(rows)}); i != key {
			a.columns[i], failures[i] = pack(b.rows.Columns[i], rows, account)
		}
	})
	return a, errors.Join(failures...)
}

// cheapHoleBytes is what holes may take even beside very few rows.
const cheapHoleBytes = 8 << 20

// holeBytes returns the size of the copies of the first row that fill so many slots.
func holeBytes(rows *vector.Rows, slots int) int64 {
	width := 8 * len(rows.Columns)
	for _, column := range rows.Columns {
		if column.Kind() == types.BytesKind {
			width += len(column.String(0))
		}
	}
	return int64(width) * int64(slots-rows.Len)
}

// pack returns the given rows of a column, in as few bytes as can be read in place.
func pack(column *vector.Buffer, rows []int32, account *memory.Account) (vector.Column, error) {
	batch := vector.NewBatch(1)
	eachBatch := func(f func()) {
		for part := range slices.Chunk(rows, vector.BatchSize) {
			batch.Len = len(part)
			batch.Columns[0].SetView(column.Type(), column, part, false)
			f()
		}
	}
	if _, text := column.Text(); len(rows) > hashtable.SmallDictionary && len(text) < 1<<30 {
		builder := segment.NewBuilder([]types.Type{column.Type()}, account)
		defer builder.Close()
		eachBatch(func() { builder.Append(batch) })
		packed, err := builder.Finish()
		if err != nil {
			return nil, err
		}
		if _, coded := packed.Column(0).(vector.CodedColumn); coded || column.Kind() != types.BytesKind {
			account.Add(int64(packed.Bytes()))
			return packed.Column(0), nil
		}
	}
	// A short column, or text that seldom repeats, has its row ids for codes.
	plain := vector.NewBuffer(column.Type(), account)
	eachBatch(func() { plain.Append(batch.Columns[0]) })
	plain.ServeAsDictionary()
	return plain, nil
}

// Len implements Joinable.
func (a *Arranged) Len() int { return int(a.keys.Max - a.keys.Min + 1) }

// Column implements Joinable.
func (a *Arranged) Column(i int) vector.Column { return a.columns[i] }

// Unique implements Joinable.
func (*Arranged) Unique() bool { return true }

// Matched implements Joinable. No plan asks for it.
func (*Arranged) Matched() []uint64 { panic("join: an arranged table keeps no marks") }

// Describe implements Joinable.
func (*Arranged) Describe() string { return "rows in slot order" }

// Filter implements Table.
func (a *Arranged) Filter(int, FilterWorth) *Filter { return &Filter{Set: &a.keys} }

// Share implements Table.
func (a *Arranged) Share(*memory.Account, parallel.Threads) Table { return a }

// NewMatcher implements Joinable.
func (a *Arranged) NewMatcher() Matcher { return &arrangedMatcher{keys: &a.keys} }

type arrangedMatcher struct {
	keys              *hashtable.KeySet
	left, right, kept []int32
	mask              [vector.BatchSize / 64]uint64
}

func (m *arrangedMatcher) Probe(b *vector.Batch) {
	keys, set := b.Columns[0], m.keys
	mask := kernel.FillMask(m.mask[:], b.Len)
	m.right = vector.Sized(m.right, b.Len)
	rows, span := memory.Cast[uint32](m.right), set.Max-set.Min
	if lo, hi, ok := keys.Offsets(m.right, set.Min); !ok {
		kernel.MaskRange(mask, memory.Cast[uint64](keys.Ints()), uint64(set.Min), uint64(span))
		if nulls := keys.Nulls(); nulls != nil {
			kernel.MaskRange(mask, memory.Cast[uint8](nulls), 0, 0)
		}
		kernel.Pack(rows, keys.Ints(), set.Min)
	} else if set.Full() && (lo < 0 || hi > span) {
		kernel.MaskRange(mask, rows, 0, uint32(span))
	}
	if !set.Full() {
		kernel.MaskBitmap(mask, rows, 0, set.Bits, nil)
	}
	if m.left = vector.Identity(b.Len); kernel.CountMask(mask) < b.Len {
		m.kept = vector.Sized(m.kept, b.Len)
		m.left, m.right = kernel.MaskRows(m.kept, mask, 0), kernel.KeepMasked(m.right, mask)
	}
}

func (m *arrangedMatcher) Next() (left, right []int32) {
	left, m.left = m.left, nil
	return left, m.right[:len(left)]
}

func (m *arrangedMatcher) NextUnsettled([]bool) (left, right []int32) { return m.Next() }

func (*arrangedMatcher) Mark([]int32) { panic("join: an arranged table keeps no marks") }

func (*arrangedMatcher) Err() error { return nil }
