package druid

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// A sqlError is a failure of SQL text. Its line is 0 if it has no place.
type sqlError struct {
	error
	line, column int
}

func (e *sqlError) Unwrap() error { return e.error }

// A statusError is a failure whose status no SQLSTATE implies.
type statusError struct {
	error
	status int
}

func (e *statusError) Unwrap() error { return e.error }

// WithStatus gives an error an HTTP status.
func WithStatus(status int, err error) error { return &statusError{err, status} }

// NotFound returns the error for a thing in a request's path that does not exist.
func NotFound(what, name string) error {
	return WithStatus(http.StatusNotFound, sqlerr.New(sqlerr.UndefinedObject, "%s %q does not exist", what, name))
}

// A Failure is the body of an error, in both Druid's present form and its older one.
type Failure struct {
	Status     int               `json:"-"`
	Error      string            `json:"error"`
	ErrorCode  string            `json:"errorCode"`
	Persona    string            `json:"persona"`
	Category   string            `json:"category"`
	Message    string            `json:"errorMessage"`
	ErrorClass string            `json:"errorClass,omitempty"`
	Host       string            `json:"host,omitempty"`
	Context    map[string]string `json:"context"`
}

var categories = map[int]string{
	http.StatusUnauthorized: "UNAUTHORIZED", http.StatusForbidden: "FORBIDDEN", http.StatusNotFound: "NOT_FOUND", http.StatusConflict: "CONFLICT",
	http.StatusTooManyRequests: "CAPACITY_EXCEEDED", http.StatusInternalServerError: "RUNTIME_FAILURE", http.StatusNotImplemented: "UNSUPPORTED",
}

// Describe returns a user's account of an error, without the stack of an internal one.
func Describe(err error) string {
	e := sqlerr.From(err)
	text := e.Message
	if e.Detail != "" && e.Code != sqlerr.InternalError {
		text += ". " + strings.TrimSuffix(e.Detail, ".")
	}
	if e.Hint != "" {
		text += ". " + e.Hint
	}
	return text
}

// FailureOf returns the reply to an error, from a given host.
func FailureOf(err error, host string) Failure {
	code := sqlerr.From(err).Code
	f := Failure{
		Status: http.StatusBadRequest, Error: "druidException", ErrorCode: "invalidInput", Persona: "USER", Category: "INVALID_INPUT",
		Message: Describe(err), Context: map[string]string{"sqlState": string(code)},
	}
	legacy := func(status int, name, category, class string) {
		f.Status, f.Error, f.Category, f.ErrorClass = status, name, category, "org.apache.druid.query."+class
		f.ErrorCode, f.Persona, f.Host = "legacyQueryException", "OPERATOR", host
	}
	general := func(status int) {
		if f.Status = status; categories[status] != "" {
			f.ErrorCode, f.Category = "general", categories[status]
		}
	}
	var given *statusError
	switch class := string(code[:2]); {
	case errors.As(err, &given):
		general(given.status)
	case errors.Is(err, context.DeadlineExceeded):
		legacy(http.StatusGatewayTimeout, "Query timeout", "TIMEOUT", "QueryTimeoutException")
	case code == sqlerr.QueryCanceled:
		legacy(http.StatusInternalServerError, "Query cancelled", "CANCELED", "QueryInterruptedException")
	case code == sqlerr.TooManyConnections:
		legacy(http.StatusTooManyRequests, "Query capacity exceeded", "CAPACITY_EXCEEDED", "QueryCapacityExceededException")
	case code == sqlerr.OutOfMemory:
		legacy(http.StatusBadRequest, "Resource limit exceeded", "INVALID_INPUT", "ResourceLimitExceededException")
	case code == sqlerr.InsufficientPrivilege:
		general(http.StatusForbidden)
	case code == sqlerr.SerializationFailure:
		general(http.StatusConflict)
	case class == "XX", class == "58", class == "53":
		legacy(http.StatusInternalServerError, "Unknown exception", "RUNTIME_FAILURE", "QueryException")
	}
	if inSQL := (*sqlError)(nil); errors.As(err, &inSQL) {
		if f.Context["sourceType"] = "sql"; inSQL.line > 0 {
			f.Context["line"], f.Context["column"] = strconv.Itoa(inSQL.line), strconv.Itoa(inSQL.column)
			f.Message += fmt.Sprintf(" (line [%d], column [%d])", inSQL.line, inSQL.column)
		}
	}
	return f
}
