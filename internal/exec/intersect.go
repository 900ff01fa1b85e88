package exec

import (
	"fmt"

	"github.com/tenondb/tenon/internal/join"
	"github.com/tenondb/tenon/internal/parallel"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/vector"
)

// listedRowBytes is about what listing a row takes, at most, beside the row.
const listedRowBytes = 48

func (e *executor) openIntersect(n *plan.Intersect, at site) (stream, error) {
	held := site{memory: at.memory.Child(), stats: at.stats}
	inputs, lists, err := e.listSides(n, held)
	if lacksRoom(err) {
		// Plain joins can spill. They read the sides anew.
		held.memory.Close()
		at.stats.setNote(func() string { return "the lists did not fit: run as two joins" })
		return e.open(n.AsJoins())
	}
	if err != nil || inputs[0].Rows.Len == 0 || inputs[1].Rows.Len == 0 {
		return nil, err
	}
	at.stats.setNote(func() string { return fmt.Sprintf("listed %d and %d rows", inputs[0].Rows.Len, inputs[1].Rows.Len) })
	w := &widening{input: n.Input.Columns()}
	var keys [2][]int
	for i, side := range n.Sides {
		for _, key := range side.Keys {
			keys[i] = append(keys[i], w.key(key.Left))
		}
	}
	s, err := e.openWidened(n.Input, w, at)
	return s.then(at, func(next push) push {
		x := &intersection{executor: e, next: next, width: len(w.input), keyColumns: keys}
		for i, side := range n.Sides {
			x.sides[i] = &vector.Rows{Columns: inputs[i].Rows.Columns[:len(side.Rows.Columns())]}
			x.views[i] = vector.NewBatch(len(x.sides[i].Columns))
		}
		x.intersector = join.NewIntersector(lists, x.emit)
		return x.probe
	}), err
}

func (e *executor) listSides(n *plan.Intersect, at site) (inputs [2]join.ListInput, lists [2]*join.Lists, err error) {
	room := e.Memory.Room() / 2
	for i, side := range n.Sides {
		w := &widening{input: side.Rows.Columns()}
		for _, key := range side.Keys {
			inputs[i].Keys = append(inputs[i].Keys, w.key(key.Right))
		}
		inputs[i].Meet = w.key(side.Meet)
		s, err := e.openWidened(side.Rows, w, at)
		if err != nil {
			return inputs, lists, err
		}
		if inputs[i].Rows, err = e.collect(s.then(at, within(at, room)), w.types(), at); err != nil {
			return inputs, lists, err
		}
		if room -= listedRowBytes * int64(inputs[i].Rows.Len); at.memory.Used() > room {
			return inputs, lists, errNoRoom
		}
	}
	defer at.stats.timeSerial()()
	lists, err = join.NewLists(inputs, at.memory, e.threads, e.check)
	return inputs, lists, err
}

// An intersection is one worker's step of an Intersect.
type intersection struct {
	*executor
	intersector *join.Intersector
	sides       [2]*vector.Rows
	width       int // of the probing rows, without computed keys
	keyColumns  [2][]int
	next        push

	keys         [2][]*vector.Vector
	views        [2]*vector.Batch
	probing, out vector.Batch
	selector     vector.Selector
	courtesy     parallel.Courtesy
}

func (x *intersection) probe(b *vector.Batch) error {
	for i, columns := range x.keyColumns {
		x.keys[i] = x.keys[i][:0]
		for _, column := range columns {
			x.keys[i] = append(x.keys[i], b.Columns[column])
		}
	}
	x.probing.Len, x.probing.Columns = b.Len, b.Columns[:x.width]
	return x.intersector.Probe(b.Len, x.keys)
}

func (x *intersection) emit(found join.Triples) error {
	if err := x.pause(&x.courtesy); err != nil || len(found.Probing) == 0 {
		return err
	}
	x.out.Len, x.out.Columns = len(found.Probing), append(x.out.Columns[:0], x.selector.Select(&x.probing, found.Probing).Columns...)
	for i, side := range x.sides {
		side.View(x.views[i], found.Sides[i])
		x.out.Columns = append(x.out.Columns, x.views[i].Columns...)
	}
	return x.next(&x.out)
}
