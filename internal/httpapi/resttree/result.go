package resttree

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A result receives a query's rows in any order, and sends them as a tree.
type result struct {
	engine.Discard
	*query
	account *memory.Account
	maxRows int

	// found says that the path is whole.
	found bool
	// overflow is the error with which too many rows stopped the query.
	overflow error
	rows     []row
	listed   int // rows of the first branch
	text     []byte
	charged  int
}

// A row is four adjacent stretches of a result's text: its parent's key and its own, as
// bytes that sort; its JSON, less the closing brace; and, in a list, its key as text.
type row struct {
	branch                             int
	parent, key, object, keyTexts, end int
}

const (
	rowBytes = 6 * 8
	// separator ends each of a key's texts, none of which can hold it.
	separator = "\x00"
	sendBytes = 64 << 10
)

// Done implements engine.Receiver.
func (r *result) Done(string) error {
	r.found = r.found || r.list && !r.checksPath
	return nil
}

// Batch implements engine.Receiver.
func (r *result) Batch(batch *vector.Batch) error {
	for i, number := range batch.Columns[0].Ints()[:batch.Len] {
		r.found = r.found || number == pathBranch || number == 0 && !r.checksPath
		if number != pathBranch {
			r.add(r.branches[number], batch.Columns, i)
		}
	}
	if len(r.rows)-max(r.listed-r.limit, 0) > r.maxRows {
		r.overflow = tooManyRows(r.maxRows)
		return r.overflow
	}
	held := cap(r.text) + cap(r.rows)*rowBytes
	r.account.Add(int64(held - r.charged))
	r.charged = held
	return r.account.Err()
}

func (r *result) add(b *branch, columns []*vector.Vector, i int) {
	added, key := row{branch: b.number, parent: len(r.text)}, b.table.key
	for part, place := range b.parentKey {
		r.addKeyPart(columns[place], i, b.parent.table.key.Descending[part])
	}
	added.key = len(r.text)
	for part, field := range key.Fields {
		r.addKeyPart(columns[b.columns[field]], i, key.Descending[part])
	}
	added.object = len(r.text)
	for field, place := range b.columns {
		t := columns[place].Type()
		t.Loose = b.table.Columns[field].Type.Loose // a union forgets it
		r.text = types.AppendJSON(append(r.text, b.labels[field]...), t, columns[place].Value(i), time.UTC)
	}
	added.keyTexts = len(r.text)
	if b.parent == nil && r.list {
		r.listed++
		for _, field := range key.Fields {
			column := columns[b.columns[field]]
			r.text = append(types.AppendText(r.text, column.Type(), column.Value(i), time.UTC), separator...)
		}
	}
	added.end = len(r.text)
	r.rows = append(r.rows, added)
}

func (r *result) addKeyPart(column *vector.Vector, i int, descending bool) {
	start := len(r.text)
	r.text = types.AppendKey(r.text, column.Type(), column.Value(i))
	for at := start; descending && at < len(r.text); at++ {
		r.text[at] = ^r.text[at]
	}
}

// arrange sorts the rows, and returns the key that the next page follows, if there is one.
// A row that is reached in several ways has brought its children once for each.
func (r *result) arrange() (last []string) {
	compare := func(a, b row) int {
		return cmp.Or(cmp.Compare(a.branch, b.branch), bytes.Compare(r.text[a.parent:a.object], r.text[b.parent:b.object]))
	}
	slices.SortFunc(r.rows, compare)
	r.rows = slices.CompactFunc(r.rows, func(a, b row) bool { return compare(a, b) == 0 })
	if r.listed <= r.limit {
		return nil
	}
	r.rows = slices.Delete(r.rows, r.limit, r.listed)
	x := r.rows[r.limit-1]
	return strings.Split(string(r.text[x.keyTexts:x.end-len(separator)]), separator)
}

// below returns a branch's rows that have the given parent.
func (r *result) below(b *branch, parent []byte) []row {
	compare := func(x row, parent []byte) int {
		return cmp.Or(cmp.Compare(x.branch, b.number), bytes.Compare(r.text[x.parent:x.key], parent))
	}
	start, _ := slices.BinarySearchFunc(r.rows, parent, compare)
	end := start
	for end < len(r.rows) && compare(r.rows[end], parent) == 0 {
		end++
	}
	return r.rows[start:end]
}

func (r *result) send(to io.Writer) error {
	w := writer{result: r, to: to, pending: make([]byte, 0, min(len(r.text)+2, sendBytes))}
	w.branch(r.branches[0], nil, r.list)
	w.flush()
	return w.err
}

type writer struct {
	*result
	to      io.Writer
	pending []byte
	err     error
}

func (w *writer) flush() {
	if w.err == nil {
		_, w.err = w.to.Write(w.pending)
	}
	w.pending = w.pending[:0]
}

func (w *writer) branch(b *branch, parent []byte, array bool) {
	rows := w.below(b, parent)
	switch {
	case array:
		w.pending = append(w.pending, '[')
		for i, x := range rows {
			if i > 0 {
				w.pending = append(w.pending, ',')
			}
			w.object(b, x)
		}
		w.pending = append(w.pending, ']')
	case len(rows) == 0:
		w.pending = append(w.pending, "null"...)
	default:
		w.object(b, rows[0])
	}
}

func (w *writer) object(b *branch, x row) {
	if len(w.pending) >= sendBytes {
		w.flush()
	}
	w.pending = append(w.pending, w.text[x.object:x.keyTexts]...)
	for _, child := range b.children {
		w.pending = append(w.pending, child.label...)
		w.branch(child, w.text[x.key:x.object], child.by.toMany())
	}
	w.pending = append(w.pending, '}')
}
