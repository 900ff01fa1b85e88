package advice

import (
	"fmt"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/optimize"
	"github.com/tenondb/tenon/internal/plan"
)

// maxBroadcastRows is the largest table that is worth a copy on every node.
const maxBroadcastRows = 10_000_000

// suggestIndex names an index only if the planner would use it.
func (a *Advisor) suggestIndex(n *plan.Join) {
	if scan, fields := optimize.IndexToProbe(n, a.Options); scan != nil && a.mayRead(scan.Table) {
		text := fmt.Sprintf("With a join index, %s would be probed in place, with no scan of it and no table to build.", scan.Table.Name)
		a.suggest(scan.Table, Note{Node: n, Kind: Index, Text: text, Statement: a.createIndex("INDEX", scan.Table, fields)})
	} else if scan, fields := optimize.KeyToLink(n, a.Options); scan != nil && a.mayRead(scan.Table) && a.isUnique(scan, fields) {
		text := fmt.Sprintf("The key of %s is unique in its rows. Declared so, it would let the join use a link, with no hash table to build or probe.", scan.Table.Name)
		a.suggest(scan.Table, Note{Node: n, Kind: Index, Text: text, Statement: a.createIndex("UNIQUE INDEX", scan.Table, fields)})
	}
}

func (a *Advisor) createIndex(kind string, t *catalog.Table, fields []int) string {
	columns := lists.Commas(fields, func(field int) string { return expr.QuoteIdentifier(t.Columns[field].Name) })
	return fmt.Sprintf("CREATE %s ON %s USING hash (%s)", kind, a.Standing(t).Name, columns)
}

// suggestBroadcast leaves out a materialized view, which cannot be altered.
func (a *Advisor) suggestBroadcast(n *plan.Join) {
	scan := optimize.TableToBroadcast(n, a.Options)
	if scan == nil || scan.Stats.Rows() > maxBroadcastRows || !a.mayRead(scan.Table) || a.Standing(scan.Table).View {
		return
	}
	a.suggest(scan.Table, Note{
		Node: n, Kind: Broadcast, Text: fmt.Sprintf("If each node kept a copy of %s, no rows would move for this join.", scan.Table.Name),
		Statement: fmt.Sprintf("ALTER TABLE %s SET (distribution = 'broadcast')", a.Standing(scan.Table).Name),
	})
}

// suggest adds a note whose statement changes a table.
func (a *Advisor) suggest(t *catalog.Table, note Note) {
	if a.Standing(t).Right < catalog.AllRights {
		note.Text += " The statement needs a user with ALL on that table."
	}
	a.add(note)
}
