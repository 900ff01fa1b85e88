package protobuf

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// Limits on what a short message may ask for: two bytes stand for all of a type's defaults.
const (
	maxDepth = 100
	maxText  = 16 << 20
)

// AppendJSON appends a message in the spellings that SQL's types read, which are not all
// protojson's: every integer is a number, and bytes are hexadecimal. With camelCase the
// keys are the fields' JSON names.
func AppendJSON(dst []byte, t protoreflect.MessageDescriptor, data []byte, camelCase bool) ([]byte, error) {
	m, w := dynamicpb.NewMessage(t), writer{out: dst, camelCase: camelCase}
	options := proto.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: maxDepth, Resolver: (*protoregistry.Types)(nil)}
	if err := options.Unmarshal(data, m); err != nil {
		w.fail(err.Error())
	} else {
		w.message(m)
	}
	return w.out, w.err
}

type writer struct {
	out       []byte
	camelCase bool
	err       error
}

func (w *writer) fail(cause string) {
	if w.err == nil {
		w.err = sqlerr.New(sqlerr.BadCopyFileFormat, "invalid Protobuf: %s", cause)
	}
}

// closeWith puts a bracket in the place of the last comma, if there is one.
func (w *writer) closeWith(bracket byte) {
	w.out = append(bytes.TrimSuffix(w.out, []byte(",")), bracket)
}

func (w *writer) message(m protoreflect.Message) {
	if len(w.out) > maxText {
		w.fail("the message is too large")
	}
	if w.err != nil || w.wellKnown(m) {
		return
	}
	w.out = append(w.out, '{')
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		name := string(field.Name())
		if w.camelCase {
			name = field.JSONName()
		}
		switch w.out = append(jsonb.AppendQuoted(w.out, name), ':'); {
		case field.IsList():
			w.list(field, m.Get(field).List())
		case field.IsMap():
			w.entries(field, m.Get(field).Map())
		case field.HasPresence() && !field.HasDefault() && !m.Has(field):
			w.out = append(w.out, "null"...)
		default:
			w.value(field, m.Get(field))
		}
		w.out = append(w.out, ',')
	}
	w.closeWith('}')
}

// wellKnown writes the types that stand for one value, and reports whether m is of one.
func (w *writer) wellKnown(m protoreflect.Message) bool {
	t := m.Descriptor()
	if t.FullName().Parent() != "google.protobuf" {
		return false
	} else if genuine, _ := protoregistry.GlobalFiles.FindDescriptorByName(t.FullName()); genuine != t {
		return false
	}
	switch strings.TrimPrefix(t.ParentFile().Path(), "google/protobuf/") {
	case "wrappers.proto":
		w.value(t.Fields().Get(0), m.Get(t.Fields().Get(0)))
	case "timestamp.proto", "duration.proto", "struct.proto", "field_mask.proto":
		text, err := protojson.Marshal(m.Interface())
		out := bytes.NewBuffer(w.out)
		if err == nil {
			err = json.Compact(out, text) // the library varies its spaces on purpose
		}
		if w.out = out.Bytes(); err != nil {
			w.fail(err.Error())
		}
	default:
		return false
	}
	return true
}

func (w *writer) list(field protoreflect.FieldDescriptor, list protoreflect.List) {
	w.out = append(w.out, '[')
	for i := 0; i < list.Len() && w.err == nil; i++ {
		w.value(field, list.Get(i))
		w.out = append(w.out, ',')
	}
	w.closeWith(']')
}

func (w *writer) entries(field protoreflect.FieldDescriptor, entries protoreflect.Map) {
	var keys []protoreflect.MapKey
	for key := range entries.Range {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b protoreflect.MapKey) int { return strings.Compare(a.String(), b.String()) })
	w.out = append(w.out, '{')
	for _, key := range keys {
		w.text(key.String())
		w.out = append(w.out, ':')
		w.value(field.MapValue(), entries.Get(key))
		w.out = append(w.out, ',')
	}
	w.closeWith('}')
}

func (w *writer) text(text string) {
	if w.out = jsonb.AppendQuoted(w.out, text); !utf8.ValidString(text) {
		w.fail("a string is not UTF-8")
	}
}

func (w *writer) value(field protoreflect.FieldDescriptor, v protoreflect.Value) {
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		w.message(v.Message())
	case protoreflect.StringKind:
		w.text(v.String())
	case protoreflect.BytesKind:
		w.out = append(hex.AppendEncode(append(w.out, `"\\x`...), v.Bytes()), '"')
	case protoreflect.BoolKind:
		w.out = strconv.AppendBool(w.out, v.Bool())
	case protoreflect.EnumKind:
		if known := field.Enum().Values().ByNumber(v.Enum()); known != nil {
			w.text(string(known.Name()))
		} else {
			w.out = strconv.AppendInt(w.out, int64(v.Enum()), 10)
		}
	case protoreflect.FloatKind:
		w.float(v.Float(), 32)
	case protoreflect.DoubleKind:
		w.float(v.Float(), 64)
	case protoreflect.Uint32Kind, protoreflect.Uint64Kind, protoreflect.Fixed32Kind, protoreflect.Fixed64Kind:
		w.out = strconv.AppendUint(w.out, v.Uint(), 10)
	default:
		w.out = strconv.AppendInt(w.out, v.Int(), 10)
	}
}

func (w *writer) float(x float64, bits int) {
	switch start := len(w.out); {
	case math.IsNaN(x):
		w.text("NaN")
	case math.IsInf(x, 1):
		w.text("Infinity")
	case math.IsInf(x, -1):
		w.text("-Infinity")
	default:
		// A whole one must not pass for an integer, which divides otherwise.
		if w.out = strconv.AppendFloat(w.out, x, 'g', -1, bits); !bytes.ContainsAny(w.out[start:], ".e") {
			w.out = append(w.out, ".0"...)
		}
	}
}
