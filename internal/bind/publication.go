package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/postgres"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// subscribeToPostgres binds the CREATE of a subscription that has its name and connection.
func (b *binder) subscribeToPostgres(s *catalog.Subscription, n *ast.CreateSubscriptionStmt) (Statement, error) {
	s.Publications = texts(n.Publication)
	err := format.Setters{
		"schema": func(o format.Option) (err error) {
			if s.Schema, err = o.Text(); err == nil && s.Schema != "" && !b.Catalog.HasSchema(catalog.CanonicalSchema(s.Schema)) {
				err = unknownSchema(s.Schema).At(o.Position - 1)
			}
			s.Schema = catalog.CanonicalSchema(s.Schema)
			return err
		},
		"enabled": setEnabled(s),
	}.Apply(options(n.Options), nil)
	return b.putFollower(s, "CREATE SUBSCRIPTION", !s.Disabled), cmp.Or(err, postgres.CheckConnection(s.Connection))
}

func (b *binder) putFollower(s *catalog.Subscription, tag string, tried bool) *Change {
	s.Revision = b.NewID()
	b.Catalog = b.Catalog.WithSubscription(s)
	change := b.changed(tag)
	if tried {
		change.Subscription = s
	}
	return change
}

// alterFollower binds every ALTER but ENABLE and DISABLE, on a copy of a subscription to PostgreSQL.
func (b *binder) alterFollower(s *catalog.Subscription, n *ast.AlterSubscriptionStmt) (Statement, error) {
	const tag = "ALTER SUBSCRIPTION"
	switch {
	case len(n.Options) > 0:
	case n.Kind == ast.AlterSubscriptionType_ALTER_SUBSCRIPTION_CONNECTION:
		s.Connection = n.Conninfo
		return b.putFollower(s, tag, false), postgres.CheckConnection(s.Connection)
	case n.Kind == ast.AlterSubscriptionType_ALTER_SUBSCRIPTION_SET_PUBLICATION:
		s.Publications = texts(n.Publication)
		fallthrough
	case n.Kind == ast.AlterSubscriptionType_ALTER_SUBSCRIPTION_REFRESH:
		s.Start.ID = b.NewID()
		return b.putFollower(s, tag, !s.Disabled), nil
	}
	return nil, sqlerr.Unsupported("this form of ALTER SUBSCRIPTION, on one to PostgreSQL,").WithHint("Use ENABLE, DISABLE, CONNECTION, SET PUBLICATION or REFRESH PUBLICATION.")
}

// abandonSlot binds SET (slot_name = NONE) on a dropped subscription. It returns nil for all else.
func (b *binder) abandonSlot(n *ast.AlterSubscriptionStmt) *Change {
	at := slices.IndexFunc(b.Catalog.Dropping(), func(s *catalog.Subscription) bool { return s.Name == n.Subname })
	given := options(n.Options)
	if at < 0 || len(given) != 1 || given[0].Name != "slot_name" || !strings.EqualFold(strings.Join(given[0].Values, ","), "none") {
		return nil
	}
	b.Catalog = b.Catalog.WithoutDropping(b.Catalog.Dropping()[at].ID)
	return b.changed("ALTER SUBSCRIPTION")
}
