package server

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
)

// endless sends a batch, so that the client knows that it runs, and then nothing.
const endless = "SELECT repeat('x', 100) FROM generate_series(1, 1000000000000) n WHERE n <= 500000 OR n % 7 = 9"

type running struct {
	dsn  string
	stop func()
	db   *engine.Database
}

func start(t testing.TB, c Config) running {
	t.Helper()
	db, err := engine.OpenPath("", engine.Options{Memory: 1 << 30})
	must(t, err)
	return serve(t, db, c)
}

func serve(t testing.TB, db *engine.Database, c Config) running {
	c.PG, c.Log = "127.0.0.1:0", slog.New(slog.DiscardHandler)
	s, err := Listen(c)
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { s.Serve(ctx, db) })
	stop := func() {
		cancel()
		serving.Wait()
	}
	t.Cleanup(func() {
		stop()
		must(t, db.Close())
	})
	return running{fmt.Sprintf("host=127.0.0.1 port=%d user=tenon dbname=tenon ", s.PGAddress().(*net.TCPAddr).Port), stop, db}
}

func (r running) connect(t testing.TB, more string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), r.dsn+more)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t testing.TB, conn *pgx.Conn, sql string) {
	t.Helper()
	_, err := conn.Exec(t.Context(), sql)
	must(t, err)
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	var got *pgconn.PgError
	if !errors.As(err, &got) || got.Code != code {
		t.Errorf("got %v, want SQLSTATE %s", err, code)
	}
}

func wantText(t *testing.T, conn *pgx.Conn, sql, want string) {
	t.Helper()
	var got string
	if must(t, conn.QueryRow(t.Context(), sql, pgx.QueryExecModeSimpleProtocol).Scan(&got)); got != want {
		t.Errorf("%s: got %s, want %s", sql, got, want)
	}
}

// withTLS adds a new self-signed certificate, in one file with its key.
func withTLS(t *testing.T, c Config) Config {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	c.TLSCert = filepath.Join(t.TempDir(), "server.pem")
	c.TLSKey = c.TLSCert
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	must(t, os.WriteFile(c.TLSCert, text, 0o600))
	return c
}

func TestWhoMayConnect(t *testing.T) {
	config := withTLS(t, Config{Password: "sésame", MaxConnections: 2})
	s := start(t, config)
	refused := func(more, code string) {
		t.Helper()
		_, err := pgx.Connect(t.Context(), s.dsn+"sslmode=require "+more)
		wantCode(t, err, code)
	}
	refused("password=wrong", "28P01")
	refused("password=sésame user=other", "28P01")
	refused("password=sésame dbname=other", "3D000")
	refused("password=sésame DateStyle=German", "22023")
	conn := s.connect(t, "password=sésame max_protocol_version=3.2 options='-c threads=3' sslmode=verify-full sslrootcert="+config.TLSCert)
	run(t, conn, "SET threads = 1; RESET ALL")
	wantText(t, conn, "SHOW threads", "3")
	s.connect(t, "password=sésame sslmode=disable")
	refused("password=sésame", "53300")
}

func TestOnlyLoopbackWithoutAPassword(t *testing.T) {
	for ip, allowed := range map[string]bool{"127.0.0.1": true, "::1": true, "": false, "0.0.0.0": false, "::": false, "192.0.2.1": false} {
		address := &net.TCPAddr{IP: net.ParseIP(ip)}
		if (checkExposure(address, false) == nil) != allowed || checkExposure(address, true) != nil {
			t.Errorf("%q is misjudged", ip)
		}
	}
}

func TestCancelRequest(t *testing.T) {
	conn := start(t, withTLS(t, Config{MaxConnections: 1})).connect(t, "sslmode=require")
	must(t, conn.PgConn().CancelRequest(t.Context())) // with nothing to cancel, it does nothing
	rows, err := conn.Query(t.Context(), endless)
	if must(t, err); !rows.Next() {
		t.Fatal(rows.Err())
	}
	time.Sleep(100 * time.Millisecond) // so that the socket is being watched, and has to outlast that
	must(t, conn.PgConn().CancelRequest(t.Context()))
	rows.Close()
	wantCode(t, rows.Err(), "57014")
	wantText(t, conn, "SELECT 'alive'", "alive")
}

func TestADroppedSocketEndsItsQueryAndTransaction(t *testing.T) {
	s := start(t, Config{MaxConnections: 1})
	dropped := s.connect(t, "")
	run(t, dropped, "CREATE TABLE t (a int)")
	run(t, dropped, "BEGIN; INSERT INTO t VALUES (1)")
	dropped.PgConn().Exec(t.Context(), "SELECT count(*) FROM ("+endless+") e")
	must(t, dropped.PgConn().Conn().Close())
	// The one place is free only once the query has ended.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		conn, err := pgx.Connect(t.Context(), s.dsn)
		if err == nil {
			wantText(t, conn, "SELECT count(*) FROM t", "0")
			must(t, conn.Close(t.Context()))
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func TestStoppingEndsEveryConnection(t *testing.T) {
	s := start(t, Config{})
	idle, slow := s.connect(t, ""), s.connect(t, "")
	rows, err := slow.Query(t.Context(), "SELECT * FROM generate_series(1, 1000000000000)")
	if must(t, err); !rows.Next() {
		t.Fatal(rows.Err())
	}
	s.stop()
	if rows.Close(); rows.Err() == nil {
		t.Error("a part of the result passed for the whole")
	}
	_, err = idle.PgConn().ReceiveMessage(t.Context())
	wantCode(t, err, "57P01")
}

func TestAPanicEndsOneQuery(t *testing.T) {
	db := engine.New(engine.Options{Files: engine.Files{Open: func(context.Context, format.Request) (format.Table, error) { panic("a bug") }}})
	conn := serve(t, db, Config{}).connect(t, "")
	_, err := conn.Exec(t.Context(), "SELECT * FROM 'a.csv'")
	wantCode(t, err, "XX000")
	wantText(t, conn, "SELECT 'alive'", "alive")
}
