package ingest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/druid/tree"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
	"github.com/tenondb/tenon/internal/vector"
)

// maxColumns bounds the columns that messages can give a table.
const maxColumns = 1600

// A feeder makes a supervisor's messages the rows of its table.
type feeder struct {
	table    catalog.Name
	topic    string
	schema   spec.Value
	indexed  []string
	flat     *flattener
	envelope *envelope // nil unless the inputFormat is kafka

	// blank is the shape of no input, which knows the fields that are wanted.
	blank    *shape
	operands []string
	// spellings has the name that the spec gives a field of Protobuf, by the name that it has in JSON.
	spellings map[string]string
}

// NewFeeder is engine.Options.NewFeeder.
func NewFeeder(s *catalog.Subscription) (engine.Feeder, error) {
	request, err := spec.Parse([]byte(s.Supervisor))
	if err != nil {
		return nil, err
	}
	f := newFeeder(request)
	f.table = catalog.Name{Schema: s.Schema, Name: s.Table}
	return f, request.Err()
}

func newFeeder(request spec.Value) *feeder {
	schema, io, tuning := partsOf(request)
	f := &feeder{table: dataSourceOf(schema), topic: io.Get("topic").Text(), schema: schema, indexed: keyColumns(tuning)}
	values := valueFormat(io)
	f.flat, f.envelope = readFlattenSpec(values.Get("flattenSpec")), readEnvelope(io.Get("inputFormat"))
	f.blank, f.spellings = shapeOf(schema, layout{partial: true}), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(f.blank.named)) {
		if f.blank.named[name] {
			f.operands = append(f.operands, name)
		}
		if _, taken := f.blank.named[camelCase(name)]; !taken && values.Type() == "protobuf" {
			f.spellings[camelCase(name)] = name
		}
	}
	return f
}

