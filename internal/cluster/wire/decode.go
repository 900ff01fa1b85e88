package wire

import (
	"encoding/binary"
	"math"
	"reflect"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stats"
)

// maxDepth bounds how deep values nest, far above what max_nesting lets a plan have.
const maxDepth = 200_000

type decoder struct {
	data    []byte
	ended   []reflect.Value
	tables  map[catalog.TableID]*catalog.Table
	depth   int
	damaged bool
}

// Decode returns the value that Encode was given, with the tables that it may name.
// The value has no cycle, whatever the bytes are.
func Decode[T any](data []byte, tables map[catalog.TableID]*catalog.Table) (value T, _ error) {
	d := &decoder{data: data, tables: tables}
	if d.value(reflect.ValueOf(&value).Elem()); d.damaged || len(d.data) > 0 {
		var none T
		return none, sqlerr.New(sqlerr.ProtocolViolation, "a message from another node is not a valid %T", none)
	}
	return value, nil
}

func (d *decoder) require(ok bool) bool {
	d.damaged = d.damaged || !ok
	return !d.damaged
}

func (d *decoder) take(n uint64) (taken []byte) {
	if d.require(n <= uint64(len(d.data))) {
		taken, d.data = d.data[:n], d.data[n:]
	}
	return taken
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.data)
	if !d.require(size > 0) {
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) word() uint64 {
	var word [8]byte
	copy(word[:], d.take(8))
	return binary.LittleEndian.Uint64(word[:])
}

func (d *decoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case d.damaged:
	case v.CanInt():
		n := d.number()
		v.SetInt(int64(n>>1) ^ -int64(n&1))
	case v.CanUint():
		v.SetUint(d.number())
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(d.word()))
	case kind == reflect.String:
		v.SetString(string(d.take(d.number())))
	case kind == reflect.Struct:
		for _, i := range fieldsOf(v.Type()) {
			d.value(v.Field(i))
		}
	case kind == reflect.Array:
		d.elements(v)
	default:
		if tag := d.number(); tag > 0 && d.require(d.depth < maxDepth) {
			d.depth++
			d.tagged(v, tag)
			d.depth--
		}
	}
}

func (d *decoder) tagged(v reflect.Value, tag uint64) {
	switch t := v.Type(); {
	case t.Kind() == reflect.Bool:
		v.SetBool(true)
	case t == bytesType:
		v.SetBytes(d.take(tag - 1))
	case t.Kind() == reflect.Slice:
		d.slice(v, tag-1)
	case t == tableType:
		def := d.tables[catalog.TableID(d.number())]
		d.require(def != nil)
		v.Set(reflect.ValueOf(def))
	case t.Kind() == reflect.Pointer && tag == 1:
		v.Set(reflect.New(t.Elem()))
		d.value(v.Elem())
		d.ended = append(d.ended, v.Elem().Addr())
	case t.Kind() == reflect.Pointer:
		if d.require(tag-2 < uint64(len(d.ended)) && d.ended[tag-2].Type() == t) {
			v.Set(d.ended[tag-2])
		}
	case t == statsType:
		v.Set(reflect.ValueOf(stats.RowCount(math.Float64frombits(d.word()))))
	case d.require(t == nodeType && tag <= uint64(len(nodeTypes))):
		node := reflect.New(nodeTypes[tag-1]).Elem()
		d.value(node)
		d.require(!node.IsNil())
		v.Set(node)
	}
}

// slice grows as its elements come, so that a false length takes no memory.
func (d *decoder) slice(v reflect.Value, length uint64) {
	if !d.require(length <= uint64(len(d.data))) {
		return
	}
	if v.Type() == wordsType {
		data := d.take(8 * length)
		words := make([]uint64, len(data)/8)
		for i := range words {
			words[i] = binary.LittleEndian.Uint64(data[8*i:])
		}
		v.Set(reflect.ValueOf(words))
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), 0, int(min(length, 8))))
	for i := 0; i < int(length) && !d.damaged; i++ {
		v.Grow(1)
		v.SetLen(i + 1)
		d.value(v.Index(i))
	}
}

func (d *decoder) elements(v reflect.Value) {
	for i := range v.Len() {
		d.value(v.Index(i))
	}
}
