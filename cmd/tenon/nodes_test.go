package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tenondb/tenon/internal/cluster/clustertest"
)

// A testCluster is real processes on a real etcd.
type testCluster struct {
	*testing.T
	etcd  *clustertest.Service
	flags []string
	env   []string
	nodes map[string]*testNode
}

type testNode struct {
	*testCluster
	name, dir, pg, http string
	own                 []string
	serve               *exec.Cmd
}

func newTestCluster(t *testing.T, etcd *clustertest.Service, prefix, store string, env []string) *testCluster {
	return &testCluster{
		T: t, etcd: etcd, nodes: map[string]*testNode{}, env: append(env, "TENON_CLUSTER_SECRET=shared"),
		flags: []string{"--etcd", etcd.URL, "--etcd-prefix", prefix, "--store", store},
	}
}

func (c *testCluster) command(args ...string) *exec.Cmd {
	cmd := exec.Command("tenon", append(args, c.flags...)...)
	cmd.Env = append(os.Environ(), c.env...)
	return cmd
}

func (c *testCluster) add(name, roles, tier string, flags ...string) *testNode {
	ports := clustertest.FreePorts(c, 2)
	n := &testNode{testCluster: c, name: name, dir: c.TempDir(), pg: fmt.Sprint("127.0.0.1:", ports[0]), http: fmt.Sprint("127.0.0.1:", ports[1])}
	n.own = append([]string{
		"serve", "--data", filepath.Join(n.dir, "cache"), "--node", name, "--roles", roles, "--tier", tier, "--pg", n.pg, "--http", n.http,
		"--lease", "2s", "--threads", "1", "--memory", "512MB",
	}, flags...)
	c.nodes[name] = n
	c.Cleanup(func() {
		if n.kill(); c.Failed() {
			said := n.said()
			c.Logf("%s said:\n%s", name, said[max(len(said)-3000, 0):])
		}
	})
	n.start()
	return n
}

func (n *testNode) said() string {
	text, _ := os.ReadFile(filepath.Join(n.dir, "log"))
	return string(text)
}

func (n *testNode) start() {
	n.Helper()
	log, err := os.OpenFile(filepath.Join(n.dir, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	mustNotFail(n.T, err)
	defer func() { _ = log.Close() }()
	before := strings.Count(n.said(), "msg=ready")
	n.serve = n.command(n.own...)
	n.serve.Stderr = log
	mustNotFail(n.T, n.serve.Start())
	n.eventually(n.name+" is ready", func() bool { return strings.Count(n.said(), "msg=ready") > before })
}

func (n *testNode) kill() {
	if n.serve != nil {
		_ = n.serve.Process.Kill() // it may be dead already
		_ = n.serve.Wait()
	}
}

func (n *testNode) stop() {
	mustNotFail(n.T, n.serve.Process.Signal(syscall.SIGTERM))
	mustNotFail(n.T, n.serve.Wait())
}

func (c *testCluster) eventually(what string, holds func() bool) {
	c.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("it never came true that %s", what)
		}
	}
}

func (n *testNode) dsn() string { return "postgres://tenon@" + n.pg + "?sslmode=disable" }

// get returns the body of a reply.
func (n *testNode) get(path string) string {
	n.Helper()
	reply, err := http.Get("http://" + n.http + path)
	mustNotFail(n.T, err)
	body, err := io.ReadAll(reply.Body)
	mustNotFail(n.T, errors.Join(err, reply.Body.Close()))
	return strings.TrimSpace(string(body))
}

// try runs a script in a new session, and returns the first value of its last result.
func (n *testNode) try(sql string) (string, error) {
	ctx, cancel := context.WithTimeout(n.Context(), time.Minute)
	defer cancel()
	conn, err := pgconn.Connect(ctx, n.dsn())
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(ctx) }()
	results, err := conn.Exec(ctx, sql).ReadAll()
	if err != nil || len(results[len(results)-1].Rows) == 0 {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func (n *testNode) ask(sql string) string {
	n.Helper()
	answer, err := n.try(sql)
	if err != nil {
		n.Fatalf("%s, on %s: %v", sql, n.name, err)
	}
	return answer
}

func (n *testNode) want(sql, want string) {
	n.Helper()
	if got := n.ask(sql); got != want {
		n.Fatalf("%s, on %s: got %q, want %q", sql, n.name, got, want)
	}
}

func (n *testNode) await(sql, want string) {
	n.Helper()
	var got string
	var err error
	defer func() {
		if err != nil || got != want {
			n.Logf("it last gave %q, %v", got, err)
		}
	}()
	n.eventually(sql+" gives "+want, func() bool {
		got, err = n.try(sql)
		return err == nil && got == want
	})
}
