package stream

import (
	"errors"
	"slices"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/store"
)

// A valueFailure comes of a message's data, though its code does not say so: a numeric
// NaN is not supported, and a cast to regclass may name no table.
type valueFailure struct{ error }

func (f valueFailure) Unwrap() error { return f.error }

func hasClass(err error, classes ...sqlerr.Code) bool {
	return err != nil && !errors.Is(err, store.ErrConflict) && slices.Contains(classes, sqlerr.From(err).Code[:2])
}

// blamesMessage reports whether an error comes of the data. All others, such as a full
// disk or a query that no longer fits its tables, would befall any message.
func blamesMessage(err error) bool {
	_, ofValue := errors.AsType[valueFailure](err)
	return ofValue || hasClass(err, "21", "22", "23", "54")
}

// evaluate runs the subscription's SQL on messages. An error that could be of the SQL
// itself is theirs if it runs well on none.
func (b *batch) evaluate(numbers []int, run func(messages format.Table) error) error {
	err := run(b.asTable(numbers))
	if hasClass(err, "0A", "42") && run(b.asTable(nil)) == nil {
		return valueFailure{err}
	}
	return err
}

// atCommit judges the error of a commit whose rows were all written. What is not
// supported there is a value that a live view has met.
func atCommit(err error) error {
	if hasClass(err, "0A") {
		return valueFailure{err}
	}
	return err
}
