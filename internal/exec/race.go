package exec

import "github.com/tenondb/tenon/internal/joincache"

// A runner collects one side of a race.
type runner struct {
	run
	collector
	key       joincache.TableKey
	cacheable bool
}

// race reads both sides in turn until one ends, and builds on that one. The side
// expected to be smaller goes first, for as long as that estimate seems to hold.
func (j *joinRun) race() (stream, error) {
	current, other := j.newRunner(j.build), j.newRunner(j.probe)
	for _, r := range []*runner{current, other} {
		if r.cacheable {
			kept, err := j.Kept.Find(j.ctx, r.key)
			if err != nil {
				return nil, err
			}
			if j.cached = kept != nil; j.cached {
				return j.probeWith(kept.Share(j.at.memory, j.threads), j.openProbe)
			}
		}
		j.swap()
	}

	err := j.start(current, j.build)
	if err == nil {
		err = current.runPast(j.node.HeadStart)
	}
	if err != nil {
		return nil, err
	}
	if len(current.rest) == 0 {
		return j.finishRace(current, j.openProbe)
	}
	for err = j.start(other, j.probe); err == nil && len(current.rest) > 0; {
		current, other = other, current
		j.swap()
		err = current.runPast(1.25 * float64(other.rows.Load()))
	}
	if err != nil {
		return nil, err
	}
	return j.finishRace(current, func() (s stream, _ error) {
		for _, part := range other.parts {
			s = append(s, streamOf(j.at, part.Source())...)
		}
		return append(s, other.rest...), nil
	})
}

func (j *joinRun) newRunner(side *joinSide) *runner {
	r := &runner{collector: collector{columns: side.types(), at: j.at}}
	r.key, r.cacheable = j.tableKey(side)
	return r
}

func (j *joinRun) start(r *runner, side *joinSide) (err error) {
	if r.cacheable {
		r.at.memory = j.Kept.NewAccount()
		j.at.stats.alsoCount(r.at.memory)
	}
	r.executor, r.run.target = j.executor, r.collector.target()
	r.rest, err = j.openWidened(side.node, &side.widening, j.at)
	return err
}

func (r *runner) runPast(rows float64) error {
	return r.advance(func() bool { return float64(r.rows.Load()) > rows })
}

func (j *joinRun) finishRace(winner *runner, openProbe func() (stream, error)) (stream, error) {
	built := j.index(winner.merge(j.threads), winner.at.memory)
	if winner.cacheable {
		j.Kept.Offer(winner.key, built, winner.at.memory)
	}
	return j.probeWith(built.Share(j.at.memory, j.threads), openProbe)
}
