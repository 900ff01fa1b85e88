// Package slt owns the format of SQL case files.
//
// Records are separated by blank lines, and # starts a comment before one:
//
//	statement ok
//	CREATE TABLE t (a int, b text)
//
//	statement error 22012
//	SELECT 1 / 0
//
//	query rowsort
//	SELECT a, b FROM t
//	----
//	1	one
//	2	NULL
//
// A result has a line for each row, with tabs between the values. The lines of
// "query rowsort" are sorted, and those of "query nosort" are not. A long result
// may be given as "N rows hashing to H", where H is the MD5 of its lines.
package slt

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is what a record expects. Its value is the record's first words.
type Kind string

// The kinds of record.
const (
	StatementOK    Kind = "statement ok"
	StatementError Kind = "statement error"
	SortedQuery    Kind = "query rowsort"
	OrderedQuery   Kind = "query nosort"
)

const resultMark = "----"

// A Record is one statement and what it should do.
type Record struct {
	Comments []string // the lines before it, blank ones too
	Line     int
	Kind     Kind
	SQL      string
	Code     string   // of a StatementError; empty if any will do
	Want     []string // of a query
}

// IsQuery reports whether the record has a result.
func (r *Record) IsQuery() bool { return r.Kind == SortedQuery || r.Kind == OrderedQuery }

// Parse reads a case file. Comments after its last record are dropped.
func Parse(text string) ([]Record, error) {
	lines := strings.Split(text, "\n")
	var records []Record
	var comments []string
	for i := 0; i < len(lines); i++ {
		if lines[i] == "" || lines[i][0] == '#' {
			comments = append(comments, lines[i])
			continue
		}
		n := slices.Index(lines[i:], "")
		if n < 0 {
			n = len(lines) - i
		}
		r, err := parseRecord(lines[i : i+n])
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		r.Comments, r.Line, comments = comments, i+1, nil
		records = append(records, r)
		i += n
	}
	return records, nil
}

func parseRecord(lines []string) (Record, error) {
	r, body := Record{Kind: Kind(lines[0])}, lines[1:]
	if code, ok := strings.CutPrefix(lines[0], string(StatementError)+" "); ok {
		r.Kind, r.Code = StatementError, code
	}
	if !r.IsQuery() && r.Kind != StatementOK && r.Kind != StatementError {
		return r, fmt.Errorf("%q starts no record", lines[0])
	}
	if mark := slices.Index(body, resultMark); mark >= 0 && r.IsQuery() {
		body, r.Want = body[:mark], body[mark+1:]
	}
	if len(body) == 0 {
		return r, fmt.Errorf("%q has no SQL", lines[0])
	}
	r.SQL = strings.Join(body, "\n")
	return r, nil
}

// Format writes records as a case file.
func Format(records []Record) string {
	var blocks []string
	for _, r := range records {
		header := string(r.Kind)
		if r.Code != "" {
			header += " " + r.Code
		}
		lines := slices.Concat(r.Comments, []string{header, r.SQL})
		if r.IsQuery() {
			lines = append(append(lines, resultMark), r.Want...)
		}
		blocks = append(blocks, strings.Join(lines, "\n")+"\n")
	}
	return strings.Join(blocks, "\n")
}
