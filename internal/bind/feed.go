package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

const messageName = "message"

// The columns of a batch of messages. A subscription's SQL sees all but the number.
const (
	MessageNumber = iota // a message's place in its batch
	MessageKey
	MessageValue
	MessageHeaders
	MessagePartition
	MessageOffset
	MessageTime
)

// MessageFields describes those columns.
var MessageFields = []format.Field{
	MessageNumber:    {Name: "number", Type: bigintType},
	MessageKey:       {Name: "key", Type: types.Of(types.Text)},
	MessageValue:     {Name: "value", Type: types.Of(types.JSON)},
	MessageHeaders:   {Name: "headers", Type: types.Of(types.JSON)},
	MessagePartition: {Name: "partition", Type: types.Of(types.Int4)},
	MessageOffset:    {Name: "offset", Type: bigintType},
	MessageTime:      {Name: "at", Type: types.Of(types.Timestamptz)},
}

// A Feed is what a batch of messages has for one table.
type Feed struct {
	Table catalog.Name
	// Rows has the MessageFields if there is a Query, and else the table's FeedFields.
	Rows  format.Table
	Query *ast.SelectStmt
	// OnlyKeys says that all of the FeedFields' rows are to be deleted, so that other columns need no widening.
	OnlyKeys bool
}

// HasDefault reports whether a column that is given no value gets one.
func HasDefault(c catalog.Column) bool { return c.Default != "" || c.Identity != nil }

// FeedFields returns the columns of messages that have been read for a table: the
// message's number, the table's columns, and for each of those that HasDefault,
// whether to use that.
func FeedFields(r *catalog.Relation) []format.Field {
	list := []format.Field{MessageFields[MessageNumber]}
	for _, c := range r.Columns {
		list = append(list, format.Field{Name: c.Name, Type: inputType(c)})
	}
	for _, c := range r.Columns {
		if HasDefault(c) {
			list = append(list, format.Field{Name: "default", Type: expr.Boolean})
		}
	}
	return list
}

// inputType returns the type in which text is read for a column.
func inputType(c catalog.Column) types.Type {
	switch {
	case !c.Elastic:
		return c.Type
	case c.Type.ID == types.Array:
		return types.ArrayOf(types.AnyNumeric())
	}
	return types.AnyNumeric()
}

// newFeedBinder returns a binder for what outlasts its session, and reads only stored tables.
func newFeedBinder(options Options) *binder {
	options.TempSchema, options.System = "", nil
	options.OpenFiles = func(format.Request) (format.Table, error) {
		return nil, sqlerr.Unsupported("reading a file in a subscription")
	}
	return newBinder(options)
}

// FeedTable returns the table of a name, if a feed may write to it.
func FeedTable(name catalog.Name, options Options) (*catalog.Relation, error) {
	t, err := newFeedBinder(options).feedTarget(name)
	if err != nil {
		return nil, err
	}
	return t.relation, nil
}

func (b *binder) feedTarget(name catalog.Name) (*target, error) {
	return b.writeTarget(&ast.RangeVar{Schemaname: name.Schema, Relname: name.Name, Location: -1}, nil)
}

// Rows binds a feed. The query of the change's Write gives whole rows of the table, each
// followed by its message's number. What they replace is for the caller to find.
func Rows(f Feed, options Options) (*Change, error) { return newFeedBinder(options).feed(f) }

