package expr

import (
	"math"
	"testing"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func TestBatchLoopsAgreeWithRowFunctions(t *testing.T) {
	check := func(e *Expr, values ...value) {
		t.Helper()
		for _, v := range values {
			args := []*vector.Vector{vector.New(e.Args[0].Type, v, types.Null)}
			for _, arg := range e.Args[1:] {
				args = append(args, vector.New(arg.Type, arg.Value, arg.Value))
			}
			var want vector.Vector
			wantErr := byRow(e, testEnv, e.function().row, false)(&want, args, 2)
			got, err := Compile(e, Layout{0: 0}, testEnv).Eval(batchOf(args[0]))
			if (err == nil) != (wantErr == nil) || err == nil && (got.Value(0) != want.Value(0) || !got.Value(1).Null) {
				t.Errorf("%s of %v: got %v, %v; want %v, %v", e, v, got, err, want.Value(0), wantErr)
			}
		}
	}
	var decimals []value
	for _, x := range []int64{0, 1, 49, 50, 499, 500, 999, 1000, 1001, 2500, 1e18 - 1, 1e18 - 500, 1e18 - 1000} {
		decimals = append(decimals, value{Int: x}, value{Int: -x})
	}
	for _, name := range []string{"round", "trunc", "floor", "ceiling", "abs"} {
		check(must(Call(name, []*Expr{column(types.Decimal(18, 3))}, testEnv)), decimals...)
		check(must(Call(name, []*Expr{column(float8Type)}, testEnv)), value{Float: 2.5}, value{Float: -3.5})
	}
	for _, places := range []int64{-1, 0, 1, 3, 5} {
		check(must(Call("round", []*Expr{column(types.Decimal(18, 3)), intConst(places)}, testEnv)), decimals...)
	}
	check(must(Call("abs", []*Expr{column(int4Type)}, testEnv)), value{Int: -7}, value{Int: math.MinInt32})
	check(must(Call("abs", []*Expr{column(int8Type)}, testEnv)), value{Int: -7}, value{Int: math.MinInt64})
	check(must(Operator("-", column(dateType), Const(dateType, value{Int: 9}), testEnv)), value{Int: 2}, value{Int: types.DateInfinity})
}

func TestIntegersCastToText(t *testing.T) {
	e := must(Coerce(column(int8Type), textType, Explicit, testEnv))
	got := must(Compile(e, Layout{0: 0}, testEnv).Eval(batchOf(vector.New(int8Type, value{Int: math.MinInt64}, types.Null, value{}))))
	if got.Value(0).Str != "-9223372036854775808" || !got.Value(1).Null || got.Value(2).Str != "0" {
		t.Errorf("got %q", got.Strings())
	}
}
