// Package types owns SQL types and single values: how each is held, compared,
// read from text and printed.
package types

import "fmt"

// An ID names a SQL type without its modifiers.
type ID uint8

// The SQL types, and how a value of each is held.
const (
	Unknown     ID = iota // an untyped literal or NULL; bytes
	Bool                  // int: 0 or 1
	Int2                  // int
	Int4                  // int
	Int8                  // int
	Float4                // float, already rounded to float32
	Float8                // float
	Numeric               // value × 10^Scale: int up to 18 digits, else wide
	Text                  // bytes, valid UTF-8
	Varchar               // bytes
	Char                  // bytes without trailing spaces; padded when printed
	Bytea                 // bytes
	UUID                  // wide, top bit flipped so that signed order is byte order
	Date                  // int: days since 1970-01-01
	Time                  // int: microseconds since midnight
	Timestamp             // int: microseconds since 1970-01-01
	Timestamptz           // int: the same, in UTC
	Interval              // wide: Hi is months<<32 | uint32(days), Lo is microseconds
	JSON                  // bytes: the text as given
	JSONB                 // bytes: the text as PostgreSQL prints it
	Array                 // bytes: encoded elements
)

// A Kind is the Go form in which values of a type are held.
type Kind uint8

// The four kinds. Each operator is written once for each, not for each type.
const (
	IntKind   Kind = iota // int64
	FloatKind             // float64
	WideKind              // Int128
	BytesKind             // string
)

// Limits of numeric precision.
const (
	MaxPrecision    = 38
	MaxIntPrecision = 18 // the most digits that IntKind holds
)

// A Type is a SQL type with its modifiers. Types compare with ==. The modifiers
// of an array are those of its element.
type Type struct {
	ID   ID
	Elem ID // of an Array

	Precision, Scale uint8 // of a Numeric
	// Loose marks a Numeric that was given no scale, such as a bare "numeric"
	// column. It is held at Scale and printed without trailing zeros.
	Loose bool
	Reg   Reg // of a Text

	Length int32 // of a Varchar or Char, in characters; 0 is no limit
}

// Of returns the type with no modifiers. Use Decimal for a Numeric.
func Of(id ID) Type { return Type{ID: id} }

// Decimal returns numeric(precision, scale).
func Decimal(precision, scale int) Type {
	return Type{ID: Numeric, Precision: uint8(precision), Scale: uint8(scale)}
}

// ArrayOf returns the type of arrays of elem, which is not an array.
func ArrayOf(elem Type) Type {
	elem.ID, elem.Elem = Array, elem.ID
	return elem
}

// Element returns the element type of an array.
func (t Type) Element() Type {
	t.ID, t.Elem, t.Reg = t.Elem, Unknown, 0
	return t
}

// Kind returns the form in which values of t are held.
func (t Type) Kind() Kind {
	switch t.ID {
	case Bool, Int2, Int4, Int8, Date, Time, Timestamp, Timestamptz:
		return IntKind
	case Float4, Float8:
		return FloatKind
	case Numeric:
		if t.Precision <= MaxIntPrecision {
			return IntKind
		}
		return WideKind
	case UUID, Interval:
		return WideKind
	default:
		return BytesKind
	}
}

// IsInteger reports whether t is smallint, integer or bigint.
func (t Type) IsInteger() bool { return t.ID == Int2 || t.ID == Int4 || t.ID == Int8 }

// IsText reports whether t is text, varchar or char.
func (t Type) IsText() bool { return t.ID == Text || t.ID == Varchar || t.ID == Char }

// IsMoment reports whether t is a date or a timestamp.
func (t Type) IsMoment() bool { return t.ID == Date || t.ID == Timestamp || t.ID == Timestamptz }

// NeedsKey reports whether values of t order or equal otherwise than their held
// form does, so that they must be compared through AppendKey.
func (t Type) NeedsKey() bool { return t.ID == Interval || t.ID == JSONB || t.ID == Array }

var typeNames = [...]string{
	Unknown: "unknown", Bool: "boolean", Int2: "smallint", Int4: "integer", Int8: "bigint",
	Float4: "real", Float8: "double precision", Numeric: "numeric", Text: "text",
	Varchar: "character varying", Char: "character", Bytea: "bytea", UUID: "uuid", Date: "date",
	Time: "time without time zone", Timestamp: "timestamp without time zone",
	Timestamptz: "timestamp with time zone", Interval: "interval", JSON: "json", JSONB: "jsonb",
	Array: "array",
}

func (id ID) String() string { return typeNames[id] }

// Name returns PostgreSQL's name for t without modifiers, as errors give it.
func (t Type) Name() string {
	if t.ID == Array {
		return t.Elem.String() + "[]"
	}
	if t.IsReg() {
		return t.Reg.String()
	}
	return t.ID.String()
}

// String returns PostgreSQL's name for t with its modifiers.
func (t Type) String() string {
	switch {
	case t.ID == Array:
		return t.Element().String() + "[]"
	case t.ID == Numeric && !t.Loose:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case t.Length > 0:
		return fmt.Sprintf("%s(%d)", t.ID, t.Length)
	}
	return t.ID.String()
}

// HasScale reports whether t is a numeric or an array of them.
func (t Type) HasScale() bool { return t.ID == Numeric || t.Elem == Numeric }
