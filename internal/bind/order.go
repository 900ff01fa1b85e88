package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A sortItem is a plan.SortKey whose value is still an expression.
type sortItem struct {
	value                  *expr.Expr
	descending, nullsFirst bool
}

func (i sortItem) equal(o sortItem) bool {
	return i.descending == o.descending && i.nullsFirst == o.nullsFirst && i.value.Equal(o.value)
}

func (i sortItem) key(c expr.Column) plan.SortKey {
	return plan.SortKey{Column: c, Descending: i.descending, NullsFirst: i.nullsFirst}
}

func sortValues(items []sortItem) []*expr.Expr {
	list := make([]*expr.Expr, len(items))
	for i, item := range items {
		list[i] = item.value
	}
	return list
}

// sortItems binds an ORDER BY, whose values bindValue binds.
func sortItems(nodes []*ast.Node, bindValue func(*ast.Node) (*expr.Expr, error)) ([]sortItem, error) {
	return each(nodes, func(node *ast.Node) (sortItem, error) {
		n := node.GetSortBy()
		value, err := bindValue(n.Node)
		if err != nil {
			return sortItem{}, err
		}
		operator := lastText(n.UseOp)
		if operator != "" && operator != "<" && operator != ">" {
			return sortItem{}, sqlerr.New(sqlerr.WrongObjectType, "operator %s is not a valid ordering operator", operator).At(int(n.Location))
		}
		item := sortItem{value: value, descending: n.SortbyDir == ast.SortByDir_SORTBY_DESC || operator == ">"}
		item.nullsFirst = nullsComeFirst(n.SortbyNulls, item.descending)
		return item, checkComparable("ordering", value)
	})
}

func nullsComeFirst(written ast.SortByNulls, descending bool) bool {
	return written == ast.SortByNulls_SORTBY_NULLS_FIRST || descending && written != ast.SortByNulls_SORTBY_NULLS_LAST
}

func bareName(node *ast.Node) (string, bool) {
	ref := node.GetColumnRef()
	if ref == nil || len(ref.Fields) != 1 || isStar(ref) {
		return "", false
	}
	return lastText(ref.Fields), true
}

// outputOrExpr binds an item of ORDER BY, DISTINCT ON or GROUP BY, which may be
// the name or number of an output.
func (b *binder) outputOrExpr(s *scope, node *ast.Node, outputs []column) (*expr.Expr, error) {
	where := s.level.clause.name
	if c := node.GetAConst(); c != nil {
		if c.GetIval() == nil {
			return nil, sqlerr.New(sqlerr.SyntaxError, "non-integer constant in %s", where).At(int(c.Location))
		}
		n := int(c.GetIval().Ival)
		if n < 1 || n > len(outputs) {
			return nil, sqlerr.New(sqlerr.InvalidColumnReference, "%s position %d is not in select list", where, n).At(int(c.Location))
		}
		return outputs[n-1].value, nil
	}
	name, bare := bareName(node)
	if !bare {
		return b.sortValue(s, node)
	}
	found := matchName(outputs, name)
	if found == nil {
		e, err := b.typed(s, node)
		if hasCode(err, sqlerr.UndefinedColumn) && sqlerr.From(err).Hint == "" {
			err = sqlerr.From(err).Suggest(name, columnNames(outputs))
		}
		return e, err
	}
	value := outputs[found[0]].value
	if slices.ContainsFunc(found, func(i int) bool { return !outputs[i].value.Equal(value) }) {
		return nil, sqlerr.New(sqlerr.AmbiguousColumn, `%s "%s" is ambiguous`, where, name).At(location(node))
	}
	return value, nil
}

// A tail is what a query does last: compute its outputs, drop repeats, sort and limit.
type tail struct {
	outputs    []column
	order      []sortItem
	distinct   bool
	distinctOn []*expr.Expr
	limit      limit
}

func (b *binder) tail(s *scope, stmt *ast.SelectStmt, outputs []column) (*tail, error) {
	t := &tail{outputs: outputs}
	item := func(node *ast.Node) (*expr.Expr, error) { return b.outputOrExpr(s, node, outputs) }
	var err error
	s.level.clause.name = "ORDER BY"
	if t.order, err = orderBy(stmt.SortClause, item); err != nil {
		return nil, err
	}
	switch {
	case len(stmt.DistinctClause) == 0:
	case stmt.DistinctClause[0].GetNode() == nil:
		t.distinct = true
		err = t.checkDistinct()
	default:
		s.level.clause.name = "DISTINCT ON"
		if t.distinctOn, err = each(stmt.DistinctClause, item); err == nil {
			err = t.checkDistinctOn()
		}
	}
	if err != nil {
		return nil, err
	}
	if t.limit, err = b.limit(s, stmt); err != nil {
		return nil, err
	}
	if t.limit.paged = stmt == b.paged; isKeyOffset(stmt.LimitOffset) {
		t.limit.key, err = b.keyOffset(s, stmt.LimitOffset.GetAExpr(), item)
	}
	return t, err
}

