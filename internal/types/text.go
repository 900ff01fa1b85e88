package types

import (
	"encoding/hex"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/tenondb/tenon/internal/types/jsonb"
)

// AppendText prints v, which is not NULL, as PostgreSQL's output function for t
// does. A nil zone is UTC.
func AppendText(dst []byte, t Type, v Value, zone *time.Location) []byte {
	switch t.ID {
	case Bool:
		return append(dst, "ft"[v.Int&1])
	case Int2, Int4, Int8:
		return AppendInt(dst, v.Int)
	case Float4, Float8:
		return appendFloat(dst, t, v.Float)
	case Numeric:
		dst = AppendDecimal(dst, t.Unscaled(v), int(t.Scale))
		if t.Loose && t.Scale > 0 {
			dst = trimFraction(dst)
		}
		return dst
	case Char:
		return appendRepeated(append(dst, v.Str...), ' ', int(t.Length)-utf8.RuneCountInString(v.Str))
	case Bytea:
		return hex.AppendEncode(append(dst, `\x`...), []byte(v.Str))
	case UUID:
		b := UUIDBytes(v)
		dst = hex.AppendEncode(dst, b[:4])
		for _, group := range [...][]byte{b[4:6], b[6:8], b[8:10], b[10:]} {
			dst = hex.AppendEncode(append(dst, '-'), group)
		}
		return dst
	case Time:
		return appendClock(dst, uint64(v.Int))
	case Date, Timestamp, Timestamptz:
		return appendDatetime(dst, t, v.Int, zone, false)
	case Interval:
		return SpanOf(v).appendText(dst)
	case Array:
		if t.Reg == Vector {
			return appendVector(dst, v)
		}
		return appendArray(dst, t.Element(), v, zone)
	}
	return append(dst, v.Str...)
}

// AppendNarrowText is AppendText for a value of IntKind, or the bits of a Float8.
func AppendNarrowText(dst []byte, t Type, x int64, zone *time.Location) []byte {
	switch {
	case t.ID == Float8:
		return appendFloat(dst, t, math.Float64frombits(uint64(x)))
	case t.ID == Numeric && !t.Loose:
		return appendNarrowDecimal(dst, x, int(t.Scale))
	case t.ID == Date || t.ID == Timestamp || t.ID == Timestamptz:
		return appendDatetime(dst, t, x, zone, false)
	}
	return AppendText(dst, t, Value{Int: x}, zone)
}

// AppendJSON prints v as to_json does.
func AppendJSON(dst []byte, t Type, v Value, zone *time.Location) []byte {
	if v.Null {
		return append(dst, "null"...)
	}
	switch t.ID {
	case Bool:
		return strconv.AppendBool(dst, v.Int != 0)
	case Int2, Int4, Int8, Numeric, JSON, JSONB:
		return AppendText(dst, t, v, zone)
	case Float4, Float8:
		if !math.IsNaN(v.Float) && !math.IsInf(v.Float, 0) {
			return appendFloat(dst, t, v.Float)
		}
	case Unknown, Text, Varchar:
		return jsonb.AppendQuoted(dst, v.Str)
	case Date, Timestamp, Timestamptz:
		return append(appendDatetime(append(dst, '"'), t, v.Int, zone, true), '"')
	case Array:
		dst = append(dst, '[')
		for i, element := range Elements(nil, t.Element(), v) {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = AppendJSON(dst, t.Element(), element, zone)
		}
		return append(dst, ']')
	}
	return jsonb.AppendQuoted(dst, string(AppendText(nil, t, v, zone)))
}
