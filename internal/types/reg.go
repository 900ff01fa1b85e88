package types

// A Reg marks a Text as regclass or one of its kin: the name of an object, which
// also stands for the object's number. Only expressions have such a type.
type Reg uint8

// The kinds of object. 0 is plain text.
const (
	RegClass Reg = iota + 1
	RegType
	RegNamespace
)

var regNames = [...]string{RegClass: "regclass", RegType: "regtype", RegNamespace: "regnamespace"}

func (r Reg) String() string { return regNames[r] }

// Type returns the type of the kind's names.
func (r Reg) Type() Type { return Type{ID: Text, Reg: r} }

// IsReg reports whether t is regclass or one of its kin.
func (t Type) IsReg() bool { return t.ID == Text && t.Reg != 0 }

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
