package exec

import (
	"github.com/tenondb/tenon/internal/joincache"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/spill"
)

// A runner collects one side of a join.
type runner struct {
	run
	rows *spill.Collector
	// key is set if the cache is to be offered its table.
	key *joincache.TableKey
}

func (j *joinRun) newRunner(side *joinSide, account *memory.Account) (*runner, error) {
	at := site{memory: account, stats: j.at.stats}
	r := &runner{rows: spill.NewCollector(j.work(at), side.types(), side.keys, min(j.tableBytes(), denseTableBytes))}
	r.executor, r.target = j.executor, into(at, r.rows.NewWriter)
	var err error
	r.rest, err = j.openWidened(side.node, &side.widening, j.at)
	return r, err
}

func (r *runner) runPast(rows float64) error {
	return r.advance(func() bool { return float64(r.rows.Len()) > rows })
}

// endedWithin reports whether the side has ended, and not with far more rows than expected.
// A runner stops only between morsels, and one morsel can give any number.
func (r *runner) endedWithin(rows float64) bool {
	return len(r.rest) == 0 && float64(r.rows.Len()) <= 2*rows
}

// race starts a symmetric join. The side expected to be smaller goes first, for as long
// as that estimate seems to hold.
func (j *joinRun) race() (stream, error) {
	for range 2 {
		if key, ok := j.tableKey(j.build); ok {
			kept, err := j.Kept.Find(j.ctx, key)
			if err != nil {
				return nil, err
			}
			if j.cached = kept != nil; j.cached {
				return j.probeWith(&builtSide{table: kept.Share(j.at.memory, j.threads)}, j.openProbe)
			}
		}
		j.swap()
	}
	first, err := j.enter(j.build)
	if err == nil {
		err = first.runPast(j.node.HeadStart)
	}
	if err != nil {
		return nil, err
	}
	if first.endedWithin(j.node.HeadStart) || len(first.rest) == 0 && !j.maySwap() {
		return j.finishRace(first, j.openProbe)
	}
	return j.takeTurns(first)
}

// enter returns a runner whose table may be cached.
func (j *joinRun) enter(side *joinSide) (*runner, error) {
	key, cacheable := j.tableKey(side)
	if !cacheable {
		return j.newRunner(side, j.at.memory.Child())
	}
	account := j.Kept.NewAccount()
	j.at.stats.alsoCount(account)
	r, err := j.newRunner(side, account)
	r.key = &key
	return r, err
}

// takeTurns reads both sides in turn until one ends, and builds on that one.
func (j *joinRun) takeTurns(current *runner) (stream, error) {
	other, err := j.enter(j.probe)
	if err == nil && len(current.rest) == 0 {
		if err = other.runPast(float64(current.rows.Len()) / 2); len(other.rest) == 0 && other.rows.Len() < current.rows.Len() {
			current, other = other, current
			j.swap()
		}
	}
	for err == nil && len(current.rest) > 0 {
		current, other = other, current
		j.swap()
		err = current.runPast(1.25 * float64(other.rows.Len()))
	}
	if err != nil {
		return nil, err
	}
	return j.finishRace(current, func() (s stream, _ error) {
		sources, err := other.rows.Sources()
		for _, source := range sources {
			s = append(s, streamOf(j.at, source)...)
		}
		return append(s.holding(other.rows.Memory), other.rest...), err
	})
}

func (j *joinRun) finishRace(winner *runner, openProbe func() (stream, error)) (stream, error) {
	built, err := j.finishBuild(winner)
	if err != nil {
		return nil, err
	}
	if built.table != nil && winner.key != nil {
		j.Kept.Offer(*winner.key, built.table, winner.rows.Memory)
		built.table = built.table.Share(j.at.memory, j.threads)
	}
	return j.probeWith(built, openProbe)
}
