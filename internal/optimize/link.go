package optimize

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/types"
)

const (
	// Estimates of what links keep: a slot for each row, and each key with its place.
	bytesPerRow  = 4
	bytesPerSlot = 64
	// Without a foreign key, a table this short is joined as fast by a hash table.
	minLinkedRows = 1 << 14
)

// useLink joins stored tables, many to one, by the slots of their keys.
//
//	Join f.a = d.a AND f.b = d.b        Join slot(f.a, f.b) = slot(d.a, d.b)
//
// Slots are equal exactly when keys are, and NULL when a key is, so this is sound for
// any join. They are dense integers that scans keep from one query to the next.
func (o *optimizer) useLink(node plan.Node) plan.Node {
	n, ok := node.(*plan.Join)
	if !ok || n.ProbesRight() || n.Paced || n.NullAware || len(n.Keys) == 0 ||
		o.Strategy != plan.Link && (o.Strategy != plan.Auto || o.CacheBytes == 0) {
		return node
	}
	if !o.linkRight(n) && n.Kind == plan.InnerJoin {
		if other := swapped(n); o.linkRight(other) {
			*n = *other
		}
	}
	return n
}

// swapped returns an inner join with its sides exchanged.
func swapped(n *plan.Join) *plan.Join {
	other := &plan.Join{Estimate: n.Estimate, Left: n.Right, Right: n.Left, Conds: n.Conds, Strategy: n.Strategy, Exchange: otherSide.Replace(n.Exchange)}
	if n.Strategy == plan.BuildLeft || n.Strategy == plan.BuildRight {
		other.Strategy = plan.BuildLeft + plan.BuildRight - n.Strategy
	}
	for _, key := range n.Keys {
		other.Keys = append(other.Keys, plan.JoinKey{Left: key.Right, Right: key.Left, NullsMatch: key.NullsMatch})
	}
	return other
}

// A source is some fields of a stored table, and the way up from its scan.
type source struct {
	scan     *plan.Scan
	fields   []int
	projects []*plan.Project
}

// sourceOf returns the field that e is in each row of n, unless a join has padded it.
func sourceOf(n plan.Node, e *expr.Expr) (s source) {
	for e.Op == expr.OpColumn && produces(n, e.Column) {
		switch node := n.(type) {
		case *plan.Scan:
			at := plan.Position(node.Cols, e.Column)
			if node.Table != nil && node.Seek == nil && node.Fields[at] >= 0 && node.Fields[at] < node.Table.RowIDField() && !e.Type.NeedsKey() {
				s.scan, s.fields = node, []int{node.Fields[at]}
			}
			return s
		case *plan.Project:
			n, e, s.projects = node.Input, node.Exprs[plan.Position(node.Cols, e.Column)], append(s.projects, node)
		case *plan.Filter:
			n = node.Input
		case *plan.Join:
			if n = node.Left; !produces(n, e.Column) && !node.ProbesRight() {
				n = node.Right
			}
		default:
			return source{}
		}
	}
	return source{}
}

func produces(n plan.Node, id expr.ColumnID) (found bool) {
	plan.EachColumns(n, func(part []expr.Column) { found = found || plan.Position(part, id) >= 0 })
	return found
}

// add reports whether other is of the same scan, and if so takes its field.
func (s *source) add(other source) bool {
	if other.scan == nil || s.scan != nil && s.scan != other.scan {
		return false
	}
	s.scan, s.projects, s.fields = other.scan, other.projects, append(s.fields, other.fields...)
	return true
}

func (o *optimizer) linkRight(n *plan.Join) bool {
	if o.iterates(n.Right) {
		return false
	}
	for _, key := range n.Keys {
		if scan := sourceOf(n.Right, key.Right).scan; scan != nil {
			for _, index := range scan.Table.Indexes {
				if index.Unique && o.linkTo(n, scan, index.Fields) {
					return true
				}
			}
		}
	}
	return false
}

