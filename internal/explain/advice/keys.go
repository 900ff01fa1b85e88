package advice

import (
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

// checkUnmatched counts the rows that the query reads of one side and that have no match
// in the whole of the other. EXISTS and IN expect such rows, but not near misses.
func (a *Advisor) checkUnmatched(p *pair) error {
	child, parent := p.lookUp()
	unmatched := func() plan.Node {
		return matched(plan.AntiJoin, a.keysOf(child, child.scan.Conds), a.keysOf(parent, nil))
	}
	if !p.kind.KeepsRight() && !child.hasText() {
		return nil
	}
	keys, err := a.mostFrequent(unmatched(), 1)
	if err != nil || len(keys) == 0 {
		return err
	}
	if p.kind.KeepsRight() {
		lost, err := a.count(unmatched())
		if err != nil {
			return err
		}
		all, err := a.count(a.keysOf(child, child.scan.Conds))
		if err != nil {
			return err
		}
		a.note(p, Unmatched, "%s has no match in %s for %s of its rows (%s of %s): %s.", child, parent, percent(lost, all), digits(lost), digits(all),
			examples(keys, func(f frequency) string { return f.key.String() }))
	}
	return a.checkNearKeys(p, keys)
}

// checkRepeats looks for matched keys that the side written second has in several rows.
// That is no news where the other side's key is declared unique.
func (a *Advisor) checkRepeats(p *pair) error {
	first, second := p.sides[0], p.sides[1]
	if p.kind == plan.RightJoin {
		first, second = second, first
	}
	if !p.kind.KeepsRight() || !p.alone || second.thinned || first.declaredUnique() || second.declaredUnique() {
		return nil
	}
	keys, err := a.mostFrequent(matched(plan.SemiJoin, a.keysOf(second, second.scan.Conds), a.keysOf(first, first.scan.Conds)), 2)
	if len(keys) > 0 && err == nil {
		verb := "multiplies"
		if !p.only || first.thinned { // the rows with those keys may never meet
			verb = "may multiply"
		}
		a.note(p, Multiplies, "The join %s the rows of %s, because %s is not unique: %s.", verb, first.scan.Name(), second,
			examples(keys, func(f frequency) string { return f.key.String() + " is in " + counted(f.rows, "row") }))
	}
	return err
}

// isUnique reports whether no two rows of a table agree on some fields.
func (a *Advisor) isUnique(scan *plan.Scan, fields []int) bool {
	s := &side{scan: &plan.Scan{Table: scan.Table, Stats: scan.Stats, Fields: fields}}
	for _, field := range fields {
		column := a.IDs.Column("key", scan.Table.Columns[field].Type)
		s.scan.Cols, s.keys = append(s.scan.Cols, column), append(s.keys, column.Ref())
	}
	var known []*expr.Expr
	for _, key := range s.keys {
		known = append(known, expr.Not(expr.Predicate(expr.OpIsNull, key)))
	}
	repeated, err := a.mostFrequent(a.keysOf(s, known), 2)
	return err == nil && len(repeated) == 0
}
