package optimize

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const (
	// gatherCost is that of a byte that is joined on the broker, which works alone, against one that is moved.
	gatherCost = 3
	// lookUpsPerShare is how many times fewer than Cluster.MinRows the rows are that the broker looks up itself.
	lookUpsPerShare = 64
)

// A meeting is one way to bring the matching rows of a join to the same node.
type meeting struct {
	mode ExchangeMode
	name string
	cost float64
	// arrange returns the sides as they are then.
	arrange func() [2]placed
}

// join places n, which is node or its part. A row that comes out unmatched must be on one
// node only, with all that it could match: so a side that has such rows is never copied.
func (d *distributor) join(node plan.Node, n *plan.Join) placed {
	inputs := n.Inputs()
	if n.Strategy == plan.Merge && d.sortsBothSides(n) {
		inputs = []*plan.Node{n.Left.Inputs()[0], n.Right.Inputs()[0]}
	}
	var sides [2]placed
	switch {
	case n.Strategy == plan.Index:
		sides[0] = d.placeBeside(n, 0, *inputs[0], d.stored(n.Right.(*plan.Scan)))
		if p, ok := d.lookUp(n, sides[0]); ok {
			return p
		}
		d.scanInstead(n)
		sides[1] = d.place(*inputs[1])
	case isEarly(*inputs[0]):
		sides[1] = d.place(*inputs[1])
		sides[0] = d.placeBeside(n, 0, *inputs[0], sides[1])
	default:
		sides[0] = d.place(*inputs[0])
		sides[1] = d.placeBeside(n, 1, *inputs[1], sides[0])
	}
	out := placed{node: node}
	switch {
	case sides[0].site == Anywhere && sides[1].site == Anywhere && allows(node, Anywhere) && !n.Nearest:
		out.site = Anywhere
	case sides[0].site != Spread && sides[1].site != Spread:
	case !allows(node, Spread) || n.KeepsOrder || n.Strategy == plan.Merge && inputs[0] == &n.Left:
		sides = d.gathering(sides).arrange()
	default:
		best := d.cheapest(d.meetings(n, sides))
		if sides, n.Exchange = best.arrange(), best.name; sides[0].site == Spread || sides[1].site == Spread {
			out.site, out.hashed = Spread, hashedAfter(n, sides)
		}
	}
	*inputs[0], *inputs[1] = sides[0].node, sides[1].node
	return out
}

func isEarly(n plan.Node) bool {
	aggregate, ok := plan.BelowProjects(n).(*plan.Aggregate)
	return ok && aggregate.Early
}

// placeBeside leaves a side's early groups where they are made, if each node has the other side.
func (d *distributor) placeBeside(n *plan.Join, side int, input plan.Node, other placed) placed {
	if other.site == Anywhere && mayCopy(n, 1-side) && isEarly(input) {
		d.inParts = append(d.inParts, plan.BelowProjects(input))
	}
	return d.place(input)
}

// hashedAfter returns the hashings that outlast a join: a padded row's NULL key is not where it belongs.
func hashedAfter(n *plan.Join, sides [2]placed) (hashed []hashing) {
	if !n.Kind.PadsLeft() {
		hashed = append(hashed, sides[0].hashed...)
	}
	if n.Kind == plan.InnerJoin || n.Kind == plan.RightJoin {
		hashed = append(hashed, sides[1].hashed...)
	}
	if n.Kind != plan.InnerJoin {
		return hashed
	}
	// The rows are placed as much by the keys that those of one side are equal to.
	keys := hashKeys(n)
	for side := range sides {
		for _, h := range sides[side].hashed {
			if places, ok := h.among(keys[side]); ok && len(sides[1-side].hashed) == 0 {
				hashed = append(hashed, hashing{keys: pick(keys[1-side], places), partitions: h.partitions})
			}
		}
	}
	return hashed
}

func (d *distributor) cheapest(all []meeting) meeting {
	if forced, _ := lists.Partition(all, func(m meeting) bool { return m.mode == d.Cluster.Mode }); d.Cluster.Mode != ByCost && len(forced) > 0 {
		all = forced
	}
	return slices.MinFunc(all, func(a, b meeting) int { return cmp.Compare(a.cost, b.cost) })
}

// mayCopy reports whether a side's rows may be on several nodes, while the other's are on one.
func mayCopy(n *plan.Join, side int) bool {
	if side == 1 {
		return !n.Kind.PadsLeft()
	}
	return (n.Kind == plan.InnerJoin || n.Kind == plan.RightJoin) && !n.Nearest
}

