package bind

import (
	"slices"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

// dependentColumns returns the columns that have one value in each group without being
// keys: those of each table in FROM whose primary key is in every grouping set.
func (g *grouping) dependentColumns(from plan.Node) (columns []expr.Column) {
	switch n := from.(type) {
	case *plan.Filter, *plan.Join, *plan.AsOfJoin:
		for _, input := range n.Inputs() {
			columns = append(columns, g.dependentColumns(*input)...)
		}
	case *plan.Scan:
		if n.Table == nil || n.Table.PrimaryKey() == nil || len(g.sets) == 0 {
			return nil
		}
		for _, field := range n.Table.PrimaryKey().Fields {
			at := slices.Index(n.Fields, field)
			if at < 0 || slices.ContainsFunc(g.sets, func(set []int) bool { return !slices.Contains(set, indexOf(g.keys, n.Cols[at].Ref())) }) {
				return nil
			}
		}
		return slices.DeleteFunc(slices.Clone(n.Cols), func(c expr.Column) bool { return indexOf(g.keys, c.Ref()) >= 0 })
	}
	return columns
}
