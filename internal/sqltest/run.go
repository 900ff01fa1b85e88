// Package sqltest plays SQL case files, in the format of package slt, against the engine.
package sqltest

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/sqltest/slt"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// Query runs a script, and returns its last result as the lines of a case file.
func Query(ctx context.Context, session *engine.Session, script string) ([]string, error) {
	c := collector{session: session}
	for _, piece := range parse.Split(script) {
		if err := session.Run(ctx, piece.SQL, &c); err != nil {
			return nil, err
		}
	}
	return c.lines, nil
}

// Check runs one record, and returns an error that says how it failed, if it did.
func Check(ctx context.Context, session *engine.Session, r *slt.Record) error {
	lines, err := Query(ctx, session, r.SQL)
	return Judge(r, lines, err)
}

// Judge is Check for a record that has been run.
func Judge(r *slt.Record, lines []string, err error) error {
	if err != nil {
		got := sqlerr.From(err)
		switch {
		case r.Kind != slt.StatementError || got.Code == sqlerr.InternalError:
			return fmt.Errorf("%w %s", err, got.Detail)
		case r.Code != "" && r.Code != string(got.Code):
			return fmt.Errorf("want error %s, got %w", r.Code, err)
		}
		return nil
	}
	if r.Kind == slt.StatementError {
		return fmt.Errorf("want error %s, got %s", r.Code, excerpt(lines, 0))
	}
	if r.Arrange(lines); !r.IsQuery() || r.Matches(lines) {
		return nil
	}
	same := 0
	for same < min(len(lines), len(r.Want)) && lines[same] == r.Want[same] {
		same++
	}
	return fmt.Errorf("want %s\ngot  %s", excerpt(r.Want, same), excerpt(lines, same))
}

// excerpt shows a few lines, around the first that differs.
func excerpt(lines []string, differs int) string {
	const shown = 8
	start := max(0, differs-shown/2)
	part := strings.Join(lines[start:min(start+shown, len(lines))], " | ")
	return fmt.Sprintf("%d lines, from line %d: %s", len(lines), start+1, strings.ReplaceAll(part, "\t", ","))
}

// A collector is an engine.Receiver that keeps the last result.
type collector struct {
	session *engine.Session
	fields  []format.Field
	lines   []string
}

func (c *collector) Columns(fields []format.Field) error {
	c.fields, c.lines = fields, nil
	return nil
}

func (c *collector) Batch(b *vector.Batch) error {
	cells := make([]string, len(c.fields))
	var text []byte
	for row := range b.Len {
		for i, field := range c.fields {
			cells[i] = slt.Null
			if value := b.Columns[i].Value(row); !value.Null {
				text = types.AppendText(text[:0], field.Type, value, c.session.Zone())
				cells[i] = slt.Cell(string(text))
			}
		}
		c.lines = append(c.lines, strings.Join(cells, "\t"))
	}
	return nil
}

func (*collector) CopyOut() io.Writer { return io.Discard }

func (*collector) Done(string) error { return nil }
