// Package wire owns the bytes in which plans and other plain data pass between nodes.
//
// A value is its exported fields in order, with no names, so both ends must have the same
// types: see Fingerprint. What two pointers share, they share again when decoded.
//
//	integer, bool = varint                 string  = length, bytes
//	float         = 8 bytes                slice   = 0 if nil, or length+1 and its elements
//	table         = 0 if nil, or 1, id     node    = 0 if nil, or its kind+1 and a pointer
//	statistics    = rows                   pointer = 0 if nil, 1 and a value, or 2+n for the nth that ended
package wire

import (
	"fmt"
	"hash/fnv"
	"reflect"
	"sync"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/stats"
)

// nodeTypes are the plan nodes that can run away from their broker.
var nodeTypes = func() (all []reflect.Type) {
	for _, n := range []plan.Node{
		&plan.Scan{}, &plan.Values{}, &plan.Filter{}, &plan.Project{}, &plan.Sort{}, &plan.Limit{}, &plan.Union{}, &plan.Expand{},
		&plan.Join{}, &plan.AsOfJoin{}, &plan.Intersect{}, &plan.Transfer{}, &plan.Aggregate{}, &plan.Window{}, &plan.Exchange{},
	} {
		all = append(all, reflect.TypeOf(n))
	}
	return all
}()

var (
	tableType = reflect.TypeFor[*catalog.Table]()
	statsType = reflect.TypeFor[stats.Table]()
	nodeType  = reflect.TypeFor[plan.Node]()
	wordsType = reflect.TypeFor[[]uint64]()
	bytesType = reflect.TypeFor[[]byte]()
)

var fieldLists sync.Map

// fieldsOf returns the places of a struct's exported fields.
func fieldsOf(t reflect.Type) (fields []int) {
	if known, ok := fieldLists.Load(t); ok {
		return known.([]int)
	}
	for i := range t.NumField() {
		if t.Field(i).IsExported() {
			fields = append(fields, i)
		}
	}
	fieldLists.Store(t, fields)
	return fields
}

// Fingerprint differs between two programs whose plans have other fields or functions.
var Fingerprint = sync.OnceValue(func() uint64 {
	sum, seen := fnv.New64a(), map[reflect.Type]bool{tableType: true}
	var add func(reflect.Type)
	add = func(t reflect.Type) {
		if _, _ = fmt.Fprint(sum, t, t.Kind()); seen[t] {
			return
		}
		switch seen[t] = true; t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array:
			add(t.Elem())
		case reflect.Struct:
			for _, i := range fieldsOf(t) {
				_, _ = fmt.Fprint(sum, t.Field(i).Name)
				add(t.Field(i).Type)
			}
		}
	}
	for _, t := range nodeTypes {
		add(t)
	}
	_, _ = fmt.Fprint(sum, expr.Variants())
	return sum.Sum64()
})
