package join

import "github.com/tenondb/tenon/internal/hashtable"

// A PortableFilter is a Filter as plain data, for another node.
type PortableFilter struct {
	Set   *hashtable.KeySet
	Bloom []uint64
}

// Portable returns f with at most so many bytes, which may leave only its range.
// It reports false if nothing is left.
func (f *Filter) Portable(maxBytes int) (p PortableFilter, ok bool) {
	if p.Set = f.Set; p.Set != nil && 8*len(p.Set.Bits) > maxBytes {
		p.Set = &hashtable.KeySet{Min: f.Set.Min, Max: f.Set.Max}
	}
	if f.bloom != nil && 8*len(f.bloom.Words()) <= maxBytes {
		p.Bloom = f.bloom.Words()
	}
	return p, p.Set != nil || p.Bloom != nil
}

// Filter returns the filter that p was made of.
func (p PortableFilter) Filter() *Filter {
	return &Filter{Set: p.Set, bloom: hashtable.BloomOf(p.Bloom)}
}
