package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// The columns of a lookup.
const (
	lookupKey   = "k"
	lookupValue = "v"
)

// keyLookup gives a new table in the schema of lookups its primary key.
func (b *binder) keyLookup(d *draft) error {
	if d.Schema == catalog.Lookups && d.PrimaryKey() == nil && d.hasColumn(lookupKey) {
		key := constraint{&ast.Constraint{Contype: ast.ConstrType_CONSTR_PRIMARY}, lookupKey}
		if err := b.addKey(d, key, false); err != nil {
			return err
		}
	}
	return checkLookup(d)
}

// checkLookup holds a table in the schema of lookups to their one shape.
func checkLookup(d *draft) error {
	if d.Schema != catalog.Lookups {
		return nil
	}
	if len(d.Columns) != 2 || !d.hasColumn(lookupKey) || !d.hasColumn(lookupValue) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, `lookup "%s" must have exactly the columns k and v`, d.Name).
			WithHint("In a query, name them as in SELECT code AS k, name AS v.")
	}
	if key := d.PrimaryKey(); key == nil || !slices.Equal(fieldNames(&d.Table, key.Fields), []string{lookupKey}) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, `the primary key of lookup "%s" must be k`, d.Name)
	}
	return nil
}

// lookup binds LOOKUP(x, 'name'[, default]). Until expandLookups, the call is a
// subquery that has x as an argument and the lookup's number as its Variant. So
// equal calls are Equal, and x is grouped as any other argument is.
func (b *binder) lookup(args []*expr.Expr) (*expr.Expr, error) {
	if len(args) != 2 && len(args) != 3 {
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "function lookup takes two or three arguments").WithHint("Write LOOKUP(key, 'name'[, default]).")
	}
	name := asText(args[1])
	if name.Value.Null && b.describing() {
		return null(textType), nil
	}
	if name.Op != expr.OpConst || !name.Type.IsText() || name.Value.Null {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the name of a lookup must be a string constant").At(name.Start())
	}
	table, err := b.findTable(&ast.RangeVar{Schemaname: catalog.Lookups, Relname: name.Value.Str, Location: int32(offset(name))})
	if err != nil {
		return nil, err
	}
	given, err := each(slices.Concat(args[:1], args[2:]), func(e *expr.Expr) (*expr.Expr, error) { return b.coerce(e, textType, expr.Explicit) })
	if err != nil {
		return nil, err
	}
	b.noteRead(table)
	if !slices.Contains(b.lookups, table) {
		b.lookups = append(b.lookups, table)
	}
	call := subqueryExpr(textType, &plan.Subquery{Kind: plan.ScalarSubquery, Plan: plan.OneRow()})
	call.Args, call.Variant = []*expr.Expr{b.once(given[0])}, slices.Index(b.lookups, table)+1
	call.Name, given[0] = qualify(table.Name.Name, lookupValue), call
	return coalesce(given...), nil
}

func isLookup(e *expr.Expr) bool { return e.Op == expr.OpSubquery && len(e.Args) > 0 }

// expandLookups makes each call (SELECT v FROM lookup.name WHERE k = x).
func (b *binder) expandLookups(root plan.Node) {
	if b.lookups == nil {
		return
	}
	var expand func(*expr.Expr) *expr.Expr
	expand = func(e *expr.Expr) *expr.Expr {
		if sub := subqueryOf(e); sub != nil && sub.Test != nil {
			sub.Test = sub.Test.Rewrite(expand)
		}
		if !isLookup(e) {
			return e
		}
		table := b.lookups[e.Variant-1]
		rows := b.scanTable(table, table.Name.Name, len(table.Columns))
		value := func(name string) *expr.Expr { return rows.columns[matchName(rows.columns, name)[0]].value }
		match := filter(rows.node, expr.Predicate(expr.OpEq, value(lookupKey), e.Args[0]))
		return scalarSubquery(plan.Pick(match, []expr.Column{value(lookupValue).AsColumn()}))
	}
	w := walker{onNode: func(node plan.Node) {
		for _, place := range expressions(node) {
			*place = (*place).Rewrite(expand)
		}
	}}
	w.plan(root)
}
