package exec

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A seekJoin walks the children of one sorted parent after another. It cuts chunks
// of its own, so that a parent with many children is read only as far as is needed.
type seekJoin struct {
	chunked
	*walk
	join     *plan.Join
	parents  *chunkSorter
	stats    *nodeStats
	keys     []*vector.Buffer
	residual expr.Matcher // nil if there is none
	resume   expr.Matcher // nil once the first parent has been seen

	next    int // in parents.sorted
	parent  int32
	prefix  []types.Value
	walking bool
	matched []bool // by parent
	skipped bool   // the start key has left out some children of the first parent
	ended   []int32

	left, right []int32
	sent        int
	batch       *vector.Batch
}

func (e *executor) openSeekJoin(n *plan.Join, at site) (_ stream, err error) {
	j := &seekJoin{join: n, stats: at.stats, batch: vector.NewBatch(len(n.Columns()))}
	sort := plan.BelowProjects(n.Left) // they only pick columns, as the views below do
	if j.parents, err = e.newChunkSorter(sort.(*plan.Sort), e.siteOf(sort)); err != nil {
		return nil, err
	}
	all := j.parents.shown.Columns
	column := func(id expr.ColumnID) *vector.Buffer { return all[plan.Position(sort.Columns(), id)] }
	j.parents.shown.Columns = nil
	for _, c := range n.Left.Columns() {
		j.parents.shown.Columns = append(j.parents.shown.Columns, column(c.ID))
	}
	for _, key := range n.Keys {
		j.keys = append(j.keys, column(key.Left.Column))
	}
	if len(n.Conds) > 0 {
		j.residual = expr.CompileCondition(expr.And(n.Conds...), layoutOf(n.Columns()), e.Env)
	}
	if n.Resume != nil {
		j.resume = expr.CompileCondition(n.Resume, layoutOf(n.Columns()), e.Env)
	}
	j.walk, err = e.newWalk(n.Right.(*plan.Scan), at)
	return streamOf(at, j), err
}

func (j *seekJoin) NewReader() vector.Reader { return j }

func (j *seekJoin) Claim() (int, error) {
	if !j.walking && j.next == len(j.parents.sorted) {
		if chunk, err := j.parents.Claim(); chunk < 0 {
			return -1, err
		}
		j.parents.target.stats.count(j.parents.rows.Len)
		j.next, j.matched = 0, cleared(j.matched, j.parents.rows.Len)
	}
	j.left, j.right, j.ended, j.sent = j.left[:0], j.right[:0], j.ended[:0], 0
	for len(j.right)+len(j.ended) < 2*j.size && len(j.right) < j.size && (j.walking || j.next < len(j.parents.sorted)) {
		if !j.walking {
			if err := j.beginParent(); err != nil {
				return -1, err
			}
		}
		if j.walking {
			j.takeChildren()
		}
		if j.walking = j.walking && !j.Done(); !j.walking {
			j.ended = append(j.ended, j.parent)
		}
		if j.skipped && !j.walking {
			break // whether it has any child at all must be known before the walker moves on
		}
	}
	err := j.test(0)
	if err == nil && j.join.Kind == plan.LeftJoin {
		err = j.pad()
	}
	j.skipped = j.skipped && j.walking
	return j.claimed(), err
}

func (j *seekJoin) beginParent() error {
	j.parent, j.next, j.prefix = j.parents.sorted[j.next], j.next+1, j.prefix[:0]
	for _, key := range j.keys {
		j.prefix = append(j.prefix, key.Value(int(j.parent)))
	}
	from := table.Point{Values: j.prefix}
	if j.resume != nil {
		same, err := j.resume.Match(j.pairs([]int32{j.parent}, []int32{-1}))
		if j.resume, j.skipped = nil, len(same) > 0; err != nil {
			return err
		}
		if j.skipped {
			from = table.Point{Values: slices.Concat(j.prefix, j.start), After: j.node.Seek.Exclusive}
		}
	}
	if j.walking = !slices.ContainsFunc(j.prefix, func(v types.Value) bool { return v.Null }); j.walking {
		j.Jump(from, table.Point{Values: j.prefix, After: true})
	}
	j.skipped = j.skipped && j.walking
	return nil
}

func (j *seekJoin) takeChildren() {
	for j.right = j.Walker.Next(j.right, j.size, j.node.Seek.Together); len(j.left) < len(j.right); {
		j.left = append(j.left, j.parent)
	}
}

// test drops the pairs from start on that fail the residual, and notes the matches.
func (j *seekJoin) test(start int) error {
	if err := j.took(j.right[start:], j.stats); err != nil {
		return err
	}
	kept := start
	for ; start < len(j.right); start += vector.BatchSize {
		end := min(start+vector.BatchSize, len(j.right))
		passed := vector.Identity(end - start)
		if j.residual != nil {
			var err error
			if passed, err = j.residual.Match(j.pairs(j.left[start:end], j.right[start:end])); err != nil {
				return err
			}
		}
		for _, i := range passed {
			j.left[kept], j.right[kept] = j.left[start+int(i)], j.right[start+int(i)]
			j.matched[j.left[kept]], kept = true, kept+1
		}
	}
	j.left, j.right = j.left[:kept], j.right[:kept]
	return nil
}

// pad adds the parents that have ended with no match.
func (j *seekJoin) pad() error {
	if j.skipped && !j.walking && !j.matched[j.parent] {
		held, size := len(j.right), j.size
		j.Jump(table.Point{Values: j.prefix}, table.Point{Values: j.prefix, After: true})
		for j.size = 1; !j.Done() && !j.matched[j.parent]; j.left, j.right = j.left[:held], j.right[:held] {
			j.takeChildren()
			if err := j.test(held); err != nil {
				return err
			}
		}
		j.size = size
	}
	for _, parent := range j.ended {
		if !j.matched[parent] {
			j.left, j.right = append(j.left, parent), append(j.right, -1)
		}
	}
	return j.Err()
}

func (j *seekJoin) pairs(left, right []int32) *vector.Batch {
	j.parents.shown.View(j.batch, left)
	j.view(j.batch.Columns[len(j.parents.shown.Columns):], right, slices.Min(right) < 0)
	return j.batch
}

func (j *seekJoin) Next() (*vector.Batch, error) {
	start, end := j.sent, min(j.sent+vector.BatchSize, len(j.right))
	if j.sent = end; start == end {
		return nil, nil
	}
	return j.pairs(j.left[start:end], j.right[start:end]), nil
}
