package tenon

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A conn is a session as database/sql sees it.
type conn struct{ session *session }

func (c *conn) Close() error { return c.session.Close() }

// IsValid keeps a connection that a bare BEGIN has left in a transaction out of the pool.
func (c *conn) IsValid() bool { return c.session.Status() == engine.Idle }

// ResetSession tells database/sql that a connection outlasts a cancelled transaction.
func (c *conn) ResetSession(context.Context) error { return nil }

// CheckNamedValue leaves arguments as they are, until their parameters' types are known.
func (c *conn) CheckNamedValue(v *driver.NamedValue) error {
	if v.Name != "" {
		return exported(sqlerr.Unsupported("a named argument").WithHint("Write $1, $2 and so on."))
	}
	return nil
}

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), query)
}

func (c *conn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	p, err := c.session.Prepare(ctx, query, nil)
	if err != nil {
		return nil, exported(err)
	}
	return &stmt{c.session, p}, nil
}

// ExecContext runs a script. With arguments, database/sql prepares a statement instead.
func (c *conn) ExecContext(ctx context.Context, script string, args []driver.NamedValue) (driver.Result, error) {
	if len(args) > 0 {
		return nil, driver.ErrSkip
	}
	var r result
	_, err := c.session.RunScript(ctx, script, &r)
	return &r, exported(err)
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if len(args) > 0 {
		return nil, driver.ErrSkip
	}
	return newRows(c.session, c.session.OpenText(ctx, query))
}

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if level := sql.IsolationLevel(options.Isolation); level > sql.LevelSnapshot {
		return nil, exported(sqlerr.Unsupported("isolation level %s", level).WithHint("Transactions have snapshot isolation."))
	}
	begin := "BEGIN"
	if options.ReadOnly {
		begin += " READ ONLY"
	}
	return tx{c.session}, exported(c.session.Run(ctx, begin, engine.Discard{}))
}

type tx struct{ session *session }

func (t tx) Commit() error {
	if t.session.Status() == engine.Failed {
		_ = t.Rollback() // cannot fail
		return exported(sqlerr.New(sqlerr.InFailedTransaction, "the transaction was rolled back, as one of its statements had failed"))
	}
	return exported(t.session.Run(context.Background(), "COMMIT", engine.Discard{}))
}

func (t tx) Rollback() error {
	return exported(t.session.Run(context.Background(), "ROLLBACK", engine.Discard{}))
}

type stmt struct {
	session  *session
	prepared *engine.Prepared
}

func (s *stmt) Close() error { return nil }

// NumInput leaves the count to be checked where its error gets a SQLSTATE.
func (s *stmt) NumInput() int { return -1 }

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	var r result
	arguments, err := s.arguments(args)
	if err == nil {
		err = s.session.Execute(ctx, s.prepared, arguments, &r)
	}
	return &r, exported(err)
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	arguments, err := s.arguments(args)
	if err != nil {
		return nil, exported(err)
	}
	return newRows(s.session, s.session.Open(ctx, s.prepared, arguments))
}

func (s *stmt) arguments(args []driver.NamedValue) ([]engine.Argument, error) {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	return argumentsOf(s.prepared, values, s.session.Zone())
}

func (s *stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), numbered(args))
}

func (s *stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), numbered(args))
}

func numbered(args []driver.Value) (named []driver.NamedValue) {
	for i, arg := range args {
		named = append(named, driver.NamedValue{Ordinal: i + 1, Value: arg})
	}
	return named
}

// A result keeps the number of rows of the last statement.
type result struct {
	engine.Discard
	rows int64
}

func (r *result) Done(tag string) error {
	r.rows, _ = strconv.ParseInt(tag[strings.LastIndexByte(tag, ' ')+1:], 10, 64) // 0 if the tag has no count
	return nil
}

func (r *result) RowsAffected() (int64, error) { return r.rows, nil }

func (r *result) LastInsertId() (int64, error) {
	return 0, exported(sqlerr.Unsupported("LastInsertId").WithHint("Use RETURNING."))
}
