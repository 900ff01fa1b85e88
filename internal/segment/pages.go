package segment

import (
	"cmp"
	"runtime/debug"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/parallel"
)

// pageBytes is how much of a file one checksum covers.
const pageBytes = 1024

// pages checks each page of a decoded run when it is first needed.
type pages struct {
	path     string
	body     []byte
	sums     []uint32
	verified []atomic.Uint32 // a bit for each page
	fetch    Fetch           // nil if the whole file is present
}

// verify checks the pages under each of the given parts of the body.
func (p *pages) verify(parts ...[]byte) error {
	for _, part := range parts {
		if len(part) == 0 {
			continue
		}
		start := p.offsetOf(part)
		end := (start + len(part) + pageBytes - 1) / pageBytes
		for page := start / pageBytes; page < end; page++ {
			if p.isVerified(page) {
				continue
			}
			if err := p.verifyPages(page, end); err != nil {
				return err
			}
			break
		}
	}
	return nil
}

func (p *pages) isVerified(page int) bool { return p.verified[page/32].Load()>>(page%32)&1 != 0 }

func (p *pages) verifyPages(page, end int) (err error) {
	if err := p.fetchPages(page, end); err != nil {
		return err
	}
	// Reading a mapping faults if the file has been cut short, or the disk fails.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = Damaged(p.path, "the page at byte %d cannot be read", page*pageBytes)
		}
	}()
	for ; page < end; page++ {
		if p.isVerified(page) {
			continue
		}
		if Checksum(p.body[page*pageBytes:min((page+1)*pageBytes, len(p.body))]) != p.sums[page] {
			return Damaged(p.path, "the page at byte %d fails its checksum", page*pageBytes)
		}
		p.verified[page/32].Or(1 << (page % 32))
	}
	return nil
}

// An extent is the bytes of one column or index. The nil extent is on the heap,
// and needs no check.
type extent struct {
	pages  *pages
	bytes  []byte
	whole  atomic.Bool
	probes atomic.Int64
}

// verify checks all of it.
func (e *extent) verify() error {
	if e.isVerified() {
		return nil
	}
	err := e.pages.verify(e.bytes)
	e.whole.Store(err == nil)
	return err
}

func (e *extent) isVerified() bool { return e == nil || e.whole.Load() }

// worthVerifying counts probes, and reports whether there have been so many that
// most pages are checked already. Checking the rest makes later probes free.
func (e *extent) worthVerifying(probes int) bool {
	return e.isVerified() || e.probes.Add(int64(probes)) > int64(len(e.bytes)/pageBytes)
}

// A Verifier checks single rows of a chain before they are read, for one worker.
type Verifier struct {
	// Threads may share the work.
	Threads parallel.Threads

	chain  *Chain
	fields []int
	whole  []bool // by segment
	left   int    // the segments that are not whole
}

// NewVerifier returns a verifier of the given fields.
func (c *Chain) NewVerifier(fields []int) *Verifier {
	v := &Verifier{chain: c, whole: make([]bool, len(c.Segments))}
	for _, field := range fields {
		if field != PositionField {
			v.fields = append(v.fields, field)
		}
	}
	for i, s := range c.Segments {
		if v.whole[i] = s.isVerified(v.fields); !v.whole[i] {
			v.left++
		}
	}
	return v
}

// Verify checks what a Gather of the rows would read.
func (v *Verifier) Verify(rows []int32) error {
	if v.left == 0 {
		return nil
	}
	err := inShares(v.Threads, rows, v.verifyRows)
	for _, row := range rows {
		if number, _ := v.chain.Locate(int(row)); !v.whole[number] && v.chain.Segments[number].isVerified(v.fields) {
			v.whole[number], v.left = true, v.left-1
		}
	}
	return err
}

func (v *Verifier) verifyRows(rows []int32) (err error) {
	for i := 0; i < len(rows) && err == nil; i++ {
		if number, row := v.chain.Locate(int(rows[i])); !v.whole[number] {
			err = v.chain.Segments[number].verifyRow(v.fields, row)
		}
	}
	return err
}

// minProbeShare is few, since the first touch of a page is a fault of microseconds.
const minProbeShare = 128

func inShares[T any](threads parallel.Threads, probes []T, verify func([]T) error) error {
	if threads = min(threads, parallel.Threads(len(probes)/minProbeShare)); threads <= 1 {
		return verify(probes)
	}
	failures := make([]error, threads)
	threads.Split(len(probes), func(share, start, end int) { failures[share] = verify(probes[start:end]) })
	return cmp.Or(failures...)
}

func (s *Segment) isVerified(fields []int) bool {
	for _, field := range fields {
		if !s.extent(field).isVerified() {
			return false
		}
	}
	return true
}

func (s *Segment) verifyRow(fields []int, row int) (err error) {
	for i := 0; i < len(fields) && err == nil; i++ {
		if e := s.extent(fields[i]); e.worthVerifying(1) {
			err = e.verify()
		} else {
			err = s.columns[fields[i]].verifyRow(e.pages, row)
		}
	}
	return err
}
