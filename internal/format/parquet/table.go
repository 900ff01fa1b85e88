package parquet

import (
	"fmt"
	"math"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

type table struct {
	stats.RowCount
	files  []*file // each with its fields in the first one's order
	fields []format.Field
}

// Open reads the footers of one or more files, which must have the same columns.
func Open(paths []string, threads int) (format.Table, error) {
	t, failures := &table{files: make([]*file, len(paths))}, make([]error, len(paths))
	parallel.Threads(threads).Each(len(paths), func(i int) { t.files[i], failures[i] = readFooter(paths[i]) })
	for i, f := range t.files {
		if failures[i] != nil {
			return nil, failures[i]
		}
		if err := t.admit(f); err != nil {
			return nil, err
		}
		for _, group := range f.groups {
			t.RowCount += stats.RowCount(group.NumRows)
		}
	}
	return t, nil
}

func (t *table) admit(f *file) error {
	first := t.files[0]
	if f == first {
		for _, n := range f.fields {
			t.fields = append(t.fields, format.Field{Name: n.name, Type: n.sqlType()})
		}
		return nil
	}
	differs := func(cause string, args ...any) error {
		return sqlerr.New(sqlerr.DatatypeMismatch, "%q differs from %q: %s", f.path, first.path, fmt.Sprintf(cause, args...))
	}
	for i, want := range t.fields {
		at := slices.IndexFunc(f.fields[i:], func(n *node) bool { return n.name == want.Name })
		if at < 0 {
			return differs("it has no column %q", want.Name)
		}
		f.fields[i], f.fields[i+at] = f.fields[i+at], f.fields[i]
		if got := f.fields[i].sqlType(); got != want.Type {
			return differs("column %q is %s, not %s", want.Name, got, want.Type)
		}
	}
	if extra := f.fields[len(t.fields):]; len(extra) > 0 {
		return differs("it also has column %q", extra[0].name)
	}
	return nil
}

func (t *table) Name() string {
	if len(t.files) > 1 {
		return fmt.Sprintf("%s and %d more", t.files[0].path, len(t.files)-1)
	}
	return t.files[0].path
}

func (t *table) Fields() []format.Field { return t.fields }

func (t *table) Stats() stats.Table { return t }

func (t *table) Guessed() bool { return false }

// Distinct guesses from the range of an integer column.
func (t *table) Distinct(field int) float64 {
	if t.fields[field].Type.Kind() != types.IntKind {
		return 0
	}
	least, greatest := math.Inf(1), math.Inf(-1)
	for _, f := range t.files {
		for group := range f.groups {
			if lo, hi, ok := f.bounds(group, field); ok {
				least, greatest = min(least, float64(lo.Int)), max(greatest, float64(hi.Int))
			}
		}
	}
	return max(min(t.Rows(), greatest-least+1), 0)
}

// bounds returns values that all of a row group's lie between. Floats have none,
// as writers disagree on NaN, and the older fields are ignored, as they sorted
// bytes as signed.
func (f *file) bounds(group, field int) (lo, hi types.Value, ok bool) {
	n := f.fields[field]
	if !n.isFlat() || n.leaf.refusal != nil || n.leaf.physical == meta.Int96 || n.leaf.typ.Kind() == types.FloatKind || n.leaf.typ.NeedsKey() {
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
	lo, hi, ok := f.bounds(group, b.Field)
	typ := t.fields[b.Field].Type
	return ok && (!b.Min.Null && types.Compare(typ, hi, b.Min) < 0 || !b.Max.Null && types.Compare(typ, lo, b.Max) > 0)
}
