package tenon

import "github.com/tenondb/tenon/internal/sqlerr"

// An Error is a failure that the database reports.
type Error struct {
	// Code is the SQLSTATE that PostgreSQL gives for the same failure, such as "23505".
	Code    string
	Message string
	Detail  string
	Hint    string
	// Position is one more than the byte offset in the SQL at which the cause lies, or 0.
	Position int

	cause error
}

func (e *Error) Error() string { return e.Message + " (SQLSTATE " + e.Code + ")" }

// SQLState returns Code, under the name that other drivers' errors have too.
func (e *Error) SQLState() string { return e.Code }

// Unwrap returns the error below, such as [context.Canceled], or nil.
func (e *Error) Unwrap() error { return e.cause }

func exported(err error) error {
	if err == nil {
		return nil
	}
	e := sqlerr.From(err)
	return &Error{Code: string(e.Code), Message: e.Message, Detail: e.Detail, Hint: e.Hint, Position: e.Position, cause: e.Cause}
}