// hashKeys returns each side's keys by which matches can be brought together. NOT IN has
// none, as each row must see a NULL wherever that is.
func hashKeys(n *plan.Join) (keys [2][]*expr.Expr) {
	for _, key := range n.Keys {
		if !n.NullAware && hashable(key.Left) && hashable(key.Right) {
			keys[0], keys[1] = append(keys[0], key.Left), append(keys[1], key.Right)
		}
	}
	return keys
}

// colocated reports whether the sides are hashed alike on the join's keys.
func colocated(n *plan.Join, sides [2]placed) bool {
	keys := hashKeys(n)
	return slices.ContainsFunc(sides[0].hashed, func(left hashing) bool {
		places, ok := left.among(keys[0])
		return ok && slices.ContainsFunc(sides[1].hashed, func(right hashing) bool {
			return right.partitions == left.partitions && slices.EqualFunc(right.keys, pick(keys[1], places), (*expr.Expr).Equal)
		})
	})
}

// meetings lists the ways to run a join, those that are better at the same cost first.
func (d *distributor) meetings(n *plan.Join, sides [2]placed) (all []meeting) {
	if colocated(n, sides) {
		all = append(all, meeting{mode: ByColocation, name: "colocated", arrange: func() [2]placed { return sides }})
	}
	keys := hashKeys(n)
	for _, side := range []int{1, 0} {
		if sides[1-side].site == Spread && mayCopy(n, side) {
			all = append(all, d.broadcasting(sides, side))
		}
	}
	for _, side := range []int{1, 0} {
		for _, h := range sides[1-side].hashed {
			if places, ok := h.among(keys[1-side]); ok {
				all = append(all, meeting{mode: ByShuffle, name: "shuffle " + sideNames[side], cost: d.shuffleCost(sides[side]), arrange: func() [2]placed {
					sides[side] = d.shuffle(sides[side], hashing{keys: pick(keys[side], places), partitions: h.partitions})
					return sides
				}})
			}
		}
	}
	if len(keys[0]) > 0 {
		all = append(all, meeting{mode: ByShuffle, name: "shuffle both", cost: d.shuffleCost(sides[0]) + d.shuffleCost(sides[1]), arrange: func() [2]placed {
			return d.shuffleBoth(n, sides, keys)
		}})
	}
	return append(all, d.gathering(sides))
}

var (
	sideNames = [2]string{"left", "right"}
	otherSide = strings.NewReplacer("left", "right", "right", "left")
)

func (d *distributor) broadcasting(sides [2]placed, side int) meeting {
	m := meeting{mode: ByBroadcast, name: "broadcast " + sideNames[side], arrange: func() [2]placed {
		sides[side] = placed{node: d.broadcast(sides[side]), site: Anywhere}
		return sides
	}}
	switch p := sides[side]; p.site {
	case Anywhere:
		m.name += ", which each node has"
	case OnBroker:
		m.cost = d.moved(plan.Inline, p.node)
	case Spread:
		m.cost = d.moved(plan.Broadcast, p.node)
	}
	return m
}

func (d *distributor) shuffleCost(p placed) float64 {
	return [...]float64{OnBroker: d.moved(plan.Inline, p.node), Anywhere: 0, Spread: d.moved(plan.Shuffle, p.node)}[p.site]
}

func (d *distributor) gathering(sides [2]placed) meeting {
	m := meeting{name: "on the broker", arrange: func() [2]placed {
		return [2]placed{{node: d.gather(sides[0])}, {node: d.gather(sides[1])}}
	}}
	for _, p := range sides {
		if p.site == Spread {
			m.cost += gatherCost * d.moved(plan.Gather, p.node)
		}
	}
	return m
}

// shuffleBoth splits the hot keys of the larger side: those rows stay, and their matches come to them.
func (d *distributor) shuffleBoth(n *plan.Join, sides [2]placed, keys [2][]*expr.Expr) (out [2]placed) {
	large := 0
	if sides[1].node.Info().EstimatedRows > sides[0].node.Info().EstimatedRows {
		large = 1
	}
	var hot []types.Value
	if len(keys[0]) == 1 && sides[large].site == Spread && mayCopy(n, 1-large) {
		hot = d.hotValues(sides[large].node, keys[large][0])
	}
	for side := range sides {
		if out[side] = d.shuffle(sides[side], hashing{keys: keys[side]}); len(hot) > 0 {
			x, args := out[side].node.(*plan.Exchange), []*expr.Expr{keys[side][0]}
			for _, value := range hot {
				args = append(args, expr.Const(args[0].Type, value))
			}
			x.Hot, x.CopiesHot, out[side].hashed = expr.Predicate(expr.OpIn, args...), side != large, nil
		}
	}
	return out
}

