package expr

import (
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A branch is an operand that is computed only for the rows that need it.
type branch struct {
	selector  vector.Selector
	evaluator Evaluator
}

func (c compiler) branches(args []*Expr) []branch {
	branches := make([]branch, len(args))
	for i, arg := range args {
		branches[i].evaluator = c.evaluator(arg)
	}
	return branches
}

func (r *branch) eval(b *vector.Batch, rows []int32) (*vector.Vector, error) {
	return r.evaluator.Eval(r.selector.Keep(b, rows))
}

// A logicEvaluator is AND or OR in three-valued logic.
type logicEvaluator struct {
	operands []branch
	decisive int64 // the value of an operand that settles its row
	undecided
	out vector.Vector
}

func (l *logicEvaluator) Eval(b *vector.Batch) (*vector.Vector, error) {
	l.reset(b.Len)
	dst := l.out.ResetInts(Boolean, b.Len)
	var unknown []bool
	for i := 0; i < len(l.operands) && len(l.rows) > 0; i++ {
		v, err := l.operands[i].eval(b, l.rows)
		if err != nil {
			return nil, err
		}
		for j, x := range v.Ints() {
			l.settled[l.rows[j]] = x == l.decisive
		}
		for j, null := range v.Nulls() {
			if null {
				unknown = l.out.WriteNulls()
				l.settled[l.rows[j]], unknown[l.rows[j]] = false, true
			}
		}
		l.dropSettled()
	}
	vector.Fill(dst, l.decisive)
	for _, row := range l.rows {
		dst[row] = 1 - l.decisive
	}
	for row := range unknown {
		unknown[row] = unknown[row] && !l.settled[row]
	}
	return &l.out, nil
}

type caseEvaluator struct {
	typ   types.Type
	whens []filter
	thens []branch // the last is ELSE
	undecided
	out vector.Vector
}

func (c compiler) caseEvaluator(e *Expr) Evaluator {
	var whens, thens []*Expr
	for i := 0; i+1 < len(e.Args); i += 2 {
		whens, thens = append(whens, e.Args[i]), append(thens, e.Args[i+1])
	}
	return &caseEvaluator{typ: e.Type, whens: c.filters(whens), thens: c.branches(append(thens, e.Args[len(e.Args)-1]))}
}

func (c *caseEvaluator) Eval(b *vector.Batch) (_ *vector.Vector, err error) {
	c.reset(b.Len)
	c.out.ResetForScatter(c.typ, b.Len)
	for i := 0; len(c.rows) > 0; i++ {
		rows := c.rows
		if i < len(c.whens) {
			if rows, err = c.whens[i].match(b, rows); err != nil {
				return nil, err
			}
		}
		if len(rows) == 0 {
			continue
		}
		v, err := c.thens[i].eval(b, rows)
		if err != nil || len(rows) == b.Len {
			return v, err
		}
		if c.out.Scatter(v, rows); len(rows) == len(c.rows) {
			break
		}
		c.settle(rows)
	}
	return &c.out, nil
}

type coalesceEvaluator struct {
	typ      types.Type
	operands []branch
	undecided
	out vector.Vector
}

func (c *coalesceEvaluator) Eval(b *vector.Batch) (*vector.Vector, error) {
	c.reset(b.Len)
	c.out.ResetForScatter(c.typ, b.Len)
	for i := range c.operands {
		v, err := c.operands[i].eval(b, c.rows)
		if err != nil {
			return nil, err
		}
		nulls := v.Nulls()
		complete := !vector.AnyNull(nulls)
		if complete && len(c.rows) == b.Len {
			return v, nil
		}
		// Rows that are written again must shed the NULL they were given.
		if c.out.Nulls() != nil {
			clear(c.out.WriteNulls())
		}
		if c.out.Scatter(v, c.rows); complete {
			break
		}
		for j, null := range nulls {
			c.settled[c.rows[j]] = !null
		}
		c.dropSettled()
	}
	return &c.out, nil
}
