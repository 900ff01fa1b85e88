package parquet

import (
	"fmt"
	"math"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

type table struct {
	stats.RowCount
	request format.Request
	files   []*file // those whose footers were read to find the fields
	fields  []format.Field
}

// Open finds the columns of a request's files, whose paths are not globs. Unless it is
// Thorough, it goes by the first and the last, so that a file which is skipped is never read.
func Open(request format.Request) (_ format.Table, err error) {
	request.Found = request.Files()
	t, examined := &table{request: request}, request.Found
	if t.Guessed() {
		examined = []format.File{examined[0], examined[len(examined)-1]}
	}
	if t.files, err = format.EachFile(examined, request.Threads, readFooter); err != nil {
		return nil, err
	}
	if t.fields, err = combine(t.files, nil, request.Strict); err != nil {
		return nil, err
	}
	for _, f := range t.files {
		for _, group := range f.groups {
			t.RowCount += stats.RowCount(group.NumRows)
		}
	}
	if t.Guessed() {
		t.RowCount = stats.RowCount(t.Rows() * totalSize(request.Found) / totalSize(examined))
	}
	return t, nil
}

func totalSize(files []format.File) (total float64) {
	for _, f := range files {
		size, _, _ := f.Stat() // a scan reports any failure
		total += float64(size + 1)
	}
	return total
}

// wantedFiles returns a file for each of the request's, or nil for one that is skipped.
func (t *table) wantedFiles(skipped []bool) ([]*file, error) {
	var positions []int
	var sources []format.File // whose footers are yet to be read
	wanted := make([]*file, len(t.request.Found))
	for i, source := range t.request.Found {
		switch {
		case skipped != nil && skipped[i]:
		case !t.Guessed() || i == 0:
			wanted[i] = t.files[i]
		case i == len(wanted)-1:
			wanted[i] = t.files[1]
		default:
			positions, sources = append(positions, i), append(sources, source)
		}
	}
	if len(sources) == 0 {
		return wanted, nil
	}
	read, err := format.EachFile(sources, t.request.Threads, readFooter)
	if err != nil {
		return nil, err
	}
	if fields, err := combine(read, t.fields, t.request.Strict); err != nil || !slices.Equal(fields, t.fields) {
		return nil, &sqlerr.Error{Code: sqlerr.DatatypeMismatch, Message: "the files differ in their columns", Cause: format.ErrGuessFailed}
	}
	for n, i := range positions {
		wanted[i] = read[n]
	}
	return wanted, nil
}

func (t *table) Name() string {
	if others := len(t.request.Found) - 1; others > 0 {
		return fmt.Sprintf("%s and %d more", t.files[0].Path, others)
	}
	return t.files[0].Path
}

func (t *table) Fields() []format.Field { return t.fields }

func (t *table) Stats() stats.Table { return t }

func (t *table) Guessed() bool { return !t.request.Thorough && len(t.request.Found) > 2 }

// Distinct guesses from the range of an integer column.
func (t *table) Distinct(field int) float64 {
	if t.fields[field].Type.Kind() != types.IntKind {
		return 0
	}
	least, greatest := math.Inf(1), math.Inf(-1)
	for _, f := range t.files {
		for group := range f.groups {
			if lo, hi, ok := f.bounds(group, field, t.fields[field].Type); ok {
				least, greatest = min(least, float64(lo.Int)), max(greatest, float64(hi.Int))
			}
		}
	}
	return max(min(t.Rows(), greatest-least+1), 0)
}

// bounds returns values that all of a row group's lie between. Floats have none,
// as writers disagree on NaN, and the older fields are ignored, as they sorted
// bytes as signed.
func (f *file) bounds(group, field int, typ types.Type) (lo, hi types.Value, ok bool) {
	n := f.fields[field]
	if n == nil || !n.isFlat() || n.leaf.typ != typ || n.leaf.refusal != nil || n.leaf.physical == meta.Int96 || n.leaf.typ.Kind() == types.FloatKind || n.leaf.typ.NeedsKey() {
		return lo, hi, false
	}
	s := &f.groups[group].Columns[n.firstLeaf].MetaData.Statistics
	decode := func(data []byte) (types.Value, bool) {
		var v vector.Vector
		err := guard(func() error {
			if n.leaf.physical == meta.ByteArray {
				return n.leaf.fromBytes(&v, []string{string(data)})
			}
			return new(valueDecoder).decode(&v, n.leaf, meta.Plain, data, 1)
		})
		if err != nil || len(data) == 0 {
			return types.Null, false
		}
		return v.Value(0), true
	}
	lo, hasLo := decode(s.MinValue)
	hi, hasHi := decode(s.MaxValue)
	return lo, hi, hasLo && hasHi
}

func (t *table) excludes(f *file, group int, b format.Bound) bool {
	typ := t.fields[b.Field].Type
	lo, hi, ok := f.bounds(group, b.Field, typ)
	return ok && (!b.Min.Null && types.Compare(typ, hi, b.Min) < 0 || !b.Max.Null && types.Compare(typ, lo, b.Max) > 0)
}
