package placement

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
)

func dataNodes(n int) (nodes []Node) {
	for i := range n {
		nodes = append(nodes, Node{Name: fmt.Sprint("node", i), Tier: catalog.DefaultTier, Data: true})
	}
	return nodes
}

// place returns the names of the first owners of so many files' segments.
func place(nodes []Node, files, segments int) (owners []string) {
	m := New(nodes, catalog.Catalog{}, time.Now())
	for file := range files {
		group := dealing{fmt.Sprintf("1-%d.run", file), segments}
		for number := range segments {
			found, _ := m.owners(catalog.Forever(catalog.LoadRule), thing{group, number})
			if len(found) != min(2, len(nodes)) || len(nodes) > 1 && found[0] == found[1] {
				panic(fmt.Sprint("the owners are ", found))
			}
			owners = append(owners, nodes[found[0]].Name)
		}
	}
	return owners
}

func TestSegmentsAreBalancedAndFewMove(t *testing.T) {
	for _, c := range []struct {
		nodes, files, segments int
		busiest, moved         float64 // over the fair shares
	}{{4, 1, 46, 1.05, 2}, {10, 100, 64, 1.1, 3}, {1000, 1000, 100, 1.6, 3}} {
		before, after := place(dataNodes(c.nodes), c.files, c.segments), place(dataNodes(c.nodes+1), c.files, c.segments)
		loads, most, moved := map[string]int{}, 0, 0
		for i, name := range before {
			loads[name]++
			if most = max(most, loads[name]); after[i] != name {
				moved++
			}
		}
		busiest, movement := float64(most*c.nodes)/float64(len(before)), float64(moved*(c.nodes+1))/float64(len(before))
		t.Logf("%d nodes, %d segments: the busiest has %.2f of a fair share, and one more node moves %.2f of its share", c.nodes, len(before), busiest, movement)
		if busiest > c.busiest || movement > c.moved {
			t.Error("that is too much")
		}
	}
}

func TestTablesThatAreHashedAlikeStayTogether(t *testing.T) {
	table := func(name string, replicas int) *catalog.Table {
		rule := catalog.Rule{Type: "loadForever", Replicas: map[string]int{catalog.DefaultTier: replicas}}
		return &catalog.Table{Name: name, Hashing: &catalog.Hashing{Partitions: 16}, Rules: []catalog.Rule{rule}}
	}
	for n := 1; n < 20; n++ {
		nodes, backwards := dataNodes(n), dataNodes(n)
		slices.Reverse(backwards)
		for bucket := range 16 {
			a := New(nodes, catalog.Catalog{}, time.Now()).BucketOwners(table("a", 1), bucket)
			b := New(backwards, catalog.Catalog{}, time.Now()).BucketOwners(table("b", 3), bucket)
			if len(a) != 1 || len(b) != min(3, n) || nodes[a[0]] != backwards[b[0]] {
				t.Fatalf("%d nodes, bucket %d: %v and %v", n, bucket, a, b)
			}
		}
	}
}

// BenchmarkPlacement places 100,000 segments on 1,000 nodes.
func BenchmarkPlacement(b *testing.B) {
	for nodes := dataNodes(1000); b.Loop(); {
		place(nodes, 1000, 100)
	}
}
