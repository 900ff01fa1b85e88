package exchange

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tenondb/tenon/internal/cluster/wire"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A nodeFault is an error that is a node's and not the query's, so that another may do the work.
type nodeFault struct {
	node  string
	cause *sqlerr.Error
}

func (f *nodeFault) Error() string { return f.cause.Error() }

func (f *nodeFault) Unwrap() error { return f.cause }

func lost(node, format string, args ...any) error {
	return &nodeFault{node: node, cause: sqlerr.New(sqlerr.ConnectionFailure, `node "%s" `+format, append([]any{node}, args...)...)}
}

// ownFaults are the errors that say more of the node that raises them than of its work. A job
// that is cancelled there, but not on its broker, has lost its connection.
var ownFaults = []sqlerr.Code{
	sqlerr.ConnectionFailure, sqlerr.AdminShutdown, sqlerr.ProtocolViolation, sqlerr.InvalidAuthorization, sqlerr.QueryCanceled,
	sqlerr.IOError, sqlerr.DataCorrupted,
}

// sentError is an error on the wire. Its form is the same in all protocols.
type sentError struct {
	Code                  sqlerr.Code
	Message, Detail, Hint string
	Position              int
	Node                  string // at fault, if any
}

func (s *Service) toStatus(err error) error {
	if err == nil {
		return nil
	}
	e := sqlerr.From(err)
	sent := sentError{Code: e.Code, Message: e.Message, Detail: e.Detail, Hint: e.Hint, Position: e.Position}
	if fault, ok := errors.AsType[*nodeFault](err); ok {
		sent.Node = fault.node
	} else if slices.Contains(ownFaults, e.Code) {
		sent.Node = s.config.Name
	}
	return status.Error(codes.Aborted, base64.StdEncoding.EncodeToString(encode(sent)))
}

// fromStatus returns the error that a call to a node has ended with.
func fromStatus(ctx context.Context, node string, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	st := status.Convert(err)
	data, _ := base64.StdEncoding.DecodeString(st.Message())
	sent, damage := wire.Decode[sentError](data, nil)
	if st.Code() != codes.Aborted || damage != nil {
		return lost(node, "cannot be reached: %s", st.Message())
	}
	e := &sqlerr.Error{Code: sent.Code, Message: sent.Message, Detail: sent.Detail, Hint: sent.Hint, Position: sent.Position}
	if sent.Node != "" {
		return &nodeFault{node: sent.Node, cause: e}
	}
	return e
}

// encode is wire.Encode for messages, which hold no plan and so cannot fail.
func encode[T any](message T) []byte {
	data, _, _ := wire.Encode(message)
	return data
}
