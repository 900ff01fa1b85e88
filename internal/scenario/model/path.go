package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// These bound the queries of a dense graph, whose paths multiply with each step.
const (
	maxShapes = 10_000
	maxPaths  = 1e9
)

// A Shape is a path without its ids: a root, and lines that each come at most once.
type Shape struct {
	// Index is its place in the result of Shapes.
	Index int
	// Types has the root, and then each line's child.
	Types []*Type
	Lines []*Line
	// Next are the shapes that are one line longer.
	Next []*Shape
	// From is its chain of joins in SQL, and Aliases name the tables of Types there.
	From    string
	Aliases []string
}

// Leaf returns the last type.
func (s *Shape) Leaf() *Type { return s.Types[len(s.Lines)] }

// Shapes returns every shape of at most depth types, the shortest first.
func (s *Scenario) Shapes(depth int) ([]*Shape, error) {
	if depth == 0 {
		return nil, nil
	}
	var shapes []*Shape
	var paths []float64 // of each shape, in one round
	for i, root := range s.Roots {
		shapes = append(shapes, &Shape{Index: i, Types: []*Type{root}, From: Quote(root.Name) + " a", Aliases: []string{"a"}})
		paths = append(paths, float64(root.Count))
	}
	for i := 0; i < len(shapes) && len(shapes[i].Types) < depth; i++ {
		for _, l := range shapes[i].Leaf().Lines {
			if slices.Contains(shapes[i].Lines, l) {
				continue
			}
			shapes, paths = append(shapes, shapes[i].extend(l, len(shapes))), append(paths, paths[i]*float64(l.C))
			if len(shapes) > maxShapes || paths[len(paths)-1] > maxPaths {
				return nil, fmt.Errorf("queryDepth %d gives too many paths: the most are %d shapes, each with %.0f paths a round", depth, maxShapes, maxPaths)
			}
		}
	}
	return shapes, nil
}

func (s *Shape) extend(l *Line, index int) *Shape {
	step := len(s.Types)
	parent, link, child := s.Aliases[step-1], "l", string(rune('a'+step))
	if step > 1 {
		link += strconv.Itoa(step)
	}
	if 'a'+step >= 'l' {
		child = "t" + strconv.Itoa(step)
	}
	longer := &Shape{
		Index: index, Types: append(slices.Clip(s.Types), l.Child), Lines: append(slices.Clip(s.Lines), l), Aliases: append(slices.Clip(s.Aliases), child),
		From: fmt.Sprintf(`%[1]s JOIN %[2]s %[3]s ON %[3]s.id = %[4]s.id JOIN %[5]s %[6]s ON %[6]s.id = %[3]s."fkId"`, s.From, Quote(l.Table), link, parent, Quote(l.Child.Name), child),
	}
	s.Next = append(s.Next, longer)
	return longer
}

// Select returns the shape's SQL, given the text of its first ids. With none it
// gives the count and the sum of the ids.
func (s *Shape) Select(ids []string) string {
	if len(ids) == 0 {
		return "SELECT count(*), coalesce(sum(a.id), 0) FROM " + s.From
	}
	leaf := s.Aliases[len(s.Lines)]
	conditions := make([]string, len(ids))
	for i, id := range ids {
		conditions[i] = s.Aliases[i] + ".id = " + id
	}
	return "SELECT " + leaf + ".id, " + leaf + ".content FROM " + s.From + " WHERE " + strings.Join(conditions, " AND ")
}

// Quote makes a name an identifier of SQL.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
