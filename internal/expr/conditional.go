package expr

import (
	"runtime"
	"strings"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// MakeArray returns ARRAY[elements], of which there is at least one.
func MakeArray(elements []*Expr, env *Env) (*Expr, error) {
	elements, err := coerceAll("ARRAY", elements, env)
	if err != nil {
		return nil, err
	}
	t, err := arrayOf(elements[0].Type)
	return internal("array of").node(t, elements...), err
}

func arrayOf(element types.Type) (types.Type, error) {
	if element.ID == types.Array {
		return element, sqlerr.Unsupported("an array of more than one dimension")
	}
	return types.ArrayOf(element), nil
}

// OnlyRow returns value, but fails on a row where count is more than 1.
func OnlyRow(count, value *Expr) *Expr { return internal("only row").node(value.Type, count, value) }

// RowCount returns the bigint of a LIMIT or OFFSET, but fails if it is negative.
func RowCount(count *Expr, clause string, negative sqlerr.Code) *Expr {
	return internal("row count").node(int8Type, count, textConst(clause), textConst(string(negative)))
}

// addConditionals adds the functions that take values of any type.
func (r *registry) addConditionals() {
	r.define("array of(any...) any", func(c *call, a []value) (value, error) { return c.array(a) }).onNulls().safe()
	r.define("for elements(any,any) bool", nil).onNulls().vectorized(compileQuantified)
	r.define("only row(int8,any) any", nil).onNulls().vectorized(compileOnlyRow).volatile = true
	r.define("sort key(any) bytea", func(c *call, a []value) (value, error) {
		return c.keep(types.AppendKey(c.buffer(), c.argType(0), a[0]))
	}).safe().vectorized(compileSortKey)

	r.define("percentiles of(any,any,bool) any", pickPercentiles)
	r.define("spread of(numeric,numeric,int8,int8,bool) numeric", spreadOfSums)
	r.define("row count(int8,text,text) int8", func(_ *call, a []value) (value, error) {
		if a[0].Int < 0 {
			return fail(sqlerr.Code(a[2].Str), "%s must not be negative", a[1].Str)
		}
		return a[0], nil
	})
	r.macro("nullif(raw,raw) any", nullIf)
	r.addExtreme("least", -1)
	r.addExtreme("greatest", 1)
	r.define("num_nulls(any,any...) int4", func(_ *call, a []value) (value, error) { return integer(countNulls(a)) }).onNulls().safe()
	r.define("num_nonnulls(any,any...) int4", func(_ *call, a []value) (value, error) { return integer(len(a) - countNulls(a)) }).onNulls().safe()
	r.macro("pg_typeof(raw) text", func(args []*Expr, _ *Env) (*Expr, error) { return textConst(args[0].Type.Name()), nil })
	r.macro("version() text", func([]*Expr, *Env) (*Expr, error) {
		return textConst("PostgreSQL 18.0 (Tenon) on " + runtime.GOARCH + "-" + runtime.GOOS), nil
	})
}

func (r *registry) addExtreme(name string, sign int) {
	f := r.define(name+"(raw,raw...) any", func(c *call, a []value) (value, error) {
		best := types.Null
		for _, v := range a {
			if !v.Null && (best.Null || types.Compare(c.Type, v, best) == sign) {
				best = v
			}
		}
		return best, nil
	}).onNulls().safe().vectorized(compileExtreme)
	f.expand = func(args []*Expr, env *Env) (*Expr, error) {
		args, err := coerceAll(strings.ToUpper(name), args, env)
		if err != nil {
			return nil, err
		}
		return f.node(args[0].Type, args...), nil
	}
}

// compileExtreme is LEAST or GREATEST of values that are held in a word.
func compileExtreme(e *Expr, _ *Env) batchFunc {
	kind := e.Type.Kind()
	if kind != types.IntKind && kind != types.FloatKind {
		return nil
	}
	floats, flip := kind == types.FloatKind, -int64(kernel.Bit(e.Func == "least"))
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		out.Reset(e.Type, n)
		best := out.Ints()
		copy(best, args[0].Ints())
		var none []bool
		if nulls := args[0].Nulls(); nulls != nil {
			none = out.WriteNulls()
			copy(none, nulls)
		}
		for _, arg := range args[1:] {
			nulls := arg.Nulls()
			for i, x := range arg.Ints() {
				rival, holder := x, best[i]
				if floats {
					rival, holder = kernel.OrderFloat(rival), kernel.OrderFloat(holder)
				}
				wins, absent := kernel.Bit(rival^flip > holder^flip), nulls != nil && nulls[i]
				if none != nil {
					wins, none[i] = wins|kernel.Bit(none[i]), none[i] && absent
				}
				best[i] ^= (best[i] ^ x) & -int64(wins&^kernel.Bit(absent))
			}
		}
		return nil
	}
}

func nullIf(args []*Expr, env *Env) (*Expr, error) {
	x, err := readLiteralAs(args[0], args[1].Type, env)
	if err != nil {
		return nil, err
	}
	equal, err := comparison(OpEq, x, args[1], env)
	if err != nil {
		return nil, err
	}
	// The result is the first operand as the = operator takes it.
	if t := args[1].Type; isExact(x.Type) && t.Kind() == types.FloatKind {
		x = cast(x, float8Type, castChecked, env)
	} else if x.Type.IsInteger() && t.ID == types.Numeric {
		x, err = asNumeric(x, env)
	}
	return Case(equal, Const(x.Type, types.Null), x), err
}

func countNulls(a []value) (n int) {
	for _, v := range a {
		n += kernel.Bit(v.Null)
	}
	return n
}

func compileOnlyRow(e *Expr, _ *Env) batchFunc {
	return func(out *vector.Vector, args []*vector.Vector, _ int) error {
		nulls := args[0].Nulls()
		for i, count := range args[0].Ints() {
			if count > 1 && (nulls == nil || !nulls[i]) {
				return sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
			}
		}
		out.Alias(e.Type, args[1])
		return nil
	}
}
