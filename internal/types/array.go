package types

import (
	"encoding/binary"
	"math"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// An array is its elements one after another. Each is a byte, 0 for NULL, and
// otherwise 8 bytes, 16 bytes, or a 4-byte length and that many, by its Kind.

// MakeArray returns the array of the values, which it copies.
func MakeArray(elem Type, values []Value) Value {
	var space [128]byte
	out := space[:0]
	for _, v := range values {
		out = AppendElement(out, elem, v)
	}
	return Value{Str: string(out)}
}

// AppendElement adds v to the end of an array's held form.
func AppendElement(dst []byte, elem Type, v Value) []byte {
	if v.Null {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	switch le := binary.LittleEndian; elem.Kind() {
	case IntKind:
		return le.AppendUint64(dst, uint64(v.Int))
	case FloatKind:
		return le.AppendUint64(dst, math.Float64bits(v.Float))
	case WideKind:
		return le.AppendUint64(le.AppendUint64(dst, v.Wide.Lo), uint64(v.Wide.Hi))
	default:
		return append(le.AppendUint32(dst, uint32(len(v.Str))), v.Str...)
	}
}

// Elements appends the elements of array to dst. They share its bytes.
func Elements(dst []Value, elem Type, array Value) []Value {
	for rest := array.Str; rest != ""; {
		var element Value
		element, rest = cutElement(elem.Kind(), rest)
		dst = append(dst, element)
	}
	return dst
}

func cutElement(kind Kind, s string) (element Value, rest string) {
	word := func(at int) uint64 { return binary.LittleEndian.Uint64([]byte(s[at : at+8])) }
	switch {
	case s[0] == 0:
		return Null, s[1:]
	case kind == IntKind:
		return Value{Int: int64(word(1))}, s[9:]
	case kind == FloatKind:
		return Value{Float: math.Float64frombits(word(1))}, s[9:]
	case kind == WideKind:
		return Value{Wide: Int128{Lo: word(1), Hi: int64(word(9))}}, s[17:]
	}
	end := 5 + int(binary.LittleEndian.Uint32([]byte(s[1:5])))
	return Value{Str: s[5:end]}, s[end:]
}

func appendArray(dst []byte, elem Type, array Value, zone *time.Location) []byte {
	dst = append(dst, '{')
	for i, element := range Elements(nil, elem, array) {
		if i > 0 {
			dst = append(dst, ',')
		}
		if element.Null {
			dst = append(dst, "NULL"...)
			continue
		}
		start := len(dst)
		dst = AppendText(dst, elem, element, zone)
		if s := string(dst[start:]); s == "" || strings.EqualFold(s, "null") || strings.ContainsAny(s, "{},\"\\ \t\n\r\v\f") {
			dst = append(dst[:start], '"')
			for i := range len(s) {
				if s[i] == '"' || s[i] == '\\' {
					dst = append(dst, '\\')
				}
				dst = append(dst, s[i])
			}
			dst = append(dst, '"')
		}
	}
	return append(dst, '}')
}

func parseArray(elem Type, text string, zone *time.Location) (Value, error) {
	malformed := func() error {
		return sqlerr.New(sqlerr.InvalidTextRepresentation, `malformed array literal: "%s"`, text)
	}
	s := trimSpace(text)
	if strings.HasPrefix(s, "[") && strings.Contains(s, "]={") {
		return Null, sqlerr.Unsupported("an array with explicit bounds")
	}
	if len(s) < 2 || s[0] != '{' || s[len(s)-1] != '}' {
		return Null, malformed()
	}
	if s = trimSpace(s[1:]); s[0] == '{' {
		return Null, sqlerr.Unsupported("an array of more than one dimension")
	}
	var out []byte
	for more := s != "}"; more; {
		item, literal, rest, ok := cutArrayItem(trimSpace(s))
		if more = rest != "}"; !ok || more && rest[0] != ',' {
			return Null, malformed()
		}
		element := Null
		if literal || !strings.EqualFold(item, "null") {
			var err error
			if element, err = Parse(elem, item, zone); err != nil {
				return Null, err
			}
		}
		out, s = AppendElement(out, elem, element), rest[1:]
	}
	return Value{Str: string(out)}, nil
}

// cutArrayItem reads up to the next comma or brace. An item is literal if any
// of it is quoted or escaped.
func cutArrayItem(s string) (item string, literal bool, rest string, ok bool) {
	var out []byte
	quoted, solid := strings.HasPrefix(s, `"`), 0 // solid excludes trailing spaces
	if quoted {
		s, literal = s[1:], true
	}
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && i+1 < len(s):
			i++
			out, literal, solid = append(out, s[i]), true, len(out)+1
		case quoted && c == '"':
			rest = trimSpace(s[i+1:])
			return string(out), true, rest, rest != ""
		case !quoted && strings.IndexByte(`,{}"`, c) >= 0:
			return string(out[:solid]), literal, s[i:], solid > 0
		default:
			if out = append(out, c); !isSpace(c) {
				solid = len(out)
			}
		}
	}
	return "", false, "", false
}
