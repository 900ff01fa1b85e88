package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// Published is a table as some publications send it: with only their columns and rows.
type Published struct {
	Relation
	Partitioned bool
	// Filter is the condition on its rows, in SQL; empty for none.
	Filter string
	// Membership differs once it has left a publication or its schema and come back, or a publication has been altered.
	Membership string
	// Altered differs once anything about a column has been altered.
	Altered string
	// Complete says that every kind of change is sent.
	Complete    bool
	Keys        []Key
	ForeignKeys []ForeignKey
	// Leaves hold its rows: they are its partitions, or else itself.
	Leaves []Leaf
}

// A Key is unique after each changed row, and not only at the commit.
type Key struct {
	Columns []string
	Primary bool
}

// A ForeignKey names its parent by number.
type ForeignKey struct {
	Columns, ParentColumns []string
	Parent                 uint32
}

// A Leaf is a table that has storage.
type Leaf struct {
	OID uint32
	// File is another each time that the table is truncated or rewritten.
	File uint32
}

const oldestPublisher = 150000

// columnNames selects the names of some numbered columns of a table, in that order.
func columnNames(table, numbers string) string {
	return fmt.Sprintf(`(SELECT json_agg(attname ORDER BY place) FROM unnest(%s) WITH ORDINALITY listed(number, place)
		JOIN pg_attribute ON attrelid = %s AND attnum = number)`, numbers, table)
}

// publishedQuery wants the names of the publications. A partition is left out if another of
// them sends it as its root. Before version 18, the view lists generated columns that are not sent.
var publishedQuery = `WITH sent AS (
		SELECT c.oid, t.attnames, t.rowfilter, p.pubinsert, p.pubupdate, p.pubdelete, p.pubtruncate,
			concat_ws(' ', p.xmin, (SELECT oid FROM pg_publication_rel r WHERE r.prpubid = p.oid AND r.prrelid = c.oid),
				(SELECT oid FROM pg_publication_namespace s WHERE s.pnpubid = p.oid AND s.pnnspid = n.oid),
				(SELECT max(d.xmin::text) FROM pg_depend d
					WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.refclassid = 'pg_namespace'::regclass)) AS membership
		FROM pg_publication_tables t JOIN pg_publication p USING (pubname) JOIN pg_namespace n ON n.nspname = t.schemaname
		JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.tablename WHERE p.pubname IN (%s)),
	merged AS (
		SELECT oid, max(attnames) AS attnames, string_agg(membership, ',' ORDER BY membership) AS membership,
			bool_or(pubinsert) AND bool_or(pubupdate) AND bool_or(pubdelete) AND bool_or(pubtruncate) AS complete,
			CASE WHEN bool_and(rowfilter IS NOT NULL) THEN string_agg('(' || rowfilter || ')', ' OR ' ORDER BY rowfilter) END AS filter
		FROM sent GROUP BY oid)
	SELECT ` + fmt.Sprintf(relationFields, `a.attname = ANY (m.attnames) AND (a.attgenerated = '' OR current_setting('server_version_num')::int >= 180000)`) + `,
		c.relkind = 'p' AS partitioned, m.filter, m.membership, m.complete,
		(SELECT sum(xmin::text::int8)::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0) AS altered,
		(SELECT json_agg(json_build_object('primary', i.indisprimary, 'columns', ` + columnNames("c.oid", "i.indkey[0:i.indnkeyatts - 1]") + `) ORDER BY i.indexrelid)
			FROM pg_index i WHERE i.indrelid = c.oid AND i.indisunique AND i.indimmediate AND i.indisvalid AND NOT i.indisexclusion
			AND (i.indisreplident OR EXISTS (SELECT FROM pg_constraint k WHERE k.conindid = i.indexrelid AND k.conrelid = c.oid AND k.contype IN ('p', 'u')))) AS keys,
		(SELECT json_agg(json_build_object('parent', k.confrelid::int8, 'columns', ` + columnNames("c.oid", "k.conkey") + `,
				'parentcolumns', ` + columnNames("k.confrelid", "k.confkey") + `) ORDER BY k.oid)
			FROM pg_constraint k WHERE k.conrelid = c.oid AND k.contype = 'f') AS foreignkeys,
		(SELECT json_agg(json_build_object('oid', l.oid::int8, 'file', l.relfilenode::int8) ORDER BY l.oid)
			FROM pg_class l WHERE l.relkind = 'r' AND l.oid = ANY (c.oid || ARRAY(
				WITH RECURSIVE below AS (SELECT c.oid WHERE c.relkind = 'p' UNION ALL SELECT inhrelid FROM pg_inherits JOIN below ON inhparent = below.oid) TABLE below))) AS leaves
	FROM merged m JOIN pg_class c USING (oid)
	WHERE NOT (c.relispartition AND EXISTS (SELECT FROM pg_partition_ancestors(c.oid) a JOIN merged r ON r.oid = a.relid WHERE r.oid <> c.oid))
	ORDER BY c.oid`

