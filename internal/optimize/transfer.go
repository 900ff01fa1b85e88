package optimize

import (
	"cmp"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
)

const (
	// Joins that read fewer rows than this, and multiply none, are over before a pass has paid.
	minTransferRows = 1 << 14
	// A filter that passes more than this share is not worth making.
	usefulShare = 0.75
	// The model is rough, so it must promise this share of the cost or less.
	transferGain = 0.8
	// Against a join that multiplies rows, passes may cost this share even if none is expected to pay.
	insuranceShare = 0.25
	// With more passes than this, they are judged only all together.
	maxJudgedPasses = 24
)

// transferFilters lets the filters of a finished tree of joins reach all of its tables.
//
//	Join o.c = c.id                   Transfer p.id to l.p; l.o to o.id
//	  Join l.o = o.id          =>       Join o.c = c.id
//	    Join l.p = p.id …                 …
//
// A join hands its keys only from the side that it builds to the other. Where that leaves
// much to be built or joined in vain, passes over the scans carry keys the other way first
// (Yang et al., "Predicate Transfer", CIDR 2024), and joins build the side that is then smaller.
// Each pass alone keeps the result, and so does any series of them.
func (o *optimizer) transferFilters(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Limit:
		if _, streams := plan.BelowProjects(n.Input).(*plan.Join); streams && n.Count >= 0 && o.Mode != Always {
			return n // its input may be read for a few rows only
		}
	case *plan.Recursive:
		return n
	case *plan.Join, *plan.AsOfJoin, *plan.Intersect:
		if g := o.transferGraphOf(n); g != nil {
			if passes := g.choose(); len(passes) > 0 {
				return &plan.Transfer{Estimate: *n.Info(), Input: n, Passes: g.finished(passes)}
			}
		}
		return n
	}
	for _, input := range node.Inputs() {
		*input = o.transferFilters(*input)
	}
	return node
}

// A transferGraph is the scans below a join, and the ways in which they may thin each other.
type transferGraph struct {
	*optimizer
	scans []*plan.Scan
	root  *flow
	// edges has those that leave each scan.
	edges [][]edge
	// distinct has the distinctValues of each scan's columns, once they are asked for.
	distinct [][]float64
	overlaps []overlap
	// multiplied is the most rows that a many-to-many join is feared to make.
	multiplied float64
}

// An end is a column of one of a graph's scans.
type end struct{ scan, column int }

type edge struct{ from, to end }

// A pass is edges that leave one scan.
type pass []edge

// transferGraphOf returns nil for joins that are small, or are run a part at a time.
func (o *optimizer) transferGraphOf(root plan.Node) *transferGraph {
	rows, whole := 0.0, true
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Scan:
			if n.Seek == nil {
				rows = max(rows, n.Stats.Rows())
			}
		case *plan.Join:
			rows, whole = max(rows, n.EstimatedRows), whole && !n.Paced && n.Strategy != plan.SeekJoin
		case *plan.WorkScan:
			whole = false
		}
	})
	if !whole || rows < minTransferRows && o.Mode != Always {
		return nil
	}
	g := &transferGraph{optimizer: o}
	if g.root = g.flowOf(root); len(g.scans) < 2 || len(g.scans) > MaxRelations {
		return nil
	}
	g.edges, g.distinct = make([][]edge, len(g.scans)), make([][]float64, len(g.scans))
	g.overlaps = slices.Repeat([]overlap{{1, 1}}, len(g.scans))
	g.connect(g.root)
	return g
}

// connect adds the edges of each join's keys, towards the sides whose unmatched rows it drops.
func (g *transferGraph) connect(f *flow) {
	for _, input := range f.inputs {
		g.connect(input)
	}
	n := f.join
	if n == nil || n.NullAware || n.ProbesRight() {
		return
	}
	sides := [2]plan.Node{n.Left, n.Right}
	drops := [2]bool{n.Kind == plan.InnerJoin || n.Kind == plan.SemiJoin || n.Kind == plan.RightJoin, !n.Kind.PadsLeft()}
	for _, key := range n.Keys {
		columns := [2]*expr.Expr{key.Left, key.Right}
		if key.NullsMatch || key.Left.Op != expr.OpColumn || key.Right.Op != expr.OpColumn || key.Left.Type.NeedsKey() {
			continue
		}
		var sources [2][]end
		for side := range 2 {
			sources[side] = g.ends(plan.Sources(sides[side], columns[side].Column))
			if other := 1 - side; drops[other] {
				targets := g.ends(plan.Origins(sides[other], columns[other].Column))
				f.handed[side] = append(f.handed[side], targets...)
				g.addEdges(sources[side], targets)
			}
		}
		if len(sources[0]) > 0 && len(sources[1]) > 0 {
			g.noteOverlap(sources[0][0], sources[1][0])
			g.noteOverlap(sources[1][0], sources[0][0])
		}
		if len(n.Keys) == 1 && n.Kind == plan.InnerJoin && !n.Nearest && len(sources[0]) > 0 && len(sources[1]) > 0 {
			g.noteFanOut(n, sources[0][0], sources[1][0])
		}
	}
}

func (g *transferGraph) ends(origins []plan.Origin) (ends []end) {
	for _, origin := range origins {
		if scan := slices.Index(g.scans, origin.Scan); scan >= 0 {
			ends = append(ends, end{scan, origin.Column})
		}
	}
	return ends
}

