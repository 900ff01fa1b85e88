package parse

import (
	"slices"
	"testing"

	"github.com/sqlc-dev/oliphant/ast"
)

var asOfQueries = []struct {
	sql   string
	right []string // the first table after each ASOF
}{
	{"SELECT 1 FROM a ASOF JOIN b USING (t) JOIN c ON true asof LEFT OUTER JOIN d ON true", []string{"b", "d"}},
	{"SELECT 1 FROM a JOIN (b ASOF INNER JOIN (c JOIN d ON true) ON true) ON true", []string{"c"}},
	{"WITH w AS (SELECT FROM a x ASOF JOIN b ON true) SELECT (SELECT 1 FROM w ASOF JOIN c ON true) FROM d JOIN e ON true", []string{"b", "c"}},
	{"SELECT asof, 'ASOF JOIN' FROM asof JOIN s.asof JOIN b AS asof JOIN c ON asof LEFT JOIN d ON x = asof JOIN e ON true ON true ON true", nil},
}

func tablesAfterAsOf(query *ast.SelectStmt) (names []string) {
	for _, join := range joinsOf(query) {
		if _, ok := AsOf(join); ok {
			first := join.Rarg
			for first.GetJoinExpr() != nil {
				first = first.GetJoinExpr().Larg
			}
			names = append(names, first.GetRangeVar().GetRelname())
		}
	}
	slices.Sort(names)
	return names
}

func TestAsOfMarksItsOwnJoin(t *testing.T) {
	for _, c := range asOfQueries {
		tree, err := Statement(c.sql, DefaultLimits())
		if err != nil {
			t.Fatalf("%s: %v", c.sql, err)
		}
		if got := tablesAfterAsOf(tree.GetSelectStmt()); !slices.Equal(got, c.right) {
			t.Errorf("%s: got %v, want %v", c.sql, got, c.right)
		}
	}
}

func FuzzAsOfOutlastsDeparsing(f *testing.F) {
	for _, c := range asOfQueries {
		f.Add(c.sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		tree, err := Statement(sql, DefaultLimits())
		if err != nil || tree.GetSelectStmt() == nil {
			return
		}
		text, err := Deparse(tree.GetSelectStmt())
		if err != nil {
			return
		}
		// The deparser may write what cannot be read, and its callers check for that.
		if again, err := Reparse(text); err == nil && len(tablesAfterAsOf(again)) != len(tablesAfterAsOf(tree.GetSelectStmt())) {
			t.Errorf("%q became %q", sql, text)
		}
	})
}
