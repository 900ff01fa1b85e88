package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/tenondb/tenon/internal/cluster/clustertest"
)

// restoreKeys loads what `etcdctl get --prefix / -w json` has printed.
func restoreKeys(t *testing.T, url, path string) {
	var saved struct {
		Header struct{ Revision int64 }
		Kvs    []struct{ Key, Value []byte }
	}
	text, err := os.ReadFile(path)
	mustNotFail(t, err)
	mustNotFail(t, json.Unmarshal(text, &saved))
	client, err := etcd.NewFromURL(url)
	mustNotFail(t, err)
	defer func() { _ = client.Close() }()
	// Files are named after revisions, so those must go on from where they were.
	for i := range max(len(saved.Kvs), int(saved.Header.Revision)) {
		kv := saved.Kvs[i%len(saved.Kvs)]
		_, err := client.Put(t.Context(), string(kv.Key), string(kv.Value))
		mustNotFail(t, err)
	}
}

// This cluster was made by its two scripts, and must open in every later version.
func TestClusterFormat1Opens(t *testing.T) {
	const folder = "testdata/cluster1/"
	service, store := clustertest.StartEtcd(t), t.TempDir()
	restoreKeys(t, service.URL, folder+"etcd.json")
	mustNotFail(t, os.CopyFS(store, os.DirFS(folder+"store")))
	node := newTestCluster(t, service, "/tenon", "file://"+store, nil).add("later", "broker,data", "hot")
	for _, query := range []string{
		"SELECT string_agg(name || '=' || sum, ' ' ORDER BY name) FROM total",
		"SELECT count(*) || ' ' || sum(n * length(name)) FROM fact JOIN index.dim USING (k)",
		"SELECT count(*) || ' ' || sum(n) || ' ' || max(at) FROM days",
		"SELECT md5(string_agg(note, '' ORDER BY i)) FROM notes",
		"SELECT count(*) FROM sys.users JOIN sys.grants ON grantee = name WHERE name = 'reader'",
		"INSERT INTO dim (name) VALUES ('later') RETURNING k > 9",
		"INSERT INTO fact SELECT 1, 2 FROM generate_series(1, 17000); SELECT sum FROM total WHERE name = 'other'",
	} {
		fresh, err := exec.Command("tenon", "sql", "--format", "csv", "-f", folder+"checkpointed.sql", "-f", folder+"logged.sql", "-c", query).Output()
		mustNotFail(t, err)
		_, want, _ := strings.Cut(strings.TrimSpace(string(fresh)), "\n")
		node.want(query, want)
	}
}
