package resttree

import (
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// A compiler writes a route's query. Each branch joins its own way down from the path's
// end, so that all of them stream, and a reply that is too large is stopped early.
type compiler struct {
	*query
	route     *route
	maxTables int
	selects   []selection
	slots     []types.Type // of the result's columns after the first
}

// A selection is one arm of the union.
type selection struct {
	branch int
	from   chain
	values map[int]string // by place in the result
}

func compile(r *route, maxTables int) (*query, error) {
	c := &compiler{query: &query{shape: r.shape, idle: make(chan *engine.Prepared, maxIdleStatements)}, route: r, maxTables: maxTables}
	keyed, end := r.steps, r.steps[len(r.steps)-1]
	if r.list {
		keyed = keyed[:len(keyed)-1]
	}
	for _, s := range keyed {
		c.parameters = append(c.parameters, s.table.keyTypes()...)
	}
	if r.resumed {
		c.parameters = append(c.parameters, end.table.keyTypes()...)
	}

	var shown, nestedFrom chain
	if r.list {
		// The check comes first, so that a broken path is known before rows overflow.
		if c.checksPath = len(keyed) > 0; c.checksPath {
			c.addSelection(pathBranch, along(keyed))
		}
		shown, nestedFrom = c.page(r.limit+1), c.page(r.limit) // one more row tells whether a page follows
	} else {
		shown, nestedFrom = along(keyed), along(keyed[len(keyed)-1:])
	}
	first := &branch{table: end.table, by: end.by}
	c.addBranch(first, shown, source{})
	if c.nest(first, nestedFrom, r.depth); c.tables > maxTables {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "the request would join more than %s (%d) tables", tablesSetting, maxTables).
			WithHint("Lower ?depth=, or raise ?%s=.", tablesSetting)
	}
	c.sql = c.union()
	return c.query, nil
}

// along returns the chain that has one row if each step's row exists and belongs to the one before.
func along(steps []step) chain {
	from := startAt(steps[0].table).withKey(steps[0].argument)
	for _, s := range steps[1:] {
		from = from.follow(s.by).withKey(s.argument)
	}
	return from
}

// need notes the index that a hop would probe, if there is none.
func (c *compiler) need(h hop) {
	if !hasIndex(h.to.Table, h.right) {
		c.missing = append(c.missing, newIndex(h.to, h.right))
	}
}

// nest adds the branches below one, and gives up once there are too many tables.
func (c *compiler) nest(parent *branch, from chain, depth int) {
	for _, r := range parent.table.relationships {
		if depth == 0 || c.tables > c.maxTables {
			return
		}
		if r.bare || r.undoes(parent.by) || !c.route.schema.mayFollow(c.user, r) {
			continue
		}
		child, below := &branch{table: r.target(), parent: parent, by: r, label: label(',', r.member)}, from.follow(r)
		parent.children = append(parent.children, child)
		c.need(r.hops[0])
		c.addBranch(child, below, from.end)
		c.nest(child, below, depth-1)
	}
}

func label(before byte, name string) []byte {
	return append(jsonb.AppendQuoted([]byte{before}, name), ':')
}

func (c *compiler) addSelection(branch int, from chain) selection {
	s := selection{branch, from, map[int]string{}}
	c.selects, c.tables = append(c.selects, s), c.tables+from.tables
	return s
}

func (c *compiler) addBranch(b *branch, from chain, parent source) {
	b.number, c.branches = len(c.branches), append(c.branches, b)
	s, before := c.addSelection(b.number, from), byte('{')
	for field, column := range b.table.Columns {
		b.columns, b.labels = append(b.columns, c.place(s, from.end, field)), append(b.labels, label(before, column.Name))
		before = ','
	}
	if b.parent != nil {
		for _, field := range parent.table.key.Fields {
			b.parentKey = append(b.parentKey, c.place(s, parent, field))
		}
	}
}

// place puts a column in the first slot of its type that a selection has not filled.
func (c *compiler) place(s selection, from source, field int) int {
	t, place := from.table.Columns[field].Type, 1
	for place <= len(c.slots) && (c.slots[place-1] != t || s.values[place] != "") {
		place++
	}
	if place > len(c.slots) {
		c.slots = append(c.slots, t)
	}
	s.values[place] = from.column(field)
	return place
}

func (c *compiler) union() string {
	arms := make([]string, len(c.selects))
	for i, s := range c.selects {
		values := []string{strconv.Itoa(s.branch)}
		for slot, t := range c.slots {
			value, filled := s.values[slot+1]
			if !filled {
				value = "NULL::" + t.String()
			}
			values = append(values, value)
		}
		arms[i] = "SELECT " + list(values) + s.from.clauses()
	}
	return strings.Join(arms, "\nUNION ALL ")
}
