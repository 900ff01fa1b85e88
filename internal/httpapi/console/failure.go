package console

import (
	"log/slog"
	"unicode/utf16"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// A Failure is an error as the page shows it.
type Failure struct {
	Code    sqlerr.Code `json:"code"`
	Message string      `json:"message"`
	Detail  string      `json:"detail,omitempty"`
	Hint    string      `json:"hint,omitempty"`
	// Position is an offset in the text that was sent, in UTF-16 units as the browser counts.
	Position *int `json:"position,omitempty"`
}

// FailureOf describes an error. The stack of an internal one goes only to the log.
func FailureOf(err error, log *slog.Logger) *Failure {
	e := sqlerr.From(err)
	f := &Failure{Code: e.Code, Message: e.Message, Detail: e.Detail, Hint: e.Hint}
	if e.Code == sqlerr.InternalError && e.Detail != "" {
		log.Error("internal error", "error", e.Message, "stack", e.Detail)
		f.Detail = ""
	}
	return f
}

// failureIn is FailureOf for the statement that starts at a byte of a script.
func (t *Tab) failureIn(script string, start int, err error) *Failure {
	f := FailureOf(err, t.tabs.log)
	if position := sqlerr.From(err).Position; position > 0 {
		f.Position = new(unitsIn(script[:min(start+position-1, len(script))]))
	}
	return f
}

// unitsIn returns the length of a text in UTF-16.
func unitsIn(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}
