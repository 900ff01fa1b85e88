package types

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// Parse reads s as PostgreSQL's input function for t does, and applies t's
// modifiers. The result may share bytes with s. A nil zone is UTC.
func Parse(t Type, s string, zone *time.Location) (Value, error) {
	switch t.ID {
	case Bool:
		return parseBool(s)
	case Int2, Int4, Int8:
		return parseInteger(t, s)
	case Float4, Float8:
		return parseFloat(t, s)
	case Numeric:
		return parseNumeric(t, s)
	case Bytea:
		return parseBytea(s)
	case UUID:
		return parseUUID(s)
	case Date, Time, Timestamp, Timestamptz:
		return parseDatetime(t, s, zone)
	case Interval:
		return parseInterval(s)
	case JSON:
		return Value{Str: s}, jsonb.Validate(s)
	case JSONB:
		normal, err := jsonb.Normalize(s)
		return Value{Str: normal}, err
	case Array:
		return parseArray(t.Element(), s, zone)
	}
	if err := CheckText(s); err != nil {
		return Null, err
	}
	s, err := FitText(t, s, false)
	return Value{Str: s}, err
}

// CheckText refuses bytes that text cannot hold.
func CheckText(s string) error {
	if !utf8.ValidString(s) || strings.IndexByte(s, 0) >= 0 {
		return sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)
	}
	return nil
}

// FitText returns s as t holds it. Text that is too long is an error, unless
// truncate is set or the excess is spaces.
func FitText(t Type, s string, truncate bool) (string, error) {
	if t.Length > 0 && len(s) > int(t.Length) {
		end := CharOffset(s, int64(t.Length))
		if !truncate && strings.TrimRight(s[end:], " ") != "" {
			return "", sqlerr.New(sqlerr.StringDataRightTruncation, "value too long for type %s", t)
		}
		s = s[:end]
	}
	if t.ID == Char {
		s = strings.TrimRight(s, " ")
	}
	return s, nil
}

func isSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

func trimSpace(s string) string {
	for s != "" && isSpace(s[0]) {
		s = s[1:]
	}
	for s != "" && isSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

func invalidText(t Type, s string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, t.Name(), s)
}

func parseBool(text string) (Value, error) {
	switch s := strings.ToLower(trimSpace(text)); {
	case s == "":
	case s == "1" || s == "on" || strings.HasPrefix("true", s) || strings.HasPrefix("yes", s):
		return BoolValue(true), nil
	case s == "0" || s == "of" || s == "off" || strings.HasPrefix("false", s) || strings.HasPrefix("no", s):
		return BoolValue(false), nil
	}
	return Null, invalidText(Of(Bool), text)
}

func parseBytea(s string) (v Value, err error) {
	if digits, ok := strings.CutPrefix(s, `\x`); ok {
		v.Str, err = DecodeHex(digits)
	} else {
		v.Str, err = DecodeEscapes(s)
	}
	return v, err
}

// DecodeHex reads pairs of hexadecimal digits, which spaces may separate.
func DecodeHex(s string) (string, error) {
	out := make([]byte, 0, len(s)/2)
	for run := range strings.FieldsSeq(s) {
		var err error
		if out, err = hex.AppendDecode(out, []byte(run)); err != nil {
			return "", sqlerr.New(sqlerr.InvalidParameterValue, `invalid hexadecimal data: "%s"`, run)
		}
	}
	return string(out), nil
}

// DecodeEscapes reads bytea's escape format.
func DecodeEscapes(s string) (string, error) {
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if strings.HasPrefix(s[i:], `\\`) {
			i++
		} else if c == '\\' {
			n, err := strconv.ParseUint(s[i+1:min(i+4, len(s))], 8, 8)
			if err != nil || i+4 > len(s) {
				return "", invalidText(Of(Bytea), s)
			}
			c, i = byte(n), i+3
		}
		out = append(out, c)
	}
	return string(out), nil
}

// UUIDValue returns the uuid with the given bytes.
func UUIDValue(b [16]byte) Value {
	return Value{Wide: Int128{Hi: int64(binary.BigEndian.Uint64(b[:]) ^ signBit), Lo: binary.BigEndian.Uint64(b[8:])}}
}

// UUIDBytes is the inverse of UUIDValue.
func UUIDBytes(v Value) (b [16]byte) {
	AppendWideKey(b[:0], v.Wide)
	return b
}

func parseUUID(text string) (Value, error) {
	s := text
	if len(s) > 2 && s[0] == '{' && s[len(s)-1] == '}' {
		s = s[1 : len(s)-1]
	}
	var b [16]byte
	for i := 0; i < len(b); i += 2 {
		if i > 0 {
			s = strings.TrimPrefix(s, "-")
		}
		if len(s) < 4 {
			return Null, invalidText(Of(UUID), text)
		}
		if _, err := hex.Decode(b[i:], []byte(s[:4])); err != nil {
			return Null, invalidText(Of(UUID), text)
		}
		s = s[4:]
	}
	if s != "" {
		return Null, invalidText(Of(UUID), text)
	}
	return UUIDValue(b), nil
}
