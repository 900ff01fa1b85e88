package table

import (
	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/vector"
)

// An Index is one join index over all runs of a version. Workers share it.
type Index struct {
	// Threads may share the verifying of what a prober is first to read.
	Threads parallel.Threads

	version *Version
	number  int
}

// Index returns the index in the given place of the table's definition.
func (v *Version) Index(number int) *Index { return &Index{version: v, number: number} }

// Unique reports whether no key has two live rows.
func (x *Index) Unique() bool { return x.version.indexes[x.number].Unique }

// A Prober finds the live rows of one batch of keys after another, for one worker.
type Prober struct {
	*Index
	cursor  hashtable.Cursor
	encoder indexKeys
	keys    *vector.Batch
	// neighbour says that a Near index is in its second pass over the runs.
	neighbour bool
	words     []int64
	skip      []bool
	// The run being searched, and the position of its first row.
	part, first int
	index       segment.JoinIndex
	counted     bool
	err         error

	left, right []int32
	same        []bool
	stored      []storedKeys // by run; nil unless the index is hashed
	storedForm  indexForm
}

// storedKeys reads the keys of one run, to check the matches of a hashed index.
type storedKeys struct {
	*reader
	verifier *segment.Verifier
}

// NewProber returns a prober with no keys.
func (x *Index) NewProber() *Prober {
	p := &Prober{Index: x}
	if v := x.version; v.isHashed(x.number) {
		fields := v.indexes[x.number].Fields
		for _, part := range v.parts {
			keys := storedKeys{v.uncheckedReader(part.Run.Chain, fields), part.Run.NewVerifier(fields)}
			keys.verifier.Threads, p.stored = x.Threads, append(p.stored, keys)
		}
	}
	return p
}

// Probe starts on keys that are held like the index's columns. They must not change
// until the last pair is out. NULL matches nothing, unless the index is Exact.
func (p *Prober) Probe(keys *vector.Batch) {
	p.keys, p.neighbour = keys, false
	p.startPass()
}

func (p *Prober) startPass() {
	p.words, p.skip = p.encoder.encode(p.version.layout, p.number, p.keys, p.neighbour)
	p.part, p.first = 0, 0
	p.seek()
}

// Err says why the pairs ended early, if they did. A prober verifies only what it
// reads, and as it goes.
func (p *Prober) Err() error { return p.err }

func (p *Prober) seek() {
	if p.part == len(p.version.parts) || p.err != nil {
		return
	}
	p.counted = false
	if p.index, p.err = p.version.indexOf(p.version.parts[p.part], p.number, p.Threads); p.err != nil {
		return
	}
	if p.err = p.index.VerifyKeys(p.words, p.Threads); p.err == nil && p.index.Table != nil {
		p.cursor.Use(p.index.Table)
		p.cursor.Seek(p.words, p.skip, len(p.words))
	}
}

// Next returns more pairs of a key's place and a row's position, run by run; none
// at the end. If settled is not nil, the keys marked in it need no more.
func (p *Prober) Next(settled []bool) (left, right []int32) {
	for p.part < len(p.version.parts) && p.err == nil {
		switch {
		case p.index.Table == nil:
			left, right = p.count()
		case settled == nil:
			left, right = p.cursor.Next()
		default:
			left, right = p.cursor.NextUnsettled(settled)
		}
		if len(left) == 0 {
			p.part, p.first = p.part+1, p.first+p.version.parts[p.part].Run.Rows()
			if p.seek(); p.part == len(p.version.parts) && p.version.indexes[p.number].Near > 0 && !p.neighbour {
				p.neighbour = true
				p.startPass()
			}
		} else if left, right = p.keepLive(left, right); len(left) > 0 {
			return left, right
		}
	}
	return nil, nil
}

// count returns all pairs of a run whose keys count up, and the next time none.
func (p *Prober) count() (left, right []int32) {
	if p.counted {
		return nil, nil
	}
	p.left, p.right, p.counted = vector.Sized(p.left, len(p.words)), vector.Sized(p.right, len(p.words)), true
	left, right, n := p.left, p.right, 0
	first, rows, skip := p.index.First, uint64(p.version.parts[p.part].Run.Rows()), p.skip
	for i, key := range p.words {
		left[n], right[n] = int32(i), int32(key-first)
		found := kernel.Bit(uint64(key-first) < rows)
		if skip != nil && skip[i] {
			found = 0
		}
		n += found
	}
	return left[:n], right[:n]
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
	if p.stored != nil {
		keys := p.stored[p.part]
		if p.err = keys.verifier.Verify(right); p.err != nil {
			return nil, nil
		}
		var stored []*vector.Vector
		for i, probe := range p.encoder.columns {
			if stored == nil && len(right) > 0 {
				stored = p.storedForm.of(&p.version.indexes[p.number], keys.read(right), false)
			}
			if len(right) > 0 && !hashtable.CompareKeys(p.same, probe, left, stored[i]) {
				stored = nil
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
func (p *Prober) Done() bool { return p.part >= len(p.version.parts)-1 }
