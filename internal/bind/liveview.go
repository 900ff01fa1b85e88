package bind

import (
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

const keepHistoryOption = "keep_history"

// ViewQuery binds the query of a view.
func ViewQuery(view *catalog.Relation, options Options) (*Query, error) {
	b := newBinder(options)
	r, err := b.readView(view)
	if err != nil {
		return nil, err
	}
	return b.finish(r)
}

// WithIndex returns the catalog in which a table has one more join index, under a name
// that is free. The table keeps its id, so the index is neither unique nor ordered.
func WithIndex(c catalog.Catalog, table catalog.Name, index catalog.Index) catalog.Catalog {
	b, d := newBinder(Options{Catalog: c}), draftOf(c.Find(table))
	index.Name = ""
	_ = b.addIndex(d, index, "idx") // it refuses only a name that is taken, or a primary key
	b.put(d)
	return b.Catalog
}

// createLiveView leaves the view's hidden tables, and its rows, to package liveview.
func (b *binder) createLiveView(n *ast.CreateTableAsStmt) (Statement, error) {
	const tag = "CREATE MATERIALIZED VIEW"
	into := n.Into
	at := int(into.Rel.Location)
	if err := refuse(at, feature{into.SkipData, "a materialized view WITH NO DATA"}, feature{into.Rel.Relpersistence != "p", "an unlogged materialized view"},
		feature{into.TableSpaceName != "", "TABLESPACE"}, feature{into.AccessMethod != "", "CREATE MATERIALIZED VIEW … USING"}); err != nil {
		return nil, err
	}
	view, err := b.newView(into.Rel, n.Query, texts(into.ColNames))
	switch {
	case err != nil:
		return nil, err
	case view.Temporary():
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "materialized views must not use temporary tables or views").At(at)
	case b.nameTaken(view.Name) && n.IfNotExists:
		return &Skipped{Tag: tag}, nil
	case b.nameTaken(view.Name):
		return nil, duplicateTable(view.Name.Name).At(at)
	}
	view.View.Live = &catalog.Live{Zone: b.Env.Zone.String()}
	view.Table = &catalog.Table{Schema: view.Name.Schema, Name: view.Name.Name, Columns: view.Columns}
	for _, option := range options(into.Options) {
		if option.Name != keepHistoryOption {
			return nil, badOption(`unrecognized parameter "%s"`, option.Name).WithHint("A materialized view takes %s.", keepHistoryOption).At(option.Position - 1)
		}
	}
	for _, node := range into.Options {
		if view.View.Live.KeepsHistory, err = booleanOption(node.GetDefElem()); err != nil {
			return nil, err
		}
	}
	b.Catalog = b.Catalog.With(view)
	return b.changed(tag), nil
}

func booleanOption(option *ast.DefElem) (bool, error) {
	if option.Arg == nil {
		return true, nil
	}
	value, err := types.Parse(types.Of(types.Bool), strings.Join(optionValues(option.Arg), "."), nil)
	if err != nil {
		return false, badOption(`parameter "%s" requires a Boolean value`, option.Defname).At(int(option.Location))
	}
	return value.Int != 0, nil
}

func (b *binder) findLiveView(n *ast.RangeVar) (*catalog.Relation, error) {
	switch r := b.findRelation(n); {
	case r == nil:
		return nil, b.unknownTable(nil, n)
	case r.Live() == nil:
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a materialized view`, n.Relname).At(int(n.Location))
	default:
		return r, nil
	}
}

// refresh builds a view again, which no change to its tables ever calls for.
func (b *binder) refresh(n *ast.RefreshMatViewStmt) (Statement, error) {
	view, err := b.findLiveView(n.Relation)
	if err != nil {
		return nil, err
	}
	live := *view.Live()
	if err := refuse(int(n.Relation.Location), feature{n.SkipData, "a materialized view WITH NO DATA"},
		feature{live.KeepsHistory, "refreshing a materialized view that keeps history, which would lose it,"}); err != nil {
		return nil, err
	}
	live.Build = 0
	b.Catalog = b.Catalog.With(view.WithLive(live))
	return b.changed("REFRESH MATERIALIZED VIEW"), nil
}
