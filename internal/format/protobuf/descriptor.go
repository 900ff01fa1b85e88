// Package protobuf owns Protocol Buffers whose types are known only at run time: finding
// a message type among descriptors, and writing its messages as JSON.
package protobuf

import (
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	// Schemas import these without bringing them.
	_ "google.golang.org/protobuf/types/known/anypb"
	_ "google.golang.org/protobuf/types/known/durationpb"
	_ "google.golang.org/protobuf/types/known/emptypb"
	_ "google.golang.org/protobuf/types/known/fieldmaskpb"
	_ "google.golang.org/protobuf/types/known/structpb"
	_ "google.golang.org/protobuf/types/known/timestamppb"
	_ "google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// MaxSetBytes bounds a descriptor set, which is kept in the catalog.
const MaxSetBytes = 512 << 10

// Sources holds the descriptors of files, by the paths that import them.
type Sources map[string]*descriptorpb.FileDescriptorProto

func invalid(cause string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, cause, args...)
}

// Link returns one of the files. An import may be absent if no field needs it, as when it only has options.
func (s Sources) Link(path string) (protoreflect.FileDescriptor, error) {
	return s.link(path, new(protoregistry.Files), map[string]bool{})
}

// link returns nil for a file that is absent.
func (s Sources) link(path string, linked *protoregistry.Files, begun map[string]bool) (file protoreflect.FileDescriptor, err error) {
	if file, err = linked.FindFileByPath(path); err == nil {
		return file, nil
	}
	if file, err = protoregistry.GlobalFiles.FindFileByPath(path); err == nil && strings.HasPrefix(path, "google/protobuf/") {
		return file, linked.RegisterFile(file)
	}
	if s[path] == nil {
		return nil, nil
	} else if begun[path] {
		return nil, invalid("the file %q imports itself", path)
	}
	begun[path], s[path].Name = true, &path
	for _, imported := range s[path].Dependency {
		if _, err := s.link(imported, linked, begun); err != nil {
			return nil, err
		}
	}
	if file, err = (protodesc.FileOptions{AllowUnresolvable: true}).New(s[path], linked); err == nil {
		err = linked.RegisterFile(file)
	}
	if err != nil {
		return nil, invalid("the descriptor of %q is invalid: %v", path, err)
	}
	return file, nil
}

// Find returns a message type of a FileDescriptorSet. Its name may lack the package. With
// no name, it is the first of the last file, which protoc writes after its imports.
func Find(set []byte, name string) (protoreflect.MessageDescriptor, error) {
	var files descriptorpb.FileDescriptorSet
	if len(set) > MaxSetBytes {
		return nil, invalid("the descriptor set is larger than %d KiB", MaxSetBytes>>10)
	} else if err := proto.Unmarshal(set, &files); err != nil || len(files.File) == 0 {
		return nil, invalid("the descriptor set is not one that protoc --descriptor_set_out writes")
	}
	sources, linked, begun := Sources{}, new(protoregistry.Files), map[string]bool{}
	for _, file := range files.File {
		sources[file.GetName()] = file
	}
	var found []protoreflect.MessageDescriptor
	for _, source := range files.File {
		file, err := sources.link(source.GetName(), linked, begun)
		if err != nil {
			return nil, err
		}
		if name == "" && file.Messages().Len() > 0 {
			found = append(found[:0], file.Messages().Get(0))
		}
		for _, full := range []string{name, string(file.Package()) + "." + name} {
			d, _ := linked.FindDescriptorByName(protoreflect.FullName(full))
			if m, is := d.(protoreflect.MessageDescriptor); is && m.ParentFile() == file {
				if full == name {
					return m, Complete(m)
				}
				found = append(found, m)
			}
		}
	}
	switch {
	case len(found) == 0:
		return nil, invalid("the descriptor set has no message type %q", name)
	case found[0] != found[len(found)-1]:
		return nil, invalid("the message type %q may be %s or %s", name, found[0].FullName(), found[len(found)-1].FullName())
	}
	return found[0], Complete(found[0])
}

// Complete fails if a field, at any depth, has a type that no file defines.
func Complete(m protoreflect.MessageDescriptor) error {
	seen := map[protoreflect.MessageDescriptor]bool{m: true}
	for pending := []protoreflect.MessageDescriptor{m}; len(pending) > 0; pending = pending[1:] {
		for i := range pending[0].Fields().Len() {
			field := pending[0].Fields().Get(i)
			inner, enum := field.Message(), field.Enum()
			if inner != nil && inner.IsPlaceholder() || enum != nil && enum.IsPlaceholder() {
				return sqlerr.New(sqlerr.InvalidParameterValue, "the type of field %s is in a file that the descriptors lack", field.FullName()).
					WithHint("Run protoc with --include_imports, or register the file as a reference.")
			}
			if inner != nil && !seen[inner] {
				seen[inner], pending = true, append(pending, inner)
			}
		}
	}
	return nil
}
