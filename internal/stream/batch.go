package stream

import (
	"slices"

	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/stream/decode"
	"github.com/tenondb/tenon/internal/vector"
)

// A batch is one attempt to write messages, each of which is known by its number. What
// depends on the tables is kept here, so that the next attempt starts afresh.
type batch struct {
	*writer
	in       *engine.Ingestion
	messages []message
	deletes  []bool
	causes   []error // workers reject different messages at once
}

func newBatch(w *writer, in *engine.Ingestion, messages []message) *batch {
	return &batch{writer: w, in: in, messages: messages, deletes: make([]bool, len(messages)), causes: make([]error, len(messages))}
}

// cause returns why a message is rejected, or nil.
func (b *batch) cause(number int) error {
	if b.causes[number] != nil {
		return b.causes[number]
	}
	return b.messages[number].cause
}

// reject keeps the first cause that it is given.
func (b *batch) reject(number int, cause error) {
	if b.causes[number] == nil {
		b.causes[number] = cause
	}
}

// writeOrReject writes a range of the messages, and halves it until each that fails is alone.
func (b *batch) writeOrReject(start, end int) error {
	err := b.in.Try(func() error { return b.write(start, end) })
	if !blamesMessage(err) {
		return err
	}
	if end-start == 1 {
		b.reject(start, err)
		return nil
	}
	middle := (start + end) / 2
	if err := b.writeOrReject(start, middle); err != nil {
		return err
	}
	return b.writeOrReject(middle, end)
}

func (b *batch) write(start, end int) error {
	numbers := make([]int, 0, end-start)
	for number := start; number < end; number++ {
		if action := b.messages[number].Action; action != decode.Ignore && b.cause(number) == nil {
			numbers, b.deletes[number] = append(numbers, number), action != decode.Write
		}
	}
	if len(numbers) == 0 {
		return nil
	}
	if b.feeder != nil {
		return b.feed(numbers)
	}
	if b.rules.DeleteWhen != nil {
		err := b.evaluate(numbers, func(messages format.Table) error {
			return b.in.Matching(b.rules.DeleteWhen, messages, func(number int64) { b.deletes[number] = true })
		})
		if err != nil {
			return err
		}
	}
	if b.subscription.TableField == "" {
		return b.writeTable(b.subscription.Table, numbers)
	}
	for _, group := range b.byTable(numbers) {
		if err := b.writeTable(b.messages[group[0]].Table, group); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) byTable(numbers []int) (groups [][]int) {
	places := map[string]int{}
	for _, number := range numbers {
		place, seen := places[b.messages[number].Table]
		if !seen {
			place, groups = len(groups), append(groups, nil)
			places[b.messages[number].Table] = place
		}
		groups[place] = append(groups[place], number)
	}
	return groups
}

func (b *batch) writeTable(table string, numbers []int) error {
	name := catalog.Name{Schema: b.subscription.Schema, Name: table}
	if _, err := b.in.Table(name); err != nil {
		if b.subscription.TableField == "" {
			return err
		}
		for _, number := range numbers {
			b.reject(number, err)
		}
		return nil
	}
	for {
		clearing := slices.IndexFunc(numbers, func(number int) bool { return b.messages[number].Action == decode.Clear })
		if clearing < 0 {
			return b.merge(name, numbers)
		}
		if err := b.merge(name, numbers[:clearing]); err != nil {
			return err
		}
		if err := b.in.Clear(name); err != nil {
			return err
		}
		numbers = numbers[clearing+1:]
	}
}

func (b *batch) merge(name catalog.Name, numbers []int) error {
	if len(numbers) == 0 {
		return nil
	}
	shape := b.shapeByName
	if b.rules.Query != nil {
		shape = b.shapeByQuery
	}
	table, rows, err := shape(name, numbers)
	if err != nil {
		return err
	}
	return b.in.Merge(table, rows, func(number int64) bool { return b.deletes[number] })
}

// shapeByName fills each column from the field of its name.
func (b *batch) shapeByName(name catalog.Name, numbers []int) (*catalog.Table, *vector.Rows, error) {
	relation, err := b.in.Table(name)
	if err != nil {
		return nil, nil, err
	}
	readers := b.readers[name.Name]
	if readers == nil || readers.relation != relation {
		readers = newReaders(relation, b.subscription.Format == catalog.CSVMessages)
		b.readers[relation.Name.Name] = readers
	}
	rows := &fieldTable{messageTable: messageTable{b.messages, numbers}, batch: b, readers: readers}
	defer rows.release()
	adds := slices.ContainsFunc(numbers, func(number int) bool { return !b.deletes[number] })
	return b.in.Shape(bind.Feed{Table: name, Rows: rows, OnlyKeys: !adds})
}

// shapeByQuery leaves tombstones out of the query, which could make nothing of them.
func (b *batch) shapeByQuery(name catalog.Name, numbers []int) (*catalog.Table, *vector.Rows, error) {
	var tombstones, others []int
	for _, number := range numbers {
		if b.messages[number].Action == decode.Tombstone {
			tombstones = append(tombstones, number)
		} else {
			others = append(others, number)
		}
	}
	if others == nil {
		return b.shapeByName(name, tombstones)
	}
	var table *catalog.Table
	var rows *vector.Rows
	err := b.evaluate(others, func(messages format.Table) (err error) {
		table, rows, err = b.in.Shape(bind.Feed{Table: name, Rows: messages, Query: b.rules.Query})
		return err
	})
	if err != nil || tombstones == nil {
		return table, rows, err
	}
	after, keys, err := b.shapeByName(name, tombstones)
	if err != nil {
		return nil, nil, err
	}
	if after.ID != table.ID { // the keys have widened a numeric, so the rows no longer fit
		return b.shapeByQuery(name, numbers)
	}
	return table, rows, keys.Each(func(some *vector.Batch) error {
		rows.Append(some)
		return nil
	})
}

// rowOfKey returns the row that a tombstone's key stands for.
func rowOfKey(t *catalog.Table, key string) (row decode.Message, _ error) {
	switch primary := t.PrimaryKey(); {
	case primary == nil:
		return row, sqlerr.New(sqlerr.DataException, `a tombstone cannot delete from table "%s": it has no primary key`, t.Name)
	case decode.IsObject(key):
		row.SetRow(key)
	case len(primary.Fields) == 1 && key != "":
		row.SetRow(string(append(appendTextMember([]byte("{"), t.Columns[primary.Fields[0]].Name, key), '}')))
	default:
		return row, sqlerr.New(sqlerr.DataException, `the key of a tombstone must hold the primary key of table "%s"`, t.Name)
	}
	return row, nil
}
