package parquet

import (
	"errors"
	"io"
	"time"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
	"github.com/tenondb/tenon/internal/vector"
)

// A nestedReader puts a field's leaves together again, as arrays or jsonb.
type nestedReader struct {
	field  *node
	leaves []leafCursor
	text   []byte
	items  []types.Value
	err    error
}

// A leafCursor is at one entry of a column, or past its last.
type leafCursor struct {
	chunk
	entry, value int
	ended        bool
}

func (r *nestedReader) open(in io.ReaderAt, f *file, field *node, group int) error {
	nodes := field.appendLeaves(nil)
	r.field, r.leaves = field, make([]leafCursor, len(nodes))
	for i, n := range nodes {
		if err := r.leaves[i].open(in, f.size, n, &f.groups[group].Columns[n.firstLeaf]); err != nil {
			return err
		}
		r.settle(&r.leaves[i])
	}
	return r.err
}

func (r *nestedReader) settle(c *leafCursor) {
	for c.entry == c.entries && !c.ended {
		c.entry, c.value = 0, 0
		err := c.nextPage()
		if c.ended = err != nil; c.ended && !errors.Is(err, io.EOF) {
			r.fail(err)
		}
	}
}

func (r *nestedReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *nestedReader) cursor(leaf int) *leafCursor { return &r.leaves[leaf-r.field.firstLeaf] }

func (r *nestedReader) present(n *node) bool {
	c := r.cursor(n.firstLeaf)
	return !c.ended && (n.definition == 0 || c.definitions[c.entry] >= n.definition)
}

// take returns a leaf's entry and moves past it.
func (r *nestedReader) take(leaf int) types.Value {
	c, value := r.cursor(leaf), types.Null
	if c.ended {
		r.fail(errTooFewRows)
		return value
	}
	if c.node.definition == 0 || c.definitions[c.entry] == c.node.definition {
		if c.coded {
			value = c.dictionary.Value(int(c.codes[c.value]))
		} else {
			value = vector.Detach(c.values.Value(c.value))
		}
		c.value++
	}
	c.entry++
	r.settle(c)
	return value
}

// absent moves past n, and reports so, if it is NULL or an empty repetition.
func (r *nestedReader) absent(n *node) bool {
	if r.present(n) {
		return false
	}
	for leaf := n.firstLeaf; leaf < n.endLeaf; leaf++ {
		r.take(leaf)
	}
	return true
}

// repeat calls f for each repetition of n, which f must move past.
func (r *nestedReader) repeat(n *node, f func(first bool)) {
	if r.absent(n) {
		return
	}
	c := r.cursor(n.firstLeaf)
	for first := true; first || r.err == nil && !c.ended && c.repetitions[c.entry] == n.repetition; first = false {
		f(first)
	}
}

func (r *nestedReader) ready() (int, error) { return vector.BatchSize, nil }

func (r *nestedReader) read(dst *vector.Vector, n int) error {
	dst.Reset(r.field.sqlType(), n)
	for row := 0; row < n && r.err == nil; row++ {
		dst.Set(row, r.row())
	}
	return r.err
}

func (r *nestedReader) row() types.Value {
	field := r.field
	if !field.repeated && r.absent(field) {
		return types.Null
	}
	if items := field.scalarItems(); items != nil {
		if r.items = r.items[:0]; field.isList {
			field = field.children[0]
		}
		r.repeat(field, func(bool) { r.items = append(r.items, r.take(items.firstLeaf)) })
		return types.MakeArray(items.leaf.typ, r.items)
	}
	r.text = r.text[:0]
	r.writeField(field)
	text, err := jsonb.Normalize(string(r.text))
	r.fail(err)
	return types.Value{Str: text}
}

func (r *nestedReader) writeField(n *node) {
	switch {
	case n.repeated:
		r.writeEach('[', n, ']', func() { r.writeValue(n) })
	case r.absent(n):
		r.text = append(r.text, "null"...)
	default:
		r.writeValue(n)
	}
}

func (r *nestedReader) writeEach(open byte, n *node, end byte, write func()) {
	r.text = append(r.text, open)
	r.repeat(n, func(first bool) {
		if !first {
			r.text = append(r.text, ',')
		}
		write()
	})
	r.text = append(r.text, end)
}

// writeValue writes one occurrence of a node that is present.
func (r *nestedReader) writeValue(n *node) {
	switch {
	case n.leaf != nil:
		r.text = types.AppendJSON(r.text, n.leaf.typ, r.take(n.firstLeaf), time.UTC)
	case n.isList && n.element() == n.children[0]:
		r.writeField(n.element())
	case n.isList:
		r.writeEach('[', n.children[0], ']', func() { r.writeField(n.element()) })
	case n.isMap && len(n.children[0].children) == 2:
		entry := n.children[0]
		r.writeEach('{', entry, '}', func() {
			r.writeKey(entry.children[0])
			r.writeField(entry.children[1])
		})
	default:
		separator := byte('{')
		for _, child := range n.children {
			r.text, separator = append(jsonb.AppendQuoted(append(r.text, separator), child.name), ':'), ','
			r.writeField(child)
		}
		r.text = append(r.text, '}')
	}
}

// writeKey writes a map's key as a JSON string, whatever its type.
func (r *nestedReader) writeKey(n *node) {
	start := len(r.text)
	if r.writeField(n); r.text[start] != '"' {
		key := append([]byte(nil), r.text[start:]...)
		r.text = jsonb.AppendQuoted(r.text[:start], memory.String(key))
	}
	r.text = append(r.text, ':')
}
