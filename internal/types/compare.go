package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"strings"

	"github.com/tenondb/tenon/internal/types/jsonb"
)

const signBit = 1 << 63

// Compare returns -1, 0 or 1 as a sorts before, with or after b. Neither is NULL.
func Compare(t Type, a, b Value) int {
	switch kind := t.Kind(); {
	case kind == IntKind:
		return cmp.Compare(a.Int, b.Int)
	case kind == FloatKind:
		// cmp.Compare puts NaN first, and SQL puts it last.
		return cmp.Compare(-b.Float, -a.Float)
	case t.ID == Interval:
		return SpanOf(a).Length().Cmp(SpanOf(b).Length())
	case kind == WideKind:
		return a.Wide.Cmp(b.Wide)
	case t.NeedsKey() && a.Str != b.Str:
		return bytes.Compare(AppendKey(nil, t, a), AppendKey(nil, t, b))
	}
	return strings.Compare(a.Str, b.Str)
}

// AppendKey appends bytes that order and equal as Compare does. No key is a
// prefix of another, so keys may be joined.
func AppendKey(dst []byte, t Type, v Value) []byte {
	switch kind := t.Kind(); {
	case kind == IntKind:
		return binary.BigEndian.AppendUint64(dst, uint64(v.Int)^signBit)
	case kind == FloatKind:
		return binary.BigEndian.AppendUint64(dst, floatKey(v.Float))
	case t.ID == Interval:
		return AppendWideKey(dst, SpanOf(v).Length())
	case kind == WideKind:
		return AppendWideKey(dst, v.Wide)
	case t.ID == JSONB:
		return jsonb.AppendKey(dst, v.Str)
	case t.ID == Array:
		return appendArrayKey(dst, t.Element(), v)
	}
	return append(append(dst, strings.ReplaceAll(v.Str, "\x00", "\x00\x01")...), 0, 0)
}

// AppendWideKey is AppendKey for a wide number, or the length of an interval.
func AppendWideKey(dst []byte, x Int128) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(x.Hi)^signBit), x.Lo)
}

// LengthOfKey returns the microseconds of the interval for which AppendKey gave key.
func LengthOfKey(key string) Int128 {
	return Int128{Hi: int64(binary.BigEndian.Uint64([]byte(key)) ^ signBit), Lo: binary.BigEndian.Uint64([]byte(key[8:]))}
}

func floatKey(f float64) uint64 {
	switch {
	case math.IsNaN(f):
		return math.MaxUint64
	case f < 0:
		return ^math.Float64bits(f)
	}
	return math.Float64bits(f) | signBit
}

func appendArrayKey(dst []byte, elem Type, array Value) []byte {
	const end, present, null = 0, 1, 2
	for rest := array.Str; rest != ""; {
		var element Value
		if element, rest = cutElement(elem.Kind(), rest); element.Null {
			dst = append(dst, null)
		} else {
			dst = AppendKey(append(dst, present), elem, element)
		}
	}
	return append(dst, end)
}

// CompareSorted orders two values, which may be NULL, as ORDER BY does.
func CompareSorted(t Type, a, b Value, descending, nullsFirst bool) int {
	switch {
	case a.Null && b.Null:
		return 0
	case a.Null || b.Null:
		if a.Null == nullsFirst {
			return -1
		}
		return 1
	case descending:
		return Compare(t, b, a)
	}
	return Compare(t, a, b)
}
