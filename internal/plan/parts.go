package plan

import (
	"reflect"
	"slices"

	"github.com/tenondb/tenon/internal/expr"
)

// Parts visits the places in one node that name columns. Any field may be nil.
type Parts struct {
	Expr    func(**expr.Expr)
	Read    func(*expr.Column) // a column of the input that the node names
	Defined func(*expr.Column) // a column that the node brings into being
}

// Visit calls p's functions on n, and not on its inputs. They may change the
// places only after Detach.
func (p Parts) Visit(node Node) {
	switch n := node.(type) {
	case *Scan:
		each(p.Defined, n.Cols)
		each(p.Expr, n.Conds)
	case *Values:
		each(p.Defined, n.Cols)
	case *Union:
		each(p.Defined, n.Cols)
	case *SharedScan:
		each(p.Defined, n.Cols)
	case *Recursive:
		each(p.Defined, n.Cols)
	case *WorkScan:
		each(p.Defined, n.Cols)
	case *Filter:
		each(p.Expr, n.Conds)
	case *Project:
		for i, e := range n.Exprs {
			if e.Op == expr.OpColumn && e.Column == n.Cols[i].ID {
				optional(p.Read, &n.Cols[i])
			} else {
				optional(p.Defined, &n.Cols[i])
			}
		}
		each(p.Expr, n.Exprs)
	case *Sort:
		p.sortKeys(n.Keys)
	case *Expand:
		for i := range n.Calls {
			one(p.Expr, &n.Calls[i].Call)
			each(p.Defined, n.Calls[i].Outs)
		}
		optional(p.Defined, &n.Ordinality)
	case *Join:
		p.join(n)
	case *AsOfJoin:
		p.join(&n.Join)
	case *Exchange:
		p.exchange(n)
	case *Intersect:
		p.intersect(n)
	case *Aggregate:
		each(p.Read, n.Keys)
		each(p.call, n.Calls)
	case *GroupingSets:
		each(p.Read, n.Keys)
		each(p.Defined, n.Outs)
		optional(p.Defined, &n.Set)
		each(p.call, n.Calls)
	case *Window:
		each(p.Read, n.Partition)
		p.sortKeys(n.Order)
		each(func(c *WindowCall) {
			p.call(&c.AggCall)
			optional(p.Read, &c.Frame.Start.Edge)
			optional(p.Read, &c.Frame.End.Edge)
		}, n.Calls)
	}
}

func (p Parts) join(n *Join) {
	each(p.Expr, n.Conds)
	p.joinKeys(n.Keys)
	p.joinKeys(n.Lenient)
	p.sortKeys(n.Merge.By)
	for _, keys := range n.AnyOf {
		p.joinKeys(keys)
	}
	for i := range n.Bounds {
		one(p.Expr, &n.Bounds[i].Left)
		one(p.Expr, &n.Bounds[i].Right)
	}
	if n.Test != nil {
		one(p.Expr, &n.Test)
	}
	if n.Resume != nil {
		one(p.Expr, &n.Resume)
	}
	optional(p.Defined, &n.Mark)
}

func (p Parts) joinKeys(keys []JoinKey) {
	for i := range keys {
		one(p.Expr, &keys[i].Left)
		one(p.Expr, &keys[i].Right)
	}
}

func (p Parts) sortKeys(keys []SortKey) {
	each(func(key *SortKey) { one(p.Read, &key.Column) }, keys)
}

func (p Parts) call(c *AggCall) {
	optional(p.Defined, &c.Out)
	each(p.Read, c.Args)
	optional(p.Read, &c.Filter)
	p.sortKeys(c.Order)
}

func one[T any](f func(*T), item *T) {
	if f != nil {
		f(item)
	}
}

func each[T any](f func(*T), items []T) {
	for i := 0; f != nil && i < len(items); i++ {
		f(&items[i])
	}
}

func optional(f func(*expr.Column), c *expr.Column) {
	if c.ID != 0 {
		one(f, c)
	}
}

// Copy returns a node like n, with the same inputs, that shares no list with it.
func Copy(n Node) Node {
	value := reflect.New(reflect.TypeOf(n).Elem())
	value.Elem().Set(reflect.ValueOf(n).Elem())
	copied := value.Interface().(Node)
	Detach(copied)
	return copied
}

// Detach gives n its own copy of each list, which it may share with other nodes.
func Detach(n Node) { detach(reflect.ValueOf(n).Elem()) }

var constantRows = reflect.TypeOf(Values{}.Rows)

func detach(v reflect.Value) {
	switch {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			detach(v.Field(i))
		}
	case v.Kind() == reflect.Slice && v.Len() > 0 && v.Type() != constantRows:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		if element := v.Type().Elem(); !slices.Contains(flatElements, element) {
			for i := range v.Len() {
				detach(v.Index(i))
			}
		}
	}
}

// flatElements hold no list, and are common enough to be worth skipping.
var flatElements = []reflect.Type{reflect.TypeFor[expr.Column](), reflect.TypeFor[*expr.Expr]()}