func (b *binder) feed(f Feed) (*Change, error) {
	t, err := b.feedTarget(f.Table)
	if err != nil {
		return nil, err
	}
	all := b.scanFeed(f.Rows)
	number, given := all.columns[MessageNumber].value, newRows{defaulted: map[int]*expr.Expr{}}
	if f.Query != nil {
		given.result, err = b.perMessage(t, f, all)
	} else {
		given.result = &result{node: all.node, columns: all.columns[1 : 1+len(t.columns)]}
		flags := all.columns[1+len(t.columns):]
		for field, c := range t.columns {
			if key := t.relation.Table.PrimaryKey(); f.OnlyKeys && (key == nil || !slices.Contains(key.Fields, field)) {
				given.columns[field].value = null(c.Type)
			}
			if HasDefault(c) {
				given.defaulted[field], flags = flags[0].value, flags[1:]
			}
		}
	}
	if err != nil {
		return nil, err
	}
	e, err := b.complete(t, given)
	if err != nil {
		return nil, err
	}
	var columns []column
	for field, value := range e.row {
		columns = append(columns, column{name: t.columns[field].Name, value: value})
	}
	numbered := b.ids.Column("number", bigintType)
	e.node.(*plan.Project).Add(numbered, number)
	change := &Change{Write: &Write{Table: t.relation.Table, Adds: true}}
	change.Write.Query, err = b.finish(&result{node: e.node, columns: append(columns, column{name: "number", value: numbered.Ref()})})
	if err == nil && t.widened() {
		err = b.widen(change, t, nil)
	}
	return change, err
}

func (b *binder) scanFeed(rows format.Table) *result {
	var columns []column
	for _, field := range rows.Fields() {
		columns = append(columns, column{name: field.Name, value: null(field.Type), declared: !field.Type.Loose})
	}
	return b.scanAll(&plan.Scan{Files: rows, Alias: messageName, Stats: rows.Stats()}, columns)
}

// A currentMessage is what the name "message" means: the one row of a batch that has a number.
type currentMessage struct {
	batch  format.Table
	number *expr.Expr
	read   bool
}

// namesMessage reports whether a name in FROM is that of the current message.
func (b *binder) namesMessage(n *ast.RangeVar) bool {
	return b.message != nil && len(b.views) == 0 && n.Schemaname == "" && n.Relname == messageName
}

func (b *binder) readMessage() *result {
	b.message.read = true
	all := b.scanFeed(b.message.batch)
	isCurrent := expr.Predicate(expr.OpEq, all.columns[MessageNumber].value, b.message.number)
	return &result{node: filter(all.node, isCurrent), columns: all.columns[1:]}
}

// perMessage joins the feed's query laterally to each message. So it means the same
// however messages are batched, and each of its rows is known by its message.
func (b *binder) perMessage(t *target, f Feed, all *result) (*result, error) {
	b.message = &currentMessage{batch: f.Rows, number: all.columns[MessageNumber].value}
	r, err := b.query(nil, f.Query)
	if err != nil {
		return nil, err
	}
	if !b.message.read {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `a subscription's query must read "message"`)
	}
	return &result{node: &plan.Join{Kind: plan.InnerJoin, Left: all.node, Right: r.node}, columns: r.columns}, t.take(r.columns)
}

// take sets the target's fields from a query's columns: by name if all have one of the
// table's, and else by position, unless a name speaks against that.
func (t *target) take(columns []column) error {
	stored := storedColumns(t.relation)
	var named []int
	var unknown error
	inPlace := len(columns) <= len(stored)
	for i, c := range columns {
		field, err := findField(stored, c.name, t.relation.Name.Name)
		switch {
		case err != nil:
			unknown = err
		case slices.Contains(named, field):
			return duplicateColumn(c.name)
		default:
			named, inPlace = append(named, field), inPlace && field == i
		}
	}
	if unknown == nil {
		t.fields = named
	} else if t.fields = t.fields[:min(len(columns), len(stored))]; !inPlace {
		return unknown
	}
	return nil
}

// Matching binds the query for the numbers of the messages that meet a condition.
func Matching(condition *ast.Node, messages format.Table, options Options) (*Query, error) {
	b, s := newFeedBinder(options), newLevel(nil, "WHERE")
	all := b.scanFeed(messages)
	item, err := b.offer(s, &result{node: all.node, columns: all.columns[1:]}, &relation{name: messageName}, nil)
	if err != nil {
		return nil, err
	}
	s.relations = item.relations
	met, err := b.condition(s, condition, clause{name: "delete_when"})
	if err != nil {
		return nil, err
	}
	if len(b.reads) > 0 {
		return nil, sqlerr.Unsupported("reading a table in delete_when")
	}
	return b.finish(&result{node: filter(all.node, met), columns: all.columns[:1]})
}
