package wire

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stats"
)

type encoder struct {
	data   []byte
	ended  map[any]uint64 // by pointer
	tables []*catalog.Table
	err    error
}

// Encode returns the bytes of a value, and the tables that they name. It leaves out the
// input of an Inline, which only the broker runs.
func Encode[T any](value T) ([]byte, []*catalog.Table, error) {
	e := &encoder{ended: map[any]uint64{}}
	e.value(reflect.ValueOf(&value).Elem())
	return e.data, e.tables, e.err
}

func (e *encoder) number(n uint64) { e.data = binary.AppendUvarint(e.data, n) }

func (e *encoder) word(n uint64) { e.data = binary.LittleEndian.AppendUint64(e.data, n) }

func (e *encoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		e.data = binary.AppendVarint(e.data, v.Int())
	case v.CanUint():
		e.number(v.Uint())
	case v.CanFloat():
		e.word(math.Float64bits(v.Float()))
	case kind == reflect.String:
		e.number(uint64(v.Len()))
		e.data = append(e.data, v.String()...)
	case kind == reflect.Struct:
		for _, i := range fieldsOf(v.Type()) {
			e.value(v.Field(i))
		}
	case kind == reflect.Array:
		e.elements(v)
	case v.IsZero():
		e.number(0)
	case kind == reflect.Bool:
		e.number(1)
	case kind == reflect.Slice:
		e.number(uint64(v.Len()) + 1)
		e.elements(v)
	case kind == reflect.Pointer:
		e.pointer(v)
	case v.Type() == statsType:
		e.number(1)
		e.word(math.Float64bits(v.Interface().(stats.Table).Rows()))
	case v.Type() == nodeType && slices.Contains(nodeTypes, v.Elem().Type()):
		e.number(uint64(slices.Index(nodeTypes, v.Elem().Type())) + 1)
		e.pointer(v.Elem())
	default:
		e.err = sqlerr.New(sqlerr.InternalError, "a %T cannot be sent to another node", v.Interface())
	}
}

func (e *encoder) elements(v reflect.Value) {
	switch v.Type() {
	case bytesType:
		e.data = append(e.data, v.Bytes()...)
	case wordsType:
		e.data = slices.Grow(e.data, 8*v.Len())
		for _, word := range v.Interface().([]uint64) {
			e.word(word)
		}
	default:
		for i := range v.Len() {
			e.value(v.Index(i))
		}
	}
}

func (e *encoder) pointer(v reflect.Value) {
	pointer := v.Interface()
	if n, ok := e.ended[pointer]; ok {
		e.number(2 + n)
		return
	}
	e.number(1)
	switch p := pointer.(type) {
	case *catalog.Table:
		if e.number(uint64(p.ID)); !slices.ContainsFunc(e.tables, func(t *catalog.Table) bool { return t.ID == p.ID }) {
			e.tables = append(e.tables, p)
		}
		return
	case *plan.Exchange:
		if sent := *p; p.Kind == plan.Inline {
			sent.Input = &plan.Values{Cols: p.Columns()}
			v = reflect.ValueOf(&sent)
		}
	}
	e.value(v.Elem())
	e.ended[pointer] = uint64(len(e.ended))
}
