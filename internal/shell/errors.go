package shell

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A statementError is an error with the statement that it points into.
type statementError struct {
	error
	piece parse.Piece
	file  string
}

func (e *statementError) Unwrap() error { return e.error }

func ioError(action string, cause error) error {
	err := sqlerr.New(sqlerr.IOError, "could not %s: %v", action, cause)
	err.Cause = cause
	return err
}

// Report returns the lines that tell a person of an error.
func Report(failure error) string {
	err := sqlerr.From(failure)
	var b strings.Builder
	line := func(label, text string) {
		if text != "" {
			b.WriteString(label + ": " + printableLines(text) + "\n")
		}
	}
	line("ERROR "+string(err.Code), err.Message)
	var in *statementError
	if errors.As(failure, &in) && err.Position > 0 {
		b.WriteString(pointAt(in.piece, min(err.Position-1, len(in.piece.SQL))))
	}
	line("DETAIL", err.Detail)
	line("HINT", err.Hint)
	if in != nil && in.file != "" {
		line("CONTEXT", fmt.Sprintf("the statement at %s:%d", in.file, in.piece.Line))
	}
	return b.String()
}

// pointAt shows the line that holds an offset, with a caret below it. Lines count
// from the top of the script.
func pointAt(piece parse.Piece, offset int) string {
	const reach = 60 // characters shown on either side
	before, after := piece.SQL[:offset], piece.SQL[offset:]
	label := fmt.Sprintf("LINE %d: ", piece.Line+strings.Count(before, "\n"))
	before = before[strings.LastIndexAny(before, "\r\n")+1:]
	if end := strings.IndexAny(after, "\r\n"); end >= 0 {
		after = after[:end]
	}
	if runes := []rune(before); len(runes) > reach {
		before = "..." + string(runes[len(runes)-reach:])
	}
	if runes := []rune(after); len(runes) > reach {
		after = string(runes[:reach]) + "..."
	}
	clean := func(s string) string { return printable(strings.ReplaceAll(s, "\t", " ")) }
	before = label + clean(before)
	return before + clean(after) + "\n" + strings.Repeat(" ", uniseg.StringWidth(before)) + "^\n"
}

func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = printable(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.Join(lines, "\n")
}
