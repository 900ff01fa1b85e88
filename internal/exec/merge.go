package exec

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A merger is the source of a merge join. It cuts both sides at the same keys into slices,
// each a morsel, so that workers join them side by side and memory holds only a few.
//
// A worker's batch is just the number of its slice, which the first operator then joins.
type merger struct {
	*executor
	node *plan.Join
	at   site

	mu          sync.Mutex
	left, right mergeSide
	cut         int
	err         error
	slices      sync.Map // by number, until they are joined
}

func (e *executor) openMerge(n *plan.Join, at site) (stream, error) {
	m := &merger{executor: e, node: n, at: at}
	byRight := slices.Clone(n.Merge.By)
	for i := range byRight {
		byRight[i].Column = n.Keys[i].Right.AsColumn()
	}
	if err := m.left.open(m, n.Left, n.Merge.By); err != nil {
		return nil, err
	}
	if err := m.right.open(m, n.Right, byRight); err != nil {
		return nil, err
	}
	return streamOf(at, m).then(at, m.newSliceJoiner), nil
}

func (m *merger) Morsels() int {
	return 1 + int(min(max(m.node.Left.Info().EstimatedRows, m.node.Right.Info().EstimatedRows)/mergeRows, 1<<20))
}

func (m *merger) NewReader() vector.Reader { return &mergeReader{merger: m, batch: vector.NewBatch(1)} }

// next returns the slice before the first key of which a side may have more rows, or nil at the end.
func (m *merger) next() (*mergeSlice, error) {
	l, r, kind := &m.left, &m.right, m.node.Kind
	if err := cmp.Or(l.readAhead(), r.readAhead()); err != nil {
		return nil, err
	}
	keepsLeft := kind != plan.InnerJoin && kind != plan.SemiJoin && kind != plan.RightJoin
	if l.ahead.Len == 0 && (r.ahead.Len == 0 || !kind.PadsLeft()) || r.ahead.Len == 0 && !keepsLeft {
		return nil, nil
	}
	ofLeft, ofRight, behind := l.ahead.Len, r.ahead.Len, l
	if l.ended() || !r.ended() && l.ahead.Comparer(r.ahead)(ofLeft-1, ofRight-1) > 0 {
		behind = r
	}
	if last := behind.ahead.Len - 1; !behind.ended() {
		ofLeft, ofRight = l.before(behind.ahead, last, false), r.before(behind.ahead, last, false)
	}
	if ofLeft+ofRight == 0 {
		return m.longKey(behind)
	}
	return &mergeSlice{left: l.take(ofLeft, m.at.memory), right: r.take(ofRight, m.at.memory)}, nil
}

// longKey returns the slice of the one key that all rows ahead on a side have.
func (m *merger) longKey(full *mergeSide) (*mergeSlice, error) {
	key, b := join.Sorted{Rows: vector.NewRows(full.types(), m.at.memory), Keys: full.ahead.Keys}, vector.NewBatch(len(full.ahead.Columns))
	defer key.Free()
	full.ahead.Span(b, 0, 1)
	key.Append(b)
	slice := &mergeSlice{longAt: m.at.child()}
	for i, s := range []*mergeSide{&m.left, &m.right} {
		slice.long[i] = spill.NewSpool(m.work(slice.longAt), plan.Types(s.input))
		for n := s.before(key, 0, true); n > 0; n = s.before(key, 0, true) {
			part := s.take(n, m.at.memory)
			err := part.Each(slice.long[i].Append)
			if part.Free(); err != nil {
				return nil, err
			}
			if err := s.readAhead(); err != nil {
				return nil, err
			}
		}
		if err := slice.long[i].Finish(); err != nil {
			return nil, err
		}
	}
	return slice, nil
}

type mergeReader struct {
	*merger
	number int
	batch  *vector.Batch
}

func (r *mergeReader) Claim() (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var slice *mergeSlice
	if r.err == nil {
		slice, r.err = r.next()
	}
	if slice == nil {
		return -1, r.err
	}
	r.number, r.batch.Len = r.cut, 0
	r.slices.Store(r.number, slice)
	r.cut++
	r.at.stats.setNote(func() string { return fmt.Sprint("slices: ", r.cut) })
	return r.number, nil
}

func (r *mergeReader) Next() (*vector.Batch, error) {
	if r.batch.Len > 0 {
		return nil, nil
	}
	r.batch.Len = 1
	r.batch.Columns[0].SetConst(types.Of(types.Int8), types.Value{Int: int64(r.number)}, 1)
	return r.batch, nil
}
