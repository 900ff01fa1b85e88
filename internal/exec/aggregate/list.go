package aggregate

import (
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// list keeps each group's values in the order they came, as a chain through one buffer.
type list struct {
	account *memory.Account
	finish  finisher

	values *vector.Buffer
	next   []int32
	chains []chain
}

type chain struct {
	first, last, count int32
	// The second argument, if there is one.
	noFraction bool
	fraction   float64
}

// A finisher gets one or more values.
type finisher func(values *listCursor, fraction float64) (types.Value, error)

// A listCursor reads one group's values in turn.
type listCursor struct {
	*list
	at, left int32
}

func (c *listCursor) skip(n int) {
	for range n {
		c.at, c.left = c.next[c.at], c.left-1
	}
}

func (c *listCursor) take() types.Value {
	defer c.skip(1)
	return c.values.Value(int(c.at))
}

func newList(element types.Type, finish finisher, account *memory.Account) *list {
	return &list{account: account, finish: finish, values: vector.NewBuffer(element, account)}
}

func (s *list) grow(n int) { s.chains = memory.ExtendZeroed(s.account, s.chains, n) }

func (s *list) update(groups []int32, args []*vector.Vector) error {
	start := s.values.Len()
	if start > vector.MaxRows {
		return spill.TooManyRows()
	}
	s.values.Append(args[0])
	s.next = memory.Extend(s.account, s.next, s.values.Len())
	var fractions []float64
	var nulls []bool
	if len(args) > 1 {
		fractions, nulls = args[1].Floats(), args[1].Nulls()
	}
	for i, group := range groups {
		c, row := &s.chains[group], int32(start+i)
		if c.count == 0 {
			c.first = row
		} else {
			s.next[c.last] = row
		}
		if c.last, c.count = row, c.count+1; fractions != nil {
			c.noFraction, c.fraction = nulls != nil && nulls[i], fractions[i]
		}
	}
	return nil
}

func (s *list) read(dst *vector.Vector, t types.Type, groups []int32) (err error) {
	dst.Reset(t, len(groups))
	for i, group := range groups {
		result := types.Null
		if c := s.chains[group]; c.count > 0 && !c.noFraction {
			if result, err = s.finish(&listCursor{list: s, at: c.first, left: c.count}, c.fraction); err != nil {
				return err
			}
		}
		dst.Set(i, result)
	}
	return nil
}

func finishArray(c *listCursor, _ float64) (types.Value, error) {
	array := make([]byte, 0, 9*int(c.left)) // as much as integers take
	for c.left > 0 {
		array = types.AppendElement(array, c.values.Type(), c.take())
	}
	return types.Value{Str: memory.String(array)}, nil
}

func finishMode(sorted *listCursor, _ float64) (mode types.Value, _ error) {
	var current types.Value
	for longest, length := 0, 0; sorted.left > 0; {
		if value := sorted.take(); length == 0 || types.Compare(sorted.values.Type(), current, value) != 0 {
			current, length = value, 0
		}
		if length++; length > longest {
			mode, longest = current, length
		}
	}
	return vector.Detach(mode), nil
}
