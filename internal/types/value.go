package types

// A Value is one SQL value, whose type is known from elsewhere. Only the field
// for that type's Kind is set. Hot loops use vectors, not Values.
type Value struct {
	Null  bool
	Int   int64
	Float float64
	Wide  Int128
	Str   string
}

// Null is NULL of any type.
var Null = Value{Null: true}

// BoolValue returns b as a boolean Value.
func BoolValue(b bool) Value {
	if b {
		return Value{Int: 1}
	}
	return Value{}
}
