package ingest

import (
	"slices"
	"strconv"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// A member is a field of a message, with a value in JSON that is not null.
type member struct{ name, value string }

// records are messages, as the input of a shape.
type records struct {
	seeming []format.Field
	places  map[string]int // in seeming
	cells   []cell
	ends    []int // in cells, of each message
	numbers []int
}

type cell struct {
	field int
	value string
}

// numberField holds each row's message. No field can have its name.
const numberField = "\x00"

func (r *records) add(number int, members []member) {
	for _, m := range members {
		t := seemingType(m.value)
		at, seen := r.places[m.name]
		if !seen {
			at, r.seeming = len(r.seeming), append(r.seeming, format.Field{Name: m.name, Type: t})
			r.places[m.name] = at
		}
		r.seeming[at].Type, r.cells = either(r.seeming[at].Type, t), append(r.cells, cell{at, m.value})
	}
	r.ends, r.numbers = append(r.ends, len(r.cells)), append(r.numbers, number)
}

// only returns some of the messages, whose numbers are in order.
func (r *records) only(numbers []int) *records {
	some, start := &records{places: map[string]int{}}, 0
	for i, end := range r.ends {
		if _, wanted := slices.BinarySearch(numbers, r.numbers[i]); wanted {
			var members []member
			for _, c := range r.cells[start:end] {
				members = append(members, member{r.seeming[c.field].Name, c.value})
			}
			some.add(r.numbers[i], members)
		}
		start = end
	}
	return some
}

func seemingType(value string) types.Type {
	switch jsonb.KindOf(value) {
	case jsonb.Array:
		return listType
	case jsonb.Boolean:
		return types.Of(types.Bool)
	case jsonb.Number:
		if _, err := strconv.ParseInt(value, 10, 64); err == nil {
			return types.Of(types.Int8)
		}
		return types.Of(types.Float8)
	}
	return textType
}

func either(a, b types.Type) types.Type {
	isNumber := func(t types.Type) bool { return t.ID == types.Int8 || t.ID == types.Float8 }
	switch {
	case a == b:
		return a
	case a == listType || b == listType:
		return listType
	case isNumber(a) && isNumber(b):
		return types.Of(types.Float8)
	}
	return textType
}

func (r *records) table(account *memory.Account) format.Table {
	fields := slices.Clone(r.seeming)
	for i := range fields {
		fields[i].Type = inputType(fields[i].Type)
	}
	fields = append(fields, format.Field{Name: numberField, Type: types.Of(types.Int8)})
	rows, row, start := format.NewBuilder(fields, account), make([]types.Value, len(fields)), 0
	for i, end := range r.ends {
		for field := range r.seeming {
			row[field] = types.Null
		}
		for _, c := range r.cells[start:end] {
			if row[c.field] = (types.Value{Str: c.value}); fields[c.field].Type == textType {
				row[c.field].Str = jsonb.Unquote(c.value)
			}
		}
		row[len(r.seeming)], start = types.Value{Int: int64(r.numbers[i])}, end
		if rows.Add(row...); account.Err() != nil {
			break // the caller asks too
		}
	}
	return format.InMemory("messages", fields, rows.Rows())
}
