package httpapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenondb/tenon/internal/cluster/clustertest"
	"github.com/tenondb/tenon/internal/remote"
)

func TestALookupPollsAWebServer(t *testing.T) {
	s, path := start(t, ""), filepath.Join(t.TempDir(), "names")
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "secret" || r.URL.RawQuery != "key=secret" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		http.ServeFile(w, r, path)
	}))
	defer web.Close()
	replaceFile(t, path, `{"a": "1"}`)
	uri := strings.Replace(web.URL, "//", "//ann:secret@", 1) + "/names?key=secret"
	source := fmt.Sprintf(`"type":"uri","uri":%q,"pollPeriod":"PT0.01S","namespaceParseSpec":{"format":"simpleJson"}`, uri)
	s.want("POST "+names, polledSpec("a", source), 202, "")
	s.wantValue(allNames, "a=1")
	replaceFile(t, path, `{"a"`)
	s.awaitValue(pollState, "retrying")
	s.wantValue(allNames, "a=1")
	if shown := s.want("GET "+names, "", 200, web.URL+"/names") + s.value("SELECT * FROM sys.subscriptions"); strings.Contains(shown, "secret") {
		t.Error(shown)
	}
	replaceFile(t, path, `{"b": "2"}`)
	s.awaitValue(allNames, "b=2")
	s.want("POST "+names, polledSpec("b", strings.Replace(source, `"uri":`, `"uriPrefix":`, 1)), 400, "as a uri")
}

// TestBuckets starts one server for all, as that is slow.
func TestBuckets(t *testing.T) {
	for _, variable := range clustertest.StartS3(t).Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	t.Run("tasks", tasksReadABucket)
	t.Run("lookups", aLookupPollsABucket)
}

func aLookupPollsABucket(t *testing.T) {
	s, folder := start(t, ""), "s3://"+clustertest.Bucket+"/[x]"
	put := func(name, text string) {
		upload, err := remote.Create(t.Context(), folder+"/"+name, t.TempDir())
		must(t, err)
		_, err = upload.Write([]byte(text))
		must(t, err)
		must(t, upload.Commit())
	}
	const rest = `"type":"uri","pollPeriod":"PT0.05S","namespaceParseSpec":{"format":"csv","columns":["k","v"]}`
	put("v2", "a,1\n")
	s.want("POST "+names, polledSpec("a", `"uri":"`+folder+`/v2",`+rest), 202, "")
	s.wantValue(allNames, "a=1")
	put("v2", "a,2\n")
	s.awaitValue(allNames, "a=2")

	time.Sleep(time.Second) // a listing's times are in seconds
	put("v1", "b,3\n")
	put("w", "c,4\n")
	s.want("POST "+names, polledSpec("b", `"uriPrefix":"`+folder+`","fileRegex":"v\\d",`+rest), 202, "")
	s.awaitValue(allNames, "b=3")
}
