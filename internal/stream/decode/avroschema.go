package decode

import (
	"strings"

	"github.com/twmb/avro"

	"github.com/tenondb/tenon/internal/types/jsonb"
)

type avroKind uint8

const (
	avroNull avroKind = iota
	avroBoolean
	avroInteger
	avroFloat
	avroDouble
	avroString
	avroBytes
	avroFixed
	avroEnum
	avroArray
	avroMap
	avroRecord
	avroUnion
)

var avroKinds = map[string]avroKind{
	"null": avroNull, "boolean": avroBoolean, "int": avroInteger, "long": avroInteger, "float": avroFloat, "double": avroDouble,
	"string": avroString, "bytes": avroBytes, "fixed": avroFixed, "enum": avroEnum, "array": avroArray, "map": avroMap,
	"record": avroRecord, "error": avroRecord, "union": avroUnion,
}

// An avroType is a schema in the form that is quick to follow. It may hold itself.
type avroType struct {
	kind avroKind
	// meaning is the logical type, or else Kafka Connect's name.
	meaning     string
	moment      moment
	size, scale int
	names       []string    // of fields or symbols, quoted
	parts       []*avroType // the fields, branches or element
}

func compileAvro(schema *avro.Schema) (*avroType, error) {
	return avroNames{}.compile(schema.Root(), "")
}

func (t *avroType) forgetMoments(seen map[*avroType]bool) {
	t.moment, seen[t] = moment{}, true
	for _, part := range t.parts {
		if !seen[part] {
			part.forgetMoments(seen)
		}
	}
}

// avroNames holds the types defined so far, by full name.
type avroNames map[string]*avroType

func fullName(namespace, name string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func (defined avroNames) compile(n *avro.SchemaNode, namespace string) (*avroType, error) {
	kind, builtIn := avroKinds[n.Type]
	if !builtIn {
		for _, name := range []string{fullName(namespace, n.Type), n.Type} {
			if t := defined[name]; t != nil {
				return t, nil
			}
		}
		return nil, malformed("the message's schema does not define %s", n.Type)
	}
	t := &avroType{kind: kind, size: n.Size, scale: n.Scale}
	if t.meaning, _ = n.Props["connect.name"].(string); n.LogicalType != "" && n.OkLogicalType() {
		t.meaning = n.LogicalType
	}
	t.moment = moments[t.meaning]
	var parts []*avro.SchemaNode
	switch kind {
	case avroRecord, avroEnum, avroFixed:
		defined[fullName(n.Namespace, n.Name)], namespace = t, n.Namespace
		for i, f := range n.Fields {
			t.names, parts = append(t.names, string(jsonb.AppendQuoted(nil, f.Name))), append(parts, &n.Fields[i].Type)
		}
		for _, symbol := range n.Symbols {
			t.names = append(t.names, string(jsonb.AppendQuoted(nil, symbol)))
		}
	case avroArray:
		parts = append(parts, n.Items)
	case avroMap:
		parts = append(parts, n.Values)
	case avroUnion:
		for i := range n.Branches {
			parts = append(parts, &n.Branches[i])
		}
	}
	for _, part := range parts {
		compiled, err := defined.compile(part, namespace)
		if err != nil {
			return nil, err
		}
		t.parts = append(t.parts, compiled)
	}
	return t, nil
}
