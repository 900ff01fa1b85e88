// Package resttree owns the meaning of the paths under /api: which tables they reach,
// the one query that answers each, and the JSON of its rows.
package resttree

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"sync"

	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const (
	root = "/api"
	// descriptionName is a second path of the description, unless a table has that name.
	descriptionName = "openapi.json"
	// maxAttempts bounds how often a request starts again because a definition changed under it.
	maxAttempts = 3
)

// A Tree serves one database. It is safe for concurrent use.
type Tree struct {
	db      *engine.Database
	version string
	indexer indexer

	mutex  sync.Mutex
	schema *schema
}

// New returns a database's tree. The end of ctx stops the indexes that it is building.
func New(ctx context.Context, db *engine.Database, version string, log *slog.Logger) *Tree {
	return &Tree{db: db, version: version, indexer: indexer{ctx: ctx, db: db, log: log}}
}

// A Reply is an answer that only a failed write can still spoil. The caller closes it.
type Reply struct {
	// Next is the path and query of the next page; empty if there is none.
	Next  string
	Send  func(io.Writer) error
	Close func()
}

// Get answers for a path below /api/ and a query string, both still escaped. The
// session must be new, as the query string may change its settings.
func (t *Tree) Get(ctx context.Context, session *engine.Session, path, rawQuery string) (Reply, error) {
	segments, err := parsePath(path)
	if err != nil {
		return Reply{}, err
	}
	o, err := parseOptions(rawQuery, session)
	if err != nil {
		return Reply{}, err
	}
	for attempt := 1; ; attempt++ {
		s := t.currentSchema()
		if len(segments) == 0 || path == descriptionName && s.tables[descriptionName] == nil {
			return describe(s, session.User(), t.version), nil
		}
		reply, err := t.answer(ctx, session, s, segments, o)
		if err == nil || attempt == maxAttempts || t.currentSchema() == s {
			return reply, err
		}
	}
}

func (t *Tree) currentSchema() *schema {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if c := t.db.Catalog(); t.schema == nil || t.schema.catalog.Serial() != c.Serial() {
		t.schema = newSchema(c)
	}
	return t.schema
}

func (t *Tree) answer(ctx context.Context, session *engine.Session, s *schema, segments []segment, o options) (Reply, error) {
	r, err := s.resolve(session.User(), segments, o)
	if err != nil {
		return Reply{}, err
	}
	q, err := s.queries.get(r, session.Limits().Tables)
	if err != nil {
		return Reply{}, err
	}
	for _, index := range q.missing {
		t.indexer.create(index)
	}
	rows := &result{query: q, account: t.db.NewAccount(), maxRows: session.MaxRESTRows()}
	err = q.run(ctx, session, r.arguments, rows)
	if !rows.found && (err == nil || errors.Is(err, rows.overflow)) {
		err = notFound(sqlerr.New(sqlerr.UndefinedObject, "there is no row at %s", formatPath(segments[:len(segments)/2*2])))
	}
	if err != nil {
		rows.account.Close()
		return Reply{}, err
	}
	reply := Reply{Send: rows.send, Close: rows.account.Close}
	if last := rows.arrange(); last != nil {
		reply.Next = formatPath(segments) + "?" + o.continuedAfter(last)
	}
	return reply, nil
}

func notFound(err error) error { return druid.WithStatus(http.StatusNotFound, err) }
