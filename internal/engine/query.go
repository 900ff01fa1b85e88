package engine

import (
	"github.com/tenondb/tenon/internal/bind"
	"github.com/tenondb/tenon/internal/exec"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

func (a *attempt) query(q *bind.Query, out Receiver) (rows int64, err error) {
	// The columns wait for the first rows, so that a query that fails early
	// leaves nothing behind.
	started := false
	send := func(b *vector.Batch) error {
		if !started {
			started = true
			a.answer()
			if err := out.Columns(q.Fields); err != nil {
				return err
			}
		}
		return out.Batch(b)
	}
	if a.guessed {
		rows, err = a.executeHeldBack(q, send)
	} else {
		rows, err = a.execute(q, exec.Emit(send))
	}
	if err == nil && !started {
		err = out.Columns(q.Fields)
	}
	return rows, err
}

// executeHeldBack sends no row until the query has ended, as until then a
// column's type may turn out wrong.
func (a *attempt) executeHeldBack(q *bind.Query, send func(*vector.Batch) error) (int64, error) {
	account := a.db.budget.Child()
	defer account.Close()
	held := a.newSpool(q.Fields, account)
	rows, err := a.execute(q, exec.Emit(held.Append))
	if err == nil {
		err = held.Finish()
	}
	if err != nil {
		return 0, err
	}
	return rows, held.Each(func(b *vector.Batch) error {
		if err := a.ctx.Err(); err != nil {
			return err
		}
		return send(b)
	})
}

// SendTexts sends a result of text columns, all of one length.
func SendTexts(out Receiver, names []string, columns ...[]string) error {
	text := types.Of(types.Text)
	if err := out.Columns(textFields(names)); err != nil {
		return err
	}
	for start := 0; start < len(columns[0]); start += vector.BatchSize {
		b := &vector.Batch{Len: min(vector.BatchSize, len(columns[0])-start)}
		for _, column := range columns {
			values := make([]types.Value, b.Len)
			for i := range values {
				values[i].Str = column[start+i]
			}
			b.Columns = append(b.Columns, vector.New(text, values...))
		}
		if err := out.Batch(b); err != nil {
			return err
		}
	}
	return nil
}

func textFields(names []string) (fields []format.Field) {
	for _, name := range names {
		fields = append(fields, format.Field{Name: name, Type: types.Of(types.Text)})
	}
	return fields
}
