package parquet

import (
	"errors"

	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

const (
	maxLeaves = 10_000
	maxDepth  = 250 // a level must fit in a byte
)

// A node is a field of the schema.
type node struct {
	name     string
	repeated bool
	// The levels that a value has when this node is present, and when it repeats.
	definition, repetition uint8

	children      []*node
	isList, isMap bool

	// firstLeaf and endLeaf are the columns below it.
	firstLeaf, endLeaf int
	leaf               *leaf
}

type schemaReader struct {
	elements []meta.SchemaElement
	leaves   int
}

func (s *schemaReader) read(parent *node, depth int) (*node, error) {
	switch {
	case len(s.elements) == 0:
		return nil, errors.New("its schema is cut short")
	case depth > maxDepth:
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "the schema is nested more than %d deep", maxDepth)
	case s.leaves >= maxLeaves:
		return nil, sqlerr.New(sqlerr.TooManyColumns, "there are more than %d columns", maxLeaves)
	}
	e := &s.elements[0]
	s.elements = s.elements[1:]
	n := &node{name: e.Name, firstLeaf: s.leaves}
	if parent != nil {
		n.definition, n.repetition, n.repeated = parent.definition, parent.repetition, e.RepetitionType.V == meta.Repeated
		if e.RepetitionType.V != meta.Required {
			n.definition++
		}
		if n.repeated {
			n.repetition++
		}
	}
	for range e.NumChildren.V {
		child, err := s.read(n, depth+1)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	if len(n.children) == 0 && parent != nil {
		if !e.Type.Valid {
			return nil, sqlerr.Unsupported("the empty group %q", e.Name)
		}
		n.leaf = newLeaf(e)
		s.leaves++
	}
	n.endLeaf = s.leaves
	if len(n.children) == 1 && n.children[0].repeated {
		_, isList := e.LogicalType.Value.(*meta.ListType)
		_, isMap := e.LogicalType.Value.(*meta.MapType)
		n.isList = isList || converted(e, deprecated.List)
		n.isMap = (isMap || converted(e, deprecated.Map) || converted(e, deprecated.MapKeyValue)) && len(n.children[0].children) > 0
	}
	return n, nil
}

func converted(e *meta.SchemaElement, want deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == want
}

// element returns the node of a list's items, by the format's rules for old files.
func (n *node) element() *node {
	r := n.children[0]
	if len(r.children) != 1 || r.children[0].repeated || r.name == "array" || r.name == n.name+"_tuple" {
		return r
	}
	return r.children[0]
}

func (n *node) isFlat() bool { return n.leaf != nil && !n.repeated }

// scalarItems returns the leaf of a list of scalars, or nil.
func (n *node) scalarItems() *node {
	switch {
	case n.leaf != nil && n.repeated:
		return n
	case n.isList && !n.repeated && n.element().leaf != nil:
		return n.element()
	}
	return nil
}

func (n *node) sqlType() types.Type {
	if n.isFlat() {
		return n.leaf.typ
	}
	if items := n.scalarItems(); items != nil {
		return types.ArrayOf(items.leaf.typ)
	}
	return types.Of(types.JSONB)
}

func (n *node) appendLeaves(leaves []*node) []*node {
	if n.leaf != nil {
		return append(leaves, n)
	}
	for _, child := range n.children {
		leaves = child.appendLeaves(leaves)
	}
	return leaves
}
