package exec

import (
	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

// table returns the build side's table: from the cache, from an earlier round of a
// recursion, or new.
func (j *joinRun) table() (join.Table, error) {
	if key, ok := j.tableKey(j.build); ok {
		kept, hit, err := j.Kept.Table(j.ctx, key, j.buildToKeep)
		if j.cached = hit; err != nil {
			return nil, err
		} else if kept != nil {
			return kept.Share(j.at.memory, j.threads), nil
		}
	}
	if built, ok := j.builds[j.node]; ok {
		return built, nil
	}
	if j.outer == nil || plan.Iterates(j.build.node) {
		return j.buildIn(j.at.memory)
	}
	owner := *j
	owner.executor, owner.at.memory = j.outer, j.outer.Memory.Child()
	built, err := owner.buildIn(owner.at.memory)
	j.builds[j.node] = built
	return built, err
}

func (j *joinRun) buildIn(account *memory.Account) (join.Table, error) {
	s, err := j.openWidened(j.build.node, &j.build.widening, j.at)
	if err != nil {
		return nil, err
	}
	rows, err := j.collect(s, j.build.types(), site{memory: account, stats: j.at.stats})
	if err != nil {
		return nil, err
	}
	return j.index(rows, account), j.check()
}

// arranges reports whether a side's table is kept in the order of its slots.
func (j *joinRun) arranges(side *joinSide) bool {
	return j.node.Strategy == plan.Link && !side.preserved
}

func (j *joinRun) buildToKeep(account *memory.Account) (join.Table, error) {
	if j.at.stats.alsoCount(account); !j.arranges(j.build) {
		return j.buildIn(account)
	}
	draft := account.Child()
	built, err := j.buildIn(draft)
	if err != nil {
		return nil, err
	}
	defer j.at.stats.timeSerial()()
	arranged, err := join.Arrange(built, account)
	if arranged == nil {
		return built, err
	}
	draft.Close()
	return arranged, err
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
