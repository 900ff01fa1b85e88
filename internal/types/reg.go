package types

import "strconv"

// A Reg marks a value as one of the types of PostgreSQL's catalog. Only expressions
// and system tables have such a type.
type Reg uint8

// The marks. 0 is none.
const (
	// These mark a Text as the name of an object, which also stands for its number.
	RegClass Reg = iota + 1
	RegType
	RegProc
	RegNamespace
	// Subscripted marks a Text as a row (x,n): an element of an array, and its place.
	Subscripted
	// Vector marks an int2[] that counts from 0, and is printed with spaces.
	Vector
	// FromZero marks a Vector that has been cast to an array.
	FromZero
)

var regNames = [...]string{RegClass: "regclass", RegType: "regtype", RegProc: "regproc", RegNamespace: "regnamespace"}

func (r Reg) String() string { return regNames[r] }

// Type returns the type of the kind's names.
func (r Reg) Type() Type { return Type{ID: Text, Reg: r} }

// IsReg reports whether t is regclass or one of its kin.
func (t Type) IsReg() bool { return t.ID == Text && t.Reg >= RegClass && t.Reg <= RegNamespace }

// Int2Vector is the type of pg_index's lists.
var Int2Vector = Type{ID: Array, Elem: Int2, Reg: Vector}

// LowerBound returns the subscript of an array's first element.
func (t Type) LowerBound() int64 {
	if t.Reg == Vector || t.Reg == FromZero {
		return 0
	}
	return 1
}

func appendVector(dst []byte, v Value) []byte {
	for i, element := range Elements(nil, Of(Int2), v) {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = strconv.AppendInt(dst, element.Int, 10)
	}
	return dst
}

// CatalogType returns a type that queries on PostgreSQL's catalog cast to, and no column has.
func CatalogType(name string) (Type, bool) {
	for r := RegClass; r <= RegNamespace; r++ {
		if name == r.String() {
			return r.Type(), true
		}
	}
	return Of(Int8), name == "oid"
}

var catalogNames = [Array]string{
	Bool: "bool", Int2: "int2", Int4: "int4", Int8: "int8", Float4: "float4", Float8: "float8", Varchar: "varchar", Char: "bpchar",
	Time: "time", Timestamp: "timestamp", Timestamptz: "timestamptz",
}

// CatalogName returns PostgreSQL's typname.
func (t Type) CatalogName() string {
	switch {
	case t.ID == Array:
		return "_" + t.Element().CatalogName()
	case catalogNames[t.ID] != "":
		return catalogNames[t.ID]
	}
	return t.ID.String()
}
