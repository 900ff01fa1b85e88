package memory

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	maxIdleBytes   = 512 << 20
	maxIdleBuffers = 1024
	hugePageBytes  = 2 << 20
)

// A pool keeps freed buffers, because faulting in fresh pages costs more than
// most of the work done on them.
type pool struct {
	mu      sync.Mutex
	buffers [][]uint64 // oldest first
	bytes   atomic.Int64
}

var idle pool

// get returns the smallest idle buffer that fits without wasting half of itself, or
// else a new one. The budget has so many bytes of room for that and for the idle ones.
func (p *pool) get(size int, room int64) []uint64 {
	words := (size + 7) / 8
	p.mu.Lock()
	best := -1
	for i, buffer := range p.buffers {
		if n := len(buffer); n >= words && n <= 2*words && (best < 0 || n <= len(p.buffers[best])) {
			best = i
		}
	}
	if best >= 0 {
		buffer := p.remove(best)
		p.mu.Unlock()
		return buffer
	}
	p.mu.Unlock()

	p.trim(room - int64(size))
	step := 1 << (bits.Len(uint(words)) - 3) // four sizes to each doubling
	buffer := make([]uint64, (words+step-1)/step*step)
	if size >= hugePageBytes {
		adviseHugePages(Cast[byte](buffer))
	}
	return buffer
}

func (p *pool) put(buffer []uint64) {
	p.mu.Lock()
	p.buffers = append(p.buffers, buffer)
	if p.bytes.Add(int64(len(buffer)) * 8); len(p.buffers) > maxIdleBuffers {
		p.remove(0)
	}
	p.mu.Unlock()
	p.trim(maxIdleBytes)
}

// trim drops the oldest buffers until they take at most room. Their pages go back at
// once, since the collector may not run before new ones are needed.
func (p *pool) trim(room int64) {
	for room = max(room, 0); p.bytes.Load() > room; {
		var dropped []uint64
		p.mu.Lock()
		if len(p.buffers) > 0 {
			dropped = p.remove(0)
		}
		p.mu.Unlock()
		releasePages(Cast[byte](dropped))
	}
}

func (p *pool) remove(i int) []uint64 {
	buffer := p.buffers[i]
	p.buffers = slices.Delete(p.buffers, i, i+1)
	p.bytes.Add(-int64(len(buffer)) * 8)
	return buffer
}

// IdleBytes returns the size of the freed buffers that are kept for reuse. No account
// counts them, and they give way to whatever the budget is needed for.
func IdleBytes() int64 { return idle.bytes.Load() }
