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
	// keys are the columns of the equalities, and searched those of the plan.Search.
	keys, searched []int
	isLeft         bool
	// preserved says that rows with no match still give output.
	preserved bool
}

// A joinRun is one run of a join. Which side is built may be decided as it runs.
type joinRun struct {
	*executor
	node         *plan.Join
	at           site
	build, probe *joinSide
	cached       bool // whether an earlier query built the table
	// part, unless nil, says that the table has only some of the build side's rows.
	part *buildPart
}

func (e *executor) openJoin(n *plan.Join, at site) (stream, error) {
	if n.Strategy == plan.SeekJoin {
		return e.openSeekJoin(n, at)
	}
	left := &joinSide{node: n.Left, isLeft: true, preserved: n.Kind.PadsRight() || n.Kind == plan.AntiJoin || n.Kind == plan.MarkJoin}
	right := &joinSide{node: n.Right, preserved: n.Kind.PadsLeft()}
	left.input, right.input = n.Left.Columns(), n.Right.Columns()
	for _, key := range n.Keys {
		left.keys, right.keys = append(left.keys, left.key(key.Left)), append(right.keys, right.key(key.Right))
	}
	widenForSearch(n, left, right)
	j := &joinRun{executor: e, node: n, at: at, build: right, probe: left}
	if n.Strategy == plan.BuildLeft || n.Strategy == plan.Symmetric && n.Left.Info().EstimatedRows < n.Right.Info().EstimatedRows {
		j.swap()
	}
	if n.Strategy == plan.Index {
		return j.probeIndex(n.Right.(*plan.Scan))
	}
	if j.handDownRanges(); n.Strategy == plan.Symmetric {
		return j.race()
	}
	built, err := j.buildSide()
	if err != nil {
		return nil, err
	}
	if built.unfinished != nil {
		return j.takeTurns(built.unfinished)
	}
	return j.probeWith(built, j.openProbe)
}

func (j *joinRun) probeIndex(scan *plan.Scan) (stream, error) {
	indexed, err := join.OpenIndex(j.Tables(scan.Table.ID), j.node.Index, scan.Fields)
	if err != nil {
		return nil, err
	}
	indexed.VerifyWith(j.threads)
	j.at.stats.setNote(indexed.Describe)
	s, err := j.openProbe()
	return j.probing(s, indexed), err
}

func (j *joinRun) probing(s stream, joinable join.Joinable) stream {
	return s.then(j.at, j.prober(joinable))
}

func (j *joinRun) prober(joinable join.Joinable) operator {
	layout := layoutOf(slices.Concat(j.node.Left.Columns(), j.node.Right.Columns()))
	return func(next push) push { return j.newProber(joinable, layout, next) }
}

func (j *joinRun) swap() { j.build, j.probe = j.probe, j.build }

func (j *joinRun) openProbe() (stream, error) {
	return j.openWidened(j.probe.node, &j.probe.widening, j.at)
}

// probeWith returns the join's output, given its build side and a way to its other.
func (j *joinRun) probeWith(built *builtSide, openProbe func() (stream, error)) (stream, error) {
	table, err := j.toProbe(built.table)
	if err != nil {
		return nil, err
	}
	j.at.stats.setNote(func() string {
		verb, side := "built", "right"
		if j.cached {
			verb = "cached"
		}
		if j.build.isLeft {
			side = "left"
		}
		return fmt.Sprintf("%s %s, %s", verb, side, built.describe())
	})
	if built.table != nil {
		if built.table.Len() == 0 && !j.probe.preserved {
			if j.Network.Forgo != nil {
				j.Network.Forgo(j.probe.node)
			}
			return nil, nil
		}
		j.handDownFilters(built.table)
	}
	s, err := openProbe()
	switch {
	case err != nil:
		return nil, err
	case built.table == nil:
		s, err = j.joinSpilled(built, s)
		return s.scrambled(), err
	}
	return j.withRemainder(j.probing(s, table), table), nil
}

func (j *joinRun) withRemainder(s stream, table join.Table) stream {
	if !j.marksBuild() {
		return s
	}
	return append(s, later(j.at, func() vector.Source { return j.remainder(table) })...)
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
