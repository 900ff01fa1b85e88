package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/httpapi/console"
	"github.com/tenondb/tenon/internal/sqlerr"
)

func TestThePageAndItsFilesNeedNoLogin(t *testing.T) {
	p := start(t, "secret", "")
	reply := p.send("GET ", nil)
	policy, html := reply.Header.Get("Content-Security-Policy"), string(p.bodyOf(reply))
	_, nonce, _ := strings.Cut(policy, "'nonce-")
	nonce, _, _ = strings.Cut(nonce, "'")
	if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") || nonce == "" || !strings.Contains(html, `"`+nonce+`"`) {
		t.Errorf("the policy %q does not fit %s", policy, html)
	}
	script := p.send("GET console/assets/console.js", nil)
	if !script.Uncompressed || !strings.HasPrefix(script.Header.Get("Content-Type"), "text/javascript") {
		t.Errorf("the script came with %q", script.Header)
	}
	if again := p.send("GET console/assets/console.js", nil, "If-None-Match", script.Header.Get("ETag")); again.StatusCode != http.StatusNotModified {
		t.Errorf("a cached script got %d", again.StatusCode)
	}
	if notices := string(p.bodyOf(p.send("GET console/assets/licenses.txt", nil))); !strings.Contains(notices, "@codemirror/view") {
		t.Errorf("the notices are %.100q", notices)
	}
	if missing := p.send("GET console/assets/index.html", nil); missing.StatusCode != http.StatusNotFound {
		t.Errorf("the page without its policy got %d", missing.StatusCode)
	}
}

func TestLogins(t *testing.T) {
	p := start(t, "secret", "CREATE USER ann PASSWORD 'hers'; CREATE USER bob; CREATE TABLE t (a int)")
	for _, route := range []string{"GET console/server", "GET console/catalog", "POST console/read", "POST console/watch", "POST console/tabs", "POST console/tabs/x/run"} {
		if reply := p.send(route, object{}); reply.StatusCode != http.StatusUnauthorized || reply.Header.Get("WWW-Authenticate") != "" {
			t.Errorf("%s: %d %q", route, reply.StatusCode, reply.Header)
		}
	}
	for user, password := range map[string]string{"tenon": "hers", "bob": "", "nobody": "secret"} {
		p.refused("POST console/login", object{"user": user, "password": password}, sqlerr.InvalidPassword)
	}
	p.refused("POST console/login", object{"user": strings.Repeat("a", 20_000)}, sqlerr.ProtocolViolation)

	root, ann := p.loggedIn("tenon", "secret").opened(), p.loggedIn("ann", "hers").opened()
	ann.wantRows("SELECT current_user", `[["ann"]]`)
	for _, headers := range [][]string{{"X-Tenon-Console", ""}, {"Origin", "http://site.example"}, {"Sec-Fetch-Site", "same-site"}} {
		if reply := root.send("POST TAB/run", object{"sql": "DROP TABLE t"}, headers...); reply.StatusCode != http.StatusForbidden {
			t.Errorf("with %q: %d", headers, reply.StatusCode)
		}
	}
	if reply := root.send("GET status", nil); reply.StatusCode != http.StatusUnauthorized {
		t.Errorf("a token opened a public route: %d", reply.StatusCode)
	}
	borrower := ann
	borrower.tab = root.tab
	borrower.refused("POST TAB/run", object{"sql": "TABLE t"}, sqlerr.ConnectionDoesNotExist)

	root.run("ALTER USER ann PASSWORD 'new'")
	ann.refused("POST TAB/run", object{"sql": "SELECT 1"}, sqlerr.InvalidPassword)
	ann = p.loggedIn("ann", "new")
	root.run("ALTER USER ann NOLOGIN")
	ann.refused("GET console/server", nil, sqlerr.InvalidPassword)

	root.run("BEGIN; INSERT INTO t VALUES (1)")
	call[bool](root, "POST console/logout", nil)
	root.refused("GET console/server", nil, sqlerr.InvalidPassword)
	p.await("the transaction to end", func() bool { return p.db.Stats().Transactions == 0 })
}

func TestRightsHold(t *testing.T) {
	p := start(t, "", `CREATE USER ann; CREATE TABLE shown (a int); CREATE TABLE hidden (a int); CREATE SCHEMA sandbox; GRANT SELECT ON shown TO ann`)
	ann := p.loggedIn("ann", "").opened()
	const denied = sqlerr.InsufficientPrivilege
	if failure := ann.run("TABLE hidden").Outcomes[0].Failure; failure == nil || failure.Code != denied {
		t.Errorf("running: %+v", failure)
	}
	if e := call[console.Explanation](ann, "POST TAB/explain", object{"sql": "TABLE hidden"}); e.Failure == nil || e.Failure.Code != denied {
		t.Errorf("explaining: %+v", e)
	}
	ann.refused("POST console/read", object{"sql": "TABLE hidden"}, denied)
	ann.refused("POST console/watch", console.Name{Schema: "public", Name: "hidden"}, denied)
	ann.refused("PUT TAB/upload?name=a.csv", []byte("a\n1\n"), denied)
	p.refused("POST console/read", object{"sql": "DROP TABLE shown"}, sqlerr.ReadOnlyTransaction)

	p.exec("GRANT ALL ON SCHEMA sandbox TO ann")
	seen := call[console.Catalog](ann, "GET console/catalog", nil)
	hidden, shown := seen.Relations[0], seen.Relations[1]
	p.wantJSON([]any{seen.Creatable, hidden.Readable, shown.Readable, shown.Writable}, `[["sandbox"],false,true,false]`)
	call[string](ann, "PUT TAB/upload?name=a.csv", []byte("a\n1\n"))
	ann.refused("POST TAB/load", loading("public", "mine", false, column("a")), denied)
	ann.refused("POST TAB/load", loading("public", "shown", true, column("a")), denied)
	call[int](ann, "POST TAB/load", loading("sandbox", "mine", false, column("a")))
	p.wantRows("SELECT grantee, privilege FROM sys.grants WHERE table_name = 'mine'", `[["ann","OWNER"]]`)
}

func TestAUserHasSoManyTabs(t *testing.T) {
	p := start(t, "", "")
	used, idle := p.opened(), p.opened()
	for range 31 {
		used.run("SELECT 1")
		p.opened()
	}
	used.run("SELECT 1")
	idle.refused("POST TAB/run", object{"sql": "SELECT 1"}, sqlerr.ConnectionDoesNotExist)
}
