package files_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/cluster/clustertest"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/remote"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/sqltest"
)

// A proxy stands before a server. While it is faulty, it spoils four requests in eleven.
type proxy struct {
	server         http.Handler
	faulty         atomic.Bool
	requests, sent atomic.Int64
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	fault := p.requests.Add(1) % 11
	if !p.faulty.Load() {
		fault = 0
	}
	switch fault {
	case 1:
		http.Error(w, "not now", http.StatusServiceUnavailable)
		return
	case 4:
		panic(http.ErrAbortHandler)
	}
	reply := httptest.NewRecorder()
	if p.server.ServeHTTP(reply, r); fault == 6 { // it took effect, but the client is not told
		panic(http.ErrAbortHandler)
	}
	body := reply.Body.Bytes()
	for name, values := range reply.Header() {
		w.Header()[name] = values
	}
	if r.Method != http.MethodHead {
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
	}
	if w.WriteHeader(reply.Code); fault == 9 {
		body = body[:len(body)/2]
	}
	p.sent.Add(int64(len(body)))
	_, _ = w.Write(body)
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// A site is a web server that keeps what is put.
type site struct{ files sync.Map }

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, found := s.files.Load(r.URL.Path)
	switch {
	case r.Method == http.MethodPut:
		if body, err := io.ReadAll(r.Body); err == nil {
			s.files.Store(r.URL.Path, body)
		}
	case !found:
		http.NotFound(w, r)
	case r.URL.Query().Has("whole"):
		_, _ = w.Write(content.([]byte))
	default:
		w.Header().Set("Etag", fmt.Sprintf(`"%p"`, content))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content.([]byte)))
	}
}

const numbers = "CREATE TABLE numbers AS SELECT i::bigint AS i, md5(i::text) AS hash FROM generate_series(1, 120000) i"

func (u user) checkFormats() {
	u.Helper()
	u.want(numbers, "")
	for _, name := range []string{"n.csv", "n.csv.gz", "n.jsonl", "n.jsonl.zst", "n.parquet"} {
		u.want(fmt.Sprintf("COPY numbers TO '@/%s'; SELECT count(*) FROM (SELECT * FROM '@/%[1]s' INTERSECT TABLE numbers) same", name), "120000")
	}
	u.want("CREATE TABLE again AS TABLE numbers LIMIT 0; COPY again FROM '@/n.csv'; SELECT sum(i) FROM again", "7200060000")
	u.want("COPY (TABLE numbers LIMIT 0) TO '@/empty.csv'; COPY again FROM '@/empty.csv'; SELECT count(*) FROM again", "120000")
	u.wantError("COPY (SELECT 1 / (i - 99999) FROM numbers) TO '@/n.csv'", sqlerr.DivisionByZero, "")
	u.want("SELECT count(*) FROM '@/n.csv'", "120000")
	u.wantError("SELECT * FROM '@/none.csv'", sqlerr.UndefinedFile, "none.csv")

	// A file that is replaced while it is read gives no mixture.
	found, err := remote.Find(u.Context(), u.root+"/n.csv")
	must(u, err)
	u.want("COPY (TABLE numbers ORDER BY i DESC) TO '@/n.csv'", "")
	if _, err := found[0].ReadAt(make([]byte, 9), 99999); err == nil || !strings.Contains(err.Error(), "changed") {
		u.Errorf("reading a file that has changed: %v", err)
	}
}

// checkBackup fetches the copy as any tool would, and opens it.
func (u user) checkBackup(patterns ...string) {
	u.Helper()
	disk, err := engine.OpenPath(u.TempDir(), engine.Options{})
	must(u, err)
	u.session = disk.NewSession()
	u.want(numbers+"; VACUUM; SELECT backup('@/copy') <> ''", "t")
	u.session.Close()
	must(u, disk.Close())
	dir := u.TempDir()
	for _, pattern := range patterns {
		found, err := remote.Find(u.Context(), u.root+"/copy/"+pattern)
		must(u, err)
		for _, o := range found {
			content, err := io.ReadAll(io.NewSectionReader(o.InOrder(), 0, o.Size))
			must(u, errors.Join(err, os.WriteFile(filepath.Join(dir, filepath.Base(o.Name())), content, 0o600)))
		}
	}
	disk, err = engine.OpenPath(dir, engine.Options{})
	must(u, err)
	u.session = disk.NewSession()
	u.want("SELECT sum(i) FROM numbers WHERE hash = md5(i::text)", "7200060000")
	u.session.Close()
	must(u, disk.Close())
}

