package exec

import (
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/vector"
)

// A join whose build side does not fit splits both sides by the hash of their keys, and
// joins one pair of partitions at a time. A pair that is still too large is split again.
// One that is mostly one key cannot be: its build side is then taken a chunk at a time,
// and its other side read again for each.

// A buildPart is what a table of some build rows must know of the others, of which there
// is at least one.
type buildPart struct {
	nullKey bool
	// flags is nil if the table has all rows that its probing rows might match.
	flags *carriedFlags
}

// carriedFlags are a prober's flags for all rows of a partition, as earlier chunks left them.
type carriedFlags struct {
	matched, unknown []bool
	final            bool
}

// step returns j with memory of its own.
func (j *joinRun) step() *joinRun {
	step := *j
	step.at = j.at.child()
	return &step
}

func (j *joinRun) need(rows *spill.Blocks) int64 { return rows.Bytes + rows.Rows*j.tableBytes() }

func (j *joinRun) fits(rows *spill.Blocks) bool {
	return rows.Rows <= vector.MaxRows && j.Spill.Fits(j.at.memory, j.need(rows))
}

func (j *joinRun) load(blocks *spill.Blocks) (join.Table, error) {
	stop := j.at.stats.timeSerial()
	rows, err := blocks.Load(j.work(j.at))
	if stop(); err != nil {
		return nil, err
	}
	return j.index(rows, j.at.memory), j.check()
}

// joinSpilled returns the join's output, given its build side on disk and its other side.
// As many partitions as fit make a table at once, so their probing rows are never written.
func (j *joinRun) joinSpilled(built *builtSide, probing stream) (stream, error) {
	j.part = &buildPart{nullKey: built.nullKey}
	build, first := built.partitions, j.step()
	rows := spill.NewCollector(j.work(j.at.child()), j.probe.types(), j.probe.keys, 0)
	rows.SpillBy(build.Scheme)
	resident := first.residentPartitions(build)
	rest := deferred(func() (stream, error) {
		probe, err := rows.Partitions()
		return j.joinPairs(build, probe, resident), err
	})
	if resident == 0 {
		// Reading the other side now frees all that is held below it.
		return rest, j.drive(probing, into(j.at, rows.NewWriter))
	}
	table, err := first.load(build.First(resident))
	if err != nil {
		return nil, err
	}
	probe := first.prober(table)
	s := probing.then(j.at, func(next push) push {
		return divert(spill.Router{Scheme: build.Scheme, Keys: j.probe.keys}, resident, probe(next), rows.NewWriter())
	})
	return append(first.withRemainder(s, table).holding(first.at.memory), rest...), nil
}

func (j *joinRun) residentPartitions(build *spill.Partitions) (n int) {
	var all spill.Blocks
	for _, part := range build.Parts {
		if all.Rows, all.Bytes = all.Rows+part.Rows, all.Bytes+part.Bytes; !j.fits(&all) {
			break
		}
		n++
	}
	// A round of a recursion may probe few rows, and should read only their partitions.
	if n*4 < build.Ways || j.outer != nil {
		return 0
	}
	return n
}

// divert sends the rows of the first n partitions one way, and the others another.
func divert(router spill.Router, n int, first, others push) push {
	var parts [vector.BatchSize]uint8
	var near, far [vector.BatchSize]int32
	var selector vector.Selector
	return func(b *vector.Batch) error {
		router.Route(parts[:], b)
		count := 0
		for row, part := range parts[:b.Len] {
			near[count], far[row-count] = int32(row), int32(row)
			count += kernel.Bit(int(part) < n)
		}
		if count < b.Len {
			if err := others(selector.Keep(b, far[:b.Len-count])); err != nil || count == 0 {
				return err
			}
		}
		return first(selector.Keep(b, near[:count]))
	}
}

// joinPairs joins the partitions from start on.
func (j *joinRun) joinPairs(build, probe *spill.Partitions, start int) (s stream) {
	for i := start; i < build.Ways; i++ {
		built, probing := build.Parts[i].Rows > 0, probe.Parts[i].Rows > 0
		if built && probing || built && j.build.preserved || probing && j.probe.preserved {
			s = append(s, deferred(func() (stream, error) {
				step := j.step()
				s, err := step.joinPair(build, probe, i)
				return s.holding(step.at.memory), err
			})...)
		}
	}
	return s
}

func (j *joinRun) joinPair(build, probe *spill.Partitions, i int) (stream, error) {
	if j.maySwap() && 2*j.need(probe.Parts[i]) < j.need(build.Parts[i]) {
		j.swap()
		build, probe = probe, build
	}
	switch rows := build.Parts[i]; {
	case rows.Rows == 0 || j.fits(rows):
		return j.joinLoaded(rows, probe.Parts[i].Source())
	case !build.Divisible(i):
		return j.joinInChunks(rows, probe.Parts[i])
	}
	w := j.work(j.at)
	finerBuild, err := build.Divide(w, i, 0, w.Allowance()/16)
	if err != nil {
		return nil, err
	}
	finerProbe, err := probe.Divide(w, i, finerBuild.Ways, 0)
	if err != nil {
		return nil, err
	}
	return j.joinPairs(finerBuild, finerProbe, 0), nil
}

func (j *joinRun) joinLoaded(build *spill.Blocks, probe vector.Source) (stream, error) {
	table, err := j.load(build)
	if err != nil {
		return nil, err
	}
	return j.withRemainder(j.probing(streamOf(j.at, probe), table), table), nil
}

func (j *joinRun) joinInChunks(build, probe *spill.Blocks) (_ stream, err error) {
	if j.node.Nearest {
		if build, err = j.nearestFirst(build); err != nil {
			return nil, err
		}
	}
	var flags *carriedFlags
	if j.probe.preserved || j.node.Kind == plan.SemiJoin && j.probe.isLeft || j.node.Nearest {
		paged := j.work(j.at).Paged().Memory
		flags = &carriedFlags{matched: memory.Zeroed[bool](paged, int(probe.Rows)), unknown: memory.Zeroed[bool](paged, int(probe.Rows))}
	}
	return inTurn(func() (stream, bool, error) {
		step := j.step()
		var chunk *spill.Blocks
		if chunk, build = build.Cut(step.work(step.at).Allowance(), j.tableBytes()); flags != nil {
			flags.final = build.Rows == 0
		}
		step.part = &buildPart{nullKey: j.part.nullKey, flags: flags}
		s, err := step.joinLoaded(chunk, probe.NumberedSource())
		return s.holding(step.at.memory), build.Rows > 0, err
	}), nil
}

// nearestFirst orders the build side of an ASOF join so that the first chunk in which a
// row has a match has its nearest.
func (j *joinRun) nearestFirst(build *spill.Blocks) (*spill.Blocks, error) {
	w, bound := j.work(j.at.child()), j.searchOf(j.build).Bounds[0]
	defer w.Memory.Close()
	sorter := spill.NewSorter(w, j.build.types(), []order.Key{{Column: bound.Column, Descending: !bound.Above}})
	if err := w.Drain(build.Source(), sorter.NewWriter); err != nil {
		return nil, err
	}
	sorted, err := sorter.Finish()
	if err != nil {
		return nil, err
	}
	rows, err := j.spool(streamOf(j.at, sorted), j.build.types(), j.at)
	if err != nil {
		return nil, err
	}
	return rows.Blocks()
}
