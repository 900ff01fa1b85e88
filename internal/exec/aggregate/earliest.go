package aggregate

import (
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// earliest keeps the second argument, NULL or not, of the row whose first is least.
type earliest struct {
	account *memory.Account
	flip    int64 // all ones to keep the greatest instead
	held    []timedValue
	changed []int32 // the groups that have a row of this batch waiting
}

type timedValue struct {
	time    int64
	value   types.Value
	filled  bool
	waiting int32 // one more than the row whose value is yet to be copied
}

func newEarliest(name string, account *memory.Account) *earliest {
	if name == "latest_by" {
		return &earliest{account: account, flip: -1}
	}
	return &earliest{account: account}
}

func (s *earliest) grow(n int) {
	const heldBytes = 80
	s.account.Add(int64(n-len(s.held)) * heldBytes)
	s.held = append(s.held, make([]timedValue, n-len(s.held))...)
}

func (s *earliest) update(groups []int32, args []*vector.Vector) error {
	times := args[0].Ints()
	s.changed = s.changed[:0]
	for row, group := range groups {
		if h, time := &s.held[group], times[row]^s.flip; !h.filled || time < h.time {
			if h.waiting == 0 {
				s.changed = append(s.changed, group)
			}
			h.time, h.filled, h.waiting = time, true, int32(row+1)
		}
	}
	grown := 0
	for _, group := range s.changed {
		h := &s.held[group]
		value := vector.Detach(args[1].Value(int(h.waiting - 1)))
		grown += len(value.Str) - len(h.value.Str)
		h.value, h.waiting = value, 0
	}
	s.account.Add(int64(grown))
	return nil
}

func (s *earliest) merge(groups []int32, other state, from []int32) error {
	for i, group := range groups {
		if h, rival := &s.held[group], other.(*earliest).held[from[i]]; rival.filled && (!h.filled || rival.time < h.time) {
			*h = rival
		}
	}
	return nil
}

func (s *earliest) read(dst *vector.Vector, t types.Type, groups []int32) error {
	dst.Reset(t, len(groups))
	for i, group := range groups {
		dst.Set(i, s.held[group].value)
	}
	return nil
}
