package decode

import (
	"encoding/binary"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// Limits on what a short message may ask for: a list of nulls takes no bytes at all.
const (
	maxAvroDepth = 200
	maxAvroText  = 16 << 20
)

// An avroReader writes Avro's binary form as JSON, with no value in between. The
// library would make a map for each record. After a failure it reads only zeros.
type avroReader struct {
	data, out []byte
	depth     int
	err       error
}

func (t *avroType) appendJSON(dst, data []byte) ([]byte, error) {
	r := avroReader{data: data, out: dst}
	if r.value(t); len(r.data) > 0 {
		r.fail("bytes follow the value")
	}
	return r.out, r.err
}

func (r *avroReader) fail(cause string) {
	if r.data = nil; r.err == nil {
		r.err = malformed("invalid Avro: %s", cause)
	}
}

// emit takes the outcome of appending to out.
func (r *avroReader) emit(out []byte, err error) {
	if r.out = out; err != nil && r.err == nil {
		r.err = err
	}
}

func (r *avroReader) integer() int64 {
	value, n := binary.Varint(r.data)
	if n <= 0 {
		r.fail("an integer is cut short or too long")
		return 0
	}
	r.data = r.data[n:]
	return value
}

func (r *avroReader) take(n int64) (taken []byte) {
	if n < 0 || n > int64(len(r.data)) {
		r.fail("it ends inside a value")
		return make([]byte, 8)
	}
	taken, r.data = r.data[:n], r.data[n:]
	return taken
}

// choice reads one of n alternatives.
func (r *avroReader) choice(n int) (i int64, ok bool) {
	if i = r.integer(); i < 0 || i >= int64(n) {
		r.fail("a union or enum has no such alternative")
	}
	return i, r.err == nil
}

func (r *avroReader) text() string {
	text := r.take(r.integer())
	if !utf8.Valid(text) {
		r.fail("a string is not UTF-8")
	}
	return memory.String(text)
}

func (r *avroReader) value(t *avroType) {
	if r.depth >= maxAvroDepth || len(r.out) > maxAvroText {
		r.fail("the value is too deep or too large")
	}
	if r.err != nil {
		return
	}
	r.depth++
	switch t.kind {
	case avroRecord:
		r.record(t)
	case avroArray:
		r.blocks(t, '[', ']')
	case avroMap:
		r.blocks(t, '{', '}')
	case avroUnion:
		if i, ok := r.choice(len(t.parts)); ok {
			r.value(t.parts[i])
		}
	default:
		r.scalar(t)
	}
	r.depth--
}

func (r *avroReader) scalar(t *avroType) {
	switch t.kind {
	case avroNull:
		r.out = append(r.out, "null"...)
	case avroBoolean:
		r.out = strconv.AppendBool(r.out, r.take(1)[0] != 0)
	case avroInteger:
		if t.moment.as != 0 {
			r.emit(t.moment.appendJSON(r.out, r.integer()))
		} else {
			r.out = strconv.AppendInt(r.out, r.integer(), 10)
		}
	case avroFloat:
		r.float(float64(math.Float32frombits(binary.LittleEndian.Uint32(r.take(4)))), 32)
	case avroDouble:
		r.float(math.Float64frombits(binary.LittleEndian.Uint64(r.take(8))), 64)
	case avroString:
		if t.meaning == connectJSON {
			r.out = appendEmbedded(r.out, r.text())
		} else {
			r.out = jsonb.AppendQuoted(r.out, r.text())
		}
	case avroBytes:
		r.bytes(t, r.take(r.integer()))
	case avroFixed:
		r.bytes(t, r.take(int64(t.size)))
	case avroEnum:
		if i, ok := r.choice(len(t.names)); ok {
			r.out = append(r.out, t.names[i]...)
		}
	}
}

func (r *avroReader) float(x float64, bits int) {
	switch {
	case math.IsNaN(x):
		r.out = append(r.out, `"NaN"`...)
	case math.IsInf(x, 1):
		r.out = append(r.out, `"Infinity"`...)
	case math.IsInf(x, -1):
		r.out = append(r.out, `"-Infinity"`...)
	default:
		r.out = strconv.AppendFloat(r.out, x, 'g', -1, bits)
	}
}

func (r *avroReader) bytes(t *avroType, data []byte) {
	switch {
	case t.meaning == "decimal":
		r.emit(appendDecimal(r.out, data, int64(t.scale)))
	case t.meaning == "uuid" && len(data) == len(uuid.UUID{}):
		r.out = strconv.AppendQuote(r.out, uuid.UUID(data).String())
	default:
		r.out = appendBytes(r.out, data)
	}
}

func (r *avroReader) record(t *avroType) {
	if t.meaning == connectVariableDecimal && len(t.parts) == 2 && t.parts[0].kind == avroInteger && t.parts[1].kind == avroBytes {
		scale := r.integer()
		r.emit(appendDecimal(r.out, r.take(r.integer()), scale))
		return
	}
	r.out = append(r.out, '{')
	for i, part := range t.parts {
		r.out = append(append(r.out, t.names[i]...), ':')
		r.value(part)
		r.out = append(r.out, ',')
	}
	r.out = closeWith(r.out, '}')
}

func (r *avroReader) blocks(t *avroType, opening, closing byte) {
	r.out = append(r.out, opening)
	for count := r.integer(); count != 0 && r.err == nil; count = r.integer() {
		if count < 0 {
			count = -count
			r.integer() // the block's size
		}
		for ; count != 0 && r.err == nil; count-- {
			if t.kind == avroMap {
				r.out = append(jsonb.AppendQuoted(r.out, r.text()), ':')
			}
			r.value(t.parts[0])
			r.out = append(r.out, ',')
		}
	}
	r.out = closeWith(r.out, closing)
}
