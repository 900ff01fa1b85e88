package wire

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/scenario/model"
)

// A Query is a path, and the answer that it has for good once Offsets are visible.
type Query struct {
	Shape *model.Shape
	// IDs has one for each type of the shape, or one fewer for a list.
	IDs       []int64
	Ancestors []Ancestor
	Want      Answer
	// Offsets has, for each partition, the offset after the round's last message.
	Offsets []int64
}

// An Ancestor is the last entity of its type on the way to a query's leaf.
type Ancestor struct{ Type, Content string }

// IsList reports whether the path ends in a type, and not in an id.
func (q *Query) IsList() bool { return len(q.IDs) < len(q.Shape.Types) }

// IsTotal reports whether it asks for all of a root, and expects only their Total.
func (q *Query) IsTotal() bool { return len(q.IDs) == 0 }

// nodes returns the steps of the path.
func (q *Query) nodes(list string) []string {
	nodes := make([]string, 0, 2*len(q.IDs)+1)
	for i, id := range q.IDs {
		nodes = append(nodes, q.Shape.Types[i].Name, strconv.FormatInt(id, 10))
	}
	if q.IsList() {
		nodes = append(nodes, list)
	}
	return nodes
}

// Key returns the queryString, which is the Kafka key.
func (q *Query) Key() string { return strings.Join(q.nodes(q.Shape.Leaf().Name+"s"), "/") }

// Path returns where the REST tree has the answer.
func (q *Query) Path() string {
	nodes := q.nodes(q.Shape.Leaf().List)
	for i, node := range nodes {
		nodes[i] = url.PathEscape(node)
	}
	return "/api/" + strings.Join(nodes, "/")
}

// SQL returns the query with its ids written in.
func (q *Query) SQL() string {
	ids := make([]string, len(q.IDs))
	for i, id := range q.IDs {
		ids[i] = strconv.FormatInt(id, 10)
	}
	return q.Shape.Select(ids)
}

// Size returns about how many bytes the query holds.
func (q *Query) Size() int {
	size := 256 + 8*len(q.Offsets)
	for _, a := range q.Ancestors {
		size += 32 + len(a.Content)
	}
	for _, row := range q.Want.Rows {
		size += 24 + len(row.Content)
	}
	return size
}

// AppendQuery appends a query's JSON to b.
func (e *Encoder) AppendQuery(b []byte, q *Query) []byte {
	start, leaf := len(b), q.Shape.Leaf().Name
	b = append(b, `{"queryNodes":[`...)
	nodes := q.nodes(leaf + "s")
	for i, node := range nodes {
		b = appendText(separate(b, i), node)
	}
	b = append(b, `],"treeContent":{`...)
	for i, a := range q.Ancestors {
		b = appendText(append(appendText(separate(b, i), a.Type), ':'), a.Content)
	}
	b = appendText(append(b, `},"leafType":`...), leaf)
	if total := q.Want.Total; total != nil {
		b = strconv.AppendInt(append(b, `,"count":`...), total.Count, 10)
		b = total.IDSum.Append(append(b, `,"idSum":`...), 10)
	} else {
		b = appendRows(append(b, `,"leafContent":`...), q.Want.Rows)
	}
	b = appendText(append(b, `,"queryString":`...), strings.Join(nodes, "/"))
	b = appendText(append(b, `,"path":`...), q.Path())
	b = strconv.AppendInt(append(b, `,"status":`...), int64(q.Want.Status), 10)
	b = AppendOffsets(append(b, `,"offsets":`...), q.Offsets)
	b = appendText(append(b, `,"sql":`...), q.SQL())
	return e.finish(append(b, '}'), start)
}

// AppendOffsets appends an object from partitions to offsets, as wait_for_offsets takes it.
func AppendOffsets(b []byte, offsets []int64) []byte {
	b = append(slices.Grow(b, 16*len(offsets)), '{')
	for partition, offset := range offsets {
		b = strconv.AppendInt(appendNumberKey(separate(b, partition), int64(partition)), offset, 10)
	}
	return append(b, '}')
}

func appendRows(b []byte, rows []Row) []byte {
	b = append(b, '{')
	for i, row := range rows {
		b = appendText(appendNumberKey(separate(b, i), row.ID), row.Content)
	}
	return append(b, '}')
}

func appendNumberKey(b []byte, n int64) []byte {
	return append(strconv.AppendInt(append(b, '"'), n, 10), '"', ':')
}

// separate puts a comma before all but the first of a list.
func separate(b []byte, i int) []byte {
	if i > 0 {
		return append(b, ',')
	}
	return b
}
