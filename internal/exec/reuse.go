package exec

import (
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/vector"
)

// Reuse keeps the operators of a plan's look-ups between its runs, since making them
// costs far more than running them on one row. A look-up is index joins, filters and
// projections over one constant row. Its operators hold nothing from run to run but
// the versions of their tables, and the collector frees those that lie idle.
type Reuse struct{ idle map[plan.Node]*sync.Pool }

// NewReuse returns what all runs of one plan are to share.
func NewReuse(root plan.Node) *Reuse {
	r := &Reuse{idle: map[plan.Node]*sync.Pool{}}
	plan.Walk(root, func(n plan.Node) {
		if _, isLeaf := n.(*plan.Values); !isLeaf && isLookUp(n) {
			r.idle[n] = new(sync.Pool)
		}
	})
	return r
}

func isLookUp(node plan.Node) bool {
	steady := true
	plan.Parts{Expr: func(e **expr.Expr) { steady = steady && !(*e).Volatile() }}.Visit(node)
	switch n := node.(type) {
	case *plan.Values:
		return len(n.Rows) == 1 && len(n.Cols) == 0
	case *plan.Project, *plan.Filter:
		return steady && isLookUp(*n.Inputs()[0])
	case *plan.Join:
		return steady && n.Strategy == plan.Index && isLookUp(n.Left)
	}
	return false
}

// A lookUp is the operators of one, with an executor that each run lends its own state.
type lookUp struct {
	executor   *executor
	head, next push
	versions   map[catalog.TableID]*table.Version
	hits       []*atomic.Int64
}

func (e *executor) openLookUp(node plan.Node, idle *sync.Pool) (stream, error) {
	l, _ := idle.Get().(*lookUp)
	if l != nil && l.fits(e) {
		for _, hits := range l.hits {
			hits.Add(1)
		}
	} else {
		var err error
		if l, err = e.newLookUp(node); err != nil {
			return nil, err
		}
	}
	own := l.executor
	own.ctx, own.Memory = e.ctx, e.Memory
	own.Env.Arguments, own.Env.Objects = e.Env.Arguments, e.Env.Objects
	e.afterSuccess = append(e.afterSuccess, func() { idle.Put(l) })
	return streamOf(site{}, new(oneRow)).then(site{}, func(next push) push {
		l.next = next
		return l.head
	}), nil
}

func (l *lookUp) fits(e *executor) bool {
	for id, v := range l.versions {
		if e.Tables(id) != v {
			return false
		}
	}
	return true
}

func (e *executor) newLookUp(node plan.Node) (*lookUp, error) {
	options := e.Options
	options.Reuse, options.Kept, options.Progress = nil, nil, nil
	options.Env = &expr.Env{Zone: e.Env.Zone, User: e.Env.User}
	l := &lookUp{executor: newExecutor(e.ctx, options), versions: map[catalog.TableID]*table.Version{}}
	s, err := l.executor.open(node)
	if err != nil {
		return nil, err
	}
	l.head = func(b *vector.Batch) error { return l.next(b) }
	for i := len(s[0].stages) - 1; i >= 0; i-- {
		l.head = s[0].stages[i].operator(l.head)
	}
	plan.Walk(node, func(n plan.Node) {
		if join, ok := n.(*plan.Join); ok {
			id := join.Right.(*plan.Scan).Table.ID
			l.versions[id], l.hits = e.Tables(id), append(l.hits, e.Tables(id).IndexHits(join.Index))
		}
	})
	return l, nil
}

// oneRow is the source of one row of no columns.
type oneRow struct {
	chunked
	batch vector.Batch
}

func (r *oneRow) NewReader() vector.Reader { return r }

func (r *oneRow) Claim() (int, error) {
	if r.chunks > 0 {
		return -1, nil
	}
	return r.claimed(), nil
}

func (r *oneRow) Next() (*vector.Batch, error) {
	if r.batch.Len > 0 {
		return nil, nil
	}
	r.batch.Len = 1
	return &r.batch, nil
}
