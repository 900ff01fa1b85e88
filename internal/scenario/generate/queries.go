package generate

import (
	"net/http"
	"slices"

	"github.com/tenondb/tenon/internal/scenario/model"
	"github.com/tenondb/tenon/internal/scenario/wire"
)

// Queries passes ask the last round's queries, which it may keep.
func (g *Generator) Queries(ask func(*wire.Query) error) error {
	if len(g.shapes) == 0 || g.ask == 0 {
		return nil
	}
	w := walk{Generator: g, emit: ask, trail: make([]int32, 0, 8)}
	for i, root := range g.scenario.Roots {
		for entity := root.First; entity < root.First+root.Count; entity++ {
			if err := w.visit(g.shapes[i], int32(entity), true); err != nil {
				return err
			}
		}
	}
	return nil
}

// Totals returns the closing queries, one for all entities of each root. No ratio drops them.
func (g *Generator) Totals() (queries []*wire.Query) {
	for i := range min(len(g.totals), len(g.shapes)) {
		queries = append(queries, &wire.Query{Shape: g.shapes[i], Want: wire.Answer{Status: http.StatusOK, Total: &g.totals[i]}, Offsets: g.Offsets()})
	}
	return queries
}

// A walk follows every path of a round, deleted or not.
type walk struct {
	*Generator
	emit  func(*wire.Query) error
	trail []int32 // the entities of the path so far
}

// visit asks for an entity and all below it. The path to it is intact if nothing before it is deleted.
func (w *walk) visit(shape *model.Shape, entity int32, intact bool) error {
	w.trail = append(w.trail[:len(shape.Lines)], entity)
	intact = intact && !w.subjects[entity].deleted
	if w.sampling.chance(w.ask) {
		q := w.query(shape, intact)
		if intact {
			q.Want.Rows = []wire.Row{w.row(entity)}
		}
		if err := w.emit(q); err != nil {
			return err
		}
	}
	for _, next := range shape.Next {
		line := next.Lines[len(shape.Lines)]
		links := w.subjects[line.First+(int(entity)-line.Parent.First)*line.C:][:line.C]
		if w.sampling.chance(w.ask) {
			w.trail = w.trail[:len(shape.Types)]
			if err := w.emit(w.list(next, links, intact)); err != nil {
				return err
			}
		}
		for i := range links {
			if err := w.visit(next, links[i].child, intact && !links[i].deleted); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walk) list(shape *model.Shape, links []subject, intact bool) *wire.Query {
	q := w.query(shape, intact)
	for _, link := range links {
		if intact && !link.deleted && !w.subjects[link.child].deleted {
			q.Want.Rows = append(q.Want.Rows, w.row(link.child))
		}
	}
	q.Want.Sort()
	return q
}

// query returns the trail's query, without its rows.
func (w *walk) query(shape *model.Shape, intact bool) *wire.Query {
	q := &wire.Query{Shape: shape, IDs: make([]int64, len(w.trail)), Offsets: w.Offsets(), Want: wire.Answer{Status: http.StatusNotFound}}
	if intact {
		q.Want.Status = http.StatusOK
	}
	ancestors := shape.Types[:len(shape.Lines)]
	for i, entity := range w.trail {
		q.IDs[i] = w.firstID + int64(entity)
		if i < len(ancestors) && !slices.Contains(ancestors[i+1:], ancestors[i]) && !w.subjects[entity].deleted {
			q.Ancestors = append(q.Ancestors, wire.Ancestor{Type: ancestors[i].Name, Content: w.row(entity).Content})
		}
	}
	return q
}

func (w *walk) row(entity int32) wire.Row {
	content := w.subjects[entity].current
	return wire.Row{ID: w.firstID + int64(entity), Content: string(w.text[content.start:content.end])}
}
