package exchange

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func listen(t *testing.T, name string) (net.Listener, Peer) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener, Peer{Name: name, Address: listener.Addr().String()}
}

func start(t *testing.T, name, secret string) (*Service, Peer) {
	listener, self := listen(t, name)
	s := Start(Config{Database: engine.New(engine.Options{}), Listener: listener, Name: name, Secret: secret, Peers: func() []Peer { return nil }})
	s.Handle("echo", func(_ context.Context, request []byte) ([]byte, error) { return request, nil })
	t.Cleanup(func() { s.Close(context.Background()) })
	return s, self
}

func wantError(t *testing.T, err error, code sqlerr.Code, text string) {
	t.Helper()
	if err == nil || sqlerr.From(err).Code != code || !strings.Contains(err.Error(), text) {
		t.Errorf("want %s with %q, got %v", code, text, err)
	}
}

func TestOnlyPeersWithTheSecretAreServed(t *testing.T) {
	_, a := start(t, "a", "right")
	friend, _ := start(t, "b", "right")
	stranger, _ := start(t, "c", "wrong")
	if reply, err := friend.Call(t.Context(), a, "echo", []byte("hello")); err != nil || string(reply) != "hello" {
		t.Errorf("got %q, %v", reply, err)
	}
	_, err := friend.Call(t.Context(), a, "other", nil)
	wantError(t, err, sqlerr.FeatureNotSupported, `"other"`)
	_, err = stranger.Call(t.Context(), a, "echo", nil)
	wantError(t, err, sqlerr.InvalidAuthorization, "another secret")
	_, err = friend.Call(t.Context(), Peer{Name: "z", Address: a.Address}, "echo", nil)
	wantError(t, err, sqlerr.InvalidAuthorization, "another node")
}

func TestAServerMustHaveTheSecretToo(t *testing.T) {
	caller, _ := start(t, "a", "right")
	other, _ := start(t, "b", "wrong")
	listener, unchecked := listen(t, "b")
	server := grpc.NewServer()
	flight.RegisterFlightServiceServer(server, &handler{service: other})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	_, err := caller.Call(t.Context(), unchecked, "echo", nil)
	wantError(t, err, sqlerr.InvalidAuthorization, "has not shown")
}

func TestAnotherProtocolOrBuildIsRefused(t *testing.T) {
	s, a := start(t, "a", "")
	replies, err := call(t.Context(), s, a, func(ctx context.Context, c flight.FlightServiceClient) (replyStream[flight.Result], error) {
		md, _ := metadata.FromOutgoingContext(ctx)
		md.Set(protocolHeader, "0")
		return c.DoAction(metadata.NewOutgoingContext(ctx, md), &flight.Action{Type: "echo"})
	})
	if err == nil {
		_, err = replies.Recv()
	}
	wantError(t, err, sqlerr.ProtocolViolation, `peer of protocol "0"`)
	rows, err := s.pull(t.Context(), a, encode(ticket{Order: encode(order{Fingerprint: 1})}), exec.Request{Exchange: &plan.Exchange{Input: new(plan.Values)}, Moved: new(atomic.Int64)})
	if err == nil {
		_, err = rows.next()
	}
	wantError(t, err, sqlerr.ProtocolViolation, "another build")
}