// Published returns the tables of some publications. The session must not be for Reading.
func (c *Conn) Published(ctx context.Context, publications []string, known *Types) ([]Published, error) {
	server, err := AskOne[struct {
		Version int
		Level   string
		Names   []string
	}](ctx, c, `SELECT current_setting('server_version_num')::int AS version, current_setting('wal_level') AS level,
		ARRAY(SELECT pubname FROM pg_publication) AS names`)
	switch {
	case err != nil:
		return nil, err
	case server.Version < oldestPublisher:
		return nil, sqlerr.Unsupported("a subscription to a PostgreSQL older than %d", oldestPublisher/10000)
	case server.Level != "logical":
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s has wal_level %s", c.place, server.Level).WithHint("Set it to logical there, and restart.")
	}
	for _, name := range publications {
		if !slices.Contains(server.Names, name) {
			return nil, sqlerr.New(sqlerr.UndefinedObject, `%s: publication "%s" does not exist`, c.place, name).Suggest(name, server.Names)
		}
	}
	tables, err := Ask[Published](ctx, c, fmt.Sprintf(publishedQuery, lists.Commas(publications, Literal)))
	for i := 0; i < len(tables) && err == nil; i++ {
		err = tables[i].findHoldings(ctx, c, known)
	}
	return tables, err
}

// Partitions returns a text that is another once any partition has come, gone or been truncated.
// It is much cheaper than Published, and waits for no lock.
func (c *Conn) Partitions(ctx context.Context) (string, error) {
	all, err := AskOne[struct{ Digest string }](ctx, c, `SELECT concat(count(*), ' ', sum(hashtextextended(concat_ws(' ', inhparent, inhrelid, relfilenode), 0))) AS digest
		FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE relispartition AND relkind IN ('r', 'p')`)
	return all.Digest, err
}

// SentKeys returns the keys whose columns are all published.
func (p *Published) SentKeys() []Key {
	return slices.DeleteFunc(slices.Clone(p.Keys), func(key Key) bool {
		return slices.ContainsFunc(key.Columns, func(name string) bool {
			return !slices.ContainsFunc(p.Columns, func(c Column) bool { return c.Name == name })
		})
	})
}

// Layout is a digest of the names and types of the columns.
func (p *Published) Layout() string { return layoutOf(p.Columns) }

// Storage is a digest of where the rows are kept.
func (p *Published) Storage() string {
	var facts []any
	for _, leaf := range p.Leaves {
		facts = append(facts, leaf.OID, leaf.File)
	}
	return digest(facts...)
}

// Shape is a digest of all that can change the published rows or keys with no change being sent.
func (p *Published) Shape() string {
	facts := []any{p.OID, p.Schema, p.Name, p.Layout(), p.Filter, p.Membership}
	for _, c := range p.Columns {
		facts = append(facts, c.Number)
	}
	for _, key := range p.SentKeys() {
		facts = append(facts, key.Primary, key.Columns)
	}
	if p.Partitioned { // a partition comes, goes and is truncated in silence
		facts = append(facts, p.Storage())
	}
	return digest(facts...)
}

func (p *Published) from() string {
	if p.Partitioned {
		return p.SQL()
	}
	return "ONLY " + p.SQL() // the tables that inherit from it are published on their own
}

// Lock keeps the table as it is until the session's transaction ends. It fails if the table has
// been truncated, rewritten or replaced since the snapshot, which would then see the wrong rows.
func (p *Published) Lock(ctx context.Context, session *Conn) error {
	if err := session.Run(ctx, "SELECT FROM "+p.from()+" LIMIT 0"); err != nil {
		return err
	}
	query := fmt.Sprintf("SELECT to_regclass(%s)::oid = %d", Literal(p.SQL()), p.OID)
	for _, leaf := range p.Leaves {
		query += fmt.Sprintf(" AND pg_relation_filenode(%d) = %d", leaf.OID, leaf.File)
	}
	if p.Partitioned {
		query += fmt.Sprintf(" AND (SELECT count(*) FROM pg_partition_tree(%d) WHERE isleaf) = %d", p.OID, len(p.Leaves))
	}
	now, err := AskOne[struct{ Same bool }](ctx, session, query+" AS same")
	if err == nil && !now.Same {
		err = sqlerr.New(sqlerr.SerializationFailure, "%s was rewritten as its copy began", p)
	}
	return err
}

// In returns the table's rows as a session's transaction sees them, after Lock. They are to be
// read by one scan at a time, and the session is of no use after one that is left unfinished.
func (p *Published) In(session *Conn) format.Table {
	return &table{Relation: &p.Relation, from: p.from(), place: session.place, filter: p.Filter, session: session}
}
