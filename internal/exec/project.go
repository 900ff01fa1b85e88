package exec

import (
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func layoutOf(columns []expr.Column) expr.Layout {
	layout := make(expr.Layout, len(columns))
	for i, c := range columns {
		layout[c.ID] = i
	}
	return layout
}

// A projector computes expressions for one worker.
type projector struct {
	from       []int // the input column that is passed through, if there is no evaluator
	evaluators []expr.Evaluator
	out        vector.Batch
}

func (e *executor) newProjector(exprs []*expr.Expr, layout expr.Layout) *projector {
	p := &projector{from: make([]int, len(exprs)), evaluators: make([]expr.Evaluator, len(exprs))}
	p.out.Columns = make([]*vector.Vector, len(exprs))
	for i, x := range exprs {
		if at, ok := layout[x.Column]; ok && x.Op == expr.OpColumn {
			p.from[i] = at
		} else {
			p.evaluators[i] = expr.Compile(x, layout, e.Env)
		}
	}
	return p
}

func (p *projector) project(b *vector.Batch) (_ *vector.Batch, err error) {
	p.out.Len = b.Len
	for i, evaluator := range p.evaluators {
		if evaluator == nil {
			p.out.Columns[i] = b.Columns[p.from[i]]
		} else if p.out.Columns[i], err = evaluator.Eval(b); err != nil {
			return nil, err
		}
	}
	return &p.out, nil
}

func (e *executor) project(exprs []*expr.Expr, input []expr.Column) operator {
	layout := layoutOf(input)
	return func(next push) push {
		p := e.newProjector(exprs, layout)
		return func(b *vector.Batch) error {
			out, err := p.project(b)
			if err != nil {
				return err
			}
			return next(out)
		}
	}
}

// filtered keeps the rows that meet all conditions.
func (e *executor) filtered(s stream, at site, conds []*expr.Expr, input []expr.Column) stream {
	if len(conds) == 0 {
		return s
	}
	cond, layout := expr.And(conds...), layoutOf(input)
	return s.then(at, func(next push) push {
		matcher, selector := expr.CompileCondition(cond, layout, e.Env), new(vector.Selector)
		return func(b *vector.Batch) error {
			rows, err := matcher.Match(b)
			if err != nil || len(rows) == 0 {
				return err
			}
			return next(selector.Keep(b, rows))
		}
	})
}

// keyForm returns x in a form that hashes and sorts as it is held.
func keyForm(x *expr.Expr) *expr.Expr {
	if x.Type.NeedsKey() {
		return expr.SortKey(x)
	}
	return x
}

// A widening is an input's columns followed by computed ones.
type widening struct {
	input []expr.Column
	extra []*expr.Expr
}

// key returns the position of x's comparable form, adding a column if need be.
func (w *widening) key(x *expr.Expr) int {
	if x = keyForm(x); x.Op == expr.OpColumn {
		return plan.Position(w.input, x.Column)
	}
	w.extra = append(w.extra, x)
	return len(w.input) + len(w.extra) - 1
}

func (w *widening) types() []types.Type {
	all := plan.Types(w.input)
	for _, x := range w.extra {
		all = append(all, x.Type)
	}
	return all
}

// openWidened opens the node whose columns w began with.
func (e *executor) openWidened(node plan.Node, w *widening, at site) (stream, error) {
	s, err := e.open(node)
	if len(w.extra) > 0 {
		s = s.then(at, e.project(append(plan.Refs(w.input), w.extra...), w.input))
	}
	return s, err
}

func typesOf(exprs []*expr.Expr) []types.Type {
	out := make([]types.Type, len(exprs))
	for i, x := range exprs {
		out[i] = x.Type
	}
	return out
}
