package expr

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// plainTwin returns e for one row, with no batch loop and nothing remembered.
func plainTwin(e *Expr, env *Env, a []value) (value, error) {
	switch {
	case e.Op == OpCast && !a[0].Null:
		return converter(e.Args[0].Type, e.Type, e.Variant, env)(a[0])
	case e.Op == OpCast, countNulls(a) > 0 && !e.function().takesNulls:
		return types.Null, nil
	}
	return e.function().row(&call{Expr: e, env: env, out: new(vector.Vector)}, a)
}

// checkTwin gives each batch to the arguments of e that are columns, turned by one more row for each.
func checkTwin(t *testing.T, e *Expr, env *Env, batches ...[]value) {
	t.Helper()
	run, out := compiler{env: env}.batchFunc(e), new(vector.Vector)
	for _, batch := range batches {
		args := make([]*vector.Vector, len(e.Args))
		for j, arg := range e.Args {
			values := make([]value, len(batch))
			for i := range values {
				if values[i] = batch[(i+j)%len(batch)]; arg.Op == OpConst {
					values[i] = arg.Value
				}
			}
			args[j] = vector.New(arg.Type, values...)
		}
		err, failed := run(out, args, len(batch)), false
		for i := range batch {
			a := make([]value, len(args))
			for j, arg := range args {
				a[j] = arg.Value(i)
			}
			want, wantErr := plainTwin(e, env, a)
			if failed = failed || wantErr != nil; err == nil && wantErr == nil && !identical(out.Value(i), want) {
				t.Fatalf("%s of %v in %s: got %v, want %v", e, a, env.Zone, out.Value(i), want)
			}
		}
		if failed != (err != nil) {
			t.Fatalf("%s in %s, from %v: got the error %v", e, env.Zone, batch[0], err)
		}
	}
}

func identical(a, b value) bool {
	same := math.Float64bits(a.Float) == math.Float64bits(b.Float) || math.IsNaN(a.Float) && math.IsNaN(b.Float)
	a.Float, b.Float = 0, 0
	return same && a == b
}

// momentBatches has moments from all ages, those around changes of the clocks, and the extremes.
func momentBatches(t types.Type, zone *time.Location) [][]value {
	random := rand.New(rand.NewPCG(1, 2))
	unit, infinity := int64(1), int64(types.TimestampInfinity)
	if t == dateType {
		unit, infinity = types.Day, types.DateInfinity
	}
	anytime, changes := []value{types.Null, {}}, []value{types.Null}
	for range 400 {
		anytime = append(anytime, value{Int: (firstOrdinaryDay*types.Day + random.Int64N(3e6*types.Day)) / unit})
	}
	for _, year := range []int{1880, 1968, 2011, 2018, 2100} {
		at := time.Date(year, 1, 1, 0, 0, 0, 0, zone)
		for range 3 {
			if _, end := at.ZoneBounds(); !end.IsZero() {
				at = end
			}
			for _, away := range []int64{0, 1, types.Hour / 2, types.Hour, 5 * types.Hour, 14 * types.Hour, types.Day, 3 * types.Day} {
				changes = append(changes, value{Int: (at.UnixMicro() - away) / unit}, value{Int: (at.UnixMicro() + away) / unit})
			}
		}
	}
	return [][]value{changes, anytime, changes, {{Int: infinity}, {}}, {{Int: types.MinDate * types.Day / unit}, {}}, {{Int: firstOrdinaryDay * types.Day / unit}}}
}

