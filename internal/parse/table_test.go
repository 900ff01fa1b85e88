package parse

import (
	"slices"
	"testing"
)

func TestTableAdditions(t *testing.T) {
	for sql, want := range map[string]struct {
		replaces   bool
		descending []string
	}{
		`CREATE TABLE t (a int, b int, PRIMARY KEY (a, b))`:                                       {},
		`create or /* */ replace temp table t (a int, "B" int, primary key (a asc, "B" desc))`:    {true, []string{"B"}},
		`CREATE TABLE t (a int PRIMARY KEY, CONSTRAINT k PRIMARY KEY (a DESC, b, c DESC), c int)`: {false, []string{"a", "c"}},
	} {
		tree, err := Statement(sql, DefaultLimits())
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		var descending []string
		for _, element := range tree.GetCreateStmt().TableElts {
			for _, key := range element.GetConstraint().GetKeys() {
				if elem := key.GetIndexElem(); elem != nil {
					descending = append(descending, elem.Name)
				}
			}
		}
		replaces, others := OrReplace(tree.GetCreateStmt().Options)
		if replaces != want.replaces || len(others) > 0 || !slices.Equal(descending, want.descending) {
			t.Errorf("%s: got OR REPLACE %v, DESC %v", sql, replaces, descending)
		}
	}
}

func TestMisplacedDirectionsAreErrors(t *testing.T) {
	for _, key := range []string{"PRIMARY KEY (DESC a)", "PRIMARY KEY (a DESC ASC)", "UNIQUE (a DESC)"} {
		if _, err := Statement("CREATE TABLE t (a int, "+key+")", DefaultLimits()); err == nil {
			t.Errorf("%s: no error", key)
		}
	}
}
