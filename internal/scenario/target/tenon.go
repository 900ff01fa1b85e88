package target

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tenondb/tenon/internal/scenario/config"
	"github.com/tenondb/tenon/internal/scenario/model"
	"github.com/tenondb/tenon/internal/scenario/wire"
)

// The names of what a run makes in Tenon, beside its tables.
const (
	subscription = "tenon_drive"
	viewPrefix   = "tenon_drive_path_"
)

// partingTimeout bounds a statement that must run even though the run has been cancelled.
const partingTimeout = 10 * time.Second

// tenon reads the topic by a subscription.
type tenon struct {
	*database
	subscribed bool
}

func openTenon(ctx context.Context, s Spec, address config.Target) (*tenon, error) {
	complete := *address.URL
	if complete.User == nil && !complete.Query().Has("user") {
		complete.User = url.User("tenon")
	}
	if complete.Port() == "" {
		complete.Host = cmp.Or(complete.Host, "127.0.0.1") + ":5433"
	}
	complete.Path = "/" + cmp.Or(strings.Trim(complete.Path, "/"), "tenon")
	d, err := connect(ctx, s, config.Target{Kind: address.Kind, URL: &complete}, 1, "")
	if err != nil {
		return nil, err
	}
	t := &tenon{database: d}
	if err := t.create(ctx, address.Kind); err != nil {
		d.pool.Close()
		return nil, err
	}
	return t, nil
}

func (t *tenon) create(ctx context.Context, kind config.Kind) error {
	var subscriptions int
	if err := t.pool.QueryRow(ctx, "SELECT count(*) FROM sys.subscriptions WHERE name = $1", subscription).Scan(&subscriptions); err != nil {
		return fmt.Errorf("the server does not answer as Tenon does: %w", err)
	}
	var statements []string
	if t.Replace {
		rows, _ := t.pool.Query(ctx, "SELECT matviewname::text FROM pg_matviews WHERE schemaname = 'public'") // rows has any error
		views, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return err
		}
		statements = append(statements, "DROP SUBSCRIPTION IF EXISTS "+subscription)
		for _, view := range views {
			if strings.HasPrefix(view, viewPrefix) {
				statements = append(statements, "DROP MATERIALIZED VIEW "+model.Quote(view))
			}
		}
	} else if subscriptions > 0 {
		return fmt.Errorf("subscription %q exists, so another run is going on or was killed; drop it with --set replace=true", subscription)
	}
	statements, t.description = append(statements, t.tableStatements(true)...), "Tenon, joining at query time"
	if kind == config.TenonViews {
		t.description = "Tenon, with live views"
		for _, shape := range t.Shapes[min(len(t.Scenario.Roots), len(t.Shapes)):] { // a root alone joins nothing
			statements = append(statements, t.useView(shape)...)
		}
	}
	return t.define(ctx, statements)
}

// useView has a shape asked by key, and returns the statements that make its view.
func (t *tenon) useView(shape *model.Shape) []string {
	view := fmt.Sprint(viewPrefix, shape.Index)
	var keys, columns, conditions []string
	for i, parameter := range parameters(len(shape.Types)) {
		key := fmt.Sprint("id", i+1)
		keys, columns, conditions = append(keys, key), append(columns, shape.Aliases[i]+".id AS "+key), append(conditions, key+" = "+parameter)
	}
	leaf := len(shape.Lines)
	for i := range t.statements[shape.Index] {
		t.statements[shape.Index][i] = fmt.Sprintf("SELECT %s, content FROM %s WHERE %s", keys[leaf], view, strings.Join(conditions[:leaf+i], " AND "))
	}
	return []string{
		fmt.Sprintf("CREATE MATERIALIZED VIEW %s AS SELECT %s, %s.content FROM %s", view, strings.Join(columns, ", "), shape.Aliases[leaf], shape.From),
		fmt.Sprintf("CREATE UNIQUE INDEX ON %s (%s)", view, strings.Join(keys, ", ")),
	}
}

func (t *tenon) Start(ctx context.Context) error {
	connection := strings.ReplaceAll(strings.Join(t.Brokers, ","), "'", "''")
	_, err := t.pool.Exec(ctx, fmt.Sprintf(`CREATE SUBSCRIPTION %s CONNECTION 'kafka://%s' PUBLICATION %s
		WITH (table_field = 'table', delete_when = $$value->>'crudType' = 'delete'$$)`, subscription, connection, model.Quote(t.MessageTopic)))
	t.subscribed = err == nil
	return err
}

func (t *tenon) Await(ctx context.Context, p Position) ([]int64, error) {
	if _, err := t.pool.Exec(ctx, "SELECT wait_for_offsets($1, $2)", subscription, string(wire.AppendOffsets(nil, p.Offsets))); err != nil {
		return nil, fmt.Errorf("%w%s", err, t.state())
	}
	// The batch that held the position has usually gone well past it.
	var text string
	if err := t.pool.QueryRow(ctx, "SELECT offsets::text FROM sys.subscriptions WHERE name = $1", subscription).Scan(&text); err != nil {
		return nil, err
	}
	var offsets map[int]int64
	if err := json.Unmarshal([]byte(text), &offsets); err != nil {
		return nil, err
	}
	reached := slices.Clone(p.Offsets)
	for partition := range reached {
		reached[partition] = max(reached[partition], offsets[partition])
	}
	return reached, nil
}

// state returns the subscription's own account of a failure, if there is one.
func (t *tenon) state() string {
	ctx, cancel := context.WithTimeout(context.Background(), partingTimeout)
	defer cancel()
	var state string
	_ = t.pool.QueryRow(ctx, "SELECT '; the subscription is ' || state || coalesce(': ' || error, '') FROM sys.subscriptions WHERE name = $1", subscription).Scan(&state)
	return state
}

func (t *tenon) Close() (err error) {
	defer t.pool.Close()
	if t.subscribed {
		ctx, cancel := context.WithTimeout(context.Background(), partingTimeout)
		defer cancel()
		_, err = t.pool.Exec(ctx, "DROP SUBSCRIPTION "+subscription)
	}
	return err
}
