package optimize

import (
	"math"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// columnStats is what is guessed of a column, at the node that defines it.
type columnStats struct {
	count  func() float64
	values float64 // what count gave; 0 until it is asked
	rows   float64 // of its table, before any filter
	// origin has no Scan if it is computed. thinned says that the scan has conditions on it alone.
	origin  plan.Origin
	thinned bool
}

func (c *columnStats) isWhole() bool { return c != nil && c.origin.Scan != nil && !c.thinned }

// domain estimates how many values it draws from. Filters on other columns do
// not shrink that, so a join's selectivity stays one in the larger domain.
func (c *columnStats) domain() float64 {
	if c.values == 0 {
		c.values = max(c.count(), 1)
	}
	return c.values
}

// Guesses for what the statistics cannot say.
const (
	someSelectivity  = 0.3
	equalSelectivity = 0.05
	rowsPerSet       = 10
	maxEstimate      = 1e30
)

// minHits is how many rows of a sample must meet a condition to say much about it.
const minHits = 3

func (o *optimizer) setDomain(c expr.Column, rows float64, domain func() float64) {
	o.columns[c.ID] = &columnStats{rows: rows, count: domain}
}

// domain estimates how many values e draws from.
func (o *optimizer) domain(e *expr.Expr) float64 {
	values := 1.0
	switch {
	case e.Op == expr.OpColumn && o.columns[e.Column] != nil:
		return o.columns[e.Column].domain()
	case e.Type.ID == types.Bool:
		return 2
	case e.Op == expr.OpCall && e.Func == "%" && isConst(e.Args[1]) && e.Type.IsInteger():
		return max(min(o.domain(e.Args[0]), math.Abs(float64(e.Args[1].Value.Int))), 1)
	}
	for _, arg := range e.Args {
		values = max(values, o.domain(arg))
	}
	return values
}

// estimate sets n's rows and its columns' statistics, from those of its inputs.
func (o *optimizer) estimate(node plan.Node) plan.Node {
	rows := 0.0
	for _, input := range node.Inputs() {
		rows += (*input).Info().EstimatedRows
	}
	switch n := node.(type) {
	case *plan.Scan:
		rows = o.estimateScan(n)
	case *plan.Values:
		rows = float64(len(n.Rows))
	case *plan.Filter:
		rows *= o.selectivity(expr.And(n.Conds...))
	case *plan.Project:
		o.deriveColumns(n.Cols, n.Exprs, rows)
	case *plan.Join:
		left := n.Left.Info().EstimatedRows
		if rows = left * o.fanOut(n); n.Kind.PadsLeft() {
			rows = max(rows, n.Right.Info().EstimatedRows)
		}
	case *plan.AsOfJoin:
		rows = n.Left.Info().EstimatedRows
	case *plan.Aggregate:
		rows = o.groups(n.Keys, rows)
	case *plan.Limit:
		if n.Count >= 0 {
			rows = min(rows, float64(n.Count))
		}
	case *plan.Expand:
		if series, ok := n.Series(); ok {
			rows = float64(series.Count)
		} else {
			rows *= rowsPerSet
		}
	case *plan.Union:
		o.deriveUnion(n, rows)
	case *plan.SharedScan:
		rows = n.Shared.Plan.Info().EstimatedRows
		for i, field := range n.Fields {
			o.columns[n.Cols[i].ID] = o.columns[n.Shared.Plan.Columns()[field].ID]
		}
	case *plan.Recursive:
		rows *= rowsPerSet
	case *plan.WorkScan:
		rows, o.recursive = rowsPerSet, true
	}
	rows = min(max(rows, 1), maxEstimate)
	node.Info().EstimatedRows = rows
	plan.Parts{Defined: func(c *expr.Column) {
		if o.columns[c.ID] == nil {
			o.setDomain(*c, rows, func() float64 { return rows })
		}
	}}.Visit(node)
	return node
}

// groups estimates the values of some keys. Those of one table have no more than it has rows.
func (o *optimizer) groups(keys []expr.Column, rows float64) float64 {
	var tables []*plan.Scan
	var values []float64
	for _, key := range keys {
		var table *plan.Scan
		if known := o.columns[key.ID]; known != nil {
			table = known.origin.Scan
		}
		if at := slices.Index(tables, table); at >= 0 && table != nil {
			values[at] = min(values[at]*o.domain(key.Ref()), max(table.Stats.Rows(), 1))
		} else {
			tables, values = append(tables, table), append(values, o.domain(key.Ref()))
		}
	}
	return min(product(values), max(rows, 1))
}

// deriveUnion goes by the first branch, but takes a constant there for a tag of each.
func (o *optimizer) deriveUnion(n *plan.Union, rows float64) {
	for i, c := range n.Branches[0].Columns() {
		first := o.columns[c.ID]
		if o.columns[n.Cols[i].ID] = first; first != nil && first.origin.Scan == nil {
			o.setDomain(n.Cols[i], rows, func() float64 {
				if first.domain() == 1 {
					return float64(len(n.Branches))
				}
				return first.domain()
			})
		}
	}
}

func (o *optimizer) deriveColumns(columns []expr.Column, exprs []*expr.Expr, rows float64) {
	for i, e := range exprs {
		if e.Op == expr.OpColumn {
			o.columns[columns[i].ID] = o.columns[e.Column]
		} else {
			o.setDomain(columns[i], rows, func() float64 { return o.domain(e) })
		}
	}
}

func (o *optimizer) estimateScan(n *plan.Scan) float64 {
	rows, read := n.Stats.Rows(), *n
	for i, c := range n.Cols {
		field := n.Fields[i]
		o.setDomain(c, rows, func() float64 {
			if distinct := n.Stats.Distinct(field); distinct > 0 {
				return distinct
			}
			if known := n.Stats.Column(field); known.Bounded {
				return min(rows, float64(known.Max)-float64(known.Min)+1)
			}
			return rows
		})
		o.columns[c.ID].origin = plan.Origin{Scan: &read, Column: i}
	}
	if len(n.Conds) == 0 {
		return rows
	}
	share := o.scanSelectivity(n, n.Conds)
	// Conditions on a column alone shrink its domain, and reach its join partners too.
	for _, c := range n.Cols {
		if own, _ := lists.Partition(n.Conds, setOf([]expr.Column{c}).covers); len(own) > 0 {
			whole := o.columns[c.ID]
			o.setDomain(c, rows, func() float64 { return whole.domain() * o.sampledOr(&read, own, 1/whole.domain()) })
			o.columns[c.ID].origin, o.columns[c.ID].thinned = whole.origin, true
		}
	}
	return rows * share
}

func (o *optimizer) scanSelectivity(n *plan.Scan, conds []*expr.Expr) float64 {
	hits, tried := o.sample(n, conds)
	switch {
	case tried == 0:
		return o.selectivity(expr.And(conds...))
	case hits < minHits && tried < n.Stats.Rows():
		return min(o.selectivity(expr.And(conds...)), (hits+1)/tried)
	}
	return hits / tried
}

func (o *optimizer) sampledOr(n *plan.Scan, conds []*expr.Expr, least float64) float64 {
	hits, tried := o.sample(n, conds)
	if tried == 0 {
		return 1
	}
	return max(hits/tried, least)
}

// sampleOf returns the columns of a table's sample that some expressions read; nil if it has none.
func sampleOf(n *plan.Scan, exprs []*expr.Expr) (*vector.Batch, expr.Layout) {
	reads, layout, b := columnSet{}.addReads(exprs...), expr.Layout{}, new(vector.Batch)
	for i, c := range n.Cols {
		if !reads.has(c.ID) {
			continue
		}
		sample := n.Stats.Sample(n.Fields[i])
		if sample == nil {
			return nil, nil
		}
		v := new(vector.Vector)
		v.SetSpan(c.Type, sample, 0, sample.Len())
		layout[c.ID], b.Len, b.Columns = len(b.Columns), sample.Len(), append(b.Columns, v)
	}
	if b.Len == 0 {
		return nil, nil
	}
	return b, layout
}

// sample runs conditions on the table's sample; tried is 0 if that cannot be done.
func (o *optimizer) sample(n *plan.Scan, conds []*expr.Expr) (hits, tried float64) {
	b, layout := sampleOf(n, conds)
	if b == nil {
		return 0, 0
	}
	rows, err := expr.CompileCondition(expr.And(conds...), layout, o.Env).Match(b)
	if err != nil {
		return 0, 0
	}
	return float64(len(rows)), float64(b.Len)
}

func (o *optimizer) selectivity(e *expr.Expr) float64 {
	share := 1.0
	switch e.Op {
	case expr.OpConst:
		return float64(e.Value.Int)
	case expr.OpAnd:
		for _, arg := range e.Args {
			share *= o.selectivity(arg)
		}
		return share
	case expr.OpOr:
		for _, arg := range e.Args {
			share *= 1 - o.selectivity(arg)
		}
		return 1 - share
	case expr.OpNot:
		return max(1-o.selectivity(e.Args[0]), equalSelectivity)
	case expr.OpEq, expr.OpNotDistinct:
		return 1 / max(o.domainAgainst(e.Args[0], e.Args[1]), o.domainAgainst(e.Args[1], e.Args[0]))
	case expr.OpIn:
		return min(float64(len(e.Args)-1)/o.domain(e.Args[0]), 1)
	case expr.OpNe:
		return 1 - equalSelectivity
	case expr.OpIsNull:
		return equalSelectivity
	}
	return someSelectivity
}

// fanOut estimates a join's output rows for each left row.
func (o *optimizer) fanOut(n *plan.Join) float64 {
	right := n.Right.Info().EstimatedRows
	keyed, rest, largest, tableRows := 1.0, 1.0, 1.0, math.Inf(1)
	for _, cond := range n.Conds {
		share := o.selectivity(cond)
		if cond.Op != expr.OpEq && cond.Op != expr.OpNotDistinct {
			rest *= share
			continue
		}
		keyed, largest = keyed/share, max(largest, 1/share)
		eachRead(cond, func(c expr.Column) {
			if known := o.columns[c.ID]; known != nil {
				tableRows = min(tableRows, known.rows)
			}
		})
	}
	matches := right * rest / compoundDomain(keyed, largest, tableRows)
	switch n.Kind {
	case plan.InnerJoin:
		return matches
	case plan.SemiJoin:
		return min(matches, 1)
	case plan.AntiJoin:
		return max(1-matches, someSelectivity)
	case plan.MarkJoin:
		return 1
	}
	return max(matches, 1)
}

// compoundDomain estimates the values of a key of several columns, from the product
// and the largest of their domains. It has no more than the smaller table has rows.
func compoundDomain(product, largest, tableRows float64) float64 {
	return min(product, max(largest, tableRows))
}
