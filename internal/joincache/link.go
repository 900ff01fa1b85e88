package joincache

import (
	"sync"
	"weak"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// SlotType is the type of a link's column.
var SlotType = types.Of(types.Int4)

// A Link holds the slot of each row's key, for those segments of one table that
// queries have read. Segments never change, so neither do their parts of it.
type Link struct {
	slots  *Slots
	table  catalog.TableID
	fields []int
	types  []types.Type

	// These are guarded by slots.mu.
	parts     map[segmentRef]*part
	hits      int64
	forgotten bool                        // its table is gone
	trimmed   weak.Pointer[table.Version] // the version that parts are known to be of
}

// A segmentRef is weak, so that the cache keeps no file mapped.
type segmentRef = weak.Pointer[segment.Segment]

type part struct {
	making sync.Mutex
	slots  *segment.Segment // of one column; nil until it is made
	bytes  int64            // guarded by Slots.mu
}

// Of returns the slots of a segment's rows, NULL where the key has a NULL.
func (l *Link) Of(s *segment.Segment) (*segment.Ints, error) {
	ref := weak.Make(s)
	l.slots.mu.Lock()
	p := l.parts[ref]
	if p == nil {
		p = new(part)
		l.parts[ref], l.trimmed = p, weak.Pointer[table.Version]{}
	}
	l.slots.mu.Unlock()

	p.making.Lock()
	defer p.making.Unlock()
	if p.slots == nil {
		made, err := l.make(s)
		if err != nil {
			return nil, err
		}
		p.slots = made
		l.slots.mu.Lock()
		defer l.slots.mu.Unlock()
		if l.parts[ref] == p && !l.forgotten {
			p.bytes = int64(made.Bytes())
			l.slots.account.Add(p.bytes)
		}
	}
	return p.slots.Ints(0), nil
}

func (l *Link) make(s *segment.Segment) (*segment.Segment, error) {
	if err := s.Verify(l.fields...); err != nil {
		return nil, err
	}
	columns := make([]vector.Column, len(l.fields))
	for i, field := range l.fields {
		columns[i] = s.Column(field)
	}
	builder := segment.NewBuilder([]types.Type{SlotType}, l.slots.account)
	defer builder.Close()
	add := func(slots *vector.Vector) {
		builder.Append(&vector.Batch{Len: slots.Len(), Columns: []*vector.Vector{slots}})
	}

	var err error
	if coded, ok := columns[0].(vector.CodedColumn); ok && len(columns) == 1 && coded.Dictionary() != nil {
		err = l.numberCodes(coded, add)
	} else {
		err = l.numberRows(columns, add)
	}
	if err != nil {
		return nil, err
	}
	return builder.Finish()
}

// numberRows gives add the slots of all rows, a batch at a time.
func (l *Link) numberRows(columns []vector.Column, add func(*vector.Vector)) error {
	var out vector.Vector
	var scratch hashtable.GroupScratch
	keys, rows := vector.NewBatch(len(columns)).Columns, columns[0].Len()
	slots := make([]int32, min(rows, vector.BatchSize))
	for start := 0; start < rows; start += vector.BatchSize {
		n := min(vector.BatchSize, rows-start)
		for i, key := range keys {
			key.SetSpan(l.types[i], columns[i], start, n)
		}
		if err := l.slots.number(slots[:n], keys, &scratch); err != nil {
			return err
		}
		ints := out.ResetInts(SlotType, n)
		for i := range ints {
			ints[i] = int64(slots[i])
		}
		for _, key := range keys {
			out.AddNulls(key.Nulls())
		}
		add(&out)
	}
	return nil
}

// numberCodes is numberRows that looks up each entry of the dictionary once.
func (l *Link) numberCodes(column vector.CodedColumn, add func(*vector.Vector)) error {
	slotOfCode := vector.NewBuffer(SlotType, nil)
	if err := l.numberRows([]vector.Column{column.Dictionary()}, slotOfCode.Append); err != nil {
		return err
	}
	var out vector.Vector
	codes := make([]int32, min(column.Len(), vector.BatchSize))
	for start := 0; start < column.Len(); start += vector.BatchSize {
		codes = codes[:min(vector.BatchSize, column.Len()-start)]
		column.ReadCodes(codes, start)
		out.SetView(SlotType, slotOfCode, codes, column.HasNulls())
		add(&out)
	}
	return nil
}

// keepOnly forgets the segments that v, which may be nil, lacks.
func (l *Link) keepOnly(v *table.Version) {
	if v != nil && l.trimmed.Value() == v {
		return
	}
	l.forgotten = v == nil
	live := map[*segment.Segment]bool{}
	if v != nil {
		chain, _ := v.Segments()
		for _, s := range chain.Segments {
			live[s] = true
		}
		l.trimmed = weak.Make(v)
	}
	for ref, p := range l.parts {
		if !live[ref.Value()] {
			delete(l.parts, ref)
			l.slots.account.Add(-p.bytes)
		}
	}
}
