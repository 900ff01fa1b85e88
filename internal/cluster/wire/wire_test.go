package wire

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
)

var tables = map[catalog.TableID]*catalog.Table{7: {ID: 7, Name: "t"}}

func sample() plan.Node {
	k := new(plan.IDs).Column("k", types.Of(types.Int8))
	scan := &plan.Scan{Table: tables[7], Stats: stats.RowCount(9), Cols: []expr.Column{k}, Fields: []int{0}, Share: true}
	scan.Conds = []*expr.Expr{expr.Predicate(expr.OpLt, k.Ref(), expr.Bigint(-3))}
	values := &plan.Values{Rows: [][]types.Value{nil, {}, {{Str: "\xff", Float: 1.5}}}}
	return &plan.Transfer{Input: &plan.AsOfJoin{Join: plan.Join{Left: scan, Right: values}}, Passes: []plan.Pass{{Scan: scan}}}
}

func TestAPlanKeepsItsSharedPointers(t *testing.T) {
	data, named, err := Encode(sample())
	if err != nil || len(named) != 1 {
		t.Fatal(named, err)
	}
	got, err := Decode[plan.Node](data, tables)
	if err != nil || !reflect.DeepEqual(got, sample()) {
		t.Fatalf("got %#v, %v", got, err)
	}
	if n := got.(*plan.Transfer); n.Input.(*plan.AsOfJoin).Left != plan.Node(n.Passes[0].Scan) {
		t.Error("the scan has become two")
	}
	if _, err := Decode[plan.Node](data, nil); err == nil {
		t.Error("an unknown table was taken")
	}
	if _, _, err := Encode[plan.Node](&plan.Recursive{}); err == nil {
		t.Error("recursion was sent")
	}
}

func FuzzDecode(f *testing.F) {
	data, _, _ := Encode(sample().(*plan.Transfer))
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		node, err := Decode[*plan.Transfer](data, tables)
		if node == nil || err != nil || hasInline(node) {
			return
		}
		first, _, _ := Encode(node)
		again, err := Decode[*plan.Transfer](first, tables)
		if second, _, _ := Encode(again); err != nil || !bytes.Equal(first, second) {
			t.Errorf("it does not come back: %v", err)
		}
	})
}

// hasInline reports whether encoding would ask for the columns of a plan, which need not be whole.
func hasInline(root plan.Node) bool {
	seen := map[plan.Node]bool{nil: true}
	for rest := []plan.Node{root}; len(rest) > 0; rest = rest[1:] {
		if n, ok := rest[0].(*plan.Exchange); ok && n.Kind == plan.Inline {
			return true
		} else if !seen[rest[0]] {
			seen[rest[0]] = true
			for _, input := range rest[0].Inputs() {
				rest = append(rest, *input)
			}
		}
	}
	return false
}
