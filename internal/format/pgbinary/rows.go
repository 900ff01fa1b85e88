package pgbinary

import (
	"math"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Decoder turns the rows of a binary COPY into batches, for one worker.
type Decoder struct {
	fields []format.Field
	batch  *vector.Batch
	cells  [][]cell // by field and then row
}

// A cell is where a value lies in the data. Its length is negative for NULL.
type cell struct{ start, length int }

// NewDecoder returns a decoder of rows that have the given fields.
func NewDecoder(fields []format.Field) *Decoder {
	return &Decoder{fields: fields, batch: vector.NewBatch(len(fields)), cells: make([][]cell, len(fields))}
}

// Decode reads at most a batch of rows, of which the first has the given number. The batch
// points into data, and is valid until the next call.
func (d *Decoder) Decode(data []byte, rows, number int) (_ *vector.Batch, rest []byte, err error) {
	if rest, err = d.locate(data, rows); err != nil {
		return nil, nil, err
	}
	for i, field := range d.fields {
		if row, err := decodeColumn(d.batch.Columns[i], field.Type, data, d.cells[i]); err != nil {
			return nil, nil, sqlerr.From(err).WithDetail("COPY row %d, column %s", number+row, field.Name)
		}
	}
	d.batch.Len = rows
	return d.batch, rest, nil
}

func (d *Decoder) locate(data []byte, rows int) (rest []byte, _ error) {
	for i := range d.cells {
		d.cells[i] = vector.Sized(d.cells[i], rows)
	}
	at := 0
	for row := range rows {
		if len(data)-at < 2 {
			return nil, cutShort()
		}
		if count := int(int16(be.Uint16(data[at:]))); count != len(d.cells) {
			return nil, wrongFieldCount(count, len(d.cells))
		}
		at += 2
		for _, column := range d.cells {
			if len(data)-at < 4 {
				return nil, cutShort()
			}
			length := int(signed32(data[at:]))
			if at += 4; length < -1 || length > len(data)-at {
				return nil, cutShort()
			}
			column[row] = cell{at, length}
			at += max(length, 0)
		}
	}
	return data[at:], nil
}

// decodeColumn returns the row of a value that it refuses.
func decodeColumn(v *vector.Vector, t types.Type, data []byte, cells []cell) (row int, _ error) {
	v.Reset(t, len(cells))
	for ; ; row++ {
		if row = decodePlain(v, t, data, cells, row); row == len(cells) {
			return 0, nil
		}
		value := types.Null
		if c := cells[row]; c.length >= 0 {
			var err error
			if value, err = Decode(t, data[c.start:][:c.length]); err != nil {
				return row, err
			}
		}
		v.Set(row, value)
	}
}

// decodePlain is a quicker Decode for the usual values of the usual types. It starts at a
// row, and returns the first that it leaves.
func decodePlain(v *vector.Vector, t types.Type, data []byte, cells []cell, row int) int {
	switch {
	case t.ID == types.Int4:
		for ints := v.Ints(); row < len(cells) && cells[row].length == 4; row++ {
			ints[row] = signed32(data[cells[row].start:])
		}
	case t.ID == types.Int8 || t.ID == types.Float8:
		for ints := v.Ints(); row < len(cells) && cells[row].length == 8; row++ {
			ints[row] = int64(be.Uint64(data[cells[row].start:]))
		}
	case t.ID == types.Numeric && t.Kind() == types.IntKind:
		lo, hi := t.Range()
		for ints := v.Ints(); row < len(cells) && cells[row].length >= 0; row++ {
			x, ok := unscaled(data[cells[row].start:][:cells[row].length], int(t.Scale))
			if ints[row] = x; !ok || x < lo || x > hi {
				break
			}
		}
	case t.IsText():
		for texts := v.Strings(); row < len(cells) && cells[row].length >= 0; row++ {
			text := data[cells[row].start:][:cells[row].length]
			if t.ID == types.Char {
				text = withoutPadding(text)
			}
			if texts[row] = memory.String(text); t.Length > 0 && len(text) > int(t.Length) || types.CheckText(texts[row]) != nil {
				break
			}
		}
	}
	return row
}

func withoutPadding(text []byte) []byte {
	for len(text) >= 8 && string(text[len(text)-8:]) == "        " {
		text = text[:len(text)-8]
	}
	for len(text) > 0 && text[len(text)-1] == ' ' {
		text = text[:len(text)-1]
	}
	return text
}

// unscaled returns a binary numeric times 10^scale, if that needs no rounding and is well within 64 bits.
func unscaled(data []byte, scale int) (x int64, ok bool) {
	const header, most = 8, math.MaxInt64/10_000 - 1
	if len(data) < header || len(data) != header+2*int(be.Uint16(data)) {
		return 0, false
	}
	weight, sign := int(int16(be.Uint16(data[2:]))), be.Uint16(data[4:])
	if sign != positive && sign != negative || int(be.Uint16(data[6:])) != scale || weight > types.MaxPrecision {
		return 0, false
	}
	shift := scale + (weight+1)*groupDigits
	for groups := data[header:]; len(groups) > 0; groups, shift = groups[2:], shift-groupDigits {
		group := int64(be.Uint16(groups))
		if group > 9999 || x > most {
			return 0, false
		}
		x = x*10_000 + group
	}
	for ; shift < 0 && x%10 == 0; shift++ {
		x /= 10
	}
	for ; shift > 0 && x <= math.MaxInt64/10; shift-- {
		x *= 10
	}
	if sign == negative {
		x = -x
	}
	return x, shift == 0
}
