package segment

import (
	"unsafe"

	"github.com/tenondb/tenon/internal/memory"
)

// A Fetch makes the bytes of a file from start up to end present in its mapping. It is
// safe for concurrent use, and quick if they are there.
type Fetch func(start, end int) error

// fetchEnds gets what Decode reads. Sizes that make no sense are left for that to report.
func (f Fetch) fetchEnds(data []byte) error {
	if len(data) < headerBytes+trailerBytes || len(data)%8 != 0 {
		return nil
	}
	end := len(data) - trailerBytes
	if err := f(end, len(data)); err != nil {
		return err
	}
	if footer := memory.Cast[uint64](data[end:])[0]; footer <= uint64(end) {
		if err := f(end-int(footer), end); err != nil {
			return err
		}
	}
	return f(0, headerBytes)
}

// fetchPages gets some pages and their checksums.
func (p *pages) fetchPages(first, end int) error {
	if p.fetch == nil {
		return nil
	}
	if err := p.fetch(len(p.body)+4*first, len(p.body)+4*end); err != nil {
		return err
	}
	return p.fetch(first*pageBytes, min(end*pageBytes, len(p.body)))
}

func (p *pages) offsetOf(part []byte) int {
	return int(uintptr(unsafe.Pointer(unsafe.SliceData(part))) - uintptr(unsafe.Pointer(unsafe.SliceData(p.body))))
}

// Fetch makes one segment of a run present, without reading it.
func (r *Run) Fetch(number int) error {
	if !r.Decoded() {
		return nil
	}
	s := r.Segments[number]
	var parts [][]byte
	for i := range s.extents {
		parts = append(parts, s.extents[i].bytes)
	}
	for _, b := range s.bitmaps {
		parts = append(parts, b.extent.bytes)
	}
	for p := r.pages; len(parts) > 0; {
		start := p.offsetOf(parts[0])
		end := start
		for ; len(parts) > 0 && p.offsetOf(parts[0]) == end; parts = parts[1:] { // neighbours go in one request
			end += len(parts[0])
		}
		if err := p.fetchPages(start/pageBytes, (end+pageBytes-1)/pageBytes); err != nil {
			return err
		}
	}
	return nil
}

// FetchAll makes all of a run present, with its join indexes.
func (r *Run) FetchAll() error {
	if !r.Decoded() || r.pages.fetch == nil {
		return nil
	}
	return r.pages.fetch(0, len(r.encoded))
}
