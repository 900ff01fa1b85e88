package segment

import (
	"sync"

	"github.com/tenondb/tenon/internal/memory"
)

// An Order lists a run's rows in the order of a key. The zero Order is the one in
// which they are stored.
type Order struct {
	rows   []int32
	extent *extent
}

// NewOrder returns an order on the heap.
func NewOrder(rows []int32) Order { return Order{rows: rows} }

// Append appends the rows at the places from start to end, verified.
func (o Order) Append(rows []int32, start, end int) ([]int32, error) {
	if o.rows == nil {
		for row := start; row < end; row++ {
			rows = append(rows, int32(row))
		}
		return rows, nil
	}
	if o.extent != nil {
		if err := o.extent.pages.verify(memory.Cast[byte](o.rows[start:end])); err != nil {
			return nil, err
		}
	}
	return append(rows, o.rows[start:end]...), nil
}

// A lazyOrder is one that is not worth storing for every run.
type lazyOrder struct {
	mu    sync.Mutex
	order *Order
}

// OrderByID returns the order of the rows' ids, which make finds on first use.
func (r *Run) OrderByID(make func() (Order, error)) (Order, error) {
	r.byID.mu.Lock()
	defer r.byID.mu.Unlock()
	if r.byID.order == nil {
		made, err := make()
		if err != nil {
			return made, err
		}
		r.byID.order = &made
	}
	return *r.byID.order, nil
}
