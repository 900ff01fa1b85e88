package aggregate

import (
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// comoment sums (x - mean x)(y - mean y), where y is x for one argument. Keeping
// running means avoids the cancellation that a sum of squares suffers.
type comoment struct {
	account *memory.Account
	groups  []moments
}

type moments struct{ n, meanX, meanY, sum float64 }

func (m *moments) add(o moments) {
	n, dx, dy := m.n+o.n, o.meanX-m.meanX, o.meanY-m.meanY
	m.sum += o.sum + dx*(m.n*o.n/n)*dy
	m.meanX += dx * o.n / n
	m.meanY += dy * o.n / n
	m.n = n
}

func (s *comoment) grow(n int) { s.groups = memory.ExtendZeroed(s.account, s.groups, n) }

func (s *comoment) update(groups []int32, args []*vector.Vector) error {
	xs, ys := args[0].Floats(), args[len(args)-1].Floats()
	for i, group := range groups {
		s.groups[group].add(moments{n: 1, meanX: xs[i], meanY: ys[i]})
	}
	return nil
}

func (s *comoment) merge(groups []int32, other state, from []int32) error {
	for i, group := range groups {
		s.groups[group].add(other.(*comoment).groups[from[i]])
	}
	return nil
}

func (s *comoment) read(dst *vector.Vector, t types.Type, groups []int32) error {
	dst.Reset(t, len(groups))
	for i, group := range groups {
		dst.Floats()[i] = s.groups[group].sum
	}
	return nil
}
