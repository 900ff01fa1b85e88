package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
)

// A cluster is nodes of one thread each, on an etcd of their own and a directory as the bucket.
type cluster struct {
	*settings
	folder, etcd string
	nodes        []*node
}

type node struct {
	*server
	process *os.Process
}

// withCluster runs f on a cluster with no node yet. It needs etcd on the PATH.
func (s *settings) withCluster(f func(*cluster) error) (err error) {
	if _, err := exec.LookPath("etcd"); err != nil {
		fmt.Print("\nSkipped: etcd is not on the PATH.\n")
		return nil
	}
	c := &cluster{settings: s}
	if c.folder, err = os.MkdirTemp(s.data, "cluster"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(c.folder)) }()
	var urls [2]string
	for i := range urls {
		port, err := freePort()
		if urls[i] = fmt.Sprint("http://127.0.0.1:", port); err != nil {
			return err
		}
	}
	etcd := exec.Command("etcd", "--data-dir", filepath.Join(c.folder, "etcd"), "--listen-client-urls", urls[0], "--advertise-client-urls", urls[0],
		"--listen-peer-urls", urls[1], "--initial-advertise-peer-urls", urls[1], "--initial-cluster", "default="+urls[1])
	if c.etcd, err = urls[0], etcd.Start(); err != nil {
		return err
	}
	err = f(c)
	for _, n := range slices.Backward(c.nodes) {
		err = errors.Join(err, n.stop())
	}
	err = errors.Join(err, etcd.Process.Kill())
	_ = etcd.Wait() // it says that it was killed
	return err
}

// add starts a node, and returns once it is ready.
func (c *cluster) add(roles string) (*node, error) {
	name := fmt.Sprint("node", len(c.nodes)+1)
	started, process, err := c.serve(filepath.Join(c.folder, name), "--threads", "1", "--etcd", c.etcd, "--store", "file://"+filepath.Join(c.folder, "store"), "--node", name, "--roles", roles)
	if err != nil {
		return nil, err
	}
	c.nodes = append(c.nodes, &node{started, process})
	return c.nodes[len(c.nodes)-1], nil
}

var readyLine = regexp.MustCompile(`msg=ready pg=(\S+)`)

// serve starts tenon serve on free ports.
func (s *settings) serve(dir string, flags ...string) (*server, *os.Process, error) {
	cmd := exec.Command(s.peers[0].command[0], append([]string{"serve", "--data", dir}, flags...)...)
	cmd.Env = append(os.Environ(), "TENON_PG=127.0.0.1:0", "TENON_HTTP=127.0.0.1:0", "TENON_PASSWORD=")
	log, err := cmd.StderrPipe()
	if err != nil {
		return nil, nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	stop := func() error { return errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()) }
	said := ""
	for lines := bufio.NewScanner(log); !readyLine.MatchString(said); said += lines.Text() + "\n" {
		if !lines.Scan() {
			return nil, nil, errors.Join(fmt.Errorf("tenon serve: %s", said), stop())
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }() // clients are told of every error
	dsn := "postgres://tenon@" + readyLine.FindStringSubmatch(said)[1] + "/tenon?sslmode=disable"
	return &server{name: serverNames[0], dsn: dsn, vacuum: "VACUUM", stop: stop}, cmd.Process, nil
}
