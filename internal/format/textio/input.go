package textio

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenondb/tenon/internal/parallel"
)

// Sizes says how much is read at a time. Tests make them small.
type Sizes struct {
	Morsel int   // the most that one worker takes in a scan
	Whole  int64 // the most input that is always examined whole
	Sample int   // what is taken at each place in a larger one
}

// UsualSizes are the sizes for real work.
var UsualSizes = Sizes{Morsel: 16 << 20, Whole: 32 << 20, Sample: 64 << 10}

// samplePlaces is the number of places at which an input is sampled.
const samplePlaces = 16

// An Input is the records of one or more files.
type Input struct {
	Parts   []Part
	Sizes   Sizes
	Threads int
}

// Name describes the files.
func (in *Input) Name() string {
	if len(in.Parts) > 1 {
		return fmt.Sprintf("%s and %d more", in.Parts[0].File.Path, len(in.Parts)-1)
	}
	return in.Parts[0].File.Path
}

func (in *Input) size() (size int64) {
	for _, p := range in.Parts {
		size += p.File.textSize()
	}
	return size
}

// maySample reports whether the input is too large to examine whole unasked. A
// pipe never is, as it could not be opened again if the guess failed.
func (in *Input) maySample() bool {
	return in.size() > in.Sizes.Whole && !slices.ContainsFunc(in.Parts, func(p Part) bool { return len(p.File.piped) > 0 })
}

// morselSize returns a size that gives every thread some work.
func (in *Input) morselSize() int {
	share := in.size()/int64(2*max(in.Threads, 1)) + 1
	return int(min(int64(in.Sizes.Morsel), max(share, 1<<20)))
}

// examine looks at every chunk, several at once, and merges the findings one at a
// time in the order of the input. It returns the earliest error.
func examine[T any](ctx context.Context, in *Input, look func(*Chunk) (T, error), merge func(T) error) error {
	type outcome struct {
		found T
		err   error
	}
	var (
		s       = newSplitter(in.Parts, nil, min(in.Sizes.Morsel, 1<<20))
		mu      sync.Mutex
		waiting = map[int]outcome{}
		merged  int
		failure error
		failed  atomic.Bool
	)
	finish := func(number int, o outcome) {
		mu.Lock()
		defer mu.Unlock()
		if number < 0 { // the input could not be opened
			failure = cmp.Or(failure, o.err)
		}
		waiting[number] = o
		for next, ok := waiting[merged]; ok && failure == nil; next, ok = waiting[merged] {
			delete(waiting, merged)
			if merged, failure = merged+1, next.err; failure == nil {
				failure = merge(next.found)
			}
		}
		if o.err != nil || failure != nil {
			failed.Store(true)
		}
	}
	threads := int(min(int64(max(in.Threads, 1)), in.size()/int64(s.blockSize)+1))
	parallel.Threads(threads).Each(threads, func(int) {
		var buffer []byte
		for ctx.Err() == nil && !failed.Load() {
			var o outcome
			c, number, err := s.next(&buffer)
			if o.err = err; err == nil && c == nil {
				return
			} else if err == nil {
				o.found, o.err = look(c)
			}
			finish(number, o)
		}
	})
	return cmp.Or(s.Close(), ctx.Err(), failure)
}

// A Sample is chunks from several places of an input, in order.
type Sample struct {
	Chunks []*Chunk
	// Size estimates the length of all the records in the input.
	Size int64
}

// Sample reads the start of some parts, and later places where it can seek.
func (in *Input) Sample() (Sample, error) {
	var sample Sample
	var stored, text float64
	parts := min(len(in.Parts), samplePlaces)
	for i := range parts {
		number := i * len(in.Parts) / parts
		p, places := in.Parts[number], samplePlaces/parts
		size, span := in.Sizes.Sample, p.File.size-p.Start-int64(in.Sizes.Sample)
		if !p.File.seekable() || span < int64(places*size) {
			size, places = size*(places+1)+1, 1
		}
		for place := range places {
			c, total, err := p.sampleAt(p.Start+span*int64(place)/int64(max(places-1, 1)), size)
			if c != nil {
				c.Part = number
				sample.Chunks = append(sample.Chunks, c)
			}
			if place == 0 && err != nil { // later damage is left for the scan to report
				return sample, err
			} else if place == 0 {
				stored, text = stored+float64(p.File.size), text+float64(total-p.Start)
			}
		}
	}
	for _, p := range in.Parts {
		sample.Size += int64(float64(p.File.size) * text / max(stored, 1))
	}
	return sample, nil
}

func (p Part) sampleAt(offset int64, size int) (*Chunk, int64, error) {
	c, total, err := p.File.read(offset, size)
	if err != nil {
		return nil, 0, err
	}
	if c.First = offset == p.Start; !c.First {
		skip := AfterLine(c.Text, 0)
		c.Text, c.offset, c.Adrift = c.Text[skip:], offset+int64(skip), true
	}
	if !c.Last {
		c.Text = c.Text[:p.Cut(c.Text)]
	}
	if err := c.decode(); err != nil {
		return nil, 0, err
	}
	return c, total, nil
}

// examineSample is examine for a sample. A chunk that is adrift and makes no
// sense is passed over.
func examineSample[T any](in *Input, look func(*Chunk) (T, error), merge func(T) error) error {
	sample, err := in.Sample()
	if err != nil {
		return err
	}
	for _, c := range sample.Chunks {
		found, err := look(c)
		if err == nil {
			err = merge(found)
		}
		if err != nil && !c.Adrift {
			return err
		}
	}
	return nil
}
