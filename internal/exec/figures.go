package exec

import "github.com/tenondb/tenon/internal/plan"

// Figures are what a plan node did on one node of a cluster.
type Figures struct {
	Rows, Nanos, SkippedBlocks, Spilled, Moved, Peak int64
	Note                                             string
}

// Figures returns those of a node whose run has ended; nil if it never ran.
func (p *Profile) Figures(node plan.Node) *Figures {
	s := p.nodes[node]
	if s == nil {
		return nil
	}
	return &Figures{
		Rows: s.rows.Load(), Nanos: s.nanos.Load(), SkippedBlocks: s.skippedBlocks.Load(), Spilled: s.spilled.Load(),
		Moved: s.moved.Load(), Peak: s.peak(), Note: s.note,
	}
}

// Add counts what a node did elsewhere. Its memory is the most that it took in one place.
func (p *Profile) Add(node plan.Node, f Figures) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.statsOf(node)
	s.rows.Add(f.Rows)
	s.nanos.Add(f.Nanos)
	s.skippedBlocks.Add(f.SkippedBlocks)
	s.spilled.Add(f.Spilled)
	s.moved.Add(f.Moved)
	if s.earlierPeak = max(s.earlierPeak, f.Peak); f.Note != "" {
		s.note = f.Note
	}
}

func (p *Profile) statsOf(node plan.Node) *nodeStats {
	if p.nodes == nil {
		p.nodes = map[plan.Node]*nodeStats{}
	}
	if p.nodes[node] == nil {
		p.nodes[node] = new(nodeStats)
	}
	return p.nodes[node]
}
