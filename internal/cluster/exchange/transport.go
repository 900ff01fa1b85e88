package exchange

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/metadata"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// The headers of a call. Each end proves that it has the secret by signing the caller's nonce.
const (
	protocolHeader = "tenon-protocol"
	nonceHeader    = "tenon-nonce"
	proofHeader    = "tenon-proof"
)

// window is how many bytes a sender may be ahead of the reader of one stream.
const window = 1 << 20

// streamWorkers serve calls on stacks that have grown already. Further calls get goroutines of their own.
const streamWorkers = 8

// gRPC clears each buffer that it reuses, and its own pool has no size between 32 kB and 1 MB, where batches lie.
func init() {
	pool, _ := mem.NewBinaryTieredBufferPool(8, 12, 14, 15, 16, 17, 18, 19, 20) // it refuses only sizes beyond memory
	experimental.SetDefaultBufferPool(pool)
}

func (s *Service) proof(role, callee, nonce string) string {
	mac := hmac.New(sha256.New, []byte(s.config.Secret))
	_, _ = fmt.Fprintf(mac, "%s %q %s", role, callee, nonce)
	return hex.EncodeToString(mac.Sum(nil))
}

func header(md metadata.MD, name string) string { return strings.Join(md.Get(name), ",") }

func (s *Service) credentials() credentials.TransportCredentials {
	if s.config.TLS == nil {
		return insecure.NewCredentials()
	}
	return credentials.NewTLS(s.config.TLS)
}

func (s *Service) serverOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.Creds(s.credentials()), grpc.StreamInterceptor(s.admit), grpc.MaxRecvMsgSize(math.MaxInt32), grpc.WaitForHandlers(true),
		grpc.InitialWindowSize(window), grpc.InitialConnWindowSize(16 * window), grpc.WriteBufferSize(window / 4), grpc.NumStreamWorkers(streamWorkers),
		// These drop the jobs of a broker that has stalled.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: s.config.Patience, Timeout: 2 * s.config.Patience}),
	}
}

// admit checks each call, and sends its error in a form that keeps the SQLSTATE.
func (s *Service) admit(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, serve grpc.StreamHandler) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = sqlerr.OfPanic(cause)
		}
		err = s.toStatus(err)
	}()
	md, _ := metadata.FromIncomingContext(stream.Context())
	name, nonce := s.config.Name, header(md, nonceHeader)
	if theirs := header(md, protocolHeader); theirs != strconv.Itoa(Protocol) {
		return sqlerr.New(sqlerr.ProtocolViolation, `node "%s" speaks protocol %d, and refuses a peer of protocol %q`, name, Protocol, theirs)
	}
	if !hmac.Equal([]byte(header(md, proofHeader)), []byte(s.proof("caller", name, nonce))) {
		return sqlerr.New(sqlerr.InvalidAuthorization, `node "%s" refuses a peer that has another secret, or that asks for another node`, name)
	}
	if err := stream.SetHeader(metadata.Pairs(proofHeader, s.proof("callee", name, nonce))); err != nil {
		return err
	}
	return serve(server, stream)
}

func (s *Service) dial(peer Peer) (_ *grpc.ClientConn, err error) {
	s.mu.Lock()
	conn := s.conns[peer.Address]
	s.mu.Unlock()
	if conn != nil {
		return conn, nil
	}
	live := s.config.Peers()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conns == nil {
		return nil, s.leaving()
	}
	for address, conn := range s.conns {
		if address != peer.Address && !slices.ContainsFunc(live, func(p Peer) bool { return p.Address == address }) {
			_ = conn.Close() // its node has gone
			delete(s.conns, address)
		}
	}
	if s.conns[peer.Address] == nil {
		retries := backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second}
		conn, err = grpc.NewClient("passthrough:///"+peer.Address, grpc.WithTransportCredentials(s.credentials()), grpc.WithNoProxy(),
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: retries, MinConnectTimeout: s.config.Patience}),
			grpc.WithInitialWindowSize(window), grpc.WithInitialConnWindowSize(16*window), grpc.WithReadBufferSize(window/4),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
		if err != nil {
			return nil, err
		}
		s.conns[peer.Address] = conn
	}
	return s.conns[peer.Address], nil
}

func (s *Service) leaving() error {
	return sqlerr.New(sqlerr.AdminShutdown, `node "%s" is shutting down`, s.config.Name)
}

type replyStream[T any] interface {
	Recv() (*T, error)
	Header() (metadata.MD, error)
}

// replies are the answers to one call. They end with io.EOF.
type replies[T any] struct {
	ctx    context.Context
	stream replyStream[T]
	peer   string
	proof  string // that the peer has yet to give
}

// call starts one, and does not wait for an answer.
func call[T any](ctx context.Context, s *Service, peer Peer, start func(context.Context, flight.FlightServiceClient) (replyStream[T], error)) (*replies[T], error) {
	conn, err := s.dial(peer)
	if err != nil {
		return nil, fromStatus(ctx, peer.Name, err)
	}
	nonce := rand.Text()
	signed := metadata.AppendToOutgoingContext(ctx, protocolHeader, strconv.Itoa(Protocol), nonceHeader, nonce, proofHeader, s.proof("caller", peer.Name, nonce))
	stream, err := start(signed, flight.NewFlightServiceClient(conn))
	if err != nil {
		return nil, fromStatus(ctx, peer.Name, err)
	}
	return &replies[T]{ctx: ctx, stream: stream, peer: peer.Name, proof: s.proof("callee", peer.Name, nonce)}, nil
}

func (s *Service) act(ctx context.Context, peer Peer, name string, body []byte) (*replies[flight.Result], error) {
	return call(ctx, s, peer, func(ctx context.Context, c flight.FlightServiceClient) (replyStream[flight.Result], error) {
		return c.DoAction(ctx, &flight.Action{Type: name, Body: body})
	})
}

func (r *replies[T]) Recv() (*T, error) {
	reply, err := r.stream.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fromStatus(r.ctx, r.peer, err)
	}
	if r.proof != "" {
		if md, _ := r.stream.Header(); !hmac.Equal([]byte(header(md, proofHeader)), []byte(r.proof)) {
			return nil, &nodeFault{node: r.peer, cause: sqlerr.New(sqlerr.InvalidAuthorization, `node "%s" has not shown that it has the cluster's secret`, r.peer)}
		}
		r.proof = ""
	}
	return reply, err
}
