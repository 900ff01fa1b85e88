package optimize

import (
	"math"

	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// Costs in the units of buildCost, which is for a key alone.
const (
	outputCost  = 1.0  // of a row that leaves a join
	lookCost    = 0.7  // of a row that reaches a join's table
	columnCost  = 0.7  // of each column of a row that is built, or of a pass
	hashingCost = 3.0  // of testing a row against a filter of keys that are not integers
	passCost    = 5000 // of starting a pass
)

// A flow is a node of a transferGraph's plan.
type flow struct {
	node   plan.Node
	join   *plan.Join // if it is one
	inputs []*flow
	width  float64
	// The scans below it are those from first up to last.
	first, last int
	// handed has, for each side of a join, the columns that it filters if it is built.
	handed [2][]end
	// sided says that either side of the join may be built.
	sided bool
}

// flowOf also lists the scans that a filter can reach.
func (g *transferGraph) flowOf(node plan.Node) *flow {
	f := &flow{node: node, first: len(g.scans), width: float64(len(node.Columns()))}
	inputs := node.Inputs()
	switch n := node.(type) {
	case *plan.Scan:
		if n.Seek == nil {
			g.scans = append(g.scans, n)
		}
	case *plan.Intersect:
		f.join = n.AsJoins()
		inputs = f.join.Inputs()
	case *plan.AsOfJoin:
		f.join = &n.Join
	case *plan.Join:
		if f.join = n; n.ProbesRight() {
			inputs = inputs[:1]
		}
		f.sided = (g.Strategy == plan.Auto || g.Strategy == plan.Hash) && len(n.Keys) > 0 && !n.MustBuildRight() &&
			(n.Strategy == plan.BuildLeft || n.Strategy == plan.BuildRight || n.Strategy == plan.Symmetric)
	}
	for _, input := range inputs {
		f.inputs = append(f.inputs, g.flowOf(*input))
	}
	f.last = len(g.scans)
	return f
}

// A model plays a plan through, with the filters that its passes and joins make.
//
// It keeps apart what each scan's own conditions take from each other scan, so that a filter
// is not counted again when it comes back, or arrives by a second way.
type model struct {
	*transferGraph
	// shares[s][c] is the share of scan s that the conditions of scan c leave.
	shares [][]float64
	cost   float64
	// asPlanned keeps the build sides that the plan has, and decides gives it the better ones.
	asPlanned, decides bool
	scratch            []float64
}

func (g *transferGraph) newModel() *model {
	n := len(g.scans)
	all := make([]float64, n*(n+1))
	for i := range all {
		all[i] = 1
	}
	m := &model{transferGraph: g, shares: make([][]float64, n), scratch: all[n*n:]}
	for s, scan := range g.scans {
		m.shares[s] = all[s*n:][:n]
		m.shares[s][s] = min(scan.EstimatedRows*g.overlaps[s].inside/g.tableRows(s), 1)
	}
	return m
}

func product(factors []float64) float64 {
	p := 1.0
	for _, x := range factors {
		p *= x
	}
	return p
}

func (m *model) scanRows(s int) float64 { return m.tableRows(s) * product(m.shares[s]) }

// causes returns the least share that each scan leaves of those below f, until the next call.
func (m *model) causes(f *flow) []float64 {
	for c := range m.scratch {
		m.scratch[c] = 1
	}
	for _, shares := range m.shares[f.first:f.last] {
		for c, share := range shares {
			if share < m.scratch[c] {
				m.scratch[c] = share
			}
		}
	}
	return m.scratch
}

// rows corrects f's estimate, which knows only of the conditions below it.
func (m *model) rows(f *flow) float64 {
	causes := m.causes(f)
	return f.node.Info().EstimatedRows * product(causes[:f.first]) * product(causes[f.last:])
}

// thin lets the given share of a scan pass, and lays that to the causes in their proportion.
// It returns the share of the scan's present rows that remain; a trial changes nothing.
func (m *model) thin(scan int, passing float64, causes []float64, trial bool) (remaining float64) {
	whole, remaining := product(causes), 1.0
	if passing >= 1 || whole >= 1 {
		return 1
	}
	power := math.Log(max(passing, 1e-12)) / math.Log(whole)
	for c, cause := range causes {
		if cause == 1 || c == scan {
			continue
		}
		if share := math.Pow(cause, power); share < m.shares[scan][c] {
			if remaining *= share / m.shares[scan][c]; !trial {
				m.shares[scan][c] = share
			}
		}
	}
	return remaining
}

func (m *model) follow(e edge, trial bool) (remaining float64) {
	causes := m.scratch
	copy(causes, m.shares[e.from.scan])
	causes[e.to.scan] = 1
	from, to := m.distinctAt(e.from), m.distinctAt(e.to)
	// A key remains if any of its rows does.
	passing := 1 - math.Pow(1-product(causes), max(m.tableRows(e.from.scan)/from, 1))
	if from < to/2 {
		passing, causes[e.from.scan] = passing*from/to, causes[e.from.scan]*from/to
	}
	return m.thin(e.to.scan, passing, causes, trial)
}

func (m *model) thins(e edge) bool { return m.follow(e, true) < usefulShare }

// runPasses returns the cost so far.
func (m *model) runPasses(passes []pass) float64 {
	for _, edges := range passes {
		scan, column := edges[0].from.scan, -1
		m.cost += passCost + scanCost*m.scans[scan].Stats.Rows() + columnCost*m.scanRows(scan)
		for _, e := range edges {
			if e.from.column != column {
				m.cost, column = m.cost+columnCost*m.scanRows(scan), e.from.column
			}
			if m.scans[scan].Cols[column].Type.Kind() != types.IntKind {
				m.cost += hashingCost * (m.scanRows(scan) + m.scanRows(e.to.scan))
			}
			m.follow(e, false)
		}
	}
	return m.cost
}

// total returns the cost of some passes and then the plan.
func (m *model) total(passes []pass) float64 {
	m.runPasses(passes)
	m.run(m.root)
	return m.cost
}

// run adds the cost of f, and returns its rows.
func (m *model) run(f *flow) float64 {
	switch n := f.node.(type) {
	case *plan.Scan:
		m.cost += scanCost * n.Stats.Rows() * float64(f.last-f.first)
	case *plan.Aggregate, *plan.Window, *plan.Sort:
		rows := m.run(f.inputs[0])
		m.cost += buildCost * rows
	default:
		if f.join != nil && len(f.inputs) == 2 {
			m.runJoin(f)
			break
		}
		for _, input := range f.inputs {
			m.run(input)
		}
	}
	return m.rows(f)
}

func (m *model) runJoin(f *flow) {
	side := m.buildSide(f)
	built := m.run(f.inputs[side])
	causes := m.causes(f.inputs[side])
	// A link's table is cached, unless it is thinned for this query.
	if first, last := f.inputs[side].first, f.inputs[side].last; f.join.Strategy != plan.Link || product(causes[:first])*product(causes[last:]) < 1 {
		m.cost += (buildCost + columnCost*f.inputs[side].width) * built
	}
	for _, to := range f.handed[side] {
		m.thin(to.scan, built/m.distinctAt(to), causes, false)
	}
	probing := m.run(f.inputs[1-side])
	m.cost += lookCost*probing + outputCost*m.rows(f)
}

// buildSide returns 0 for the left and 1 for the right.
func (m *model) buildSide(f *flow) int {
	n, planned := f.join, 1
	if n.Strategy == plan.BuildLeft || n.Strategy == plan.Symmetric && n.Left.Info().EstimatedRows < n.Right.Info().EstimatedRows {
		planned = 0
	}
	if m.asPlanned || !f.sided || m.rows(f.inputs[planned]) <= m.rows(f.inputs[1-planned]) {
		return planned
	}
	if m.decides {
		n.Strategy = [2]plan.Strategy{plan.BuildRight, plan.BuildLeft}[planned]
	}
	return 1 - planned
}
