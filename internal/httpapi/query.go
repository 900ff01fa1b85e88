package httpapi

import (
	"bytes"
	"context"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/druid/spec"
)

const headerIncluded = "X-Druid-SQL-Header-Included"

func (s *server) sql(x *exchange) error {
	request, err := readSQL(x)
	if err != nil {
		return err
	}
	q, err := druid.SQL(x.session, request)
	if err != nil {
		return err
	}
	// Any header that describes a SQL result is set here, before its first byte is sent.
	if x.Header().Set("X-Druid-SQL-Query-Id", headerText(q.ID)); q.HasHeader {
		x.Header().Set(headerIncluded, "yes")
	}
	q.NextPage = func(token string) { x.Header().Set("X-Tenon-Next-Page", token) }
	return x.stream(q, &s.sqlQueries)
}

// readSQL reads JSON, or else bare SQL. No SQL starts with a brace, so JSON is
// taken under any Content-Type, such as the one that curl gives by default.
func readSQL(x *exchange) (spec.Value, error) {
	body, err := x.readBody()
	switch {
	case err != nil:
		return spec.Value{}, err
	case x.mediaType() == "application/json" || bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")):
		return spec.Parse(body)
	case x.mediaType() == "application/x-www-form-urlencoded" && !bytes.ContainsAny(body, " \n"): // encoding leaves neither
		if sql, err := url.QueryUnescape(string(body)); err == nil {
			return druid.BareSQL(sql), nil
		}
	}
	return druid.BareSQL(string(body)), nil
}

func (s *server) native(x *exchange) error {
	body, err := x.readBody()
	if err != nil {
		return err
	}
	q, err := druid.Native(x.session, body)
	if err != nil {
		return err
	}
	x.Header().Set("X-Druid-Query-Id", headerText(q.ID))
	return x.stream(q, &s.nativeQueries)
}

// headerText makes a user's text fit for a header.
func headerText(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// stream runs a query into the reply. A closed socket ends the request's context.
func (x *exchange) stream(q *druid.Query, running *druid.Running) error {
	ctx, end := running.Start(x.request.Context(), q, x.session.User())
	defer end()
	x.Header().Set("Content-Type", q.ContentType)
	return q.Run(ctx, interruptible{x, ctx})
}

// An interruptible reply stops waiting for a slow client when its query is cancelled.
type interruptible struct {
	*exchange
	ctx context.Context
}

func (w interruptible) Write(p []byte) (int, error) {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(w.ctx, func() {
		defer close(interrupted)
		_ = w.control().SetWriteDeadline(time.Now())
	})
	n, err := w.exchange.Write(p)
	if !stop() {
		<-interrupted
		return n, w.ctx.Err()
	}
	if err != nil { // the client has gone
		return n, context.Canceled
	}
	return n, nil
}

func cancel(running *druid.Running) handler {
	return func(x *exchange) error { return x.accepted(running.Cancel(x.session, x.request.PathValue("id"))) }
}
