package stream

import (
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/json"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stream/decode"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
	"github.com/tenondb/tenon/internal/vector"
)

// A columnReader turns messages into a table's bind.FeedFields.
type columnReader struct {
	relation *catalog.Relation
	fields   []format.Field
	columns  []column
	byName   map[string]int
	// usual has the last key seen at each place of an object. Most messages have the same ones.
	usual []match

	out      *vector.Batch
	kept     []int32
	selector vector.Selector
}

type column struct {
	reader *json.ColumnReader
	inKey  bool
	// literal says that a string holds the value as SQL writes it, and not the value itself.
	literal bool
	values  []string // in JSON; empty where a message lacks the field
}

// A match is the column that a key fills.
type match struct {
	quotedKey string
	field     int // -1 for none
	exact     bool
}

func newColumnReader(r *catalog.Relation, isCSV bool) *columnReader {
	c := &columnReader{relation: r, fields: bind.FeedFields(r), byName: map[string]int{}}
	c.out = vector.NewBatch(len(c.fields))
	key := r.Table.PrimaryKey()
	for field, stored := range r.Columns {
		t := c.fields[1+field].Type
		c.byName[stored.Name] = field
		c.columns = append(c.columns, column{
			reader: json.NewColumnReader(t, time.UTC), inKey: key != nil && slices.Contains(key.Fields, field),
			literal: isCSV && (t.ID == types.Array || t.ID == types.JSON || t.ID == types.JSONB),
		})
	}
	return c
}

// read returns the rows of at most a batch of messages, less those that it rejects.
func (c *columnReader) read(b *batch, numbers []int) *vector.Batch {
	for field := range c.columns {
		c.columns[field].values = vector.Sized(c.columns[field].values, len(numbers))
	}
	numbered := c.out.Columns[0].ResetInts(c.fields[0].Type, len(numbers))
	for row, number := range numbers {
		numbered[row] = int64(number)
		if err := c.scatter(row, &b.messages[number].Message, b.deletes[number]); err != nil {
			b.reject(number, err)
		}
	}
	flags := c.out.Columns[1+len(c.columns):]
	for field, stored := range c.relation.Columns {
		var defaulted []int64
		if bind.HasDefault(stored) {
			defaulted, flags = flags[0].ResetInts(types.Of(types.Bool), len(numbers)), flags[1:]
			for row, value := range c.columns[field].values {
				defaulted[row] = types.BoolValue(value == "" && !b.deletes[numbers[row]]).Int
			}
		}
		c.convert(field, func(row int, err error) { b.reject(numbers[row], err) })
		// The engine would refuse a NULL too, but could not say whose it is.
		for row, null := range c.out.Columns[1+field].Nulls() {
			if null && stored.NotNull && (defaulted == nil || defaulted[row] == 0) && (c.columns[field].inKey || !b.deletes[numbers[row]]) {
				b.reject(numbers[row], engine.NotNullViolation(c.relation.Table, field))
			}
		}
		clear(c.columns[field].values)
	}
	c.out.Len, c.kept = len(numbers), c.kept[:0]
	for row, number := range numbers {
		if b.causes[number] == nil {
			c.kept = append(c.kept, int32(row))
		}
	}
	return c.selector.Keep(c.out, c.kept)
}

// scatter hands each of a message's fields to its column. A delete needs only its key.
func (c *columnReader) scatter(row int, m *decode.Message, deletes bool) error {
	if m.Action == decode.Tombstone {
		key, err := rowOfKey(c.relation.Table, m.Key)
		if err != nil {
			return err
		}
		m = &key
	}
	for place, member := range m.Members {
		key := member.QuotedKey(m.Value)
		if place == len(c.usual) {
			c.usual = append(c.usual, match{})
		}
		found := &c.usual[place]
		if found.quotedKey != key {
			*found = c.find(key)
		}
		if found.field < 0 {
			continue
		}
		if to := &c.columns[found.field]; (found.exact || to.values[row] == "") && (to.inKey || !deletes) {
			to.values[row] = member.Value(m.Value)
		}
	}
	return nil
}

// find falls back on lower case, which is what SQL makes of a name without quotes.
func (c *columnReader) find(quotedKey string) match {
	name := jsonb.Unquote(quotedKey)
	field, exact := c.byName[name]
	if !exact {
		var folded bool
		if field, folded = c.byName[strings.ToLower(name)]; !folded {
			field = -1
		}
	}
	return match{quotedKey: strings.Clone(quotedKey), field: field, exact: exact}
}

// convert makes a column's vector, with NULL for each value that it refuses.
func (c *columnReader) convert(field int, refuse func(row int, err error)) {
	from, to, t := &c.columns[field], c.out.Columns[1+field], c.fields[1+field].Type
	misfit := func(row int, err error) {
		cause := sqlerr.From(err)
		refuse(row, sqlerr.New(cause.Code, `column "%s": %s`, c.fields[1+field].Name, cause.Message))
		from.values[row] = ""
	}
	if !from.literal {
		for row, err := from.reader.Read(to, from.values); err != nil; row, err = from.reader.Read(to, from.values) {
			misfit(row, err)
		}
		return
	}
	to.Reset(t, len(from.values))
	for row, text := range from.values {
		value := types.Null
		if text != "" && text != "null" {
			var err error
			if value, err = types.Parse(t, jsonb.Unquote(text), time.UTC); err != nil {
				value = types.Null
				misfit(row, err)
			}
		}
		to.Set(row, value)
	}
}
