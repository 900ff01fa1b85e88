package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/postgres"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/vector"
)

func (b *binder) createSubscription(n *ast.CreateSubscriptionStmt) (Statement, error) {
	if b.Catalog.Subscription(n.Subname) != nil {
		return nil, sqlerr.New(sqlerr.DuplicateObject, `subscription "%s" already exists`, n.Subname)
	}
	id := b.NewID()
	s := &catalog.Subscription{ID: id, Name: n.Subname, Connection: n.Conninfo, Start: catalog.Start{ID: id}}
	if b.Catalog = b.Catalog.WithSubscriptionTables(b.newTableID); postgres.IsConnection(s.Connection) {
		return b.subscribeToPostgres(s, n)
	}
	if len(n.Publication) != 1 {
		return nil, sqlerr.Unsupported("a subscription to several topics").WithHint("Create one for each.")
	}
	s.Topic, s.Format, s.Schema = texts(n.Publication)[0], catalog.JSONMessages, catalog.Public
	return b.putSubscription(s, n.Options, "CREATE SUBSCRIPTION")
}

// UnknownSubscription returns the error for a name that a catalog lacks.
func UnknownSubscription(c catalog.Catalog, name string) error {
	var names []string
	for _, s := range c.Subscriptions() {
		names = append(names, s.Name)
	}
	return sqlerr.New(sqlerr.UndefinedObject, `subscription "%s" does not exist`, name).Suggest(name, names)
}

func (b *binder) alterSubscription(n *ast.AlterSubscriptionStmt) (Statement, error) {
	const tag = "ALTER SUBSCRIPTION"
	if change := b.abandonSlot(n); change != nil {
		return change, nil
	}
	old := b.Catalog.Subscription(n.Subname)
	if old == nil {
		return nil, UnknownSubscription(b.Catalog, n.Subname)
	}
	s := new(*old)
	switch {
	case n.Kind == ast.AlterSubscriptionType_ALTER_SUBSCRIPTION_ENABLED:
		// Nothing is checked, so that one which no longer fits its tables can be disabled.
		s.Revision, s.Disabled = b.NewID(), !n.Options[0].GetDefElem().Arg.GetBoolean().GetBoolval()
		b.Catalog = b.Catalog.WithSubscription(s)
		return b.changed(tag), nil
	case s.Poll != nil:
		return nil, sqlerr.Unsupported("altering the source of a polled lookup").WithHint("Post its spec again.")
	case s.Publications != nil:
		return b.alterFollower(s, n)
	case n.Kind == ast.AlterSubscriptionType_ALTER_SUBSCRIPTION_CONNECTION && postgres.IsConnection(n.Conninfo):
		return nil, sqlerr.Unsupported("moving a subscription from Kafka to PostgreSQL")
	case n.Kind == ast.AlterSubscriptionType_ALTER_SUBSCRIPTION_CONNECTION:
		s.Connection = n.Conninfo
	case n.Kind == ast.AlterSubscriptionType_ALTER_SUBSCRIPTION_OPTIONS:
	default:
		return nil, sqlerr.Unsupported("this form of ALTER SUBSCRIPTION").WithHint("Use ENABLE, DISABLE, CONNECTION or SET (option = value).")
	}
	return b.putSubscription(s, n.Options, tag)
}

func (b *binder) dropSubscription(n *ast.DropSubscriptionStmt) (Statement, error) {
	const tag = "DROP SUBSCRIPTION"
	switch {
	case b.Catalog.Subscription(n.Subname) != nil:
		b.Catalog = b.Catalog.WithoutSubscription(n.Subname)
		return b.changed(tag), nil
	case n.MissingOk:
		return &Skipped{Tag: tag}, nil
	}
	return nil, UnknownSubscription(b.Catalog, n.Subname)
}

func (b *binder) putSubscription(s *catalog.Subscription, given []*ast.Node, tag string) (Statement, error) {
	if _, err := catalog.ParseConnection(s.Connection); err != nil {
		return nil, err
	}
	if err := b.setSubscriptionOptions(s, options(given)); err != nil {
		return nil, err
	}
	if err := b.trySubscription(s); err != nil {
		return nil, unplaced(err)
	}
	s.Revision = b.NewID()
	b.Catalog = b.Catalog.WithSubscription(s)
	return b.changed(tag), nil
}

// trySubscription binds what each batch will, and notes the relations that it reads.
func (b *binder) trySubscription(s *catalog.Subscription) error {
	rules, err := ParseRules(s)
	if err != nil {
		return err
	}
	none := format.InMemory(messageName, MessageFields, vector.NewRows(format.Types(MessageFields), nil))
	if rules.DeleteWhen != nil {
		if _, err := Matching(rules.DeleteWhen, none, b.Options); err != nil {
			return err
		}
	}
	if s.Reads = nil; s.Table == "" {
		return nil
	}
	fresh := newFeedBinder(b.Options)
	t, err := fresh.feedTarget(catalog.Name{Schema: s.Schema, Name: s.Table})
	if err != nil {
		return err
	}
	if t.relation.Table.PrimaryKey() == nil && (rules.DeleteWhen != nil || s.Format == catalog.DebeziumMessages) {
		return sqlerr.New(sqlerr.InvalidColumnReference, `deleting rows needs a primary key, and table "%s" has none`, s.Table)
	}
	if s.Format == catalog.CSVMessages && s.Columns == nil {
		s.Columns = columnNames(storedColumns(t.relation))
	}
	if rules.Query == nil {
		return nil
	}
	_, err = fresh.feed(Feed{Table: t.relation.Name, Rows: none, Query: rules.Query})
	for name := range fresh.reads {
		s.Reads = append(s.Reads, [2]string{name.Schema, name.Name})
	}
	slices.SortFunc(s.Reads, func(x, y [2]string) int { return slices.Compare(x[:], y[:]) })
	return err
}

// dropSubscriptionsThat removes, under CASCADE, the subscriptions that need what is dropped.
func (b *binder) dropSubscriptionsThat(need func(*catalog.Subscription) bool, dropped string, behavior ast.DropBehavior) error {
	for _, s := range b.Catalog.Subscriptions() {
		if !need(s) {
			continue
		}
		if behavior != ast.DropBehavior_DROP_CASCADE {
			return stillNeeded(dropped, "subscription "+s.Name)
		}
		b.Catalog = b.Catalog.WithoutSubscription(s.Name)
	}
	return nil
}

// keepSubscribedName refuses to rename a relation that a subscription names.
func (b *binder) keepSubscribedName(name catalog.Name) error {
	for _, s := range b.Catalog.Subscriptions() {
		if s.Uses(name) {
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot rename table %s because subscription %s depends on it", name.Name, s.Name)
		}
	}
	return nil
}