// orderBy binds a query's ORDER BY, less the items that repeat an earlier one.
func orderBy(nodes []*ast.Node, item func(*ast.Node) (*expr.Expr, error)) ([]sortItem, error) {
	items, err := sortItems(nodes, item)
	var kept []sortItem
	for _, item := range items {
		if !slices.ContainsFunc(kept, func(earlier sortItem) bool { return earlier.value.Equal(item.value) }) {
			kept = append(kept, item)
		}
	}
	return kept, err
}

func (t *tail) checkDistinct() error {
	outputs := values(t.outputs)
	for _, item := range t.order {
		if indexOf(outputs, item.value) < 0 {
			return sqlerr.New(sqlerr.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list").At(offset(item.value))
		}
	}
	return checkComparable("equality", outputs...)
}

// checkDistinctOn also completes the order with the keys that it lacks, as
// PostgreSQL's rows come out sorted by them.
func (t *tail) checkDistinctOn() error {
	leading := 0
	for leading < len(t.order) && indexOf(t.distinctOn, t.order[leading].value) >= 0 {
		leading++
	}
	for _, key := range t.distinctOn {
		if indexOf(sortValues(t.order[:leading]), key) >= 0 {
			continue
		}
		if leading < len(t.order) {
			return sqlerr.New(sqlerr.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions").At(offset(key))
		}
		t.order = append(t.order, sortItem{value: key})
		leading++
	}
	return checkComparable("equality", t.distinctOn...)
}

func (b *binder) planTail(t *tail, input plan.Node, up *lifter) (*result, error) {
	p := b.project(input)
	produced := make([]expr.Column, len(t.outputs))
	for i, c := range t.outputs {
		produced[i] = p.add(c.name, up.lift(c.value))
	}
	var partition []expr.Column
	var order, withinPartition []plan.SortKey
	columnFor := func(value *expr.Expr) expr.Column {
		// Two outputs may be written alike and still differ, as random() does.
		if i := slices.IndexFunc(t.outputs, func(c column) bool { return c.value == value }); i >= 0 {
			return produced[i]
		}
		return p.column(up.lift(value))
	}
	var offsetColumns []expr.Column
	if key := t.limit.key; key != nil {
		for _, value := range key.columns {
			if t.distinct && indexOf(values(t.outputs), value) < 0 {
				return nil, sqlerr.New(sqlerr.InvalidColumnReference, "for SELECT DISTINCT, the columns of OFFSET must appear in the select list").At(offset(value))
			}
			offsetColumns = append(offsetColumns, columnFor(value))
		}
	}
	for _, item := range t.order {
		key := item.key(columnFor(item.value))
		order = append(order, key)
		if indexOf(t.distinctOn, item.value) >= 0 {
			partition = append(partition, key.Column)
		} else {
			withinPartition = append(withinPartition, key)
		}
	}
	var node plan.Node = p.node
	switch {
	case t.distinct:
		node = distinct(node)
	case t.distinctOn != nil:
		w := &plan.Window{Input: node, Partition: partition, Order: withinPartition}
		node = filter(w, expr.Predicate(expr.OpEq, b.addRanking(w, "row_number"), expr.Bigint(1)))
	}
	if up != nil && up.err != nil {
		return nil, up.err
	}
	var err error
	written := order
	if t.limit.key != nil {
		node, order, err = b.planKeyOffset(t.limit.key, offsetColumns, node, order)
	}
	if t.limit.paged && err == nil {
		node, order, err = b.planPage(&t.limit, node, order)
	} else if order == nil && err == nil && (t.limit.count.Op != expr.OpConst || !t.limit.count.Value.Null) && isOneKeyedTable(node) {
		order, _ = b.identify(node) // so that it is the first page of those by key offset
	}
	if err == nil && t.limit.ties && len(order) > len(written) {
		// Rows tie on the ORDER BY, not on the rest of the offset's key.
		node, err = b.planLimit(t.limit, node, written)
		node = sortBy(node, order)
	} else if err == nil {
		node, err = b.planLimit(t.limit, node, order)
	}
	if err != nil {
		return nil, err
	}
	if t.limit.paged {
		return b.withPageKeys(node, produced, t.outputs, order), nil
	}
	r := &result{node: b.pick(node, produced), columns: withColumns(t.outputs, produced), order: order}
	if order != nil {
		r.sorted = node
	}
	if up != nil && len(up.level.grouping.sets) > 1 {
		for i := range r.columns {
			r.columns[i].literal = nil // as a key, it is NULL in some sets
		}
	}
	return r, nil
}
