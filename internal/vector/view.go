package vector

import (
	"math"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
)

// A Column is a run of values that vectors can view: part of a table, a join's
// build side, a dictionary. Apart from a Vector, it does not change while it is
// viewed, and is safe for concurrent use.
type Column interface {
	Len() int
	// HasNulls is false only if no value is NULL.
	HasNulls() bool
	// Read makes dst a flat vector, of its present type, of n values from start.
	Read(dst *Vector, start, n int)
	// Gather is Read for the given rows, none of which is negative.
	Gather(dst *Vector, rows []int32)
}

// A CodedColumn may hold its values as codes into a dictionary.
type CodedColumn interface {
	Column
	// Dictionary returns nil if the values are not coded. Dictionaries compare
	// with ==, and hold no NULL.
	Dictionary() Column
	// ReadCodes fills dst with the codes from start on; NULL is -1.
	ReadCodes(dst []int32, start int)
	// GatherCodes is ReadCodes for the given rows, none of which is negative. They
	// may be dst itself.
	GatherCodes(dst, rows []int32)
}

// A NarrowColumn may hold integers, none NULL, as one-byte distances from a base.
type NarrowColumn interface {
	// Distances returns nil if it does not.
	Distances() (distances []uint8, base int64)
}

// Distances returns v's values as base plus the given rows of distances, or nil if
// it is not such a view.
func (v *Vector) Distances() (distances []uint8, rows []int32, base int64) {
	column, ok := v.view.column.(NarrowColumn)
	if !ok || v.flat || v.view.padded || v.kind != types.IntKind {
		return nil, nil, 0
	}
	if distances, base = column.Distances(); distances == nil || v.view.rows != nil {
		return distances, v.view.rows, base
	}
	return distances[v.view.start:], Identity(v.n), base
}

// A BoundedColumn holds integers, and can give them in 32 bits.
type BoundedColumn interface {
	Column
	Bounds() (lo, hi int64)
	// ReadOffsets fills dst with the values from start on, less base, which must fit.
	ReadOffsets(dst []int32, start int, base int64)
	// GatherOffsets is ReadOffsets for the given rows, none of which is negative.
	GatherOffsets(dst, rows []int32, base int64)
}

// Offsets sets dst to v's values less base, and returns bounds on them. It reports
// false, having done nothing, unless v is a view with no NULL that is known to fit.
func (v *Vector) Offsets(dst []int32, base int64) (lo, hi int64, ok bool) {
	column, ok := v.view.column.(BoundedColumn)
	if !ok || v.flat || v.view.padded || v.kind != types.IntKind || column.HasNulls() {
		return 0, 0, false
	}
	if lo, hi = column.Bounds(); uint64(max(hi, base)-min(lo, base)) > math.MaxInt32 {
		return 0, 0, false
	}
	if v.view.rows == nil {
		column.ReadOffsets(dst[:v.n], v.view.start, base)
	} else {
		column.GatherOffsets(dst, v.view.rows, base)
	}
	return lo - base, hi - base, true
}

type view struct {
	column Column
	rows   []int32 // nil for a span
	start  int
	padded bool
}

// SetView makes v read the given rows of column. If padded, a row may be -1,
// which reads as NULL. The rows must not change while v is in use.
func (v *Vector) SetView(t types.Type, column Column, rows []int32, padded bool) {
	v.begin(t, len(rows))
	v.view = view{column: column, rows: rows, padded: padded}
}

// SetSpan makes v read n rows of column from start.
func (v *Vector) SetSpan(t types.Type, column Column, start, n int) {
	v.begin(t, n)
	v.view = view{column: column, start: start}
}

func (v *Vector) fetch() {
	from := v.view
	switch {
	case v.isConst:
		v.fillConst()
		return
	case v.n == 0:
		v.Reset(v.typ, 0)
	case from.rows == nil:
		from.column.Read(v, from.start, v.n)
	case !from.padded:
		from.column.Gather(v, from.rows)
	default:
		v.fetchPadded(from)
	}
	v.view = from
}

func (v *Vector) fetchPadded(from view) {
	if from.column.Len() == 0 {
		v.Reset(v.typ, v.n)
		Fill(v.WriteNulls(), true)
		return
	}
	v.own.codes = Sized(v.own.codes, v.n)
	rows, signs := v.own.codes, int32(0)
	for i, row := range from.rows {
		rows[i] = max(row, 0)
		signs |= row
	}
	from.column.Gather(v, rows)
	if signs < 0 {
		nulls := v.WriteNulls()
		for i, row := range from.rows {
			nulls[i] = nulls[i] || row < 0
		}
	}
}

