package resttree

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tenondb/tenon/internal/catalog"
)

// An ordering is a list's ORDER BY, with the parameters that a page resumes after.
type ordering struct{ columns, terms, after []string }

// add skips a column that is there already.
func (o *ordering) add(from source, part catalog.KeyPart, after string) {
	column := from.column(part.Field)
	if slices.Contains(o.columns, column) {
		return
	}
	direction, nulls := " ASC", " NULLS LAST"
	if part.Descending {
		direction = " DESC"
	}
	if part.NullsFirst {
		nulls = " NULLS FIRST"
	}
	o.columns, o.terms, o.after = append(o.columns, column), append(o.terms, column+direction+nulls), append(o.after, after)
}

// page returns the first rows of the route's list.
func (c *compiler) page(rows int) chain {
	steps := c.route.steps
	end := steps[len(steps)-1]
	from, order := startAt(end.table), ordering{}
	if end.by != nil {
		parent, h := along(steps[len(steps)-2:len(steps)-1]), end.by.hops[0]
		from = parent.follow(end.by)
		if order = seek(parent, h); order.columns == nil {
			c.need(h)
			// The limit keeps the planner from walking the whole table in key order, in the hope of early matches.
			from = from.subquery("LIMIT " + strconv.Itoa(math.MaxInt64))
		}
	}
	key := end.table.key
	for i, after := range placeholders(end.argument, len(key.Fields)) {
		order.add(from.end, catalog.KeyPart{Field: key.Fields[i], Descending: key.Descending[i], NullsFirst: key.Descending[i]}, after)
	}
	clauses := fmt.Sprintf("ORDER BY %s LIMIT %d", list(order.terms), rows)
	if c.resumed {
		clauses += fmt.Sprintf(" OFFSET (%s) = (%s)", list(order.columns), list(order.after))
	}
	return from.subquery(clauses)
}

// seek returns the start of an order in which a parent's matches lie together, if their
// table has one. Its columns have one value in the list, and only tell the planner which
// key to walk.
func seek(parent chain, h hop) ordering {
	matches := parent.arriveAt(h.to).end
	for _, key := range h.to.Table.Keys() {
		var order ordering
		for _, part := range key.Parts[:len(key.Parts)-1] {
			at := slices.Index(h.right, part.Field)
			if at < 0 || parent.fixed[h.left[at]] == "" || !h.equalAlike(at) {
				break
			}
			order.add(matches, part, parent.fixed[h.left[at]])
		}
		if len(order.columns) == len(h.right) {
			return order
		}
	}
	return ordering{}
}
