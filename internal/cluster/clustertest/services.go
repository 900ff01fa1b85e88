// Package clustertest starts a real etcd and a real S3 server on loopback, for tests. Both
// programs, etcd and SeaweedFS's weed, are looked for on the PATH.
package clustertest

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/tenondb/tenon/internal/testneeds"
)

// A Service is a process that ends with its test.
type Service struct {
	// URL is where it serves.
	URL string

	t       testing.TB
	command []string
	env     []string
	ready   func(context.Context) error
	process *exec.Cmd
}

// FreePorts returns ports that were free a moment ago.
func FreePorts(t testing.TB, n int) (ports []int) {
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = l.Close() }() // only its number is wanted
		ports = append(ports, l.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// Start runs it, again if it was killed, and waits until it answers.
func (s *Service) Start() {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.t.TempDir(), "log"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = log.Close() }() // the process has its own
	s.process = exec.Command(s.command[0], s.command[1:]...)
	s.process.Env, s.process.Stdout, s.process.Stderr = append(os.Environ(), s.env...), log, log
	if err := s.process.Start(); err != nil {
		s.t.Fatal(err)
	}
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		err := s.ready(ctx)
		if cancel(); err == nil {
			return
		} else if time.Now().After(deadline) {
			said, _ := os.ReadFile(log.Name())
			s.t.Fatalf("%s did not start: %v\n%s", s.command[0], err, said[max(len(said)-2000, 0):])
		}
	}
}

// Kill ends it at once.
func (s *Service) Kill() {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Kill() // it may be dead already
		_ = s.process.Wait()
	}
}

// Pause stops it from running, until its result is called.
func (s *Service) Pause() (resume func()) { return Pause(s.t, s.process.Process) }

// Pause stops a process from running, until its result is called.
func Pause(t testing.TB, p *os.Process) (resume func()) {
	signal := func(s os.Signal) {
		if err := p.Signal(s); err != nil {
			t.Error(err)
		}
	}
	signal(syscall.SIGSTOP)
	return func() { signal(syscall.SIGCONT) }
}

// StartEtcd skips the test if there is no etcd.
func StartEtcd(t testing.TB) *Service {
	testneeds.Program(t, "etcd")
	ports := FreePorts(t, 2)
	client, peer := fmt.Sprint("http://127.0.0.1:", ports[0]), fmt.Sprint("http://127.0.0.1:", ports[1])
	s := &Service{URL: client, t: t, command: []string{
		"etcd", "--data-dir", filepath.Join(t.TempDir(), "etcd"), "--listen-client-urls", client, "--advertise-client-urls", client,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer,
	}}
	s.ready = func(ctx context.Context) error {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, client+"/health", nil) // the URL is sound
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		if err = reply.Body.Close(); reply.StatusCode != http.StatusOK {
			return fmt.Errorf("it says %s", reply.Status)
		}
		return err
	}
	t.Cleanup(s.Kill)
	s.Start()
	return s
}

// Bucket is the one that an S3 server starts with.
const Bucket = "tenon"

// Env returns the variables by which a node reaches an S3 server.
func (s *Service) Env() []string {
	return append([]string{"AWS_ENDPOINT_URL_S3=" + s.URL, "AWS_REGION=us-east-1"}, s.env...)
}

// StartS3 skips the test if there is no weed.
func StartS3(t testing.TB) *Service {
	testneeds.Program(t, "weed")
	const user, password = "test", "testtest"
	dir, ports := t.TempDir(), FreePorts(t, 8)
	address := fmt.Sprint("127.0.0.1:", ports[0])
	s := &Service{URL: "http://" + address, t: t, env: []string{"AWS_ACCESS_KEY_ID=" + user, "AWS_SECRET_ACCESS_KEY=" + password}, command: []string{
		"weed", "server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none", "-s3", "-s3.port.iceberg=0",
		"-master.volumeSizeLimitMB=1024", "-volume.max=100",
	}}
	for i, flag := range []string{"s3.port", "s3.port.grpc", "filer.port", "filer.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc"} {
		s.command = append(s.command, fmt.Sprintf("-%s=%d", flag, ports[i]))
	}
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(user, password, ""), Region: "us-east-1", MaxRetries: 1})
	if err != nil {
		t.Fatal(err)
	}
	s.ready = func(ctx context.Context) error {
		exists, err := client.BucketExists(ctx, Bucket)
		if err == nil && !exists {
			err = client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{})
		}
		for i := 0; i < 5 && err == nil; i++ { // one of its first writes stalls for many seconds
			_, err = client.PutObject(ctx, Bucket, "probe", bytes.NewReader(make([]byte, 1<<18)), 1<<18, minio.PutObjectOptions{})
		}
		return err
	}
	t.Cleanup(s.Kill)
	s.Start()
	return s
}