func TestWebServerThatFails(t *testing.T) {
	p := &proxy{server: new(site)}
	p.faulty.Store(true)
	u := newUser(t, serve(t, p))
	u.checkFormats()
	u.checkBackup("00000001.run", "journal")
	u.want("SELECT sum(i) FROM '@/n.parquet?whole'", "7200060000")
	u.want("COPY (SELECT 'a b' AS k, 1 AS v) TO '@/k=a%2520b/v.parquet'; COPY (SELECT 1 AS v) TO '@/k=a%2520b/w.parquet'; SELECT k FROM '@/k=a%2520b/w.parquet'", "a b")
}

func TestAURLsSecretsAreNoPartOfItsTablesName(t *testing.T) {
	u := newUser(t, strings.Replace(serve(t, new(site)), "//", "//ann:secret@", 1))
	for _, location := range []string{"@/orders?sig=secret", "@/orders.csv?sig=a/secret", "@/orders#secret", "@?sig=secret"} {
		u.want("COPY (SELECT 1 AS a, 2 AS b) TO '"+location+"' (FORMAT csv, HEADER)", "")
		plan, err := u.ask("EXPLAIN SELECT * FROM '" + location + "' JOIN generate_series(1, 3) g(a) USING (a)")
		must(t, err)
		if shown := plan + u.wantError("SELECT a FROM '"+location+"' GROUP BY b", sqlerr.GroupingError, ""); strings.Contains(shown, "secret") {
			t.Errorf("%s: %s", location, shown)
		}
	}
	u.want("SELECT orders.b FROM '@/orders.csv?sig=a/secret'", "2")
	for _, from := range []string{"'@/orders.csv'", "read_csv(ARRAY['@/' || 'orders.csv'])"} {
		u.wantError("CREATE VIEW v AS SELECT * FROM "+from, sqlerr.FeatureNotSupported, "a password in a view")
	}
}

func TestRemoteFailures(t *testing.T) {
	var asked atomic.Int64
	u := newUser(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case r.URL.Path == "/slow":
			<-r.Context().Done()
		case r.URL.Path == "/loop":
			http.Redirect(w, r, "/loop?secret", http.StatusFound)
		case password == "secret":
			_, _ = io.WriteString(w, "a,b\n1,2\n3\n")
		default:
			asked.Add(1)
			http.Error(w, "secret", http.StatusForbidden)
		}
	})))
	withPassword := strings.Replace(u.root, "//", "//ann:secret%40", 1)
	signedIn := u
	signedIn.root = strings.Replace(withPassword, "%40", "@", 1)
	messages := u.wantError("SELECT * FROM '@/a.csv?token=secret'", sqlerr.InsufficientPrivilege, "403") +
		u.wantError("COPY (SELECT 1) TO '@/a.csv?token=secret'", sqlerr.InsufficientPrivilege, "403") +
		u.wantError("SELECT * FROM '@/loop'", sqlerr.IOError, "redirects") +
		u.wantError("SELECT * FROM '"+withPassword+"'", sqlerr.InvalidParameterValue, "URL") +
		signedIn.wantError("SELECT * FROM '@/a.csv'", sqlerr.BadCopyFileFormat, "a.csv, line 3")
	if strings.Contains(messages, "secret") || asked.Load() != 2 {
		t.Errorf("%d refused requests, and the errors %s", asked.Load(), messages)
	}
	u.wantError("SELECT * FROM 'ftp://example.invalid/a.csv'", sqlerr.FeatureNotSupported, "ftp")

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := sqltest.Query(ctx, u.session, "SELECT * FROM '"+u.root+"/slow'"); err == nil || sqlerr.From(err).Code != sqlerr.QueryCanceled {
		t.Errorf("a statement that ended while it waited: %v", err)
	}

	untrusted := httptest.NewUnstartedServer(new(site))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	u.wantError("SELECT * FROM '"+untrusted.URL+"/a.csv'", sqlerr.IOError, "certificate")

	u.want("CREATE USER ann; CREATE TABLE t (a int); GRANT ALL ON t TO ann", "")
	u.session = u.db.NewSessionFor("ann")
	defer u.session.Close()
	for _, sql := range []string{"SELECT * FROM '@/a.csv'", "COPY t FROM '@/a.csv'", "COPY t TO '@/a.csv'", "SELECT backup('@/a')"} {
		u.wantError(sql, sqlerr.InsufficientPrivilege, "")
	}
	if asked.Load() != 2 {
		t.Error("a user who may not has reached the server")
	}
}