// camelCase returns the JSON name that Protobuf gives a field.
func camelCase(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words {
		if i > 0 && word != "" && word[0] >= 'a' && word[0] <= 'z' {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

// Feed implements engine.Feeder. An expression goes by the types of its operands, so
// messages are written together only if those are alike.
func (f *feeder) Feed(in *engine.Ingestion, messages engine.Messages) (err error) {
	var groups []*records
	var members []member
	var likeness []byte
	byLikeness, named := map[string]*records{}, maps.Clone(f.blank.named)
	for spelling := range f.spellings {
		named[spelling] = false
	}
	for number := range messages.Len() {
		if members, err = f.appendMembers(members[:0], messages, number, named); err != nil {
			messages.Reject(number, err)
			continue
		}
		likeness = append(likeness[:0], make([]byte, len(f.operands))...)
		for _, m := range members {
			if at, is := slices.BinarySearch(f.operands, m.name); is {
				likeness[at] = 1 + byte(seemingType(m.value).ID)
			}
		}
		group := byLikeness[string(likeness)]
		if group == nil {
			group = &records{places: map[string]int{}}
			byLikeness[string(likeness)], groups = group, append(groups, group)
		}
		group.add(number, members)
	}
	if groups == nil {
		groups = append(groups, new(records))
	}
	for _, group := range groups {
		if err := in.Try(func() error { return f.write(in, group, messages) }); err != nil {
			return err
		}
	}
	return nil
}

// appendMembers appends those of a message's fields that the spec wants. Of two with one name, the last counts.
func (f *feeder) appendMembers(members []member, messages engine.Messages, number int, named map[string]bool) (_ []member, err error) {
	add := func(name, value string) {
		name = cmp.Or(f.spellings[name], name)
		_, isNamed := named[name]
		switch {
		case value == jsonNull, !isNamed && (!f.blank.discovers || slices.Contains(f.blank.undiscovered, name) || !f.flat.offers(name)):
		case !isNamed && (name == "" || len(name) > parse.MaxNameBytes || types.CheckText(name) != nil):
			err = sqlerr.New(sqlerr.DataException, "the field %.100q cannot name a column", name)
		case strings.Contains(value, `\u0000`) && types.CheckText(jsonb.Unquote(value)) != nil:
			err = sqlerr.New(sqlerr.UntranslatableCharacter, `the field %q holds \u0000, which text cannot`, name)
		default:
			members = append(members, member{name, value})
		}
	}
	if f.envelope != nil {
		f.envelope.each(f.topic, messages, number, add)
	}
	f.flat.each(messages.Value(number, bind.MessageValue).Str, named, add)
	return members, err
}

func run(in *engine.Ingestion, root tree.Node, input format.Table, out engine.Receiver) error {
	return in.RunTree(engine.Tree{Root: root, Druid: true, Input: func(format.Request) (format.Table, error) { return input, nil }}, out)
}

// collected is the result of queries that have the same types of columns.
type collected struct {
	engine.Discard
	account *memory.Account
	fields  []format.Field
	rows    *vector.Rows
}

func (c *collected) Columns(fields []format.Field) error {
	if c.rows == nil {
		c.fields, c.rows = fields, vector.NewRows(format.Types(fields), c.account)
	}
	return nil
}

func (c *collected) Batch(b *vector.Batch) error {
	c.rows.Append(b)
	return c.account.Err()
}

func (c *collected) table() format.Table { return format.InMemory("rows", c.fields, c.rows) }

func (f *feeder) write(in *engine.Ingestion, group *records, messages engine.Messages) error {
	if len(group.seeming) > maxColumns {
		return tooWide()
	}
	input, table := group.table(in.Memory), in.Relation(f.table)
	if err := in.Memory.Err(); err != nil {
		return err
	}
	s, fresh, err := f.shapeRows(in, layout{fields: group.seeming, flat: f.flat, table: table, partial: true}, input)
	if err != nil {
		return err
	}
	timeless, err := numbersWhere(in, input, tree.IsNull(s.time))
	for _, number := range timeless {
		messages.Reject(number, sqlerr.New(sqlerr.InvalidDatetimeFormat, "the message has no time that the timestampSpec can read"))
	}
	if err != nil || fresh.rows.Len == 0 && group.numbers != nil {
		return err
	}
	name := tree.Name(f.table.Schema, f.table.Name)
	statements, timeColumn, err := s.definitions(table, name, f.indexed)
	if statements != nil { // messages that give no row must not change the columns
		if kept, err := numbersWhere(in, input, s.kept); err != nil {
			return err
		} else if len(kept) < len(group.numbers) {
			return f.write(in, group.only(kept), messages)
		}
	}
	for i := 0; i < len(statements) && err == nil; i++ {
		err = run(in, statements[i], nil, engine.Discard{})
	}
	if err != nil {
		return err
	}
	defined := in.Relation(f.table)
	if len(defined.Columns) > maxColumns && (table == nil || len(defined.Columns) > len(table.Columns)) {
		return tooWide()
	}
	rows, err := s.rollUp(in, defined, fresh)
	if err != nil {
		return err
	}
	return run(in, s.insert(name, timeColumn, rows), fresh.table(), engine.Discard{})
}

// numbersWhere returns the messages that meet a condition, in order.
func numbersWhere(in *engine.Ingestion, input format.Table, condition tree.Node) (numbers []int, _ error) {
	met := &collected{account: in.Memory}
	query := tree.Select([]tree.Node{tree.Ref("input", numberField)}, inputRows(), condition)
	if err := run(in, tree.Statement(query), input, met); err != nil {
		return nil, err
	}
	for row := range met.rows.Len {
		numbers = append(numbers, int(met.rows.Columns[0].Value(row).Int))
	}
	slices.Sort(numbers)
	return numbers, nil
}

func tooWide() error {
	return sqlerr.New(sqlerr.TooManyColumns, "a supervisor's table can have at most %d columns", maxColumns)
}

// shapeRows computes the table's rows. An operand that the messages lack is a NULL of whatever type fits.
func (f *feeder) shapeRows(in *engine.Ingestion, of layout, input format.Table) (s *shape, fresh *collected, first error) {
	for _, kind := range []tree.Kind{"", tree.Long, tree.String} {
		schema := f.schema.Afresh()
		of.missing = tree.Cast(tree.Null(), kind)
		if s, fresh = shapeOf(schema, of), (&collected{account: in.Memory}); schema.Err() != nil {
			return nil, nil, schema.Err()
		}
		err := run(in, tree.Statement(s.query()), input, fresh)
		if err == nil || sqlerr.From(err).Code[:2] != "42" {
			return s, fresh, err
		}
		first = cmp.Or(first, err)
	}
	return nil, nil, first
}
