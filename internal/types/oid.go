package types

import "cmp"

// oids holds PostgreSQL's numbers for each type and for arrays of it, and the
// length of its binary form, or -1 if that varies.
var oids = [Array]struct {
	plain, array uint32
	size         int16
}{
	Unknown: {705, 0, -2}, Bool: {16, 1000, 1}, Int2: {21, 1005, 2}, Int4: {23, 1007, 4}, Int8: {20, 1016, 8},
	Float4: {700, 1021, 4}, Float8: {701, 1022, 8}, Numeric: {1700, 1231, -1},
	Text: {25, 1009, -1}, Varchar: {1043, 1015, -1}, Char: {1042, 1014, -1}, Bytea: {17, 1001, -1}, UUID: {2950, 2951, 16},
	Date: {1082, 1182, 4}, Time: {1083, 1183, 8}, Timestamp: {1114, 1115, 8}, Timestamptz: {1184, 1185, 8},
	Interval: {1186, 1187, 16}, JSON: {114, 199, -1}, JSONB: {3802, 3807, -1},
}

const int2VectorOID = 22

// OID returns the number by which PostgreSQL's clients know t.
func (t Type) OID() uint32 {
	if t == Int2Vector {
		return int2VectorOID
	}
	if t.ID == Array {
		return oids[t.Elem].array
	}
	return oids[t.ID].plain
}

// Size returns PostgreSQL's typlen.
func (t Type) Size() int16 {
	if t.ID == Array {
		return -1
	}
	return oids[t.ID].size
}

// header is added to each typmod.
const header = 4

// WithModifier is the inverse of Modifier.
func (t Type) WithModifier(typmod int32) Type {
	switch id := cmp.Or(t.Elem, t.ID); {
	case typmod < header:
	case id == Numeric:
		t.Precision, t.Scale, t.Loose = uint8(typmod>>16), uint8(typmod-header), false
	case id == Varchar || id == Char:
		t.Length = typmod - header
	}
	return t
}

// Modifier returns PostgreSQL's typmod, which is -1 if t has no modifiers.
func (t Type) Modifier() int32 {
	switch {
	case t.HasScale() && !t.Loose:
		return int32(t.Precision)<<16 | int32(t.Scale) + header
	case t.Length > 0:
		return t.Length + header
	}
	return -1
}

// ByOID returns the type, without modifiers, that has a number. 0 is Unknown.
func ByOID(oid uint32) (Type, bool) {
	if oid == 0 {
		return Of(Unknown), true
	}
	for id, known := range oids {
		switch t := Of(ID(id)).Bare(); oid {
		case known.plain:
			return t, true
		case known.array:
			return ArrayOf(t), true
		}
	}
	return Type{}, false
}

// Bare returns t without its modifiers.
func (t Type) Bare() Type {
	bare := Type{}
	if t.HasScale() {
		bare = AnyNumeric()
	}
	bare.ID, bare.Elem = t.ID, t.Elem
	return bare
}
