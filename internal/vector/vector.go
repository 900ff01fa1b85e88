// Package vector owns the batches that flow between operators, and the buffers
// that keep their rows.
//
// Every row of a batch is live: there is no selection mask to honour. A filter
// or join instead makes views, which fetch their values only when first read.
package vector

import (
	"strings"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
)

// BatchSize is the most rows that a batch holds.
const BatchSize = 2048

// A Vector is one column of a batch. It is flat, a constant, or a view of a
// Column; readers need not care, because Ints, Floats, Wides, Strings and Nulls
// flatten it on demand. That makes even reading unsafe for concurrent use.
//
// The value under a NULL is arbitrary, and must raise no error. Slices and
// strings read from a vector are valid only until its producer makes the next
// batch: whoever keeps them copies them. The zero Vector is ready for Reset.
type Vector struct {
	typ  types.Type
	kind types.Kind
	n    int

	// The flat form. The slices alias own or memory that another keeps.
	flat   bool
	narrow bool // a wide numeric whose values are in ints
	ints   []int64
	wides  []types.Int128
	strs   []string
	nulls  []bool

	isConst  bool
	constant types.Value

	view view

	own struct {
		ints  []int64
		wides []types.Int128
		strs  []string
		nulls []bool
		codes []int32
		arena []byte
	}
}

// New returns a flat vector of the values, which it does not copy.
func New(t types.Type, values ...types.Value) *Vector {
	v := new(Vector)
	v.Reset(t, len(values))
	for i, value := range values {
		v.Set(i, value)
	}
	return v
}

// Type returns the SQL type of the values.
func (v *Vector) Type() types.Type { return v.typ }

// Len returns the number of rows.
func (v *Vector) Len() int { return v.n }

// Sized returns s with n arbitrary elements, reallocating it if it is short.
func Sized[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, max(n, min(2*cap(s), BatchSize)))
	}
	return s[:n]
}

func (v *Vector) begin(t types.Type, n int) {
	if t != v.typ || v.n == 0 {
		v.typ, v.kind = t, t.Kind()
	}
	v.n, v.flat, v.narrow, v.isConst, v.nulls = n, false, false, false, nil
	v.view.column = nil
}

// Reset makes v a flat vector of n arbitrary, non-NULL values, to be written
// through Ints, Floats, Wides, Strings or Set.
func (v *Vector) Reset(t types.Type, n int) {
	v.begin(t, n)
	v.flat = true
	switch v.kind {
	case types.WideKind:
		v.own.wides = Sized(v.own.wides, n)
		v.wides = v.own.wides
	case types.BytesKind:
		v.own.strs = Sized(v.own.strs, n)
		v.strs, v.own.arena = v.own.strs, v.own.arena[:0]
	default:
		v.own.ints = Sized(v.own.ints, n)
		v.ints = v.own.ints
	}
}

// ResetInts is Reset for a type of IntKind, or for a wide type whose values all
// fit in 64 bits. It returns the values to fill.
func (v *Vector) ResetInts(t types.Type, n int) []int64 {
	v.begin(t, n)
	v.own.ints = Sized(v.own.ints, n)
	v.flat, v.narrow, v.ints = true, v.kind == types.WideKind, v.own.ints
	return v.ints
}

// Alias makes v read as src, under a type whose values are held alike. IntKind
// may be aliased as a wide numeric.
func (v *Vector) Alias(t types.Type, src *Vector) {
	if !src.flat && !src.isConst && t.Kind() == src.kind {
		v.begin(t, src.n)
		v.view = src.view
		return
	}
	src.flatten()
	v.begin(t, src.n)
	v.flat, v.narrow = true, src.narrow || v.kind != src.kind
	v.ints, v.wides, v.strs, v.nulls = src.ints, src.wides, src.strs, src.nulls
	if v.kind == src.kind {
		v.view, v.isConst, v.constant = src.view, src.isConst, src.constant
	}
}

// SetConst makes v hold one value n times.
func (v *Vector) SetConst(t types.Type, value types.Value, n int) {
	v.begin(t, n)
	v.isConst, v.constant = true, value
}

// Const returns the value of a constant vector.
func (v *Vector) Const() (types.Value, bool) { return v.constant, v.isConst }

func (v *Vector) flatten() {
	if !v.flat {
		v.fetch()
	}
}

func (v *Vector) fillConst() {
	value := v.constant
	if small, ok := value.Wide.Int64(); ok && v.kind == types.WideKind {
		Fill(v.ResetInts(v.typ, v.n), small)
	} else {
		v.Reset(v.typ, v.n)
		switch v.kind {
		case types.IntKind:
			Fill(v.ints, value.Int)
		case types.FloatKind:
			Fill(v.Floats(), value.Float)
		case types.WideKind:
			Fill(v.wides, value.Wide)
		case types.BytesKind:
			Fill(v.strs, value.Str)
		}
	}
	if value.Null {
		Fill(v.WriteNulls(), true)
	}
	v.isConst = true
}

