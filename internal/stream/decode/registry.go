package decode

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/tenondb/tenon/internal/catalog"
)

// A message for a schema registry starts with a zero byte and its schema's id, which is
// a signed integer and never negative. Asked for a greater one, a registry need not say 40403.
const frameBytes = 5

func isFramed(data []byte) bool { return len(data) >= frameBytes && data[0] == 0 && data[1] < 0x80 }

func schemaID(framed []byte) uint32 { return binary.BigEndian.Uint32(framed[1:]) }

// A schema writes what follows a message's id as JSON.
type schema interface {
	appendJSON(dst, data []byte) ([]byte, error)
}

// A registry reads Avro or Protobuf with the schemas that it has fetched.
type registry struct {
	client     *sr.Client
	schemas    map[uint32]schema
	isProtobuf bool
	// asDruid leaves Avro's times as counts, and gives Protobuf's fields their JSON names.
	asDruid bool
}

func newRegistry(s *catalog.Subscription) (*registry, error) {
	u, err := url.Parse(s.Registry)
	if err != nil {
		return nil, fmt.Errorf("%w: its address is not a URL", ErrRegistry) // the cause would quote the password
	}
	var options []sr.ClientOpt
	if password, ok := u.User.Password(); ok {
		options = append(options, sr.BasicAuth(u.User.Username(), password))
	}
	u.User = nil
	client, err := sr.NewClient(append(options, sr.URLs(u.String()))...)
	return &registry{client: client, isProtobuf: s.Format == catalog.ProtobufMessages, asDruid: s.Supervisor != ""}, err
}

func (r *registry) appendJSON(ctx context.Context, dst, data []byte) ([]byte, error) {
	if !isFramed(data) {
		return dst, malformed("the message does not start with the id of a schema")
	}
	id := schemaID(data)
	if r.schemas[id] == nil {
		fetched, err := r.fetch(ctx, id)
		if err != nil {
			return dst, err
		}
		if len(r.schemas)%maxSchemas == 0 {
			r.schemas = map[uint32]schema{}
		}
		r.schemas[id] = fetched
	}
	return r.schemas[id].appendJSON(dst, data[frameBytes:])
}

func (r *registry) fetch(ctx context.Context, id uint32) (schema, error) {
	if r.isProtobuf {
		ctx = sr.WithParams(ctx, sr.Format("serialized"))
	}
	// Only the registry's own code says that the id is unknown. A bare 404 may be a wrong address.
	const schemaNotFound = 40403
	schema, err := r.client.SchemaByID(ctx, int(id))
	if refusal, ok := errors.AsType[*sr.ResponseError](err); ok && refusal.StatusCode == http.StatusNotFound && refusal.ErrorCode == schemaNotFound {
		return nil, malformed("the registry has no schema %d", id)
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRegistry, err)
	}
	if r.isProtobuf {
		return r.linkProtobuf(ctx, schema)
	}
	parsed, err := r.parse(ctx, schema, new(avro.SchemaCache), map[sr.SchemaReference]bool{})
	if err != nil {
		return nil, err
	}
	compiled, err := compileAvro(parsed)
	if err == nil && r.asDruid {
		compiled.forgetMoments(map[*avroType]bool{})
	}
	return compiled, err
}

// parse reads a schema after those that it refers to.
func (r *registry) parse(ctx context.Context, schema sr.Schema, cache *avro.SchemaCache, seen map[sr.SchemaReference]bool) (*avro.Schema, error) {
	if schema.Type != sr.TypeAvro {
		return nil, malformed("the message's schema is %s, not Avro", schema.Type)
	}
	for _, reference := range schema.References {
		if seen[reference] {
			continue
		}
		seen[reference] = true
		referred, err := r.client.SchemaByVersion(ctx, reference.Subject, reference.Version)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrRegistry, err)
		}
		if _, err := r.parse(ctx, referred.Schema, cache, seen); err != nil {
			return nil, err
		}
	}
	parsed, err := cache.Parse(schema.Schema)
	if err != nil {
		return nil, malformed("the message's schema is invalid: %v", err)
	}
	return parsed, nil
}