// maxDictionary bounds the table that a reader of Encoded keeps for each code.
const maxDictionary = 1 << 18

// Encoded returns v as codes into a dictionary that lasts for the query, so that
// work done for a code can be reused for as long as the dictionary is the same.
// The code -1 is NULL, and an entry may be NULL too. Entries may repeat, and may
// be ones that no row uses; more may be added between batches. The codes are valid until v is next read.
func (v *Vector) Encoded() (dictionary Column, codes []int32, ok bool) {
	from := v.view
	switch column := from.column.(type) {
	case CodedColumn:
		if dictionary = column.Dictionary(); dictionary == nil || column.Len() == 0 {
			return nil, nil, false
		}
		v.own.codes = Sized(v.own.codes, v.n)
		switch codes = v.own.codes; {
		case from.rows == nil:
			column.ReadCodes(codes, from.start)
		case !from.padded:
			column.GatherCodes(codes, from.rows)
		default:
			for i, row := range from.rows {
				codes[i] = max(row, 0)
			}
			column.GatherCodes(codes, codes)
			for i, row := range from.rows {
				codes[i] |= row >> 31
			}
		}
		return dictionary, v.own.codes, true
	case *Buffer:
		return column, from.rows, from.rows != nil && column.repeats && column.Len() <= maxDictionary
	}
	return nil, nil, false
}

// HasNulls implements Column.
func (v *Vector) HasNulls() bool { return v.Nulls() != nil }

// Read implements Column. It copies nothing.
func (v *Vector) Read(dst *Vector, start, n int) {
	v.flatten()
	dst.begin(dst.typ, n)
	dst.flat, dst.narrow = true, v.narrow
	switch {
	case v.kind == types.BytesKind:
		dst.strs = v.strs[start : start+n]
	case v.kind == types.WideKind && !v.narrow:
		dst.wides = v.wides[start : start+n]
	default:
		dst.ints = v.ints[start : start+n]
	}
	if v.nulls != nil {
		dst.nulls = v.nulls[start : start+n]
	}
}

// Gather implements Column.
func (v *Vector) Gather(dst *Vector, rows []int32) {
	v.flatten()
	switch {
	case v.kind == types.BytesKind:
		dst.Reset(dst.typ, len(rows))
		Gather(dst.strs, v.strs, rows)
	case v.kind == types.WideKind && !v.narrow:
		dst.Reset(dst.typ, len(rows))
		Gather(dst.wides, v.wides, rows)
	default:
		Gather(dst.ResetInts(dst.typ, len(rows)), v.ints, rows)
	}
	if v.nulls != nil {
		Gather(dst.WriteNulls(), v.nulls, rows)
	}
}

// Gather sets dst[i] to src[rows[i]].
func Gather[T any](dst, src []T, rows []int32) {
	kernel.Prefetch(src, rows)
	dst = dst[:len(rows)]
	i := 0
	for ; i+4 <= len(rows); i += 4 {
		d, r := (*[4]T)(dst[i:i+4]), (*[4]int32)(rows[i:i+4])
		d[0] = src[r[0]]
		d[1] = src[r[1]]
		d[2] = src[r[2]]
		d[3] = src[r[3]]
	}
	for ; i < len(rows); i++ {
		dst[i] = src[rows[i]]
	}
}

// Scatter copies row i of src to row rows[i] of v, which has been Reset and
// whose rows are each written once. Strings are not copied.
func (v *Vector) Scatter(src *Vector, rows []int32) {
	ints, narrow := src.Narrow()
	switch {
	case v.kind == types.BytesKind:
		scatter(v.strs, src.strs, rows)
	case v.kind != types.WideKind || v.narrow && narrow:
		scatter(v.ints, ints, rows)
	default:
		scatter(v.Wides(), src.Wides(), rows)
	}
	if src.nulls != nil {
		scatter(v.WriteNulls(), src.nulls, rows)
	}
}

func scatter[T any](dst, src []T, rows []int32) {
	src = src[:len(rows)]
	for i, row := range rows {
		dst[row] = src[i]
	}
}

// Scratch returns space for a Column to use while it fills v. Its element i may
// be element i of the rows being gathered.
func (v *Vector) Scratch(n int) []int32 {
	v.own.codes = Sized(v.own.codes, n)
	return v.own.codes
}

// ResetForScatter is Reset that keeps a wide type in 64 bits until Scatter needs more.
func (v *Vector) ResetForScatter(t types.Type, n int) {
	if t.Kind() == types.BytesKind {
		v.Reset(t, n)
	} else {
		v.ResetInts(t, n)
	}
}
