package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"
)

// silence is how long a connection may carry nothing.
const silence = 30 * time.Second

// Concurrency is how many requests are worth making at once for one worker.
const Concurrency = 16

// transport is shared, so that connections outlast statements.
var transport = sync.OnceValue(func() *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 4 * Concurrency, IdleConnTimeout: silence / 2, DisableCompression: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			c, err := (&net.Dialer{Timeout: silence / 3}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watchedConn{c}, nil
		},
	}
})

// A watchedConn fails when it stalls, however long a transfer that moves may take.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(b []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silence)) // Read reports a closed connection
	return c.Conn.Read(b)
}

func (c watchedConn) Write(b []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silence)) // also for the Read that waits for the reply
	return c.Conn.Write(b)
}

func isUntrusted(err error) bool {
	var untrusted *tls.CertificateVerificationError
	return errors.As(err, &untrusted)
}