// hotValues returns those that have over half a node's share of the key's sample.
func (d *distributor) hotValues(side plan.Node, key *expr.Expr) (hot []types.Value) {
	if key.Op != expr.OpColumn || !isExact(key.AsColumn()) {
		return nil
	}
	sources := plan.Sources(side, key.Column)
	if len(sources) == 0 {
		return nil
	}
	scan, column := sources[0].Scan, sources[0].Column
	sample := scan.Stats.Sample(scan.Fields[column])
	if sample == nil {
		return nil
	}
	v, counts := new(vector.Vector), map[types.Value]int{}
	v.SetSpan(scan.Cols[column].Type, sample, 0, sample.Len())
	for row, enough := 0, max(sample.Len()/int(2*d.nodes), minHotCount); row < v.Len(); row++ {
		value := v.Value(row)
		if counts[value]++; counts[value] == enough && !value.Null {
			hot = append(hot, vector.Detach(value))
		}
	}
	return hot
}

// lookUp places a join that probes an index, unless it is better made a join of two scans.
func (d *distributor) lookUp(n *plan.Join, left placed) (_ placed, ok bool) {
	right := d.stored(n.Right.(*plan.Scan))
	_, constant := n.Left.(*plan.Values)
	few := max(n.EstimatedRows, left.node.Info().EstimatedRows)*lookUpsPerShare < d.Cluster.MinRows
	switch {
	case n.KeepsOrder || right.site == OnBroker || !allows(n, Spread):
	case right.site == Anywhere:
		if left.site == Spread {
			n.Exchange = d.broadcasting([2]placed{left, right}, 1).name
		}
		return d.above(n, left), true
	case colocated(n, [2]placed{left, right}) && d.Cluster.Mode != ByBroadcast && d.Cluster.Mode != ByShuffle:
		n.Left, n.Exchange = left.node, "colocated"
		return placed{node: n, site: Spread, hashed: hashedAfter(n, [2]placed{left, right})}, true
	case !few || !constant && d.Cluster.Mode != ByCost:
		return placed{}, false
	}
	return d.onBroker(n, left), true
}

// scanInstead undoes useIndex.
func (d *distributor) scanInstead(n *plan.Join) {
	scan := n.Right.(*plan.Scan)
	own := setOf(scan.Cols)
	scan.Conds, n.Conds = lists.Partition(n.Conds, func(cond *expr.Expr) bool { return own.covers(cond) && !cond.Volatile() && !cond.CanFail() })
	n.Index = 0
	d.chooseStrategy(n)
}

// sortsBothSides makes a merge join of spread tables sort its sides, so that they can be
// moved first. It reports whether both are now sorted for the join's sake alone.
func (d *distributor) sortsBothSides(n *plan.Join) bool {
	sorts, spread := [2]*bool{&n.Merge.SortsLeft, &n.Merge.SortsRight}, false
	var walks [2]*plan.Scan
	for side, input := range n.Inputs() {
		if walks[side] = walkedScan(*input); !*sorts[side] && walks[side] == nil {
			return false
		}
	}
	plan.Walk(n, func(node plan.Node) {
		scan, ok := node.(*plan.Scan)
		spread = spread || ok && d.stored(scan).site == Spread
	})
	for side, input := range n.Inputs() {
		if spread && !*sorts[side] {
			by := slices.Clone(n.Merge.By)
			for i := range by {
				by[i].Column = [2]*expr.Expr{n.Keys[i].Left, n.Keys[i].Right}[side].AsColumn()
			}
			*input, walks[side].Seek, *sorts[side] = &plan.Sort{Estimate: *(*input).Info(), Input: *input, Keys: by}, nil, true
		}
	}
	return spread
}

// walkedScan returns the scan that gives a node its rows in the order of a key, or nil.
func walkedScan(node plan.Node) *plan.Scan {
	switch n := node.(type) {
	case *plan.Filter, *plan.Project:
		return walkedScan(*n.Inputs()[0])
	case *plan.Scan:
		if n.Seek != nil && n.Seek.Sorted {
			return n
		}
	}
	return nil
}

// intersect gives each node both lists whole.
func (d *distributor) intersect(n *plan.Intersect) placed {
	input, first, second := d.place(n.Input), d.place(n.Sides[0].Rows), d.place(n.Sides[1].Rows)
	if input.site != Spread || !allows(n, Spread) {
		return d.onBroker(n, input, first, second)
	}
	n.Sides[0].Rows, n.Sides[1].Rows = d.broadcast(first), d.broadcast(second)
	return d.above(n, input)
}
