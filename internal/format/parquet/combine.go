package parquet

import (
	"io"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// combine returns the fields that hold the columns of some files, after those that are
// known, and puts each file's columns in that order.
func combine(files []*file, known []format.Field, strict bool) ([]format.Field, error) {
	union, fields := format.Union{Strict: strict}, slices.Clone(known)
	if known != nil {
		_, _ = union.Add("", format.Names(known)) // the first has nothing to differ from
	}
	blank := make([]bool, len(known)) // whether no file so far has given the field a type
	for _, f := range files {
		names := make([]string, len(f.fields))
		for i, n := range f.fields {
			names[i] = n.name
		}
		positions, err := union.Add(f.Path, textio.UniqueNames(names))
		if err != nil {
			return nil, err
		}
		placed := make([]*node, len(union.Names))
		for i, at := range positions {
			n := f.fields[i]
			switch placed[at] = n; {
			case at == len(fields):
				fields, blank = append(fields, format.Field{Name: union.Names[at], Type: n.sqlType()}), append(blank, n.isBlank())
			case blank[at]:
				fields[at].Type, blank[at] = n.sqlType(), n.isBlank()
			case !n.isBlank() && n.sqlType() != fields[at].Type:
				common, ok := commonType(fields[at].Type, n.sqlType())
				if !ok || strict {
					return nil, union.Differs(f.Path, "column %q is %s, not %s", n.name, n.sqlType(), fields[at].Type)
				}
				fields[at].Type = common
			}
		}
		f.fields = placed
	}
	for _, f := range files {
		f.fields = append(f.fields, make([]*node, len(fields)-len(f.fields))...)
	}
	return fields, nil
}

// commonType is that of a UNION, but never real, which holds few of an integer's digits.
func commonType(a, b types.Type) (types.Type, bool) {
	common, err := expr.CommonType("column", []*expr.Expr{expr.Column{Type: a}.Ref(), expr.Column{Type: b}.Ref()})
	if common.ID == types.Float4 {
		common = types.Of(types.Float8)
	}
	return common, err == nil
}

// isBlank reports whether a column is absent, or of the type that says that it is all NULL.
func (n *node) isBlank() bool { return n == nil || n.isFlat() && n.leaf.blank }

type nullReader struct{ typ types.Type }

func (nullReader) open(io.ReaderAt, *file, *node, int) error { return nil }

func (nullReader) ready() (int, error) { return vector.BatchSize, nil }

func (r nullReader) read(dst *vector.Vector, n int) error {
	dst.SetConst(r.typ, types.Null, n)
	return nil
}

// A castReader widens a column to the type that other files give it.
type castReader struct {
	columnReader
	typ    types.Type
	cast   expr.Evaluator
	stored *vector.Batch
}

func newCastReader(r columnReader, from, to types.Type, env *expr.Env) (columnReader, error) {
	cast, err := format.Conversion(expr.Column{ID: 1, Type: from}, to, env)
	if err != nil {
		return nil, err
	}
	return &castReader{r, to, expr.Compile(cast, expr.Layout{1: 0}, env), vector.NewBatch(1)}, nil
}

func (r *castReader) read(dst *vector.Vector, n int) error {
	if err := r.columnReader.read(r.stored.Columns[0], n); err != nil {
		return err
	}
	r.stored.Len = n
	widened, err := r.cast.Eval(r.stored)
	if err == nil {
		dst.Alias(r.typ, widened)
	}
	return err
}
