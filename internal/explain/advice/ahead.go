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
	if scan, fields := optimize.IndexToProbe(n, a.Options); scan != nil && a.MayRead(scan.Table) {
		text := fmt.Sprintf("With a join index, %s would be probed in place, with no scan of it and no table to build.", scan.Table.Name)
		a.add(Note{Node: n, Kind: Index, Text: text, Statement: createIndex("INDEX", scan.Table, fields)})
	} else if scan, fields := optimize.KeyToLink(n, a.Options); scan != nil && a.MayRead(scan.Table) && a.isUnique(scan, fields) {
		text := fmt.Sprintf("The key of %s is unique in its rows. Declared so, it would let the join use a link, with no hash table to build or probe.", scan.Table.Name)
		a.add(Note{Node: n, Kind: Index, Text: text, Statement: createIndex("UNIQUE INDEX", scan.Table, fields)})
	}
}

func createIndex(kind string, t *catalog.Table, fields []int) string {
	columns := lists.Commas(fields, func(field int) string { return expr.QuoteIdentifier(t.Columns[field].Name) })
	return fmt.Sprintf("CREATE %s ON %s USING hash (%s)", kind, nameOf(t), columns)
}

func (a *Advisor) suggestBroadcast(n *plan.Join) {
	if scan := optimize.TableToBroadcast(n, a.Options); scan != nil && scan.Stats.Rows() <= maxBroadcastRows && a.MayRead(scan.Table) {
		a.add(Note{
			Node: n, Kind: Broadcast, Text: fmt.Sprintf("If each node kept a copy of %s, no rows would move for this join.", scan.Table.Name),
			Statement: fmt.Sprintf("ALTER TABLE %s SET (distribution = 'broadcast')", nameOf(scan.Table)),
		})
	}
}

func nameOf(t *catalog.Table) string {
	if t.Schema == catalog.Public {
		return expr.QuoteIdentifier(t.Name)
	}
	return expr.QuoteIdentifier(t.Schema) + "." + expr.QuoteIdentifier(t.Name)
}
