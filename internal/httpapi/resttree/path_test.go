package resttree

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// FuzzPath checks that a path outlasts being printed, and that no request gets as far
// as an internal error, or as SQL that does not parse.
func FuzzPath(f *testing.F) {
	for _, seed := range []string{"", "As", "A/1/Bs", "A/1/B/x%2Cy,2/As", "B/,", "B/%2E%2E,1", "A/%", "A//1", "A/%00", "B/a,b,c", "A/1/A_Bs"} {
		f.Add(seed, "depth=2")
		f.Add(seed, "limit=1&after=x&after=1")
	}
	db := engine.New(engine.Options{Memory: 1 << 28})
	setup := db.NewSession()
	defer setup.Close()
	if _, err := setup.RunScript(f.Context(), `
		CREATE TABLE "A" (id int PRIMARY KEY);
		CREATE TABLE "B" (k text, n numeric(4, 1), PRIMARY KEY (k, n));
		CREATE TABLE "A_B" (a int REFERENCES "A", k text, n numeric(4, 1), FOREIGN KEY (k, n) REFERENCES "B", PRIMARY KEY (a, k, n));
		INSERT INTO "A" VALUES (1); INSERT INTO "B" VALUES ('x,y', 2), ('z', 1); INSERT INTO "A_B" VALUES (1, 'x,y', 2), (1, 'z', 1)`, engine.Discard{}); err != nil {
		f.Fatal(err)
	}
	tree := New(f.Context(), db, "test", slog.New(slog.DiscardHandler))
	f.Fuzz(func(t *testing.T, given, query string) {
		if segments, err := parsePath(given); err == nil && segments != nil {
			printed := formatPath(segments)
			again, err := parsePath(strings.TrimPrefix(printed, root+"/"))
			if err != nil || !slices.EqualFunc(segments, again, slices.Equal) {
				t.Fatalf("%q became %q, and then %q, %v", segments, printed, again, err)
			}
			if parsed, err := url.Parse(printed); err != nil || parsed.EscapedPath() != printed || path.Clean(printed) != printed {
				t.Fatalf("a client would change %q: %v", printed, err)
			}
		}
		session := db.NewSession()
		defer session.Close()
		reply, err := tree.Get(t.Context(), session, given, query)
		if err != nil {
			if code := sqlerr.From(err).Code; code == sqlerr.InternalError || code == sqlerr.SyntaxError {
				t.Fatal(err)
			}
			return
		}
		defer reply.Close()
		var body bytes.Buffer
		if err := reply.Send(&body); err != nil || !json.Valid(body.Bytes()) {
			t.Fatalf("%s: %v", &body, err)
		}
	})
}
