package exec

import (
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

// A prober streams one worker's rows past a Joinable.
type prober struct {
	*joinRun
	joinable join.Joinable
	matcher  join.Matcher
	residual expr.Matcher   // nil if there is none
	test     expr.Evaluator // of a mark join; nil if there is none
	next     push
	courtesy parallel.Courtesy

	keys     vector.Batch
	pairs    vector.Batch
	gathered []*vector.Vector
	selector vector.Selector

	left, right, rows []int32
	matched, unknown  []bool        // for each row of the probing batch
	flags             *carriedFlags // nil unless they last from one table to the next
	first             int64         // the batch's place in flags
	mark              vector.Vector
}

func (j *joinRun) newProber(joinable join.Joinable, layout expr.Layout, next push) push {
	n := j.node
	p := &prober{joinRun: j, joinable: joinable, matcher: joinable.NewMatcher(), next: next}
	asked, residual := j.askingOf(joinable)
	p.keys.Columns = make([]*vector.Vector, len(asked))
	p.gathered = vector.NewBatch(len(j.build.input)).Columns
	if len(residual) > 0 {
		p.residual = expr.CompileCondition(expr.And(residual...), layout, j.Env)
	}
	if n.Test != nil {
		p.test = expr.Compile(n.Test, layout, j.Env)
	}
	if j.part != nil {
		p.flags = j.part.flags
	}
	step := p.emitPairs
	switch {
	case n.Kind.KeepsRight():
	case j.build.isLeft:
		step = p.markBuilt
	default:
		step = p.emitProbeRows
	}
	var own vector.Batch
	return func(b *vector.Batch) error {
		p.keys.Len = b.Len
		for i, column := range asked {
			p.keys.Columns[i] = b.Columns[column]
		}
		p.matcher.Probe(&p.keys)
		if p.flags != nil {
			p.first = b.Columns[len(b.Columns)-1].Value(0).Int
		}
		own.Len, own.Columns = b.Len, b.Columns[:len(j.probe.input)]
		return step(&own)
	}
}

// combine puts probing rows beside views of the built rows that they pair with.
func (p *prober) combine(probing *vector.Batch, right []int32, padded bool) *vector.Batch {
	for i, v := range p.gathered {
		v.SetView(p.build.input[i].Type, p.joinable.Column(i), right, padded)
	}
	first, second := probing.Columns, p.gathered
	if p.build.isLeft {
		first, second = second, first
	}
	p.pairs.Len, p.pairs.Columns = len(right), append(append(p.pairs.Columns[:0], first...), second...)
	return &p.pairs
}

func (p *prober) pair(b *vector.Batch, left, right []int32) *vector.Batch {
	if p.joinable.Unique() {
		return p.combine(p.selector.Keep(b, left), right, false)
	}
	return p.combine(p.selector.Select(b, left), right, false)
}

// nextPairs returns more pairs that meet the residual; none at the end. With
// settled, it needs only one for each row.
func (p *prober) nextPairs(b *vector.Batch, settled []bool) (left, right []int32, err error) {
	for {
		if settled == nil {
			left, right = p.matcher.Next()
		} else {
			left, right = p.matcher.NextUnsettled(settled)
		}
		if len(left) == 0 {
			return nil, nil, p.matcher.Err()
		}
		if !p.joinable.Unique() {
			// One batch may have so many pairs that it must be possible to stop within it.
			if err := p.pause(&p.courtesy); err != nil {
				return nil, nil, err
			}
		}
		if p.residual == nil {
			return left, right, nil
		}
		passed, err := p.residual.Match(p.pair(b, left, right))
		if err != nil {
			return nil, nil, err
		}
		if len(passed) > 0 {
			p.left, p.right = vector.Sized(p.left, len(passed)), vector.Sized(p.right, len(passed))
			vector.Gather(p.left, left, passed)
			vector.Gather(p.right, right, passed)
			return p.left, p.right, nil
		}
	}
}

func cleared(flags []bool, n int) []bool {
	flags = vector.Sized(flags, n)
	clear(flags)
	return flags
}

func (p *prober) beginFlags(n int) {
	if p.flags == nil {
		p.matched, p.unknown = cleared(p.matched, n), cleared(p.unknown, n)
	} else {
		p.matched, p.unknown = p.flags.matched[p.first:][:n], p.flags.unknown[p.first:][:n]
	}
}

// flagsAreFinal reports whether the batch has met all the rows that it might match.
func (p *prober) flagsAreFinal() bool { return p.flags == nil || p.flags.final }

func (p *prober) unmatchedPairs(left, right []int32) (keptLeft, keptRight []int32) {
	p.left, p.right = vector.Sized(p.left, len(left)), vector.Sized(p.right, len(left))
	n := 0
	for j, i := range left {
		p.left[n], p.right[n] = i, right[j]
		n += kernel.Bit(!p.matched[i])
	}
	return p.left[:n], p.right[:n]
}

func setFlags(flags []bool, rows []int32) {
	for _, row := range rows {
		flags[row] = true
	}
}

// emitPairs serves inner and outer joins.
func (p *prober) emitPairs(b *vector.Batch) error {
	pads := p.probe.preserved
	notes := pads || p.flags != nil
	if notes {
		p.beginFlags(b.Len)
	}
	for {
		left, right, err := p.nextPairs(b, nil)
		if err != nil {
			return err
		}
		if len(left) == 0 {
			break
		}
		if p.build.preserved {
			p.matcher.Mark(right)
		}
		if p.flags == nil && pads && p.joinable.Unique() {
			return p.emitAligned(b, left, right)
		}
		if p.flags != nil && p.node.Nearest {
			if left, right = p.unmatchedPairs(left, right); len(left) == 0 {
				continue
			}
		}
		if notes {
			setFlags(p.matched, left)
		}
		if err := p.next(p.pair(b, left, right)); err != nil {
			return err
		}
	}
	if !pads || !p.flagsAreFinal() {
		return nil
	}
	unmatched := p.selectRows(false)
	if len(unmatched) == 0 {
		return nil
	}
	p.right = vector.Sized(p.right, len(unmatched))
	vector.Fill(p.right, -1)
	return p.next(p.combine(p.selector.Keep(b, unmatched), p.right, true))
}

// emitAligned passes on each probing row once, given all its pairs at once.
func (p *prober) emitAligned(b *vector.Batch, left, right []int32) error {
	if len(left) == b.Len {
		return p.next(p.combine(b, right, false))
	}
	p.rows = vector.Sized(p.rows, b.Len)
	vector.Fill(p.rows, -1)
	for j, i := range left {
		p.rows[i] = right[j]
	}
	return p.next(p.combine(b, p.rows, true))
}

func (p *prober) selectRows(matched bool) []int32 {
	p.rows = vector.Sized(p.rows, len(p.matched))
	return kernel.SelectFlags(p.rows, p.matched, matched)
}

// markBuilt serves semi, anti and mark joins that built their left side.
func (p *prober) markBuilt(b *vector.Batch) error {
	var settled []bool
	if len(p.node.Conds) == 0 {
		// Marking each key's first row is enough: remainder spreads it to the rest.
		p.matched = cleared(p.matched, b.Len)
		settled = p.matched
	}
	for {
		left, right, err := p.nextPairs(b, settled)
		if err != nil || len(left) == 0 {
			return err
		}
		if p.matcher.Mark(right); settled != nil {
			setFlags(settled, left)
		}
	}
}

// emitProbeRows serves semi, anti and mark joins that built their right side.
func (p *prober) emitProbeRows(b *vector.Batch) error {
	kind := p.node.Kind
	p.beginFlags(b.Len)
	for {
		left, right, err := p.nextPairs(b, p.matched)
		if err != nil {
			return err
		}
		if len(left) == 0 {
			break
		}
		if kind == plan.SemiJoin && p.flags == nil && p.joinable.Unique() {
			return p.next(p.selector.Keep(b, left))
		}
		if p.test == nil {
			setFlags(p.matched, left)
		} else if err := p.testPairs(b, left, right); err != nil {
			return err
		}
	}
	if !p.flagsAreFinal() {
		return nil
	}
	if kind == plan.MarkJoin {
		return p.next(p.marked(b))
	}
	if rows := p.selectRows(kind == plan.SemiJoin); len(rows) > 0 {
		return p.next(p.selector.Keep(b, rows))
	}
	return nil
}

func (p *prober) testPairs(b *vector.Batch, left, right []int32) error {
	results, err := p.test.Eval(p.pair(b, left, right))
	if err != nil {
		return err
	}
	values, nulls := results.Ints(), results.Nulls()
	for j, i := range left {
		if nulls != nil && nulls[j] {
			p.unknown[i] = true
		} else if values[j] != 0 {
			p.matched[i] = true
		}
	}
	return nil
}

func (p *prober) marked(b *vector.Batch) *vector.Batch {
	if p.node.NullAware && (p.part != nil || p.joinable.Len() > 0) {
		if copy(p.unknown, p.keys.Columns[0].Nulls()); p.part != nil && p.part.nullKey || p.joinable.Column(p.build.keys[0]).HasNulls() {
			vector.Fill(p.unknown, true)
		}
	}
	values := p.mark.ResetInts(expr.Boolean, b.Len)
	for i, matched := range p.matched {
		values[i] = int64(kernel.Bit(matched))
		p.unknown[i] = p.unknown[i] && !matched
	}
	if vector.AnyNull(p.unknown) {
		p.mark.AddNulls(p.unknown)
	}
	p.pairs.Len, p.pairs.Columns = b.Len, append(append(p.pairs.Columns[:0], b.Columns...), &p.mark)
	return &p.pairs
}
