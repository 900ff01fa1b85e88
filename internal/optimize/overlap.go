package optimize

import (
	"cmp"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

// An overlap is the part of a table whose keys lie in the range of another's.
//
// A calendar of two centuries meets the sales of five years. A condition that keeps one of
// those years keeps a fifth of the sales, and not a two-hundredth.
type overlap struct {
	// covered is its share of the table, and inside its share of the rows that the scan keeps.
	covered, inside float64
}

// overlapOf returns false unless the other column covers a small part of the key's range.
func (o *optimizer) overlapOf(key, other plan.Origin) (_ overlap, ok bool) {
	scan, column := key.Scan, key.Scan.Cols[key.Column]
	if scan.Fields[key.Column] < 0 || other.Scan.Fields[other.Column] < 0 || column.Type.Scale != other.Scan.Cols[other.Column].Type.Scale {
		return overlap{}, false
	}
	own, met := scan.Stats.Column(scan.Fields[key.Column]), other.Scan.Stats.Column(other.Scan.Fields[other.Column])
	lo, hi := max(own.Min, met.Min), min(own.Max, met.Max)
	covered := (float64(hi) - float64(lo) + 1) / (float64(own.Max) - float64(own.Min) + 1)
	if !own.Bounded || !met.Bounded || covered <= 0 || covered > 0.5 {
		return overlap{}, false
	}
	hits, tried := o.sample(scan, scan.Conds)
	switch {
	case tried == 0:
		return overlap{covered, covered}, true
	case hits < minHits: // a condition so narrow is taken to ask for what there is
		return overlap{covered, 1}, true
	}
	bound := func(op expr.Op, limit int64) *expr.Expr {
		return expr.Predicate(op, column.Ref(), expr.Const(column.Type, types.Value{Int: limit}))
	}
	within, _ := o.sample(scan, append(slices.Clip(scan.Conds), bound(expr.OpGe, lo), bound(expr.OpLe, hi)))
	return overlap{covered, max(within/hits, covered)}, true
}

// domainAgainst is the domain of a key, as its join with another sees it.
func (o *optimizer) domainAgainst(key, other *expr.Expr) float64 {
	domain, own, met := o.domain(key), o.columns[key.Column], o.columns[other.Column]
	if key.Op != expr.OpColumn || other.Op != expr.OpColumn || !own.isWhole() || !met.isWhole() || len(own.origin.Scan.Conds) == 0 {
		return domain
	}
	if part, ok := o.overlapOf(own.origin, met.origin); ok {
		return min(max(domain*part.covered, met.domain())/part.inside, domain)
	}
	return domain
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

// noteOverlap has a scan count only with the part that a longer table's keys can meet. Their
// range then thins nothing, and the scan's conditions thin as much as the estimates say.
func (g *transferGraph) noteOverlap(key, other end) {
	if g.scans[other.scan].Stats.Rows() > g.scans[key.scan].Stats.Rows() && g.overlaps[key.scan].covered == 1 {
		if part, ok := g.overlapOf(g.origin(key), g.origin(other)); ok {
			g.overlaps[key.scan] = part
		}
	}
}

// tableRows returns the rows that count of a scan's table.
func (g *transferGraph) tableRows(scan int) float64 {
	return max(g.scans[scan].Stats.Rows()*g.overlaps[scan].covered, 1)
}
