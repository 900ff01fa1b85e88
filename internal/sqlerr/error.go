// Package sqlerr owns the error that users see: a SQLSTATE, a cause, a place
// and a way out.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
)

// An Error is a failure with a SQLSTATE.
type Error struct {
	Code    Code
	Message string
	Detail  string
	Hint    string
	// Position is one more than the byte offset in the statement; 0 is nowhere.
	Position int
	// Cause is the lower error that this one reports, if any.
	Cause error
}

// New makes an error with no place.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unsupported refuses a feature by name.
func Unsupported(format string, args ...any) *Error {
	return New(FeatureNotSupported, "%s is not supported", fmt.Sprintf(format, args...))
}

func (e *Error) Error() string { return e.Message + " (SQLSTATE " + string(e.Code) + ")" }

// LogValue adds the stack of a panic, which Error leaves out.
func (e *Error) LogValue() slog.Value {
	if e.Code == InternalError && e.Detail != "" {
		return slog.StringValue(e.Error() + "\n" + e.Detail)
	}
	return slog.StringValue(e.Error())
}

func (e *Error) Unwrap() error { return e.Cause }

// At places the error at a byte offset, unless it has a place already or the
// offset is negative.
func (e *Error) At(offset int) *Error {
	if e.Position == 0 && offset >= 0 {
		e.Position = offset + 1
	}
	return e
}

// WithHint adds a way out.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// WithDetail adds a second line about the cause.
func (e *Error) WithDetail(format string, args ...any) *Error {
	e.Detail = fmt.Sprintf(format, args...)
	return e
}

// From gives any non-nil error a SQLSTATE.
func From(err error) *Error {
	var known *Error
	switch {
	case errors.As(err, &known):
		return known
	case errors.Is(err, context.Canceled):
		return &Error{Code: QueryCanceled, Message: "canceling statement due to user request", Cause: err}
	case errors.Is(err, context.DeadlineExceeded):
		return &Error{Code: QueryCanceled, Message: "canceling statement due to statement timeout", Cause: err}
	}
	return &Error{Code: InternalError, Message: err.Error(), Cause: err}
}
