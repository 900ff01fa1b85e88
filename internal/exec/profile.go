package exec

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

// A Profile holds what each node did in one Run.
type Profile struct {
	mu    sync.Mutex
	nodes map[plan.Node]*nodeStats
}

// nodeStats adds up all runs of one node. Its methods do nothing on nil.
type nodeStats struct {
	rows, nanos, skippedBlocks, spilled, moved atomic.Int64

	accounts    []*memory.Account
	earlierPeak int64
	note        string
}

func (p *Profile) start(node plan.Node, account *memory.Account) *nodeStats {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.statsOf(node)
	s.earlierPeak = s.peak()
	s.accounts = []*memory.Account{account}
	return s
}

// alsoCount adds an account that the node fills for the cache.
func (s *nodeStats) alsoCount(account *memory.Account) {
	if s != nil {
		s.accounts = append(s.accounts, account)
	}
}

func (s *nodeStats) peak() (bytes int64) {
	for _, account := range s.accounts {
		bytes += account.Peak()
	}
	return max(s.earlierPeak, bytes)
}

func (s *nodeStats) countRows(next push) push {
	return func(b *vector.Batch) error {
		s.rows.Add(int64(b.Len))
		return next(b)
	}
}

func (s *nodeStats) count(rows int) {
	if s != nil {
		s.rows.Add(int64(rows))
	}
}

func (s *nodeStats) skip(blocks int) {
	if s != nil {
		s.skippedBlocks.Add(int64(blocks))
	}
}

func (s *nodeStats) setNote(note func() string) {
	if s != nil {
		s.note = note()
	}
}

// timeSerial times work between pipelines, until its result is called.
func (s *nodeStats) timeSerial() func() {
	if s == nil {
		return func() {}
	}
	start := time.Now()
	return func() { s.nanos.Add(int64(time.Since(start))) }
}

// A clock charges one worker's time to the node that it is working for.
type clock struct {
	current *nodeStats
	since   time.Time
}

func (c *clock) switchTo(s *nodeStats) {
	if s != c.current {
		now := time.Now()
		if c.current != nil {
			c.current.nanos.Add(int64(now.Sub(c.since)))
		}
		c.current, c.since = s, now
	}
}

func (c *clock) timed(s *nodeStats, step push) push {
	return func(b *vector.Batch) error {
		defer c.switchTo(c.current)
		c.switchTo(s)
		return step(b)
	}
}