func (g *transferGraph) addEdges(sources, targets []end) {
	for _, from := range sources {
		for _, to := range targets {
			// Files are not read twice.
			if e := (edge{from, to}); g.scans[from.scan].Table != nil && !slices.Contains(g.edges[from.scan], e) {
				g.edges[from.scan] = append(g.edges[from.scan], e)
			}
		}
	}
}

func (g *transferGraph) noteFanOut(n *plan.Join, left, right end) {
	rows := n.EstimatedRows
	if !isGrouped(n.Left, n.Keys[0].Left.Column) && !isGrouped(n.Right, n.Keys[0].Right.Column) {
		rows += hotPairs(g.origin(left), g.origin(right))
	}
	if rows >= eagerGain*largestInput(n) && n != g.root.join {
		g.multiplied = max(g.multiplied, rows)
	}
}

func (g *transferGraph) origin(e end) plan.Origin {
	return plan.Origin{Scan: g.scans[e.scan], Column: e.column}
}

func (g *transferGraph) distinctAt(e end) float64 {
	if g.distinct[e.scan] == nil {
		g.distinct[e.scan] = make([]float64, len(g.scans[e.scan].Cols))
	}
	known := &g.distinct[e.scan][e.column]
	if *known == 0 {
		*known = min(distinctValues(g.origin(e)), g.tableRows(e.scan))
	}
	return *known
}

// choose returns the passes to run, and gives the joins the build sides that go with them.
func (g *transferGraph) choose() []pass {
	if g.Mode == Always {
		return g.settle(g.sweep())
	}
	if g.multiplied > 0 {
		// Estimates cannot tell which keys will meet, and rows that meet none must not be multiplied first.
		if all := g.sweep(); g.newModel().runPasses(all) < insuranceShare*outputCost*g.multiplied {
			return g.settle(all)
		}
	}
	planned := g.newModel()
	planned.asPlanned = true
	wanted := transferGain * planned.total(nil)
	passes, thinned := g.usefulPasses()
	// Most plans gain too little even from passes that cost nothing.
	if thinned.cost = 0; thinned.total(nil) > wanted {
		return nil
	}
	least := g.cost(passes)
	for i := len(passes) - 1; i >= 0 && len(passes) <= maxJudgedPasses; i-- {
		fewer := slices.Delete(slices.Clone(passes), i, i+1)
		if cost := g.cost(fewer); cost <= least {
			passes, least = fewer, cost
		}
	}
	if cost := g.cost(nil); cost <= least {
		passes, least = nil, cost
	}
	if least > wanted {
		return nil
	}
	return g.settle(passes)
}

func (g *transferGraph) cost(passes []pass) float64 { return g.newModel().total(passes) }

func (g *transferGraph) settle(passes []pass) []pass {
	m := g.newModel()
	m.decides = true
	m.total(passes)
	return passes
}

// usefulPasses keeps passing on the keys of the shortest scan that can thin another. It also
// returns the model after them.
func (g *transferGraph) usefulPasses() (passes []pass, m *model) {
	m = g.newModel()
	// spent has the scans that have not been thinned since they were last tried.
	spent := make([]bool, len(g.scans))
	for len(passes) < 2*len(g.scans) && slices.Contains(spent, false) {
		shortest := slices.Index(spent, false)
		for scan := range g.scans {
			if !spent[scan] && m.scanRows(scan) < m.scanRows(shortest) {
				shortest = scan
			}
		}
		spent[shortest] = true
		if useful, _ := lists.Partition(g.edges[shortest], m.thins); useful != nil {
			passes = append(passes, useful)
			m.runPasses(passes[len(passes)-1:])
			for _, e := range useful {
				spent[e.to.scan] = false
			}
		}
	}
	return passes, m
}

// sweep returns passes from the leaves of a spanning tree to its largest scan and back. If
// the joins have no cycle, that leaves only rows with a part in the result (Yannakakis, 1981).
func (g *transferGraph) sweep() (passes []pass) {
	var order []int
	for len(order) < len(g.scans) {
		next := -1
		for scan, n := range g.scans {
			if !slices.Contains(order, scan) && (next < 0 ||
				cmp.Or(g.degree(scan, order)-g.degree(next, order), cmp.Compare(n.EstimatedRows, g.scans[next].EstimatedRows)) > 0) {
				next = scan
			}
		}
		order = append(order, next)
	}
	add := func(scan int, to []int) {
		if edges, _ := lists.Partition(g.edges[scan], func(e edge) bool { return slices.Contains(to, e.to.scan) }); edges != nil {
			passes = append(passes, edges)
		}
	}
	for i, scan := range slices.Backward(order) {
		add(scan, order[:i])
	}
	for i, scan := range order {
		add(scan, order[i+1:])
	}
	return passes
}

// degree counts the columns by which a scan can thin some others.
func (g *transferGraph) degree(scan int, others []int) int {
	var columns []int
	for _, e := range g.edges[scan] {
		if slices.Contains(others, e.to.scan) && !slices.Contains(columns, e.from.column) {
			columns = append(columns, e.from.column)
		}
	}
	return len(columns)
}

func (g *transferGraph) finished(passes []pass) []plan.Pass {
	out := make([]plan.Pass, len(passes))
	for i, edges := range passes {
		p := &out[i]
		p.Scan = g.scans[edges[0].from.scan]
		for _, e := range edges {
			at := slices.IndexFunc(p.Keys, func(key plan.PassedKey) bool { return key.Column == e.from.column })
			if at < 0 {
				at, p.Keys = len(p.Keys), append(p.Keys, plan.PassedKey{Column: e.from.column})
			}
			p.Keys[at].To = append(p.Keys[at].To, g.origin(e.to))
		}
	}
	return out
}
