package expr

import (
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/vector"
)

// A Matcher filters batches for one worker.
type Matcher interface {
	// Match returns the ascending rows where the condition is true. They are
	// valid until the next call, and not to be written.
	Match(b *vector.Batch) (rows []int32, err error)
}

// CompileCondition prepares e to filter batches with the given layout.
func CompileCondition(e *Expr, layout Layout, env *Env) Matcher {
	return compiler{layout: layout, env: env}.matcher(e)
}

func (c compiler) matcher(e *Expr) Matcher {
	if column, ok := c.codedInput(e); ok {
		return &codedMatcher{codeCache: codeCache{column: c.layout[column]}, plain: c.alone(column).matcher(e)}
	}
	switch {
	case e.Op == OpAnd:
		return &andMatcher{filters: c.filters(e.Conjuncts())}
	case e.Op == OpOr:
		return &orMatcher{filters: c.filters(e.Disjuncts())}
	case e.Op >= OpEq && e.Op <= OpIn:
		return &testMatcher{operands: c.operands(e), test: compileTest(e)}
	case e.Op == OpNot:
		return c.booleanMatcher(e.Args[0], 0)
	}
	return c.booleanMatcher(e, 1)
}

func (c compiler) booleanMatcher(e *Expr, want int64) Matcher {
	pick := func(rows []int32, args []*vector.Vector) []int32 {
		return kernel.SelectRange(rows, args[0].Ints(), want, want)
	}
	return &testMatcher{operands: c.operands(Not(e)), test: test{pick: pick}}
}

type testMatcher struct {
	operands
	test test
	rows []int32
}

func (m *testMatcher) Match(b *vector.Batch) ([]int32, error) {
	args, err := m.eval(b)
	if err != nil {
		return nil, err
	}
	m.rows = vector.Sized(m.rows, b.Len)
	rows := m.test.pick(m.rows, args)
	if m.test.seesNulls {
		return rows, nil
	}
	for _, arg := range args {
		if nulls := arg.Nulls(); nulls != nil {
			rows = dropFlagged(rows, rows, nulls)
		}
	}
	return rows, nil
}

// dropFlagged writes the rows whose flag is clear to dst, which may be rows.
func dropFlagged(dst, rows []int32, flags []bool) []int32 {
	n := 0
	for _, row := range rows {
		dst[n] = row
		n += kernel.Bit(!flags[row])
	}
	return dst[:n]
}

// A filter is a condition that sees only the rows that are still undecided.
type filter struct {
	selector vector.Selector
	matcher  Matcher
	rows     []int32
}

func (c compiler) filters(conditions []*Expr) []filter {
	filters := make([]filter, len(conditions))
	for i, condition := range conditions {
		filters[i].matcher = c.matcher(condition)
	}
	return filters
}

// match returns those of the given rows of b where the condition is true.
func (f *filter) match(b *vector.Batch, rows []int32) ([]int32, error) {
	hits, err := f.matcher.Match(f.selector.Keep(b, rows))
	if err != nil || len(rows) == b.Len {
		return hits, err
	}
	f.rows = vector.Sized(f.rows, len(hits))
	vector.Gather(f.rows, rows, hits)
	return f.rows, nil
}

type andMatcher struct{ filters []filter }

func (m *andMatcher) Match(b *vector.Batch) (rows []int32, err error) {
	rows = vector.Identity(b.Len)
	for i := 0; i < len(m.filters) && len(rows) > 0; i++ {
		if rows, err = m.filters[i].match(b, rows); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// undecided tracks the rows of a batch that no operand has settled yet.
type undecided struct {
	rows    []int32
	settled []bool
	space   []int32
}

func (u *undecided) reset(n int) {
	u.rows, u.settled, u.space = vector.Identity(n), vector.Sized(u.settled, n), vector.Sized(u.space, n)
	clear(u.settled)
}

func (u *undecided) settle(rows []int32) {
	for _, row := range rows {
		u.settled[row] = true
	}
	if len(rows) > 0 {
		u.dropSettled()
	}
}

func (u *undecided) dropSettled() { u.rows = dropFlagged(u.space, u.rows, u.settled) }

type orMatcher struct {
	filters []filter
	undecided
}

func (m *orMatcher) Match(b *vector.Batch) ([]int32, error) {
	m.reset(b.Len)
	for i := 0; i < len(m.filters) && len(m.rows) > 0; i++ {
		hits, err := m.filters[i].match(b, m.rows)
		if err != nil {
			return nil, err
		}
		m.settle(hits)
	}
	return kernel.SelectFlags(m.space, m.settled, true), nil
}
