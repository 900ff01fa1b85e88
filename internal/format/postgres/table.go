package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stats"
)

// A Column is one of a Relation.
type Column struct {
	Name   string
	Number int16
	SourceType
	Holding `json:"-"`
	// Bytewise says that the server takes two texts for equal only if their bytes are.
	Bytewise bool
}

// A Relation is a table or view of the server.
type Relation struct {
	OID          uint32
	Schema, Name string
	Columns      []Column
	// Rows is an estimate.
	Rows float64
}

// relationFields selects a Relation from pg_class c. It wants a condition on pg_attribute a.
const relationFields = `c.oid::int8, (SELECT nspname FROM pg_catalog.pg_namespace n WHERE n.oid = c.relnamespace) AS schema, c.relname AS name,
	c.reltuples AS rows,
	(SELECT pg_catalog.json_agg(x ORDER BY x.number) FROM (
		SELECT a.attname AS name, a.attnum AS number, a.atttypid::int8 AS oid, a.atttypmod AS modifier,
			(SELECT collisdeterministic FROM pg_catalog.pg_collation o WHERE o.oid = a.attcollation) AS bytewise
		FROM pg_catalog.pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND %s) x) AS columns`

// String returns the name, for messages.
func (r *Relation) String() string { return r.Schema + "." + r.Name }

// SQL returns the name, quoted.
func (r *Relation) SQL() string { return Identifier(r.Schema) + "." + Identifier(r.Name) }

// Fields returns the columns as Tenon holds them.
func (r *Relation) Fields() []format.Field {
	fields := make([]format.Field, len(r.Columns))
	for i, c := range r.Columns {
		fields[i] = format.Field{Name: c.Name, Type: c.Type}
	}
	return fields
}

func (r *Relation) findHoldings(ctx context.Context, c *Conn, known *Types) (err error) {
	for i := 0; i < len(r.Columns) && err == nil; i++ {
		r.Columns[i].Holding, err = known.Holding(ctx, c, r.Columns[i].SourceType)
	}
	return err
}

// Find returns the relation that a name in SQL means.
func (c *Conn) Find(ctx context.Context, name string) (*Relation, error) {
	found, err := Ask[Relation](ctx, c, "SELECT "+fmt.Sprintf(relationFields, "true")+
		" FROM pg_catalog.pg_class c WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.oid = pg_catalog.to_regclass("+Literal(name)+")")
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, sqlerr.New(sqlerr.UndefinedTable, `%s: relation "%s" does not exist`, c.place, name).
			WithHint("Write the name as in SQL, with double quotes to keep its case.")
	}
	return &found[0], found[0].findHoldings(ctx, c, new(Types))
}

// Open returns a relation of a server as a table. Each scan reads it afresh, in a session of its own.
func Open(ctx context.Context, connection, name string) (format.Table, error) {
	t := &table{connection: connection}
	return t, Reading.With(ctx, connection, func(c *Conn) (err error) {
		if t.Relation, err = c.Find(ctx, name); err == nil {
			t.from, t.place, t.unicode = t.SQL(), c.place, c.ParameterStatus("server_encoding") == "UTF8"
		}
		return err
	})
}

type table struct {
	*Relation
	from, place string
	filter      string // SQL that every scan applies
	unicode     bool   // whether the server's bytes are ours
	// A scan uses the session if there is one, and else opens its own.
	session    *Conn
	connection string
}

func (t *table) Name() string { return t.String() + " of " + t.place }

// unknownRows stands for the size of a view, or of a table that was never analyzed.
const unknownRows = 100_000

func (t *table) Stats() stats.Table {
	if t.Rows <= 0 {
		return stats.RowCount(unknownRows)
	}
	return stats.RowCount(t.Rows)
}

func (t *table) Guessed() bool { return false }

func (t *table) Scan(ctx context.Context, options format.ScanOptions) (format.Scan, error) {
	all, fields := t.Fields(), make([]format.Field, len(options.Fields))
	for i, field := range options.Fields {
		fields[i] = all[field]
	}
	query := "SELECT " + lists.Commas(options.Fields, func(field int) string {
		return t.Columns[field].selected(Identifier(t.Columns[field].Name))
	}) + " FROM " + t.from
	conditions := t.pushed(options)
	if t.filter != "" {
		conditions = append(conditions, "("+t.filter+")")
	}
	if len(conditions) > 0 {
		query += " WHERE " + strings.Join(conditions, " AND ")
	}
	return startScan(ctx, t, fields, func(ctx context.Context, rows *scan) error {
		read := func(c *Conn) error {
			if err := t.checkUnchanged(ctx, c, options.Fields); err != nil {
				return err
			}
			_, err := c.CopyTo(ctx, rows, "COPY ("+query+") TO STDOUT (FORMAT binary)")
			return c.Failure(ctx, err)
		}
		if t.session != nil {
			return read(t.session)
		}
		return Reading.With(ctx, t.connection, read)
	}), nil
}

// checkUnchanged locks the table, and refuses a column whose bytes would be misread: a
// binary COPY does not say what its types are.
func (t *table) checkUnchanged(ctx context.Context, c *Conn, fields []int) error {
	if t.session != nil { // see Published.Lock
		return nil
	}
	if err := c.Run(ctx, "BEGIN; SELECT FROM "+t.from+" LIMIT 0"); err != nil {
		return err
	}
	now, err := c.Find(ctx, t.SQL())
	if err != nil {
		return err
	}
	types := map[string]SourceType{}
	for _, column := range now.Columns {
		types[column.Name] = column.SourceType
	}
	for _, field := range fields {
		if was := t.Columns[field]; types[was.Name] != was.SourceType {
			return sqlerr.New(sqlerr.SerializationFailure, `column "%s" of %s has changed since the statement began`, was.Name, t.Name()).WithHint("Run it again.")
		}
	}
	return nil
}
