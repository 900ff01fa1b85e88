package expr

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

var testEnv = &Env{Zone: time.UTC}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func literal(s string) *Expr { return Const(types.Type{}, value{Str: s}) }

func column(t types.Type) *Expr { return Column{Name: "x", Type: t}.Ref() }

func batchOf(v *vector.Vector) *vector.Batch {
	return &vector.Batch{Len: v.Len(), Columns: []*vector.Vector{v}}
}

func TestComparisonLeavesColumnBare(t *testing.T) {
	newYear := must(Operator("+", must(Coerce(literal("1995-01-01"), dateType, Explicit, testEnv)),
		must(Coerce(literal("1 year"), types.Of(types.Interval), Explicit, testEnv)), testEnv))
	for want, operands := range map[string][2]*Expr{
		"x < 24.00":        {column(types.Decimal(15, 2)), intConst(24)},
		"x < 100000":       {column(types.Of(types.Int2)), intConst(100000)},
		"x < '1996-01-01'": {column(dateType), newYear},
	} {
		if got := must(Operator("<", operands[0], operands[1], testEnv)).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestComparisonAcrossScalesCannotOverflow(t *testing.T) {
	whole, fine := types.Decimal(38, 0), types.Decimal(38, 20)
	less := must(Operator("<", column(whole), Const(fine, value{Wide: types.Widen(1)}), testEnv))
	huge := types.Pow10(37)
	b := batchOf(vector.New(whole, value{Wide: huge}, value{Wide: huge.Neg()}, value{}))
	if rows := must(CompileCondition(less, Layout{0: 0}, testEnv).Match(b)); !slices.Equal(rows, []int32{1, 2}) {
		t.Errorf("got rows %v", rows)
	}
}

func TestOverflowUnderNullRaisesNothing(t *testing.T) {
	sum := Compile(must(Operator("+", column(int8Type), intConst(1), testEnv)), Layout{0: 0}, testEnv)
	v := vector.New(int8Type, value{Int: 1}, value{Int: math.MaxInt64})
	if _, err := sum.Eval(batchOf(v)); err == nil || sqlerr.From(err).Code != sqlerr.NumericValueOutOfRange {
		t.Fatalf("got %v, want an overflow", err)
	}
	v.SetNull(1)
	if got := must(sum.Eval(batchOf(v))); got.Value(0).Int != 2 || !got.Value(1).Null {
		t.Errorf("got %v, %v", got.Value(0), got.Value(1))
	}
}

func TestDictionaryEntriesAreComputedOnlyWhenUsed(t *testing.T) {
	dictionary := vector.NewBuffer(textType, nil)
	for _, s := range []string{"1", "no number", "30"} {
		dictionary.AppendString(s)
	}
	dictionary.ServeAsDictionary()
	number := must(Coerce(column(textType), int4Type, Explicit, testEnv))
	evaluator := Compile(number, Layout{0: 0}, testEnv)
	matcher := CompileCondition(must(Operator(">", number, intConst(5), testEnv)), Layout{0: 0}, testEnv)
	want := map[int32]value{-1: types.Null, 0: {Int: 1}, 2: {Int: 30}}
	for _, codes := range [][]int32{{0, 0}, {0, -1, 2}, {2, 0}} {
		var v vector.Vector
		v.SetView(textType, dictionary, codes, true)
		got, rows := must(evaluator.Eval(batchOf(&v))), must(matcher.Match(batchOf(&v)))
		for i, code := range codes {
			if got.Value(i) != want[code] || slices.Contains(rows, int32(i)) != (code == 2) {
				t.Errorf("codes %v, row %d: got %v and rows %v", codes, i, got.Value(i), rows)
			}
		}
	}
}

func TestArithmeticAllocatesNothingPerBatch(t *testing.T) {
	price := column(types.Decimal(15, 2))
	product := must(Operator("*", price, must(Operator("-", intConst(1), price, testEnv)), testEnv))
	evaluator, b := Compile(product, Layout{0: 0}, testEnv), batchOf(vector.New(price.Type, make([]value, vector.BatchSize)...))
	if allocations := testing.AllocsPerRun(10, func() { must(evaluator.Eval(b)) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// FuzzPatterns gives any text to the functions that parse a pattern or template.
// Each must answer, or fail with a SQLSTATE.
func FuzzPatterns(f *testing.F) {
	f.Add("2020-03-04 15:02", `YYYY-MM-DD "at" HH24:MI FMMonth DDth`)
	f.Add("a%c", `%_\%(b|c)`)
	f.Add("%1$-5s %L", "FMS9,990.00MI")
	f.Fuzz(func(t *testing.T, s, pattern string) {
		if types.CheckText(s) != nil || types.CheckText(pattern) != nil {
			return
		}
		try := func(name string, args ...*Expr) {
			if _, err := Eval(must(resolve(name, args, testEnv)), testEnv); err != nil && sqlerr.From(err).Code == sqlerr.InternalError {
				t.Errorf("%s: %v", name, err)
			}
		}
		for _, name := range []string{"~~", "~~*", "~", "similar_to_escape", "to_timestamp", "to_number", "regexp_count", "format"} {
			try(name, textConst(s), textConst(pattern))
		}
		try("regexp_replace", textConst(s), textConst(pattern), textConst(s), textConst("g"))
		try("to_char", Const(timestamptzType, value{}), textConst(pattern))
		try("to_char", Const(types.Decimal(5, 2), value{Int: int64(len(s) - 3)}), textConst(pattern))
	})
}
