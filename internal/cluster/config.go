package cluster

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/cluster/registry"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// The defaults.
const (
	DefaultPrefix     = "/tenon"
	DefaultFlight     = "127.0.0.1:0"
	DefaultLease      = 5 * time.Second
	DefaultKeepUnused = time.Hour
	DefaultLoadRate   = 100 << 20
)

// Roles are all that a node can have.
var Roles = []string{registry.Broker, registry.Data, registry.Ingest}

// Config says how to be a node. What is zero has its default.
type Config struct {
	Etcd  registry.Config
	Store string
	// Dir is the node's own, for its cache.
	Dir        string
	Name, Tier string
	Roles      []string
	// Flight is where it listens for its peers, and where they reach it.
	Flight string
	// Secret is what nodes know each other by. Off loopback it is required, and so are the
	// PEM files: a certificate and its key, and the authority that has signed those of all nodes.
	Secret, TLSCert, TLSKey, TLSCA string
	// Lease is for how long a silent node stays a member, and KeepUnused for how long a file
	// stays that no table needs.
	Lease, KeepUnused time.Duration
	// LoadRate bounds the bytes a second at which segments that are not broadcast are fetched ahead.
	LoadRate int64
	// PausesSubscriptions keeps an ingest node from reading any.
	PausesSubscriptions bool

	// These are only shown to others.
	PG, HTTP, Version string
	Log               *slog.Logger
}

func badConfig(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

var plainName = regexp.MustCompile(`^[\w][\w.:\[\]-]{0,127}$`)

func (c *Config) complete() error {
	c.Etcd.Prefix, c.Tier, c.Flight = cmp.Or(c.Etcd.Prefix, DefaultPrefix), cmp.Or(c.Tier, catalog.DefaultTier), cmp.Or(c.Flight, DefaultFlight)
	c.Lease, c.KeepUnused, c.LoadRate = cmp.Or(c.Lease, DefaultLease), cmp.Or(c.KeepUnused, DefaultKeepUnused), cmp.Or(c.LoadRate, DefaultLoadRate)
	if c.Log == nil {
		c.Log = slog.New(slog.DiscardHandler)
	}
	if len(c.Roles) == 0 {
		c.Roles = Roles
	}
	for _, role := range c.Roles {
		if !slices.Contains(Roles, role) {
			return badConfig("there is no role %q", role).WithHint("The roles are broker, data and ingest.")
		}
	}
	switch {
	case len(c.Etcd.Endpoints) == 0 || c.Store == "":
		return badConfig("a cluster needs both --etcd and --store")
	case c.Name != "" && !plainName.MatchString(c.Name) || !plainName.MatchString(c.Tier):
		return badConfig("the name of a node or tier may have only letters, digits, and _ . : -")
	case c.Lease < 2*time.Second || c.KeepUnused < 0:
		return badConfig("--lease must be at least 2s, and --keep-unused not negative")
	}
	return nil
}

// peerTLS returns how to serve peers and to call them; nil for plain connections.
func (c *Config) peerTLS() (*tls.Config, error) {
	if c.TLSCA == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, sqlerr.New(sqlerr.ConfigFileError, "could not load the TLS certificate and key: %v", err).WithHint("--tls-ca needs --tls-cert and --tls-key.")
	}
	pool := x509.NewCertPool()
	if text, err := os.ReadFile(c.TLSCA); err != nil || !pool.AppendCertsFromPEM(text) {
		return nil, sqlerr.New(sqlerr.ConfigFileError, "could not read a PEM certificate from %q", c.TLSCA)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: pool, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13}, nil
}

// listen returns the listener for peers, and the address that they are to use.
func (c *Config) listen() (_ net.Listener, advertised string, _ error) {
	host, _, _ := net.SplitHostPort(c.Flight) // resolving reports its faults
	address, err := net.ResolveTCPAddr("tcp", c.Flight)
	switch {
	case err != nil:
		return nil, "", badConfig("invalid address %q: %v", c.Flight, err)
	case address.IP == nil || address.IP.IsUnspecified():
		return nil, "", badConfig("--flight must be an address at which other nodes reach this one, not %q", c.Flight)
	case !address.IP.IsLoopback() && (c.Secret == "" || c.TLSCA == ""):
		return nil, "", sqlerr.New(sqlerr.InvalidAuthorization, "will not listen for peers on %s without TLS and a secret", address).
			WithHint("Set TENON_CLUSTER_SECRET, --tls-cert, --tls-key and --tls-ca.")
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, "", sqlerr.New(sqlerr.IOError, "could not %v", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return listener, net.JoinHostPort(host, port), nil
}
