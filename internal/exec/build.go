package exec

import (
	"fmt"
	"math"

	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A builtSide is a join's table, or else its build side on disk, or else as much of it as
// had been read when it proved far larger than expected.
type builtSide struct {
	table      join.Table
	partitions *spill.Partitions
	nullKey    bool // whether the first key is NULL in any of those
	unfinished *runner
}

func (b *builtSide) describe() string {
	if b.table != nil {
		return fmt.Sprintf("%d rows, %s", b.table.Len(), b.table.Describe())
	}
	return fmt.Sprintf("%d rows, partitions: %d", b.partitions.Rows(), b.partitions.Ways)
}

// buildSide returns it from the cache, from an earlier round of a recursion, or new.
func (j *joinRun) buildSide() (built *builtSide, err error) {
	if key, ok := j.tableKey(j.build); ok {
		kept, hit, err := j.Kept.Table(j.ctx, key, func(account *memory.Account) (_ join.Table, err error) {
			if built, err = j.buildToKeep(account); err != nil {
				return nil, err
			}
			return built.table, nil
		})
		if j.cached = hit; kept != nil {
			return &builtSide{table: kept.Share(j.at.memory, j.threads)}, err
		} else if built != nil || err != nil {
			return built, err
		}
	}
	if built, ok := j.builds[j.node]; ok {
		return built, nil
	}
	if j.outer == nil || plan.Iterates(j.build.node) {
		return j.buildIn(j.at.memory.Child(), j.patience())
	}
	owner := *j
	owner.executor, owner.at.memory = j.outer, j.outer.Memory.Child()
	if built, err = owner.buildIn(owner.at.memory, math.Inf(1)); err == nil {
		j.builds[j.node] = built
	}
	return built, err
}

func (j *joinRun) buildIn(account *memory.Account, patience float64) (*builtSide, error) {
	r, err := j.newRunner(j.build, account)
	if err != nil {
		return nil, err
	}
	if err := r.runPast(patience); err != nil || !r.endedWithin(patience) {
		return &builtSide{unfinished: r}, err
	}
	return j.finishBuild(r)
}

// maySwap reports whether the build side was chosen by estimates alone.
func (j *joinRun) maySwap() bool { return j.node.HeadStart > 0 && !j.node.MustBuildRight() }

// patience returns how many rows of the build side are read before the other is tried.
func (j *joinRun) patience() float64 {
	if j.maySwap() && j.node.Strategy != plan.Link {
		return j.node.HeadStart
	}
	return math.Inf(1)
}

// The bytes that a table takes for each row, beside the row.
const (
	denseTableBytes  = 16
	hashedTableBytes = 64
	searchBytes      = 64
)

func (j *joinRun) tableBytes() int64 {
	switch {
	case len(j.node.Lenient) > 0: // a table for each pattern of NULLs that may probe it
		return hashedTableBytes/2<<len(j.node.Lenient) + searchBytes
	case j.node.Searches():
		return hashedTableBytes*int64(max(len(j.node.AnyOf), 1)) + searchBytes
	case len(j.node.Keys) == 0:
		return 1
	}
	return hashedTableBytes
}

// finishBuild makes a table of all rows of the build side, if there is room for one.
func (j *joinRun) finishBuild(r *runner) (*builtSide, error) {
	bytes, n, keys := j.tableBytes(), r.rows.Len(), j.build.keys
	if n > 0 && !r.rows.Fits(n*bytes) && !r.rows.Spilled() && !j.node.Searches() && len(keys) == 1 && j.build.types()[keys[0]].Kind() == types.IntKind {
		if cells := r.rows.KeyRange(keys[0]) / float64(n); cells <= 64 {
			bytes = denseTableBytes + int64(cells/4)
		}
	}
	if r.rows.SpillUnlessFits(bytes); r.rows.Spilled() {
		defer j.at.stats.timeSerial()()
		partitions, err := r.rows.Partitions()
		return &builtSide{partitions: partitions, nullKey: r.rows.HasNullKey()}, err
	}
	stop := j.at.stats.timeSerial()
	rows, err := r.rows.Rows()
	if stop(); err != nil {
		return nil, err
	}
	return &builtSide{table: j.index(rows, r.rows.Memory)}, j.check()
}

// arranges reports whether a side's table is kept in the order of its slots.
func (j *joinRun) arranges(side *joinSide) bool {
	return j.node.Strategy == plan.Link && !side.preserved
}

func (j *joinRun) buildToKeep(account *memory.Account) (*builtSide, error) {
	if j.at.stats.alsoCount(account); !j.arranges(j.build) {
		return j.buildIn(account, j.patience())
	}
	draft := account.Child()
	built, err := j.buildIn(draft, j.patience())
	if err != nil || built.table == nil {
		return built, err
	}
	defer j.at.stats.timeSerial()()
	arranged, err := join.Arrange(built.table, account)
	if arranged == nil {
		return built, err
	}
	draft.Close()
	return &builtSide{table: arranged}, err
}

// toProbe returns a table in the order of its keys, if it is probed so often that sparing
// each probe a read repays the copy.
func (j *joinRun) toProbe(table join.Table) (join.Table, error) {
	const probesPerRow, leastProbes = 16, 1 << 16
	built, plain := table.(*join.Built)
	if !plain || j.marksBuild() || j.outer != nil || j.node.EstimatedRows < max(probesPerRow*float64(built.Len()), leastProbes) || built.RowBytes() > j.at.memory.Room()/8 {
		return table, nil
	}
	defer j.at.stats.timeSerial()()
	if arranged, err := join.Arrange(built, j.at.memory); arranged != nil {
		return arranged, err
	}
	return table, nil
}

func (j *joinRun) buildOptions(side *joinSide) (options join.Options) {
	n := j.node
	options.Existence = !n.Kind.KeepsRight() && !side.isLeft && len(n.Conds) == 0 && n.Test == nil
	for i, key := range n.Keys {
		options.Keys = append(options.Keys, join.Key{Column: side.keys[i], NullsMatch: key.NullsMatch})
	}
	options.Search = j.searchOf(side)
	return options
}

func (j *joinRun) index(rows *vector.Rows, account *memory.Account) join.Table {
	defer j.at.stats.timeSerial()()
	if j.node.EstimatedRows > 2*float64(rows.Len) {
		for _, column := range rows.Columns {
			column.ServeAsDictionary()
		}
	}
	options := j.buildOptions(j.build)
	options.Memory, options.Threads = account, j.threads
	return join.Build(rows, options).WithSearch()
}
