package exec

import (
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

type workTable struct {
	id   expr.ColumnID
	rows *vector.Rows
}

func (e *executor) openWork(n *plan.WorkScan, at site) stream {
	for e.last.id != n.ID {
		e = e.outer
	}
	return streamOf(at, e.last.rows.Source())
}

// A recursion is a source with a morsel for each round. A round runs only when it
// is claimed, so a LIMIT ends a recursion that would not end by itself.
type recursion struct {
	executor *executor
	node     *plan.Recursive
	at       site
	builds   map[*plan.Join]*builtSide

	rounds      int
	last, spare *vector.Rows
	read        int
	batch       *vector.Batch

	seen     *hashtable.Groups // if Distinct
	keys     *projector
	groups   []int32
	selector vector.Selector
}

func (e *executor) openRecursive(n *plan.Recursive, at site) (stream, error) {
	columns, paged := plan.Types(n.Cols), e.work(at).Paged().Memory
	r := &recursion{
		executor: e, node: n, at: at, builds: map[*plan.Join]*builtSide{},
		last: vector.NewRows(columns, paged), spare: vector.NewRows(columns, paged),
		batch: vector.NewBatch(len(columns)),
	}
	if n.Distinct {
		keys := plan.Refs(n.Cols)
		for i := range keys {
			keys[i] = keyForm(keys[i])
		}
		r.seen, r.keys = hashtable.NewGroups(typesOf(keys), 0, paged), e.newProjector(keys, layoutOf(n.Cols))
	}
	return streamOf(at, r), nil
}

func (r *recursion) Morsels() int { return 1 }

func (r *recursion) NewReader() vector.Reader { return r }

func (r *recursion) Claim() (int, error) {
	node := r.node.Seed
	if r.rounds > 0 {
		if r.last.Len == 0 {
			return -1, nil
		}
		node = r.node.Step
	}
	r.spare.Clear()
	if err := r.runRound(node); err != nil {
		return -1, err
	}
	r.last, r.spare, r.read = r.spare, r.last, 0
	r.rounds++
	return r.rounds - 1, nil
}

func (r *recursion) runRound(node plan.Node) error {
	options := r.executor.Options
	options.Memory, options.Progress = memory.Temporary(r.at.memory), nil
	defer options.Memory.Close()
	round := newExecutor(r.executor.ctx, options)
	round.outer, round.builds, round.last = r.executor, r.builds, workTable{id: r.node.ID, rows: r.last}
	s, err := round.open(node)
	if err == nil {
		err = round.driveInOrder(s, plan.Types(r.node.Cols), site{memory: options.Memory}, r.keep)
	}
	if closeErr := round.closeFiles(); err == nil {
		err = closeErr
	}
	return err
}

func (r *recursion) keep(b *vector.Batch) error {
	if r.seen == nil {
		return appendRows(r.spare, b)
	}
	keys, err := r.keys.project(b)
	if err != nil {
		return err
	}
	r.groups = vector.Sized(r.groups, b.Len)
	r.seen.Insert(r.groups, keys.Columns)
	return appendRows(r.spare, r.selector.Keep(b, r.seen.Added()))
}

func (r *recursion) Next() (*vector.Batch, error) {
	n := min(r.last.Len-r.read, vector.BatchSize)
	if n == 0 {
		return nil, nil
	}
	r.last.Span(r.batch, r.read, n)
	r.read += n
	return r.batch, nil
}
