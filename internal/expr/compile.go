package expr

import (
	"errors"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Layout says where each column is in a batch.
type Layout map[ColumnID]int

// An Evaluator computes an expression for one worker.
type Evaluator interface {
	// Eval returns a value for each row of b. The result is valid until the next
	// call, while b does not change, and may be one of b's own vectors.
	Eval(b *vector.Batch) (*vector.Vector, error)
}

// Compile prepares e to run on batches with the given layout.
func Compile(e *Expr, layout Layout, env *Env) Evaluator {
	return compiler{layout: layout, env: env}.evaluator(e)
}

// Eval computes an expression that has no columns.
func Eval(e *Expr, env *Env) (types.Value, error) {
	if e.Op == OpConst {
		return e.Value, nil
	}
	if e.IsParameter() && env != nil && env.Arguments != nil {
		return env.Arguments[e.Args[0].Value.Int-1], nil
	}
	v, err := Compile(e, nil, env).Eval(&vector.Batch{Len: 1})
	if err != nil {
		return types.Null, err
	}
	return vector.Detach(v.Value(0)), nil
}

type compiler struct {
	layout Layout
	env    *Env
	// decoded is set below a node that already works once for each code.
	decoded bool
}

func (c compiler) evaluator(e *Expr) Evaluator {
	if column, ok := c.codedInput(e); ok {
		return &codedEvaluator{codeCache: codeCache{column: c.layout[column]}, typ: e.Type, plain: c.alone(column).evaluator(e)}
	}
	switch e.Op {
	case OpColumn:
		if at, ok := c.layout[e.Column]; ok {
			return columnEvaluator(at)
		}
		return unavailable{e}
	case OpSubquery:
		return unavailable{e}
	case OpConst:
		return &constEvaluator{e: e}
	case OpAnd, OpOr:
		return &logicEvaluator{operands: c.branches(e.Args), decisive: types.BoolValue(e.Op == OpOr).Int}
	case OpCase:
		return c.caseEvaluator(e)
	case OpCoalesce:
		return &coalesceEvaluator{typ: e.Type, operands: c.branches(e.Args)}
	}
	return &callEvaluator{operands: c.operands(e), run: c.batchFunc(e), position: e.Position}
}

func (c compiler) batchFunc(e *Expr) batchFunc {
	switch e.Op {
	case OpCast:
		return compileCast(e, c.env)
	case OpNot:
		return negateBooleans
	case OpCall:
		f := e.function()
		if f.vectorize != nil {
			if run := f.vectorize(e, c.env); run != nil {
				return run
			}
		}
		return byRow(e, c.env, f.row, f.takesNulls)
	}
	return compileTest(e).values()
}

type columnEvaluator int

func (at columnEvaluator) Eval(b *vector.Batch) (*vector.Vector, error) { return b.Columns[at], nil }

// unavailable reports what a correct plan never asks for.
type unavailable struct{ e *Expr }

func (u unavailable) Eval(*vector.Batch) (*vector.Vector, error) {
	return nil, sqlerr.New(sqlerr.InternalError, "%s is not available where it is used", u.e)
}

type constEvaluator struct {
	e   *Expr
	out vector.Vector
}

func (c *constEvaluator) Eval(b *vector.Batch) (*vector.Vector, error) {
	if c.out.Len() != b.Len || b.Len == 0 {
		c.out.SetConst(c.e.Type, c.e.Value, b.Len)
	}
	return &c.out, nil
}

// operands computes all the arguments of a node.
type operands struct {
	evaluators []Evaluator
	vectors    []*vector.Vector
}

func (c compiler) operands(e *Expr) operands {
	args := e.Args
	if e.Op == OpIn {
		args = args[:1] // the rest are in the test's set
	}
	o := operands{evaluators: make([]Evaluator, len(args)), vectors: make([]*vector.Vector, len(args))}
	for i, arg := range args {
		o.evaluators[i] = c.evaluator(arg)
	}
	return o
}

func (o *operands) eval(b *vector.Batch) (_ []*vector.Vector, err error) {
	for i, evaluator := range o.evaluators {
		if o.vectors[i], err = evaluator.Eval(b); err != nil {
			return nil, err
		}
	}
	return o.vectors, nil
}

// A batchFunc computes n rows of out from its arguments, NULLs included.
type batchFunc func(out *vector.Vector, args []*vector.Vector, n int) error

// A fastFunc computes a strict function without regard to NULLs, or declines a
// batch that holds a value it cannot handle.
type fastFunc func(out *vector.Vector, args []*vector.Vector, n int) bool

// orElse leaves the batches that fast declines to slow.
func (fast fastFunc) orElse(slow batchFunc) batchFunc {
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		if !fast(out, args, n) {
			return slow(out, args, n)
		}
		inheritNulls(out, args)
		return nil
	}
}

// orByRow leaves the batches that fast declines to the row function of e.
func (fast fastFunc) orByRow(e *Expr, env *Env) batchFunc {
	return fast.orElse(byRow(e, env, e.function().row, false))
}

func inheritNulls(out *vector.Vector, args []*vector.Vector) {
	for _, arg := range args {
		out.AddNulls(arg.Nulls())
	}
}

type callEvaluator struct {
	operands
	run      batchFunc
	position int
	out      vector.Vector
}

func (c *callEvaluator) Eval(b *vector.Batch) (*vector.Vector, error) {
	args, err := c.eval(b)
	if err != nil {
		return nil, err
	}
	if err := c.run(&c.out, args, b.Len); err != nil {
		if known := (*sqlerr.Error)(nil); errors.As(err, &known) {
			return nil, known.At(c.position - 1)
		}
		return nil, err
	}
	return &c.out, nil
}

func negateBooleans(out *vector.Vector, args []*vector.Vector, n int) error {
	dst := out.ResetInts(Boolean, n)
	for i, x := range args[0].Ints() {
		dst[i] = x ^ 1
	}
	inheritNulls(out, args)
	return nil
}
