package spill

import (
	"math"
	"slices"

	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const (
	// A worker takes one part in biteShare of its share of the budget at a time.
	biteShare    = 32
	minBiteBytes = 128 << 10
)

// biteBytes returns the most text that a worker should copy before it asks what fits.
func (w Work) biteBytes() int64 {
	if w.Space == nil || w.Memory.Budget().Limit() == 0 {
		return math.MaxInt64
	}
	return max(w.Memory.Budget().Limit()/(biteShare*int64(max(w.Threads, 1))), minBiteBytes)
}

// TextBytes returns the size of the text, and of all else of varying length, in a batch.
func TextBytes(b *vector.Batch) (n int64) {
	for _, v := range b.Columns {
		if v.Type().Kind() == types.BytesKind {
			for _, s := range v.Strings()[:b.Len] {
				n += int64(len(s))
			}
		}
	}
	return n
}

// A biter passes on a batch of wide rows in parts. Whole, it might overdraw the budget
// before its taker had a chance to spill.
type biter struct {
	next  Push
	bytes int64
	// rest is how many batches pass unmeasured after a narrow one.
	rest, resting int
	selector      vector.Selector
}

// InBites returns next, given only a little text at a time, or one row.
func (w Work) InBites(columns []types.Type, next Push) Push { return w.inBites(columns, 0, next) }

// InSampledBites is InBites for a taker that need not read the text, as it may work on
// codes. It measures few batches for as long as they are narrow.
func (w Work) InSampledBites(columns []types.Type, next Push) Push {
	return w.inBites(columns, 63, next)
}

func (w Work) inBites(columns []types.Type, rest int, next Push) Push {
	bytes := w.biteBytes()
	if bytes == math.MaxInt64 || !slices.ContainsFunc(columns, func(t types.Type) bool { return t.Kind() == types.BytesKind }) {
		return next
	}
	return (&biter{next: next, bytes: bytes, rest: rest}).push
}

func (t *biter) push(b *vector.Batch) error {
	if t.resting > 0 {
		t.resting--
		return t.next(b)
	}
	if total := TextBytes(b); total <= t.bytes {
		if total/int64(max(b.Len, 1))*vector.BatchSize <= t.bytes {
			t.resting = t.rest
		}
		return t.next(b)
	}
	for start, end := 0, 0; start < b.Len; start = end {
		for size := int64(0); end < b.Len && size < t.bytes; end++ {
			size += rowTextBytes(b, end)
		}
		if err := t.next(t.selector.Keep(b, vector.Identity(end)[start:])); err != nil {
			return err
		}
	}
	return nil
}

func rowTextBytes(b *vector.Batch, row int) (n int64) {
	for _, v := range b.Columns {
		if v.Type().Kind() == types.BytesKind {
			n += int64(len(v.Strings()[row]))
		}
	}
	return n
}
