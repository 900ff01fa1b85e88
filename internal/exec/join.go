package exec

import (
	"fmt"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

// A joinSide is one input of a join, with its computed keys as extra columns.
type joinSide struct {
	node plan.Node
	widening
	keys   []int
	isLeft bool
	// preserved says that rows with no match still give output.
	preserved bool
}

// A joinRun is one run of a join. Which side is built may be decided as it runs.
type joinRun struct {
	*executor
	node         *plan.Join
	at           site
	build, probe *joinSide
}

func (e *executor) openJoin(n *plan.Join, at site) (stream, error) {
	left := &joinSide{node: n.Left, isLeft: true, preserved: n.Kind.PadsRight() || n.Kind == plan.AntiJoin || n.Kind == plan.MarkJoin}
	right := &joinSide{node: n.Right, preserved: n.Kind.PadsLeft()}
	left.input, right.input = n.Left.Columns(), n.Right.Columns()
	for _, key := range n.Keys {
		left.keys, right.keys = append(left.keys, left.key(key.Left)), append(right.keys, right.key(key.Right))
	}
	j := &joinRun{executor: e, node: n, at: at, build: right, probe: left}
	if n.Strategy == plan.BuildLeft || n.Strategy == plan.Symmetric && n.Left.Info().EstimatedRows < n.Right.Info().EstimatedRows {
		j.swap()
	}
	switch n.Strategy {
	case plan.Symmetric:
		return j.race()
	case plan.Index:
		return j.probeIndex(n.Right.(*plan.Scan))
	}
	built, err := j.buildOnce()
	if err != nil {
		return nil, err
	}
	return j.probeWith(built, j.openProbe)
}

func (j *joinRun) probeIndex(scan *plan.Scan) (stream, error) {
	indexed, err := join.OpenIndex(j.Tables(scan.Table.ID), j.node.Index, scan.Fields)
	if err != nil {
		return nil, err
	}
	j.at.stats.setNote(indexed.Describe)
	s, err := j.openProbe()
	return j.probing(s, indexed), err
}

func (j *joinRun) probing(s stream, joinable join.Joinable) stream {
	layout := layoutOf(slices.Concat(j.node.Left.Columns(), j.node.Right.Columns()))
	return s.then(j.at, func(next push) push { return j.newProber(joinable, layout, next) })
}

func (j *joinRun) swap() { j.build, j.probe = j.probe, j.build }

func (j *joinRun) openProbe() (stream, error) {
	return j.openWidened(j.probe.node, &j.probe.widening, j.at)
}

// buildOnce builds the table, or reuses that of an earlier round of a recursion.
func (j *joinRun) buildOnce() (*join.Built, error) {
	if built, ok := j.builds[j.node]; ok {
		return built, nil
	}
	lasting, owner := j.outer != nil && !plan.Iterates(j.build.node), *j
	if lasting {
		owner.executor, owner.at.memory = j.outer, j.outer.Memory.Child()
	}
	s, err := owner.openWidened(j.build.node, &j.build.widening, owner.at)
	if err != nil {
		return nil, err
	}
	rows, err := owner.collect(s, j.build.types(), owner.at)
	if err != nil {
		return nil, err
	}
	built := owner.index(rows)
	if lasting {
		j.builds[j.node] = built
	}
	return built, j.check()
}

func (j *joinRun) index(rows *vector.Rows) *join.Built {
	defer j.at.stats.timeSerial()()
	n := j.node
	options := join.Options{
		Existence: !n.Kind.KeepsRight() && !j.build.isLeft && len(n.Conds) == 0 && n.Test == nil,
		Memory:    j.at.memory,
		Threads:   j.threads,
	}
	for i, key := range n.Keys {
		options.Keys = append(options.Keys, join.Key{Column: j.build.keys[i], NullsMatch: key.NullsMatch})
	}
	if n.EstimatedRows > 2*float64(rows.Len) {
		for _, column := range rows.Columns {
			column.ServeAsDictionary()
		}
	}
	return join.Build(rows, options)
}

// race reads both sides in turn until one ends, and builds on that one. The side
// expected to be smaller goes first, for as long as that estimate seems to hold.
func (j *joinRun) race() (stream, error) {
	type runner struct {
		run
		collector
	}
	start := func(side *joinSide) (*runner, error) {
		r := &runner{collector: collector{columns: side.types(), at: j.at}}
		s, err := j.openWidened(side.node, &side.widening, j.at)
		r.executor, r.rest, r.run.target = j.executor, s, r.collector.target()
		return r, err
	}
	advance := func(r *runner, past float64) error {
		return r.advance(func() bool { return float64(r.rows.Load()) > past })
	}
	finish := func(ended *runner, probe func() (stream, error)) (stream, error) {
		return j.probeWith(j.index(ended.merge(j.threads)), probe)
	}

	current, err := start(j.build)
	if err == nil {
		err = advance(current, j.node.HeadStart)
	}
	if err != nil {
		return nil, err
	}
	if len(current.rest) == 0 {
		return finish(current, j.openProbe)
	}
	other, err := start(j.probe)
	for err == nil && len(current.rest) > 0 {
		current, other = other, current
		j.swap()
		err = advance(current, 1.25*float64(other.rows.Load()))
	}
	if err != nil {
		return nil, err
	}
	return finish(current, func() (s stream, _ error) {
		for _, part := range other.parts {
			s = append(s, streamOf(j.at, part.Source())...)
		}
		return append(s, other.rest...), nil
	})
}

// probeWith returns the join's output, given its table and a way to its other side.
func (j *joinRun) probeWith(built *join.Built, openProbe func() (stream, error)) (s stream, err error) {
	j.at.stats.setNote(func() string {
		side := "right"
		if j.build.isLeft {
			side = "left"
		}
		return fmt.Sprintf("built %s, %d rows, %s", side, built.Len(), built.Describe())
	})
	if built.Len() == 0 && !j.probe.preserved {
		return nil, nil
	}
	j.handDownFilters(built)
	if s, err = openProbe(); err != nil {
		return nil, err
	}
	if s = j.probing(s, built); j.marksBuild() {
		s = append(s, later(j.at, func() vector.Source { return j.remainder(built) })...)
	}
	return s, nil
}

// marksBuild reports whether the output depends on which built rows were matched.
func (j *joinRun) marksBuild() bool {
	return j.build.preserved || j.build.isLeft && j.node.Kind == plan.SemiJoin
}

// keyExprs returns one side's keys as the plan has them.
func (j *joinRun) keyExprs(side *joinSide) []*expr.Expr {
	keys := make([]*expr.Expr, len(j.node.Keys))
	for i, key := range j.node.Keys {
		if keys[i] = key.Right; side.isLeft {
			keys[i] = key.Left
		}
	}
	return keys
}
