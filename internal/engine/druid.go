package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format/postgres"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// A Tree is a statement that its caller has parsed or built.
type Tree struct {
	Root *ast.Node
	// Text is what sys.queries and the log show.
	Text      string
	Arguments []Argument
	// Druid has names, casts and operators follow Druid's rules.
	Druid bool
	// Input, unless nil, stands for every file that the statement reads.
	Input Input
}

// RunTree is Run for a parse tree, which it does not change.
func (s *Session) RunTree(ctx context.Context, t Tree, out Receiver) error {
	st := &statement{tree: t.Root, sql: t.Text, arguments: t.Arguments, input: t.Input, druid: t.Druid}
	return s.settle(sqlerr.Guard(func() error { return s.run(ctx, st, out) }))
}

// SetZone sets the time zone, outside any transaction.
func (s *Session) SetZone(zone *time.Location) { s.settings.zone = zone }

// Relation returns the table or view of a name as the session sees it, or nil.
func (s *Session) Relation(name catalog.Name) *catalog.Relation { return s.state().Catalog.Find(name) }

// SetTiers records, in the open transaction, a lookup's version in each tier that has it.
func (s *Session) SetTiers(name catalog.Name, versions map[string]string) error {
	if s.block == nil {
		return sqlerr.New(sqlerr.NoActiveTransaction, "tiers can only be set in a transaction")
	}
	t := s.blockTransaction()
	r := s.Relation(name)
	if r == nil || r.Table == nil {
		return sqlerr.New(sqlerr.UndefinedTable, `table "%s" does not exist`, name.Name)
	}
	if err := s.need(s.user, catalog.AllRights, name); err != nil {
		return err
	}
	changed := *r
	changed.Table = new(*r.Table)
	changed.Table.Tiers = maps.Clone(versions)
	t.Define(t.View().Catalog.With(&changed))
	return nil
}

// Poller returns the subscription that polls for a lookup, or nil.
func (s *Session) Poller(lookup string) *catalog.Subscription {
	if found := s.state().Catalog.Subscription(catalog.PollName(lookup)); found != nil && found.Poll != nil {
		return found
	}
	return nil
}

// SetPoll says, in the open transaction, where a lookup is read from; with nil, from nowhere.
func (s *Session) SetPoll(lookup, connection string, poll *catalog.Poll) error {
	if s.block == nil {
		return sqlerr.New(sqlerr.NoActiveTransaction, "a poll can only be set in a transaction")
	}
	t, name := s.blockTransaction(), catalog.PollName(lookup)
	c, old := t.View().Catalog, s.Poller(lookup)
	if poll == nil && old == nil {
		return nil
	}
	if err := s.NeedSuperuser("create, replace and delete polled lookups"); err != nil {
		return err
	}
	if connection != "" { // only now, as it reads the files that it names
		if err := postgres.CheckConnection(connection); err != nil {
			return err
		}
	}
	if old == nil && c.Subscription(name) != nil {
		return sqlerr.New(sqlerr.DuplicateObject, `subscription "%s" already exists`, name)
	}
	if c = c.WithoutSubscription(name); poll != nil {
		id := s.db.store.NewID()
		c = c.WithSubscriptionTables(func() catalog.TableID { return catalog.TableID(s.db.store.NewID()) }).WithSubscription(&catalog.Subscription{
			ID: id, Revision: id, Start: catalog.Start{ID: id}, Name: name, Connection: connection, Poll: poll, Schema: catalog.Lookups, Table: lookup,
		})
	}
	t.Define(c)
	return nil
}

// Druid's metadata is in upper case, which keeps it apart from PostgreSQL's.
const druidMetadata = "INFORMATION_SCHEMA"

func init() {
	const table = "TABLE_CATALOG text, TABLE_SCHEMA text, TABLE_NAME text, "
	defineSystemTable(druidMetadata+".SCHEMATA", "CATALOG_NAME text, SCHEMA_NAME text", func(a *attempt, add addRow) {
		for _, schema := range append([]string{"druid", catalog.Lookups, "sys", druidMetadata}, a.snapshot.Catalog.Schemas()...) {
			add(textValue("druid"), textValue(schema))
		}
	})
	defineSystemTable(druidMetadata+".TABLES", table+"TABLE_TYPE text, IS_JOINABLE text, IS_BROADCAST text", listDruidTables)
	defineSystemTable(druidMetadata+".COLUMNS", table+`COLUMN_NAME text, ORDINAL_POSITION bigint, COLUMN_DEFAULT text,
		IS_NULLABLE text, DATA_TYPE text, JDBC_TYPE bigint`, listDruidColumns)
}

// druidRelations returns what the session may read, with the schemas as Druid names them.
func (a *attempt) druidRelations() (all []catalog.Relation) {
	for _, r := range a.relations() {
		if shown := *r; a.Right(r.Name) >= catalog.SelectRight {
			if shown.Name.Schema == catalog.Public {
				shown.Name.Schema = "druid"
			}
			all = append(all, shown)
		}
	}
	for _, schema := range []string{druidMetadata, "sys"} {
		for _, name := range a.SystemTables(schema) {
			r := catalog.Relation{Name: catalog.Name{Schema: schema, Name: name}}
			for _, field := range systemTables[schema][name].fields {
				r.Columns = append(r.Columns, catalog.Column{Name: field.Name, Type: field.Type})
			}
			all = append(all, r)
		}
	}
	return all
}

func (r druidRow) of(relation catalog.Relation) []types.Value {
	return slices.Concat([]types.Value{textValue("druid"), textValue(relation.Name.Schema), textValue(relation.Name.Name)}, r)
}

// A druidRow is the columns that follow a relation's name.
type druidRow []types.Value

func druidFlag(b bool) types.Value { return textValue(map[bool]string{true: "YES", false: "NO"}[b]) }

func listDruidTables(a *attempt, add addRow) {
	for _, r := range a.druidRelations() {
		kind, indexed := "TABLE", r.Table != nil && len(r.Table.Indexes) > 0
		if r.View != nil {
			kind = "VIEW"
		} else if r.Table == nil {
			kind = "SYSTEM_TABLE"
		}
		broadcast := indexed // a lone node has all of each table
		if a.db.roster != nil {
			broadcast = r.Table != nil && a.snapshot.Catalog.RulesFor(r.Table, a.env.Now).Match(catalog.AllTime).Kind() == catalog.BroadcastRule
		}
		add(druidRow{textValue(kind), druidFlag(indexed), druidFlag(broadcast)}.of(r)...)
	}
}

func listDruidColumns(a *attempt, add addRow) {
	for _, r := range a.druidRelations() {
		for field, c := range r.Columns {
			t := catalog.DruidTypeOf(c.Type)
			add(druidRow{textValue(r.DruidName(field)), intValue(field + 1), textValue(""), druidFlag(!c.NotNull), textValue(t.SQL), intValue(t.JDBC)}.of(r)...)
		}
	}
}
