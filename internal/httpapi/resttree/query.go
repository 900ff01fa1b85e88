package resttree

import (
	"context"
	"sync"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/types"
)

// A query answers all requests of one shape. It is a UNION ALL with a branch for each
// level of the reply, and gives one row for each object there:
//
//	branch | the parent's key, and the row's own columns, in slots that branches share
//
// A list below a row has one more branch, which gives a row if the path to it is whole.
type query struct {
	shape
	sql        string
	parameters []types.Type
	// branches starts with the rows that the path names.
	branches []*branch
	// checksPath says that there is a branch numbered pathBranch.
	checksPath bool
	tables     int
	missing    []index
	// idle holds statements between their runs, as each serves one request at a time.
	idle chan *engine.Prepared
}

const pathBranch = -1

// A branch is the rows of one table, at one place in the reply.
type branch struct {
	number   int
	table    *table
	parent   *branch // nil for the first
	by       *relationship
	children []*branch

	// These are places in the query's result.
	parentKey, columns []int
	// labels holds the JSON that precedes each column's value, and label that for the branch's rows.
	labels [][]byte
	label  []byte
}

func (q *query) run(ctx context.Context, session *engine.Session, arguments []engine.Argument, out engine.Receiver) (err error) {
	var statement *engine.Prepared
	select {
	case statement = <-q.idle:
	default:
		if statement, err = session.Prepare(ctx, q.sql, q.parameters); err != nil {
			return err
		}
	}
	if err := session.Execute(ctx, statement, arguments, out); err != nil {
		return err
	}
	select {
	case q.idle <- statement:
	default:
	}
	return nil
}

const (
	maxIdleStatements = 32
	// maxCachedTables bounds a cache by the tables that its queries name, which their size follows.
	maxCachedTables = 4096
)

// A queryCache keeps the queries of one schema, and starts afresh when it is full.
type queryCache struct {
	mutex   sync.Mutex
	queries map[shape]*query
	tables  int
}

func (c *queryCache) get(r *route, maxTables int) (*query, error) {
	c.mutex.Lock()
	q := c.queries[r.shape]
	c.mutex.Unlock()
	if q != nil && q.tables <= maxTables {
		return q, nil
	}
	q, err := compile(r, maxTables)
	if err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.tables += q.tables; c.queries == nil || c.tables > maxCachedTables {
		c.queries, c.tables = map[shape]*query{}, q.tables
	}
	c.queries[r.shape] = q
	return q, nil
}
