package memory

import (
	"math/bits"
	"slices"
	"sync"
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
	bytes   int
}

var idle pool

// get returns the smallest idle buffer that fits without wasting half of itself.
func (p *pool) get(size int) []uint64 {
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

	step := 1 << (bits.Len(uint(words)) - 3) // four sizes to each doubling
	buffer := make([]uint64, (words+step-1)/step*step)
	if size >= hugePageBytes {
		adviseHugePages(Cast[byte](buffer))
	}
	return buffer
}

func (p *pool) put(buffer []uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buffers = append(p.buffers, buffer)
	p.bytes += len(buffer) * 8
	for p.bytes > maxIdleBytes || len(p.buffers) > maxIdleBuffers {
		p.remove(0)
	}
}

func (p *pool) remove(i int) []uint64 {
	buffer := p.buffers[i]
	p.buffers = slices.Delete(p.buffers, i, i+1)
	p.bytes -= len(buffer) * 8
	return buffer
}
