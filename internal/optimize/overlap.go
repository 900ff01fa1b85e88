package optimize

import (
	"cmp"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
)

// domainAgainst is the domain of a key, as its join with another sees it.
//
// A calendar of two centuries meets the sales of five years. A condition that keeps one of
// those years keeps a fifth of the sales, and not a two-hundredth. So the key counts only with
// the part of its range that the other covers, and with the share of its rows that lies there.
func (o *optimizer) domainAgainst(key, other *expr.Expr) float64 {
	domain := o.domain(key)
	wide, own := o.rangeOf(key)
	_, met := o.rangeOf(other)
	if !own.Bounded || !met.Bounded || len(wide.scan.Conds) == 0 || key.Type.Scale != other.Type.Scale {
		return domain
	}
	lo, hi := max(own.Min, met.Min), min(own.Max, met.Max)
	covered := (float64(hi) - float64(lo) + 1) / (float64(own.Max) - float64(own.Min) + 1)
	if covered <= 0 || covered > 0.5 {
		return domain
	}
	column := wide.scan.Cols[wide.at]
	bound := func(op expr.Op, limit int64) *expr.Expr {
		return expr.Predicate(op, column.Ref(), expr.Const(column.Type, types.Value{Int: limit}))
	}
	hits, tried := o.sample(wide.scan, wide.scan.Conds)
	if tried == 0 {
		return domain
	}
	inside := 1.0 // a condition too narrow for the sample is taken to ask for what there is
	if hits >= minHits {
		within, _ := o.sample(wide.scan, append(slices.Clip(wide.scan.Conds), bound(expr.OpGe, lo), bound(expr.OpLe, hi)))
		inside = max(within/hits, covered)
	}
	return min(max(domain*covered, o.domain(other))/inside, domain)
}

// rangeOf returns what is known of the table's column that e is, if it is one.
func (o *optimizer) rangeOf(e *expr.Expr) (*columnStats, stats.Column) {
	if c := o.columns[e.Column]; e.Op == expr.OpColumn && c != nil && c.scan != nil {
		return c, c.scan.Stats.Column(c.scan.Fields[c.at])
	}
	return nil, stats.Column{}
}

// narrowDomains sets the members of a class against the one with the fewest values.
func (g *joinGraph) narrowDomains(c class) {
	least := slices.MinFunc(c.members, func(a, b member) int { return cmp.Compare(a.domain, b.domain) })
	for i, m := range c.members {
		if m.domain > 2*least.domain {
			c.members[i].domain = g.domainAgainst(m.column, least.column)
		}
	}
}
