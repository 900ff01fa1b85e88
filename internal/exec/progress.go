package exec

import (
	"sync"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/plan"
)

// Progress follows a running plan by the share of its input that it has read.
type Progress struct {
	mu          sync.Mutex
	total, read float64
	files       []watchedFile
}

type watchedFile struct {
	scan format.Scan
	rows float64
}

func (p *Progress) update(f func()) {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		f()
	}
}

func (p *Progress) begin(root plan.Node) {
	p.update(func() {
		p.total, p.read, p.files = 0, 0, nil
		plan.Walk(root, func(n plan.Node) {
			switch n := n.(type) {
			case *plan.Scan:
				p.total += n.Stats.Rows()
			case *plan.Expand:
				if series, ok := n.Series(); ok {
					p.total += float64(series.Count)
				}
			}
		})
	})
}

func (p *Progress) advance(rows int) { p.update(func() { p.read += float64(rows) }) }

func (p *Progress) watch(scan format.Scan, rows float64) {
	p.update(func() { p.files = append(p.files, watchedFile{scan: scan, rows: rows}) })
}

// Fraction returns the share done, from 0 to 1. Any goroutine may call it.
func (p *Progress) Fraction() (done float64) {
	p.update(func() {
		done = p.read
		for _, file := range p.files {
			done += file.rows * file.scan.Progress()
		}
		done = min(done/max(p.total, 1), 1)
	})
	return done
}
