package table

import (
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/vector"
)

// An Index is one join index over all runs of a version, verified. Workers share it.
type Index struct {
	version *Version
	number  int
	tables  []*hashtable.Table
	keys    []*reader // by run, if matches must be checked
}

// Index returns the index in the given place of the table's definition.
func (v *Version) Index(number int) (*Index, error) {
	x := &Index{version: v, number: number, tables: make([]*hashtable.Table, len(v.parts)), keys: make([]*reader, len(v.parts))}
	for i, p := range v.parts {
		var err error
		if x.tables[i], err = p.Run.Index(number); err == nil && v.isHashed(number) {
			x.keys[i], err = v.newReader(p.Run.Chain, v.indexes[number].Fields)
		}
		if err != nil {
			return nil, err
		}
	}
	return x, nil
}

// Unique reports whether no key has two live rows.
func (x *Index) Unique() bool { return x.version.indexes[x.number].Unique }

// A Prober finds the live rows of one batch of keys after another, for one worker.
type Prober struct {
	*Index
	cursor  hashtable.Cursor
	encoder indexKeys
	words   []int64
	skip    []bool
	// The run being searched, and the position of its first row.
	part, first int

	left, right []int32
	same        []bool
	stored      reader
	storedForm  keyForm
}

// NewProber returns a prober with no keys.
func (x *Index) NewProber() *Prober { return &Prober{Index: x} }

// Probe starts on keys that are held like the index's columns. They must not change
// until the last pair is out. NULL matches nothing.
func (p *Prober) Probe(keys *vector.Batch) {
	p.words, p.skip = p.encoder.encode(keys, p.version.isHashed(p.number))
	p.part, p.first = 0, 0
	p.seek()
}

func (p *Prober) seek() {
	if p.part < len(p.tables) {
		p.cursor.Use(p.tables[p.part])
		p.cursor.Seek(p.words, p.skip, len(p.words))
	}
}

// Next returns more pairs of a key's place and a row's position, run by run; none
// at the end. If settled is not nil, the keys marked in it need no more.
func (p *Prober) Next(settled []bool) (left, right []int32) {
	for p.part < len(p.tables) {
		if settled == nil {
			left, right = p.cursor.Next()
		} else {
			left, right = p.cursor.NextUnsettled(settled)
		}
		if len(left) == 0 {
			p.part, p.first = p.part+1, p.first+p.version.parts[p.part].Run.Rows()
			p.seek()
		} else if left, right = p.keepLive(left, right); len(left) > 0 {
			return left, right
		}
	}
	return nil, nil
}

// keepLive drops the rows that are deleted or whose keys only hash alike, and
// turns the others into positions.
func (p *Prober) keepLive(left, right []int32) (keptLeft, keptRight []int32) {
	p.left, p.right, p.same = vector.Sized(p.left, len(left)), vector.Sized(p.right, len(left)), vector.Sized(p.same, len(left))
	keep := func() {
		n := 0
		for j := range left {
			p.left[n], p.right[n] = left[j], right[j]
			n += kernel.Bit(p.same[j])
		}
		left, right = p.left[:n], p.right[:n]
	}
	if part := p.version.parts[p.part]; part.dead > 0 {
		for j, row := range right {
			p.same[j] = !part.isDeleted(row)
		}
		keep()
	}
	if keys := p.keys[p.part]; keys != nil {
		if p.stored.batch == nil {
			p.stored = reader{layout: keys.layout, batch: vector.NewBatch(1)}
		}
		for i, probe := range p.encoder.columns {
			p.stored.fields, p.stored.columns = keys.fields[i:], keys.columns[i:]
			if !hashtable.CompareKeys(p.same, probe, left, p.storedForm.of(p.stored.read(right))[0]) {
				keep()
			}
		}
	}
	if p.first == 0 {
		return left, right
	}
	for j, row := range right {
		p.right[j] = row + int32(p.first)
	}
	return left, p.right[:len(right)]
}

// Done reports whether the last pairs came from the last run.
func (p *Prober) Done() bool { return p.part >= len(p.tables)-1 }