func TestTimeLoopsAgreeWithRowFunctions(t *testing.T) {
	units := strings.Fields(`microsecond ms second minute hour day week month quarter year decade century millennium
		dow isodow doy isoyear epoch julian timezone fortnight`)
	for _, name := range []string{"UTC", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia", "Asia/Kathmandu"} {
		env := &Env{Zone: must(types.LoadZone(name))}
		for _, typ := range []types.Type{dateType, timestampType, timestamptzType} {
			x, batches := column(typ), momentBatches(typ, env.Zone)
			check := func(e *Expr, err error) { checkTwin(t, must(e, err), env, batches...) }
			for _, to := range []types.Type{dateType, timestampType, timestamptzType} {
				if to != typ {
					check(Coerce(x, to, Explicit, env))
				}
			}
			check(Operator("-", x, x, env))
			for _, unit := range units {
				check(Call("extract", []*Expr{textConst(unit), x}, env))
				check(Call("date_part", []*Expr{textConst(unit), x}, env))
				if typ != dateType {
					check(Call("date_trunc", []*Expr{textConst(unit), x}, env))
				}
			}
			if typ == dateType {
				continue
			}
			check(Call("timezone", []*Expr{textConst(name), x}, testEnv))
			for _, template := range []string{"YYYY-MM-DD Day IW BC", "DD HH24", "OF"} {
				check(Call("to_char", []*Expr{x, textConst(template)}, env))
			}
			for _, length := range []string{"0", "7 minutes", "1 day", "-2 days 3 hours", "1 month", "2000000 days"} {
				step := must(Coerce(literal(length), types.Of(types.Interval), Explicit, env))
				check(Operator("+", x, step, env))
				check(Operator("-", x, step, env))
				check(Call("date_bin", []*Expr{step, x, Const(typ, value{Int: -12345})}, env))
			}
		}
	}
}

func TestIntervalLoopsAgreeWithRowFunctions(t *testing.T) {
	x := column(types.Of(types.Interval))
	for _, s := range []types.Span{{}, {Days: -3, Micros: 5}, {Days: 1e6, Micros: 1<<58 + 1}, {Months: 13}, {Days: math.MaxInt32}, {Micros: math.MaxInt64}} {
		for _, e := range []*Expr{SortKey(x), must(Call("extract", []*Expr{textConst("epoch"), x}, testEnv)), must(Call("date_part", []*Expr{textConst("epoch"), x}, testEnv))} {
			checkTwin(t, e, testEnv, []value{must(s.Value()), types.Null, must(s.Neg().Value())})
		}
	}
}

// numberBatches has each value beside NULL and beside each other.
func numberBatches(values ...value) (batches [][]value) {
	for _, a := range values {
		for _, b := range values {
			batches = append(batches, []value{a, b}, []value{a, types.Null, types.Null, types.Null, b})
		}
	}
	return batches
}

func TestNumberLoopsAgreeWithRowFunctions(t *testing.T) {
	var floats []value
	for _, f := range []float64{0, 0.5, 1.5, 32767.5, 32768.5, 2147483647.4, 1 << 63, math.Inf(1), math.NaN()} {
		floats = append(floats, value{Float: f}, value{Float: -f})
	}
	for _, typ := range []types.Type{types.Of(types.Int2), int4Type, int8Type, types.Decimal(7, 2), types.Decimal(18, 9), float8Type} {
		lo, hi := typ.Range()
		x, batches := column(typ), numberBatches(value{}, value{Int: 3}, value{Int: -50}, value{Int: 149}, value{Int: lo}, value{Int: hi})
		if typ == float8Type {
			batches = numberBatches(floats...)
		}
		check := func(e *Expr, err error) { checkTwin(t, must(e, err), testEnv, batches...) }
		for _, to := range []types.Type{types.Of(types.Int2), int4Type, int8Type, types.Decimal(6, 1), types.Decimal(30, 0)} {
			if to != typ {
				check(Coerce(x, to, Explicit, testEnv))
			}
		}
		check(resolve("-", []*Expr{x}, testEnv))
		check(Call("least", []*Expr{x, x, x}, testEnv))
		check(Call("greatest", []*Expr{x, x}, testEnv))
		switch {
		case typ == float8Type:
			check(Call("sqrt", []*Expr{x}, testEnv))
			check(Call("ln", []*Expr{x}, testEnv))
		case typ.IsInteger():
			check(Operator("#", x, x, testEnv))
			check(Operator("<<", x, intConst(13), testEnv))
			check(resolve("~", []*Expr{x}, testEnv))
		}
	}
}

func TestEveryByteChangesCaseAsItWouldAlone(t *testing.T) {
	for _, first := range []byte{'A', 'a'} {
		for c := range 256 {
			got, want := flipLetters([]byte{0xff, byte(c), 0x7f, byte(c), 0, 'm', 'M', byte(c), byte(c)}, first), byte(c)
			if want >= first && want < first+26 {
				want ^= 0x20
			}
			if got[1] != want || got[3] != want || got[7] != want || got[8] != want || got[5] != got[6] {
				t.Errorf("%#x from %c: got %q", c, first, got)
			}
		}
	}
}