// linkTo makes n a link to the given key of a scan on its right, if its Keys cover that.
func (o *optimizer) linkTo(n *plan.Join, scan *plan.Scan, fields []int) bool {
	var many, one source
	var used []plan.JoinKey
	rest := slices.Clone(n.Keys)
	for _, field := range fields {
		at := slices.IndexFunc(rest, func(key plan.JoinKey) bool {
			right := sourceOf(n.Right, key.Right)
			return !key.NullsMatch && right.scan == scan && right.fields[0] == field && many.add(sourceOf(n.Left, key.Left)) && one.add(right)
		})
		if at < 0 {
			return false
		}
		used, rest = append(used, rest[at]), slices.Delete(rest, at, at+1)
	}
	dense := isDense(one)
	// The other keys become conditions, which each row with the same slot would be tested by.
	if o.Strategy == plan.Auto && (!o.linkPays(n, many, one, dense) || len(rest) > 0 && !meetsOnce(n.Right, used)) {
		return false
	}
	for _, key := range rest {
		n.Conds = append(slices.Clip(n.Conds), key.Condition())
	}
	n.Strategy, n.Keys, n.Linked, n.Search, o.linked = plan.Link, used, nil, plan.Search{}, true
	if !dense {
		n.Keys, n.Linked = []plan.JoinKey{{Left: o.addSlots(many, one), Right: o.addSlots(one, one)}}, used
	}
	return true
}

// meetsOnce reports whether at most one row of a join's side has any value of the keys.
func meetsOnce(side plan.Node, keys []plan.JoinKey) bool {
	columns := columnSet{}
	for _, key := range keys {
		for _, e := range []*expr.Expr{key.Left, key.Right} {
			if e.Op == expr.OpColumn && !key.NullsMatch {
				columns.addReads(e)
			}
		}
	}
	n, joins := plan.BelowProjects(side).(*plan.Join)
	if !joins {
		return uniqueOn(side, columns)
	}
	keyed, other := n.Left, n.Right
	if len(columns.keepOf(n.Left)) == 0 {
		keyed, other = other, keyed
	}
	return meetsOnce(keyed, keys) && (!n.Kind.KeepsRight() || meetsOnce(other, slices.Concat(n.Keys, n.Linked)))
}

// isDense reports whether a key is as good as a slot already.
func isDense(key source) bool {
	known := key.scan.Stats.Column(key.fields[0])
	return len(key.fields) == 1 && known.Bounded && float64(known.Max)-float64(known.Min) < 2*key.scan.Stats.Rows()
}

func (o *optimizer) linkPays(n *plan.Join, many, one source, dense bool) bool {
	if direct, _ := storedScan(n.Right); n.Strategy != plan.BuildRight && (direct == nil || n.Right.Info().EstimatedRows > 2*n.Left.Info().EstimatedRows) {
		return false
	}
	manyRows, oneRows, declared := many.scan.Stats.Rows(), one.scan.Stats.Rows(), isDeclared(many, one)
	if !declared && manyRows < minLinkedRows {
		return false
	}
	if dense {
		return true
	}
	// A key with no match takes a slot too.
	keys := 1.0
	for _, field := range many.fields {
		keys = max(keys, many.scan.Stats.Distinct(field))
	}
	if bytesPerRow*(manyRows+oneRows)+bytesPerSlot*max(keys, oneRows) > float64(o.CacheBytes)/2 {
		return false
	}
	// The first query pays for all rows of each segment that it reads.
	return declared || manyRows >= 2*oneRows && keys < 4*oneRows && many.scan.EstimatedRows > manyRows/100
}

func isDeclared(many, one source) bool {
	parent := catalog.Name{Schema: one.scan.Table.Schema, Name: one.scan.Table.Name}
	return slices.ContainsFunc(many.scan.Table.ForeignKeys, func(key catalog.ForeignKey) bool {
		return key.Parent == parent && len(key.Fields) == len(many.fields) &&
			all(key.Fields, func(field int) bool { return slices.Contains(many.fields, field) })
	})
}

// addSlots makes a scan give the slots of its key, and hands them up to the join.
func (o *optimizer) addSlots(from, to source) *expr.Expr {
	scan := from.scan
	at := slices.IndexFunc(scan.Slots, func(s plan.Slots) bool {
		return s.To == to.scan.Table && slices.Equal(s.Fields, from.fields) && slices.Equal(s.ToFields, to.fields)
	})
	if at < 0 {
		column := o.ids.Column("slot", types.Of(types.Int4))
		scan.Cols, scan.Fields = append(slices.Clip(scan.Cols), column), append(slices.Clip(scan.Fields), plan.SlotField)
		at, scan.Slots = len(scan.Slots), append(slices.Clip(scan.Slots), plan.Slots{Column: column.ID, Fields: from.fields, To: to.scan.Table, ToFields: to.fields})
	}
	column := scan.Cols[plan.Position(scan.Cols, scan.Slots[at].Column)]
	for _, p := range from.projects {
		if plan.Position(p.Cols, column.ID) < 0 {
			plan.Detach(p)
			p.Add(column, column.Ref())
		}
	}
	return column.Ref()
}
