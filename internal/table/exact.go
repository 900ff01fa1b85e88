package table

import (
	"math"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// ExactType returns the type in which an ExactForm holds a column.
func ExactType(t types.Type) types.Type {
	switch {
	case t.Kind() == types.FloatKind:
		return types.Of(types.Int8)
	case t.NeedsKey() && t.Kind() == types.WideKind:
		return types.Of(types.UUID)
	case t.NeedsKey():
		return keyType
	}
	return t
}

// An ExactForm holds columns so that only values which print alike are equal: 0 is not
// -0, and '1 day' is not '24 hours'. It serves one worker.
type ExactForm struct {
	columns []*vector.Vector
	own     []vector.Vector
}

// Of returns the columns in that form, until the next call.
func (f *ExactForm) Of(columns []*vector.Vector) []*vector.Vector {
	f.columns = append(f.columns[:0], columns...)
	for i, v := range columns {
		t := ExactType(v.Type())
		if t == v.Type() {
			continue
		}
		if f.own == nil {
			f.own = make([]vector.Vector, len(columns))
		}
		if f.columns[i] = &f.own[i]; v.Type().Kind() != types.FloatKind {
			f.own[i].Alias(t, v)
			continue
		}
		bits := f.own[i].ResetInts(t, v.Len())
		for row, x := range v.Floats() {
			if math.IsNaN(x) {
				x = math.NaN() // processors differ in a NaN's other bits
			}
			bits[row] = int64(math.Float64bits(x))
		}
		f.own[i].AddNulls(v.Nulls())
	}
	return f.columns
}
