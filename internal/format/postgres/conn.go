// Package postgres owns the reading of another server's tables: how to reach it, what its
// types become, and its rows by binary COPY. It only ever reads.
//
// No error of this package holds any part of a password.
package postgres

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tenondb/tenon/internal/sqlerr"
)

const (
	connectTimeout = 10 * time.Second
	closeTimeout   = time.Second
	readBuffer     = 256 << 10
)

// IsConnection reports whether a text has the form of one of PostgreSQL's connection strings.
func IsConnection(text string) bool {
	key, _, keyed := strings.Cut(text, "=")
	return isURL(text) || keyed && !strings.Contains(key, "://")
}

func isURL(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

// HoldsPassword reports whether a connection string may have a password in it.
func HoldsPassword(connection string) bool {
	_, rest, _ := strings.Cut(connection, "://")
	user, _, hasUser := strings.Cut(rest, "@")
	_, options, _ := strings.Cut(rest, "?")
	return strings.Contains(connection, "password") || isURL(connection) && (hasUser && strings.Contains(user, ":") || strings.Contains(options, "%"))
}

// parse passes on none of the driver's words, as any part of a wrong string may be the password.
func parse(connection string) (*pgconn.Config, error) {
	if IsConnection(connection) {
		// In a URL, a stray "@" is the end of a password that was not encoded.
		if config, err := pgconn.ParseConfig(connection); err == nil && (!isURL(connection) || !strings.Contains(config.Host+config.Database, "@")) {
			return config, nil
		}
	}
	return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid connection string, or a file that it names cannot be read").
		WithHint("Write host=… port=… dbname=… user=… password=…, or postgres://user:password@host:port/dbname with special characters percent-encoded.")
}

// CheckConnection refuses a connection string that cannot be read.
func CheckConnection(connection string) error {
	_, err := parse(connection)
	return err
}

// Redacted returns whom a connection string reaches, and none of its secrets.
func Redacted(connection string) string {
	config, err := parse(connection)
	if err != nil {
		return "…"
	}
	return fmt.Sprintf("host=%s port=%d dbname=%s user=%s", config.Host, config.Port, cmp.Or(config.Database, config.User), config.User)
}

// A Conn is one session on the server. It serves one goroutine.
type Conn struct {
	*pgconn.PgConn
	place string
}

// A Use is what a connection is for.
type Use uint8

// The uses.
const (
	// Reading keeps the user's search path, policies and timeouts.
	Reading Use = iota
	// Following looks after a subscription, and Replicating can also use its slot.
	Following
	Replicating
)

// A value that is held as text must print alike in every session. These are not sent at
// the start, which a connection pooler would refuse.
const (
	textForms = `SET DateStyle = 'ISO, MDY'; SET IntervalStyle = postgres; SET TimeZone = 'UTC'; SET extra_float_digits = 3;
		SET bytea_output = hex; SET lc_monetary = 'C'; SET default_transaction_read_only = on`
	// Under a policy a copy would lack rows that the changes then name, so it is to fail.
	unattended = `; SET search_path = pg_catalog; SET row_security = off; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0;
		SET idle_session_timeout = 0; SET wal_sender_timeout = '60s'; SET jit = off`
)

// Connect opens a session, which the caller closes.
func Connect(ctx context.Context, connection string, use Use) (*Conn, error) {
	config, err := parse(connection)
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, readBuffer), w)
	}
	given := config.RuntimeParams
	given["client_encoding"], given["application_name"] = "UTF8", cmp.Or(given["application_name"], "tenon")
	if delete(given, "replication"); use == Replicating {
		given["replication"] = "database"
	}
	c := &Conn{place: fmt.Sprintf("PostgreSQL at %s:%d", config.Host, config.Port)}
	if c.PgConn, err = pgconn.ConnectConfig(ctx, config); err != nil {
		return nil, c.refusal(ctx, err, slices.Collect(maps.Keys(given)))
	}
	setup := textForms
	if use != Reading {
		setup += unattended
	}
	if err := c.Run(ctx, setup); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// refusal hides the name of an unknown setting, which may be the rest of a password with a space in it.
func (c *Conn) refusal(ctx context.Context, err error, settings []string) error {
	said, ok := errors.AsType[*pgconn.PgError](err)
	if ok && said.Code[:2] == "42" && slices.ContainsFunc(settings, func(name string) bool { return strings.Contains(said.Message, `"`+name+`"`) }) {
		return sqlerr.New(sqlerr.InvalidParameterValue, "%s: the connection string has a setting that it does not take", c.place)
	}
	if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		err = failed.Unwrap()
	}
	return c.Failure(ctx, err)
}

// With runs work in a session of its own.
func (use Use) With(ctx context.Context, connection string, work func(*Conn) error) error {
	c, err := Connect(ctx, connection, use)
	if err != nil {
		return err
	}
	defer c.Close()
	return work(c)
}

// Close ends the session.
func (c *Conn) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = c.PgConn.Close(ctx) // nothing was written
}

// Failure puts an error of the driver in the user's terms. It keeps the server's SQLSTATE.
func (c *Conn) Failure(ctx context.Context, err error) error {
	if _, ours := errors.AsType[*sqlerr.Error](err); err == nil || ours {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if said, ok := errors.AsType[*pgconn.PgError](err); ok {
		return &sqlerr.Error{Code: sqlerr.Code(said.Code), Message: c.place + ": " + said.Message, Detail: said.Detail, Hint: said.Hint}
	}
	cause, _, _ := strings.Cut(err.Error(), "\n") // there is a line for each address and mode of TLS
	return sqlerr.New(sqlerr.ConnectionFailure, "%s cannot be reached: %s", c.place, cause)
}

// Run runs statements that give no rows.
func (c *Conn) Run(ctx context.Context, sql string) error {
	return c.Failure(ctx, c.Exec(ctx, sql).Close())
}

// Ask returns the rows of a query, each with its columns in the fields of the same names.
// It has no parameters, as a replicating session takes none.
func Ask[Row any](ctx context.Context, c *Conn, query string) (rows []Row, _ error) {
	results, err := c.Exec(ctx, "SELECT pg_catalog.to_json(answer) FROM ("+query+") answer").ReadAll()
	if err != nil {
		return nil, c.Failure(ctx, err)
	}
	rows = make([]Row, len(results[0].Rows))
	for i, row := range results[0].Rows {
		if err := json.Unmarshal(row[0], &rows[i]); err != nil {
			return nil, sqlerr.New(sqlerr.ProtocolViolation, "%s gave an answer that cannot be read: %v", c.place, err)
		}
	}
	return rows, nil
}

// AskOne is Ask for a query that always gives one row.
func AskOne[Row any](ctx context.Context, c *Conn, query string) (row Row, _ error) {
	rows, err := Ask[Row](ctx, c, query)
	if err == nil && len(rows) != 1 {
		err = sqlerr.New(sqlerr.ProtocolViolation, "%s gave %d rows in place of one", c.place, len(rows))
	}
	if err != nil {
		return row, err
	}
	return rows[0], nil
}

// Identifier quotes a name.
func Identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal quotes a text, whatever the server's standard_conforming_strings.
func Literal(text string) string {
	if text = "'" + strings.ReplaceAll(text, "'", "''") + "'"; strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(text, `\`, `\\`)
	}
	return text
}