func TestBucketBehindAProxyThatFails(t *testing.T) {
	s3 := clustertest.StartS3(t)
	address, err := url.Parse(s3.URL)
	must(t, err)
	p := &proxy{server: httputil.NewSingleHostReverseProxy(address)}
	for _, variable := range s3.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	t.Setenv("AWS_ENDPOINT_URL_S3", serve(t, p))
	u := newUser(t, "s3://"+clustertest.Bucket+"/a folder")

	u.checkBytesFetched(p)
	u.want(sales, "")
	u.checkPartitions("csv", ", HEADER")
	u.want("COPY (SELECT 1 AS a) TO '@/g/[1].json'; COPY (SELECT 2 AS a) TO '@/g/1.json'; COPY (SELECT 4 AS a) TO '@/g/.2.json'; COPY (SELECT 8 AS a) TO '@/g/h/3.json'", "")
	for glob, sum := range map[string]string{"*": "3", "**": "11", "[1].json": "1", "[0-9].json": "2", "*/?.json": "8", ".*": "4", "{*,*/**}": "11", remote.Literal("[1].json"): "1"} {
		u.want("SELECT sum(a) FROM read_json('@/g/"+glob+"')", sum)
	}
	u.wantError("SELECT * FROM '@/g/*.csv'", sqlerr.UndefinedFile, "no file matches")
	u.wantError("SELECT * FROM '@/g/'", sqlerr.WrongObjectType, "folder")
	u.wantError("SELECT backup('@/g')", sqlerr.DuplicateFile, "not empty")

	p.faulty.Store(true)
	u.checkFormats()
	u.checkBackup("*")
	u.want("COPY (SELECT i % 3 AS k, i FROM numbers) TO '@/p' (FORMAT parquet, PARTITION_BY (k)); SELECT count(*) FROM '@/p/*/*' WHERE k = i % 3", "120000")
	u.want("COPY (SELECT i, repeat(hash, 9) FROM numbers) TO '@/parts.csv'; SELECT sum(column0) FROM '@/parts.csv'", "7200060000")
	p.faulty.Store(false)

	// The keys of a container's role come from a server that the environment names.
	keys := fmt.Sprintf(`{"AccessKeyID": %q, "SecretAccessKey": %q, "Expiration": "2999-01-01T00:00:00Z"}`, os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"))
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "none"))
	u.wantError("SELECT * FROM '@/g/1.json'", sqlerr.InsufficientPrivilege, "1.json")
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, keys) })))
	u.want("SELECT * FROM '@/g/1.json'", "2")
}

// checkBytesFetched compares with the size of a file that has only the two columns.
func (u user) checkBytesFetched(p *proxy) {
	var columns []string
	for c := range 20 {
		columns = append(columns, fmt.Sprintf("i::bigint * %d %% 1000003 AS c%d", 7919*(c+1), c))
	}
	u.want("CREATE TABLE wide AS SELECT "+strings.Join(columns, ", ")+" FROM generate_series(1, 250000) i; COPY wide TO '@/wide.parquet'; COPY wide (c3, c11) TO '@/two.parquet'", "")
	two, err := remote.Find(u.Context(), u.root+"/two.parquet")
	must(u, err)
	want, err := u.ask("SELECT sum(c3), max(c11) FROM wide")
	must(u, err)
	p.sent.Store(0)
	u.want("SELECT sum(c3), max(c11) FROM '@/wide.parquet'", want)
	ratio := float64(p.sent.Load()) / float64(two[0].Size)
	if u.Logf("fetched %.3f times the %d bytes of two columns", ratio, two[0].Size); ratio > 1.2 || ratio < 0.9 {
		u.Fail()
	}
}
