// Package encode owns the bytes of Druid's replies: values as Druid prints them,
// and rows in each of its SQL result formats.
package encode

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/joda"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// A Style says how values are printed.
type Style struct {
	Zone *time.Location
	// StringifyArrays puts an array's JSON inside a string.
	StringifyArrays bool
}

// AppendString appends a JSON string. A backslash that ends it is written as
// \u005c, since pydruid would take the quote after \\ for an escaped one.
func AppendString(dst []byte, s string) []byte {
	dst = jsonb.AppendQuoted(dst, s)
	if strings.HasSuffix(s, `\`) {
		dst = append(dst[:len(dst)-len(`\"`)], `u005c"`...)
	}
	return dst
}

// AppendJSON appends a value as JSON.
func (s Style) AppendJSON(dst []byte, t types.Type, v types.Value) []byte {
	switch {
	case v.Null:
		return append(dst, "null"...)
	case t.IsInteger(), t.ID == types.Bool, t.ID == types.Numeric, t.ID == types.Array && !s.StringifyArrays,
		t.Kind() == types.FloatKind && !math.IsNaN(v.Float) && !math.IsInf(v.Float, 0):
		return s.appendText(dst, t, v)
	case t.Kind() != types.BytesKind:
		return append(s.appendText(append(dst, '"'), t, v), '"')
	case t.IsText():
		return AppendString(dst, v.Str)
	}
	return AppendString(dst, string(s.appendText(nil, t, v)))
}

func (s Style) appendText(dst []byte, t types.Type, v types.Value) []byte {
	switch t.ID {
	case types.Int2, types.Int4, types.Int8:
		return strconv.AppendInt(dst, v.Int, 10)
	case types.Bool:
		return strconv.AppendBool(dst, v.Int != 0)
	case types.Float4, types.Float8:
		return joda.AppendDouble(dst, v.Float, t.ID == types.Float4)
	case types.Numeric:
		return joda.AppendDouble(dst, t.Unscaled(v).Float(int(t.Scale)), false)
	case types.Text, types.Varchar, types.Char:
		return append(dst, v.Str...)
	case types.Array:
		dst = append(dst, '[')
		for i, element := range types.Elements(nil, t.Element(), v) {
			dst = s.AppendJSON(Comma(dst, i), t.Element(), element)
		}
		return append(dst, ']')
	case types.Date, types.Timestamp, types.Timestamptz:
		if instant, ok := s.instant(t, v.Int); ok {
			return joda.AppendISO(dst, instant, s.Zone)
		}
	}
	return types.AppendText(dst, t, v, s.Zone)
}

// instant takes a date or timestamp as a reading of the zone's clocks.
func (s Style) instant(t types.Type, x int64) (_ int64, ok bool) {
	switch {
	case t.IsInfinite(x):
		return 0, false
	case t.ID == types.Timestamptz:
		return x, true
	case t.ID == types.Date:
		midnight, err := types.MakeTimestamp(x, 0)
		return types.ToUTC(midnight, s.Zone), err == nil
	}
	return types.ToUTC(x, s.Zone), true
}

// appendCSV appends a value as a field of CSV.
func (s Style) appendCSV(dst []byte, t types.Type, v types.Value) []byte {
	if v.Null {
		return dst
	}
	start := len(dst)
	if dst = s.appendText(dst, t, v); !bytes.ContainsAny(dst[start:], ",\"\r\n") {
		return dst
	}
	field := strings.ReplaceAll(string(dst[start:]), `"`, `""`)
	return append(append(append(dst[:start], '"'), field...), '"')
}

// Comma appends the comma that goes before item i of a list.
func Comma(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, ',')
	}
	return dst
}
