package target

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/scenario/config"
	"github.com/tenondb/tenon/internal/scenario/model"
	"github.com/tenondb/tenon/internal/scenario/wire"
)

func TestLists(t *testing.T) {
	const one = `[{"id":2,"content":""}]`
	s, _ := model.Parse("s", []byte("A,B,1,2"), 1)
	shapes, _ := s.Shapes(2)
	q := &wire.Query{Shape: shapes[1], IDs: []int64{1}, Want: wire.Answer{Status: 200, Rows: []wire.Row{{ID: 2}, {ID: 3, Content: "x"}}}}
	for _, c := range []struct{ body, link, problem string }{
		{one, `</first>; rel="prev", <?after=2>; rel="next"`, ""},
		{one, "", "row 3 is missing"},
		{`[]`, `<Bs>; rel=next`, "goes on far past its end"},
		{one, `<https://127.0.0.1:1/>; rel=next`, "not on this server"},
		{`[{"id":2},{"id":3,"content":"x"}]`, "", "row 2 has no content"},
		{`[{"id":2,"content":""},{"id":3,"content":"x"},{"id":4,"content":""}]`, "", "row 4 should not be there"},
		{`null`, "", "not the JSON"},
		{`<html>`, "", "not the JSON"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body := `[{"id":3,"content":"x"}]`
			if !r.URL.Query().Has("after") {
				body = c.body
				w.Header().Set("Link", c.link)
			}
			_, _ = w.Write([]byte(body))
		}))
		address, _ := url.Parse(server.URL + "/api/")
		got, err := newRESTTree(Spec{Config: &config.Config{Target: config.Target{URL: address}}}).Ask(t.Context(), q)
		if problem := got.Difference(&q.Want); err != nil || !strings.Contains(problem, c.problem) || (problem == "") != (c.problem == "") {
			t.Errorf("%v: got %q, %v", c, problem, err)
		}
		server.Close()
	}
}

func FuzzReply(f *testing.F) {
	f.Add(`</a?after=1>; rel="next"`, []byte(`[{"id":1,"content":""}]`), true)
	f.Fuzz(func(t *testing.T, link string, body []byte, isList bool) {
		var a wire.Answer
		if n := addEntities(&a, body, isList); a.Flaw == "" && n != len(a.Rows) || !strings.Contains(link, nextLink(link)) {
			t.Errorf("got %d entities, %v, and the link %q", n, a, nextLink(link))
		}
	})
}
