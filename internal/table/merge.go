package table

import (
	"context"
	"errors"
	"slices"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// Work is what making a run may use.
type Work struct {
	Context context.Context
	Threads parallel.Threads
	Memory  *memory.Account
}

// Merge returns the live rows of the parts as one run on the heap; nil for none.
func (l *layout) Merge(parts []Part, w Work) (*segment.Run, error) {
	var segments []*segment.Segment
	for _, p := range parts {
		segments = append(segments, p.Run.Segments...)
	}
	chain := segment.NewChain(segments)
	pieces, err := l.arrange(chain, parts, w)
	if err != nil || len(pieces) == 0 {
		return nil, err
	}
	built, failures := make([][]*segment.Segment, len(pieces)), make([]error, len(pieces))
	w.Threads.For(chain.Rows()).Each(len(pieces), func(i int) {
		if built[i] = []*segment.Segment{pieces[i].kept}; pieces[i].kept == nil {
			built[i], failures[i] = l.copyRows(chain, pieces[i].rows, w)
		}
	})
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	return l.newRun(slices.Concat(built...), w.Threads), nil
}

// A stretch of a new run is a segment that stays as it is, or rows to be copied.
type stretch struct {
	kept *segment.Segment
	rows []int32
}

// arrange puts the live rows in order. If they are in order already, it keeps the
// segments that are on the heap, whole and large enough.
func (l *layout) arrange(chain *segment.Chain, parts []Part, w Work) (pieces []stretch, err error) {
	var pending []int32
	flush := func() {
		for rows := range slices.Chunk(pending, l.sizes.SegmentRows) {
			pieces = append(pieces, stretch{rows: rows})
		}
		pending = nil
	}
	if len(l.indexes) > 0 && l.indexes[0].Primary && chain.Rows() > 1 {
		if pending, err = l.sortByKey(chain, parts, w); err != nil || !slices.IsSorted(pending) {
			flush()
			return pieces, err
		}
		pending = nil
	}
	first := 0
	for _, p := range parts {
		if p.dead > 0 || p.Run.Decoded() || len(parts) > 1 && p.Run.Rows() < l.sizes.BufferRows || !l.sizes.fits(p.Run.Segments[0].Rows()) {
			pending = p.appendLive(pending, first)
		} else {
			flush()
			for _, s := range p.Run.Segments {
				pieces = append(pieces, stretch{kept: s})
			}
		}
		first += p.Run.Rows()
	}
	flush()
	return pieces, nil
}

func (l *layout) sortByKey(chain *segment.Chain, parts []Part, w Work) ([]int32, error) {
	var live []int32
	first := 0
	for _, p := range parts {
		live, first = p.appendLive(live, first), first+p.Run.Rows()
	}
	key := l.indexes[0]
	r, err := l.newReader(chain, key.Fields)
	if err != nil {
		return nil, err
	}
	account := memory.Temporary(w.Memory)
	defer account.Close()
	keys, keyTypes := make([]order.Key, len(key.Fields)), make([]types.Type, len(key.Fields))
	for i, field := range key.Fields {
		if keys[i], keyTypes[i] = (order.Key{Column: i, Descending: key.Descending[i]}), l.types[field]; keyTypes[i].NeedsKey() {
			keyTypes[i] = keyType
		}
	}
	held, form := vector.NewRows(keyTypes, account), new(keyForm)
	for rows := range slices.Chunk(live, vector.BatchSize) {
		held.Append(&vector.Batch{Len: len(rows), Columns: form.of(r.read(rows))})
	}
	sorted := make([]int32, len(live))
	vector.Gather(sorted, live, order.Sort(held, keys, w.Threads, account))
	return sorted, w.Context.Err()
}

func (l *layout) copyRows(chain *segment.Chain, rows []int32, w Work) (segments []*segment.Segment, _ error) {
	fields := make([]int, len(l.types))
	for i := range fields {
		fields[i] = i
	}
	r, err := l.newReader(chain, fields)
	if err != nil {
		return nil, err
	}
	builder := segment.NewBuilder(l.types, w.Memory)
	defer builder.Close()
	for len(rows) > 0 {
		n := min(len(rows), vector.BatchSize)
		if builder.Append(r.read(rows[:n])); n == len(rows) || builder.Full() {
			s, err := builder.Finish()
			if err != nil {
				return nil, err
			}
			segments = append(segments, s)
		}
		if rows = rows[n:]; w.Context.Err() != nil {
			return nil, w.Context.Err()
		}
	}
	return segments, nil
}