// Fill sets every element of s.
func Fill[T any](s []T, value T) {
	if len(s) > 0 {
		s[0] = value
	}
	for done := 1; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

// Ints returns the values of IntKind, or the bits of those of FloatKind.
func (v *Vector) Ints() []int64 {
	v.flatten()
	return v.ints
}

// Floats returns the values of FloatKind.
func (v *Vector) Floats() []float64 { return memory.Cast[float64](v.Ints()) }

// Narrow returns the values of IntKind, or those of WideKind when this batch
// happens to hold them in 64 bits, as most batches of sums and products do.
func (v *Vector) Narrow() ([]int64, bool) {
	v.flatten()
	return v.ints, v.narrow || v.kind == types.IntKind
}

// Wides returns the values of WideKind, or a widened copy of those of IntKind.
func (v *Vector) Wides() []types.Int128 {
	if ints, ok := v.Narrow(); ok {
		v.own.wides = Sized(v.own.wides, v.n)
		v.wides, v.narrow = v.own.wides, false
		for i, x := range ints {
			v.wides[i] = types.Widen(x)
		}
	}
	return v.wides
}

// Strings returns the values of BytesKind.
func (v *Vector) Strings() []string {
	v.flatten()
	return v.strs
}

// Nulls returns which rows are NULL, not to be written. It may be nil if none is.
func (v *Vector) Nulls() []bool {
	if !v.flat && (v.isConst && !v.constant.Null || !v.isConst && !v.view.padded && !v.view.column.HasNulls()) {
		return nil
	}
	v.flatten()
	return v.nulls
}

// WriteNulls returns the NULL flags of a flat vector, for writing.
func (v *Vector) WriteNulls() []bool {
	if v.n == 0 {
		return nil
	}
	v.own.nulls = Sized(v.own.nulls, v.n)
	if v.nulls == nil {
		clear(v.own.nulls)
	} else if &v.nulls[0] != &v.own.nulls[0] {
		copy(v.own.nulls, v.nulls)
	}
	v.nulls = v.own.nulls
	return v.nulls
}

// AddNulls makes a flat vector NULL wherever nulls, which may be nil, is set.
func (v *Vector) AddNulls(nulls []bool) {
	switch {
	case nulls == nil:
	case v.nulls == nil:
		v.nulls = nulls[:v.n]
	default:
		own := memory.Cast[uint8](v.WriteNulls())
		for i, null := range memory.Cast[uint8](nulls[:v.n]) {
			own[i] |= null
		}
	}
}

// SetNull makes row i of a flat vector NULL.
func (v *Vector) SetNull(i int) { v.WriteNulls()[i] = true }

// Value returns row i.
func (v *Vector) Value(i int) types.Value {
	if v.isConst {
		return v.constant
	}
	v.flatten()
	switch {
	case v.nulls != nil && v.nulls[i]:
		return types.Null
	case v.kind == types.IntKind:
		return types.Value{Int: v.ints[i]}
	case v.kind == types.FloatKind:
		return types.Value{Float: v.Floats()[i]}
	case v.kind == types.BytesKind:
		return types.Value{Str: v.strs[i]}
	case v.narrow:
		return types.Value{Wide: types.Widen(v.ints[i])}
	}
	return types.Value{Wide: v.wides[i]}
}

// Set writes row i after Reset. It does not copy a string: see Keep.
func (v *Vector) Set(i int, value types.Value) {
	if value.Null || v.nulls != nil {
		v.WriteNulls()[i] = value.Null
	}
	switch v.kind {
	case types.IntKind:
		v.ints[i] = value.Int
	case types.FloatKind:
		v.Floats()[i] = value.Float
	case types.WideKind:
		v.Wides()[i] = value.Wide
	case types.BytesKind:
		v.strs[i] = value.Str
	}
}

// Truncate drops all but the first n rows of a flat vector.
func (v *Vector) Truncate(n int) {
	v.n = n
	v.ints, v.wides, v.strs = v.ints[:min(n, len(v.ints))], v.wides[:min(n, len(v.wides))], v.strs[:min(n, len(v.strs))]
	if v.nulls != nil {
		v.nulls = v.nulls[:n]
	}
}

// Keep copies b into space that lasts until v's next Reset.
func (v *Vector) Keep(b []byte) string {
	arena := v.own.arena
	if len(b) > cap(arena)-len(arena) {
		// Earlier strings keep the old block alive.
		arena = make([]byte, 0, max(len(b), min(2*cap(arena), 4<<20), 256))
	}
	v.own.arena = append(arena, b...)
	return memory.String(v.own.arena[len(arena):])
}

// Detach returns value with its string copied, so that it outlives its batch.
func Detach(value types.Value) types.Value {
	value.Str = strings.Clone(value.Str)
	return value
}
