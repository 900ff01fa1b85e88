package druid

import (
	"fmt"

	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/engine"
)

// A page is a result that may be one of several.
type page struct {
	engine.Receiver
	request engine.PageRequest
	query   *Query
}

func (p page) Page() engine.PageRequest { return p.request }
func (p page) NextPage(token string)    { p.query.NextPage(token) }

// pageOf reads which page of a statement's result a request asks for.
func pageOf(request spec.Value, run engine.Tree) engine.PageRequest {
	size, token := request.Get("pageSize"), request.Get("pageToken")
	page := engine.PageRequest{Size: size.Count(), Token: token.Text()}
	switch {
	case size.Exists() && page.Size == 0:
		size.Fail("must be at least 1")
	case token.Exists() && page.Token == "": // a client that ran past the last page must not start again
		token.Fail("is empty")
	case token.Exists() && !size.Exists():
		token.Fail("needs a pageSize")
	case size.Exists():
		query := fmt.Appendf(nil, "%q %q", run.Text, request.Get("context").Get("sqlOuterLimit").Text())
		for _, parameter := range request.Get("parameters").List() {
			value := parameter.Get("value")
			query = fmt.Appendf(query, " %q %t %t %q", parameter.Type(), value.Exists(), value.IsNumber(), value.Text())
		}
		page.Query = string(query)
	}
	return page
}
