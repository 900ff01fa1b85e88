package spill

import (
	"math/bits"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Scheme says which partition a key belongs in. Equal keys that are held alike go to
// the same one, and so do all NULLs.
type Scheme struct {
	// Ways is a power of two, at most 256. Each Level splits by another hash.
	Ways, Level int
}

const (
	minWays, maxWays = 8, 256
	// minBlockRows is the least that a chunk should give each partition. Less is slow to read.
	minBlockRows = 512
)

// schemeFor splits as finely as chunks of so many rows allow.
func schemeFor(chunkRows int64, level int) Scheme {
	return Scheme{Ways: 1 << (bits.Len64(uint64(min(max(chunkRows/minBlockRows, minWays), maxWays))) - 1), Level: level}
}

// A Router finds the partitions of one worker's rows.
type Router struct {
	Scheme
	Keys []int

	keys         []*vector.Vector
	words, spare []int64
}

// Route sets dst[i] to the partition of row i.
func (r *Router) Route(dst []uint8, b *vector.Batch) {
	if r.Ways == 1 {
		clear(dst[:b.Len])
		return
	}
	r.keys, r.words, r.spare = r.keys[:0], vector.Sized(r.words, b.Len), vector.Sized(r.spare, b.Len)
	for _, key := range r.Keys {
		r.keys = append(r.keys, b.Columns[key])
	}
	hashtable.HashKeys(r.words, r.spare, r.keys)
	// Hashing twice keeps the partition apart from the bits by which a table finds a key.
	dst, salt, mask := dst[:len(r.words)], uint64(r.Level), uint8(r.Ways-1)
	for i, word := range r.words {
		dst[i] = uint8(kernel.Hash(kernel.Hash(uint64(word))+salt)>>56) & mask
	}
}

// Partitions are rows on disk, split by their keys.
type Partitions struct {
	Scheme
	Parts []*Blocks

	keys []int
	rows int64
}

func newPartitions(w Work, columns []types.Type, keys []int, scheme Scheme) *Partitions {
	if len(keys) == 0 {
		scheme.Ways = 1
	}
	p, f := &Partitions{Scheme: scheme, keys: keys, Parts: make([]*Blocks, scheme.Ways)}, w.newFile()
	for i := range p.Parts {
		p.Parts[i] = &Blocks{columns: columns, file: f}
	}
	return p
}

// Rows returns how many there are in all.
func (p *Partitions) Rows() int64 { return p.rows }

// First returns the rows of the first n partitions as one.
func (p *Partitions) First(n int) *Blocks {
	all := p.Parts[0].empty()
	for _, part := range p.Parts[:n] {
		for _, x := range part.list {
			all.add(x)
		}
	}
	return all
}

// Divisible reports whether splitting a partition again is likely to help. One that got
// most of the rows is mostly one key.
func (p *Partitions) Divisible(i int) bool { return p.Parts[i].Rows*2 <= p.rows }

// Divide splits a partition by the next hash: in so many ways, or if that is 0 in enough
// for parts of about the given bytes. One thread keeps the order of each key's rows.
func (p *Partitions) Divide(w Work, i, ways int, bytes int64) (*Partitions, error) {
	part := p.Parts[i]
	if ways == 0 {
		ways = min(max(1<<bits.Len64(uint64(part.Bytes/max(bytes, 1))), minWays), p.Ways)
	}
	c := NewCollector(w, part.columns, p.keys, 0)
	c.SpillBy(Scheme{Ways: ways, Level: p.Level + 1})
	if err := w.Drain(part.Source(), c.NewWriter); err != nil {
		return nil, err
	}
	return c.Partitions()
}

// A scatterer writes one worker's chunks to their partitions.
type scatterer struct {
	blockWriter
	router Router
	batch  *vector.Batch
}

func (p *Partitions) newScatterer() *scatterer {
	first := p.Parts[0]
	return &scatterer{blockWriter: blockWriter{file: first.file}, router: Router{Scheme: p.Scheme, Keys: p.keys}, batch: vector.NewBatch(len(first.columns))}
}

func (s *scatterer) scatter(to *Partitions, chunk *vector.Rows, account *memory.Account) error {
	parts, sorted := memory.Alloc[uint8](account, chunk.Len), memory.Alloc[int32](account, chunk.Len)
	defer memory.Free(account, parts)
	defer memory.Free(account, sorted)
	for start := 0; start < chunk.Len; start += vector.BatchSize {
		chunk.Span(s.batch, start, min(vector.BatchSize, chunk.Len-start))
		s.router.Route(parts[start:], s.batch)
	}
	ends, start := sortByPartition(sorted, parts), int32(0)
	for i, part := range to.Parts {
		for rows := sorted[start:ends[i]]; len(rows) > 0; {
			blocks := (len(rows) + vector.BatchSize - 1) / vector.BatchSize
			n := (len(rows) + blocks - 1) / blocks
			chunk.View(s.batch, rows[:n])
			if err := s.write(part, s.batch); err != nil {
				return err
			}
			rows = rows[n:]
		}
		start = ends[i]
	}
	return s.flush()
}

// sortByPartition fills sorted with each partition's rows in turn, and returns where they end.
func sortByPartition(sorted []int32, parts []uint8) (ends [maxWays]int32) {
	for _, part := range parts {
		ends[part]++
	}
	total := int32(0)
	for part, count := range ends {
		ends[part], total = total, total+count
	}
	for row, part := range parts {
		sorted[ends[part]] = int32(row)
		ends[part]++
	}
	return ends
}

// Pieces goes through partitions, and splits those that are too large.
type Pieces struct {
	work  Work
	need  func(*Blocks) int64
	stack []level
}

type level struct {
	*Partitions
	account *memory.Account // nil for the first, which is the caller's
	next    int
}

// Pieces returns the rows in pieces that hold whole keys, each key's in their order.
// Unless it is mostly one key, the bytes that a piece needs fit in memory.
func (p *Partitions) Pieces(w Work, need func(*Blocks) int64) *Pieces {
	return &Pieces{work: w, need: need, stack: []level{{Partitions: p}}}
}

// Next returns a piece that is valid until the next call, or nil at the end.
func (p *Pieces) Next() (*Blocks, error) {
	for len(p.stack) > 0 {
		top := &p.stack[len(p.stack)-1]
		if top.next == len(top.Parts) {
			if p.stack = p.stack[:len(p.stack)-1]; top.account != nil {
				top.account.Close()
			}
			continue
		}
		i, piece := top.next, top.Parts[top.next]
		if top.next++; piece.Rows == 0 {
			continue
		}
		if !top.Divisible(i) || piece.Rows <= vector.MaxRows && p.work.Fits(p.need(piece)) {
			return piece, nil
		}
		w := p.work.Child().Alone()
		finer, err := top.Divide(w, i, 0, w.Allowance()/8)
		if err != nil {
			return nil, err
		}
		p.stack = append(p.stack, level{Partitions: finer, account: w.Memory})
	}
	return nil, nil
}
