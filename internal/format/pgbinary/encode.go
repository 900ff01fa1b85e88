// Package pgbinary owns PostgreSQL's binary forms: of values, as its protocol
// carries them, and of COPY's rows.
package pgbinary

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/tenondb/tenon/internal/types"
)

var be = binary.BigEndian

const (
	// epochDays is 2000-01-01, from which PostgreSQL counts.
	epochDays    = 10957
	jsonbVersion = 1
	nullLength   = math.MaxUint32
	// The signs of a numeric. Any other is NaN or an infinity.
	positive, negative = 0x0000, 0x4000
	// groupDigits is how many decimal digits make one of a numeric's.
	groupDigits = 4
)

// AppendField appends v after its length, which is -1 for NULL.
func AppendField(dst []byte, t types.Type, v types.Value) []byte {
	if dst = be.AppendUint32(dst, nullLength); v.Null {
		return dst
	}
	start := len(dst)
	dst = Append(dst, t, v)
	be.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

// Append appends v, which is not NULL, as PostgreSQL's send function for t does.
func Append(dst []byte, t types.Type, v types.Value) []byte {
	if t.Kind() == types.IntKind {
		return AppendNarrow(dst, t, v.Int)
	}
	switch t.ID {
	case types.Float4:
		return be.AppendUint32(dst, math.Float32bits(float32(v.Float)))
	case types.Float8:
		return be.AppendUint64(dst, math.Float64bits(v.Float))
	case types.Interval:
		span := types.SpanOf(v)
		return be.AppendUint32(be.AppendUint32(be.AppendUint64(dst, uint64(span.Micros)), uint32(span.Days)), uint32(span.Months))
	case types.UUID:
		id := types.UUIDBytes(v)
		return append(dst, id[:]...)
	case types.Numeric:
		return appendNumeric(dst, t, v)
	case types.Char:
		return types.AppendText(dst, t, v, nil)
	case types.JSONB:
		return append(append(dst, jsonbVersion), v.Str...)
	case types.Array:
		return appendArray(dst, t, v)
	}
	return append(dst, v.Str...)
}

// AppendNarrow is Append for a type of IntKind.
func AppendNarrow(dst []byte, t types.Type, x int64) []byte {
	switch t.ID {
	case types.Bool:
		return append(dst, byte(x))
	case types.Int2:
		return be.AppendUint16(dst, uint16(x))
	case types.Int4:
		return be.AppendUint32(dst, uint32(x))
	case types.Date:
		return be.AppendUint32(dst, uint32(sinceEpoch(t, x, epochDays, math.MaxInt32)))
	case types.Timestamp, types.Timestamptz:
		x = sinceEpoch(t, x, epochDays*types.Day, math.MaxInt64)
	case types.Numeric:
		if t.Loose || x <= -1e15 || x >= 1e15 {
			return appendNumeric(dst, t, types.Value{Int: x})
		}
		return appendSmallNumeric(dst, x, int(t.Scale))
	}
	return be.AppendUint64(dst, uint64(x))
}

func sinceEpoch(t types.Type, x, epoch, infinity int64) int64 {
	switch {
	case !t.IsInfinite(x):
		return x - epoch
	case x > 0:
		return infinity
	}
	return -infinity - 1
}

// appendNumeric writes a count of groups, the power of 10,000 of the first, the
// sign, the scale, and the groups without those of zero at either end.
func appendNumeric(dst []byte, t types.Type, v types.Value) []byte {
	var space [types.MaxPrecision + 3]byte
	text := types.AppendDecimal(space[:0], t.Unscaled(v), int(t.Scale))
	text, minus := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	if t.Loose {
		fraction = bytes.TrimRight(fraction, "0")
	}
	var all [2 * (types.MaxPrecision/groupDigits + 1)]uint16
	point := len(all) / 2
	for i, digit := range whole {
		at := point - 1 - (len(whole)-1-i)/groupDigits
		all[at] = all[at]*10 + uint16(digit-'0')
	}
	for i, digit := range fraction {
		all[point+i/groupDigits] += uint16(digit-'0') * [...]uint16{1000, 100, 10, 1}[i%groupDigits]
	}
	return appendGroups(dst, all[:], point-1, minus, len(fraction))
}

// appendSmallNumeric is appendNumeric, without going by text, for up to 15 digits.
func appendSmallNumeric(dst []byte, x int64, scale int) []byte {
	fractionGroups := (scale + groupDigits - 1) / groupDigits
	rest := uint64(max(x, -x)) * [...]uint64{1, 1000, 100, 10}[scale%groupDigits]
	var all [5]uint16
	first := len(all)
	for ; rest > 0; rest /= 10_000 {
		first--
		all[first] = uint16(rest % 10_000)
	}
	return appendGroups(dst, all[first:], len(all)-first-1-fractionGroups, x < 0, scale)
}

func appendGroups(dst []byte, groups []uint16, weight int, minus bool, scale int) []byte {
	sign := uint64(positive)
	for len(groups) > 0 && groups[0] == 0 {
		groups, weight = groups[1:], weight-1
	}
	for len(groups) > 0 && groups[len(groups)-1] == 0 {
		groups = groups[:len(groups)-1]
	}
	if len(groups) == 0 {
		weight = 0
	} else if minus {
		sign = negative
	}
	dst = be.AppendUint64(dst, uint64(len(groups))<<48|uint64(uint16(weight))<<32|sign<<16|uint64(scale))
	for _, group := range groups {
		dst = be.AppendUint16(dst, group)
	}
	return dst
}

func appendArray(dst []byte, t types.Type, v types.Value) []byte {
	var space [8]types.Value
	element := t.Element()
	elements, hasNull := types.Elements(space[:0], element, v), uint32(0)
	for _, e := range elements {
		if e.Null {
			hasNull = 1
		}
	}
	dimensions := uint32(min(len(elements), 1))
	dst = be.AppendUint32(be.AppendUint32(be.AppendUint32(dst, dimensions), hasNull), element.OID())
	if dimensions > 0 {
		dst = be.AppendUint32(be.AppendUint32(dst, uint32(len(elements))), uint32(t.LowerBound()))
	}
	for _, e := range elements {
		dst = AppendField(dst, element, e)
	}
	return dst
}
