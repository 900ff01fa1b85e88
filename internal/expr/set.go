package expr

import (
	"slices"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A SetIterator makes the rows of a set function for one worker.
type SetIterator interface {
	// Start begins the rows for one call. It copies what it needs of args.
	Start(args []types.Value) error
	// Next writes rows at, at+1… of outs, which were Reset, up to their Len, and
	// returns how many. Fewer than there was room for means the end.
	Next(outs []*vector.Vector, at int) (int, error)
}

// A setFunc starts a call whose arguments outlive it.
type setFunc func(c *call, a []value) (nextFunc, error)

// A nextFunc is the Next of one call.
type nextFunc func(outs []*vector.Vector, at int) (int, error)

// IsSetFunction reports whether name is a function that returns rows.
func IsSetFunction(name string) bool {
	return slices.ContainsFunc(functions().byName[name], func(f *function) bool { return f.set != nil })
}

// ResolveSet resolves a set function, and names the columns that it makes.
func ResolveSet(name string, args []*Expr, env *Env) (call *Expr, outs []Column, err error) {
	if call, err = resolve(name, args, env); err != nil {
		return nil, nil, err
	}
	if outs = slices.Clone(call.function().outs); outs == nil {
		outs = []Column{{Name: name, Type: call.Type}}
	}
	return call, outs, nil
}

// NewSetIterator returns an iterator for a call that ResolveSet made.
func NewSetIterator(e *Expr, env *Env) SetIterator {
	return &setIterator{call: call{Expr: e, env: env}}
}

type setIterator struct {
	call call
	args []value
	next nextFunc
}

func (s *setIterator) Start(args []types.Value) (err error) {
	s.args, s.next = s.args[:0], nil
	for _, arg := range args {
		s.args = append(s.args, vector.Detach(arg))
	}
	if f := s.call.function(); f.takesNulls || countNulls(args) == 0 {
		s.next, err = f.set(&s.call, s.args)
	}
	return err
}

func (s *setIterator) Next(outs []*vector.Vector, at int) (int, error) {
	if s.next == nil {
		return 0, nil
	}
	return s.next(outs, at)
}

func (r *registry) defineSet(signature string, set setFunc, outs ...Column) *function {
	f := r.define(signature, nil)
	f.set, f.outs = set, outs
	return f
}

// listed makes a set function from one that lists all its values, row by row.
func listed(list func(c *call, a []value) ([]value, error)) setFunc {
	return func(c *call, a []value) (nextFunc, error) {
		values, err := list(c, a)
		return func(outs []*vector.Vector, at int) (int, error) {
			n := min(outs[0].Len()-at, len(values)/len(outs))
			for i, v := range values[:n*len(outs)] {
				out := outs[i%len(outs)]
				v.Str = out.Keep(memory.Bytes(v.Str))
				out.Set(at+i/len(outs), v)
			}
			values = values[n*len(outs):]
			return n, nil
		}, err
	}
}

func (r *registry) addSets() {
	for _, t := range []string{"int4", "int8"} {
		r.withDefaults("generate_series("+t+","+t+") "+t, intConst(1))
		r.defineSet("generate_series("+t+","+t+","+t+") "+t, integerSeries)
	}
	r.withDefaults("generate_series(numeric,numeric) numeric", intConst(1))
	r.defineSet("generate_series(numeric,numeric,numeric) numeric", numericSeries).typed(func(args []*Expr) types.Type {
		return numericType(types.MaxPrecision, int(max(args[0].Type.Scale, args[2].Type.Scale)), args[0].Type.Loose || args[2].Type.Loose)
	})
	r.defineSet("generate_series(timestamp,timestamp,interval) timestamp", timestampSeries)
	r.defineSet("generate_series(timestamptz,timestamptz,interval) timestamptz", timestampSeries)
	r.defineSet("generate_series(timestamptz,timestamptz,interval,text) timestamptz", timestampSeries)
	r.defineSet("unnest(T[]) T", listed(func(c *call, a []value) ([]value, error) { return c.elements(0, a), nil }))
	r.defineSet("generate_subscripts(T[],int4) int4", func(c *call, a []value) (nextFunc, error) {
		if a[1].Int != 1 {
			return nil, nil
		}
		lower := c.argType(0).LowerBound()
		return integerSeries(c, []value{{Int: lower}, {Int: lower + int64(len(c.elements(0, a))) - 1}, {Int: 1}})
	})
}

func zeroStep() error { return sqlerr.New(sqlerr.InvalidParameterValue, "step size cannot equal zero") }

func integerSeries(_ *call, a []value) (nextFunc, error) {
	x, stop, step := a[0].Int, a[1].Int, a[2].Int
	var steps uint64 // after x
	switch {
	case step == 0:
		return nil, zeroStep()
	case step > 0 && x <= stop:
		steps = uint64(stop-x) / uint64(step)
	case step < 0 && x >= stop:
		steps = uint64(x-stop) / uint64(-step)
	default:
		return nil, nil
	}
	done := false
	return func(outs []*vector.Vector, at int) (int, error) {
		dst := outs[0].Ints()[at:]
		if done {
			return 0, nil
		}
		if done = steps < uint64(len(dst)); done {
			dst = dst[:steps+1]
		}
		first := x
		for i := range dst {
			dst[i] = first + int64(i)*step
		}
		x, steps = x+int64(len(dst))*step, steps-uint64(len(dst))
		return len(dst), nil
	}, nil
}

// series makes values from x on, until one is past the end.
func series(x value, past func(value) bool, advance conversion) nextFunc {
	return func(outs []*vector.Vector, at int) (n int, err error) {
		for ; at+n < outs[0].Len() && err == nil && !past(x); n++ {
			outs[0].Set(at+n, x)
			x, err = advance(x)
		}
		return n, err
	}
}

func numericSeries(c *call, a []value) (nextFunc, error) {
	fine := numericType(types.MaxPrecision, int(max(c.Type.Scale, c.argType(1).Scale)), false)
	for i, t := range []types.Type{c.Type, fine, c.Type} {
		var err error
		if a[i], err = castNumber(c.argType(i), t, a[i], castChecked); err != nil {
			return nil, err
		}
	}
	stop, step := a[1].Wide, a[2].Wide
	if step.Sign() == 0 {
		return nil, zeroStep()
	}
	past := func(x value) bool {
		shifted, ok := x.Wide.Shift(int(fine.Scale - c.Type.Scale))
		return !ok || shifted.Cmp(stop) == step.Sign()
	}
	return series(a[0], past, func(x value) (value, error) {
		sum, ok := x.Wide.Add(step)
		return exact(c.Type, sum, ok)
	}), nil
}

func timestampSeries(c *call, a []value) (nextFunc, error) {
	step := types.SpanOf(a[2])
	sign := step.Length().Sign()
	if sign == 0 {
		return nil, zeroStep()
	}
	zone, err := c.zoneGivenAt(3, a)
	past := func(x value) bool { return types.Compare(c.Type, x, a[1]) == sign }
	return series(a[0], past, func(x value) (value, error) { return checked(step.AddTo(x.Int, zone)) }), err
}
