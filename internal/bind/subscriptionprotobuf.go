package bind

import (
	"encoding/base64"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/protobuf"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func setDescriptors(s *catalog.Subscription) func(format.Option) error {
	return func(o format.Option) error {
		text, err := o.Text()
		if err != nil {
			return err
		}
		if s.Descriptors, err = base64.StdEncoding.DecodeString(text); err != nil {
			return sqlerr.New(sqlerr.InvalidParameterValue, "option %s must be in base64", o.Name)
		} else if text == "" {
			s.Descriptors = nil // as it is read back from the catalog
		}
		return nil
	}
}

func checkProtobufOptions(s *catalog.Subscription) (err error) {
	switch isProtobuf := s.Format == catalog.ProtobufMessages; {
	case !isProtobuf && s.Descriptors != nil:
		return sqlerr.New(sqlerr.InvalidParameterValue, "descriptor_set is only for format protobuf")
	case isProtobuf && (s.Descriptors == nil) == (s.Registry == ""):
		return sqlerr.New(sqlerr.InvalidParameterValue, "format protobuf needs either descriptor_set or schema_registry")
	case s.Descriptors != nil:
		_, err = protobuf.Find(s.Descriptors, s.MessageType)
	case s.MessageType != "":
		return sqlerr.New(sqlerr.InvalidParameterValue, "message_type needs descriptor_set")
	}
	return err
}
