// Package exchange owns the running of queries across nodes, over Arrow Flight.
//
// Each Gather of a plan is a job. Its broker opens the job on each data node with a DoGet
// that brings the node's rows, lasts as long as the job, and has heartbeats to show that the
// node lives. Nodes pull the rows of other exchanges from each other: the first pull has a node
// run its part as a stage, and keep the rows, in memory or on disk, until the job ends. If a
// node is lost, the broker starts the job again without it.
package exchange

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// Protocol is the version of what nodes say to each other. A node refuses any other.
const Protocol = 1

// A Peer is a live node, which may be this one.
type Peer struct {
	Name, Address, Tier string
	// Data says that it serves segments, and Leaving that it is to be given no new work.
	Data, Leaving bool
}

// Config is what a Service starts with.
type Config struct {
	Database *engine.Database
	Listener net.Listener
	// Name is this node's, and Secret is the same on all.
	Name, Secret string
	// TLS, unless nil, is for both serving and dialling.
	TLS   *tls.Config
	Peers func() []Peer
	// Patience is how long a node may be silent before its work is done elsewhere; 0 is 3 s.
	Patience time.Duration
}

// A Service is one node's end of the exchanges, as a broker and as a data node.
type Service struct {
	config Config
	server *grpc.Server
	// active counts the jobs that the node brokers or serves.
	active sync.WaitGroup

	mu      sync.Mutex
	closing bool
	conns   map[string]*grpc.ClientConn // by address
	actions map[string]Action
	offers  map[offerKey]*offer
	// suspects has when each node last failed.
	suspects map[string]time.Time
}

// An Action answers a small request from another node.
type Action func(ctx context.Context, request []byte) ([]byte, error)

// Start serves on the listener, and has the database's queries use the data nodes.
func Start(config Config) *Service {
	config.Patience = cmp.Or(config.Patience, 3*time.Second)
	s := &Service{
		config: config, conns: map[string]*grpc.ClientConn{}, actions: map[string]Action{},
		offers: map[offerKey]*offer{}, suspects: map[string]time.Time{},
	}
	s.actions[reportAction] = s.report
	s.server = grpc.NewServer(s.serverOptions()...)
	flight.RegisterFlightServiceServer(s.server, &handler{service: s})
	go func() { _ = s.server.Serve(config.Listener) }() // if it fails, peers route around this node
	config.Database.SetPeers(broker{s})
	return s
}

// Close refuses new jobs, which their brokers then run elsewhere, and lets those that are
// running end, for as long as ctx lasts. The database goes on alone.
func (s *Service) Close(ctx context.Context) {
	s.config.Database.SetPeers(nil)
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	ended := make(chan struct{})
	go func() {
		s.active.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-ctx.Done():
	}
	s.server.Stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		_ = conn.Close() // it fails only if it was closed before
	}
	s.conns = nil
}

// enter counts a job among the active ones, unless the service is closing.
func (s *Service) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closing {
		s.active.Add(1)
	}
	return !s.closing
}

// Handle lets other nodes Call an action.
func (s *Service) Handle(name string, action Action) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.actions[name] = action
}

// Call runs an action on a peer, of which it needs the name and the address.
func (s *Service) Call(ctx context.Context, peer Peer, name string, request []byte) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results, err := s.act(ctx, peer, name, request)
	if err != nil {
		return nil, err
	}
	result, err := results.Recv()
	return result.GetBody(), err
}

const reportAction = "report job"

type handler struct {
	flight.BaseFlightServer
	service *Service
}

func (h *handler) DoAction(request *flight.Action, out flight.FlightService_DoActionServer) error {
	s := h.service
	s.mu.Lock()
	action := s.actions[request.Type]
	s.mu.Unlock()
	if action == nil {
		return sqlerr.Unsupported(`the action "%s" on node "%s"`, request.Type, s.config.Name)
	}
	body, err := action(out.Context(), request.Body)
	if err != nil {
		return err
	}
	return out.Send(&flight.Result{Body: body})
}

func (h *handler) DoGet(t *flight.Ticket, out flight.FlightService_DoGetServer) error {
	return h.service.serveRows(out.Context(), t.Ticket, out)
}
