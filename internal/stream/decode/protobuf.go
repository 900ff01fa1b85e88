package decode

import (
	"context"
	"encoding/base64"
	"fmt"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/tenondb/tenon/internal/format/protobuf"
)

// A protobufFile is a registered schema. Each message starts with the place of its type in it.
type protobufFile struct {
	file      protoreflect.FileDescriptor
	complete  map[protoreflect.MessageDescriptor]bool
	camelCase bool
}

func (f *protobufFile) appendJSON(dst, data []byte) ([]byte, error) {
	const maxNesting = 100
	places, data, err := new(sr.ConfluentHeader).DecodeIndex(data, maxNesting)
	if err != nil {
		return dst, malformed("the message does not say which type of its schema it has")
	}
	var t protoreflect.MessageDescriptor
	for among := f.file.Messages(); len(places) > 0; among, places = t.Messages(), places[1:] {
		if places[0] < 0 || places[0] >= among.Len() || among.Get(places[0]).IsMapEntry() {
			return dst, malformed("the message's schema has no type at the place that it gives")
		}
		t = among.Get(places[0])
	}
	if !f.complete[t] {
		if err := protobuf.Complete(t); err != nil {
			return dst, fmt.Errorf("%w: %w", ErrRegistry, err)
		}
		f.complete[t] = true
	}
	return protobuf.AppendJSON(dst, t, data, f.camelCase)
}

// linkProtobuf blames the registry for a schema that cannot be used, so that no message is skipped for it.
func (r *registry) linkProtobuf(ctx context.Context, registered sr.Schema) (schema, error) {
	if registered.Type != sr.TypeProtobuf {
		return nil, malformed("the message's schema is %s, not Protobuf", registered.Type)
	}
	const path = "the message's schema"
	sources, f := protobuf.Sources{}, &protobufFile{complete: map[protoreflect.MessageDescriptor]bool{}, camelCase: r.asDruid}
	err := r.gather(ctx, sources, path, registered)
	if err == nil {
		f.file, err = sources.Link(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRegistry, err)
	}
	return f, nil
}

// gather adds a schema, and those that it refers to.
func (r *registry) gather(ctx context.Context, sources protobuf.Sources, path string, registered sr.Schema) error {
	sources[path] = new(descriptorpb.FileDescriptorProto)
	if data, err := base64.StdEncoding.DecodeString(registered.Schema); err != nil || proto.Unmarshal(data, sources[path]) != nil {
		return fmt.Errorf("it did not give %s as a descriptor, which format=serialized asks for", path)
	}
	for _, reference := range registered.References {
		if sources[reference.Name] != nil {
			continue
		}
		referred, err := r.client.SchemaByVersion(ctx, reference.Subject, reference.Version)
		if err == nil {
			err = r.gather(ctx, sources, reference.Name, referred.Schema)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
