package console

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/files"
	"github.com/tenondb/tenon/internal/format/guess"
	"github.com/tenondb/tenon/internal/parse"
	"github.com/tenondb/tenon/internal/sqlerr"
)

const previewRows = 8

// A Reading says how to read an upload.
type Reading struct {
	// Options are those of read_csv or read_json.
	Options map[string]string `json:"options"`
	// Columns are those to take; all, as they are guessed, if there are none.
	Columns []LoadedColumn `json:"columns"`
}

// A LoadedColumn is a column of a file, and what it becomes.
type LoadedColumn struct {
	Source string `json:"source"`
	Name   string `json:"name"`
	// Type is empty to keep the guess.
	Type string `json:"type"`
	Key  bool   `json:"key"`
}

// A LoadRequest asks for an upload to become a table, or to be added to one.
type LoadRequest struct {
	Reading
	Table  Name `json:"table"`
	Append bool `json:"append"`
}

// A loader runs statements in which an upload stands for every file. That needs no right
// to read the server's files, and gives no other right.
type loader struct {
	*upload
	session *engine.Session
	options []format.Option
	query   string
	// standIns holds what the query calls the columns whose names SQL would cut short.
	standIns map[string]string
}

const maxNameBytes = 63

// A renamed table has other names for some of its columns.
type renamed struct {
	format.Table
	names map[string]string
}

func (r renamed) Fields() []format.Field {
	fields := slices.Clone(r.Table.Fields())
	for i, field := range fields {
		fields[i].Name = cmp.Or(r.names[field.Name], field.Name)
	}
	return fields
}

func (t *Tab) newLoader(u *upload, r Reading) (*loader, error) {
	l := &loader{upload: u, session: t.session, standIns: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(r.Options)) {
		l.options = append(l.options, format.Option{Name: name, Values: []string{r.Options[name]}})
	}
	var outputs, declared []string
	for i, c := range r.Columns {
		source := c.Source
		if len(source) > maxNameBytes {
			source = cmp.Or(l.standIns[source], fmt.Sprintf("column with a long name %d", i+1))
			l.standIns[c.Source] = source
		}
		output := quoted(source)
		if c.Type != "" {
			chosen, err := guess.ParseType(c.Type)
			if err != nil {
				return nil, err
			}
			if u.format == "csv" { // a cast would come too late for text: 1.50 would have become 1.500
				declared = append(declared, c.Source+":"+c.Type)
			} else {
				output += "::" + chosen.String()
			}
		}
		if c.Name != source {
			output += " AS " + quoted(c.Name)
		}
		outputs = append(outputs, output)
	}
	if declared != nil {
		l.options = append(l.options, format.Option{Name: "types", Values: declared})
	}
	if outputs == nil {
		outputs = []string{"*"}
	}
	l.query = fmt.Sprintf("SELECT %s FROM read_%s('upload')", strings.Join(outputs, ", "), u.format)
	return l, nil
}

func (l *loader) run(ctx context.Context, sql string, out engine.Receiver) error {
	tree, err := parse.Statement(sql, l.session.Limits().Limits)
	if err != nil {
		return err
	}
	input := func(request format.Request) (format.Table, error) {
		// Types from all rows are the same in the preview and in the table.
		request.Paths, request.Staged, request.Options, request.Thorough = []string{l.path}, true, l.options, true
		table, err := files.Open(ctx, request)
		return renamed{table, l.standIns}, err
	}
	return l.session.RunTree(ctx, engine.Tree{Root: tree, Text: sql, Input: input}, out)
}

// Preview returns the first rows of the tab's upload, as Load would read them.
func (t *Tab) Preview(ctx context.Context, r Reading) (Grid, error) {
	out := new(gridReceiver)
	err := t.useUpload(ctx, func(ctx context.Context, u *upload) error {
		l, err := t.newLoader(u, r)
		if err != nil {
			return err
		}
		out.zone = t.session.Zone()
		return l.run(ctx, l.query+" LIMIT "+strconv.Itoa(previewRows), out)
	})
	return out.grid, err
}

// Load puts all rows of the tab's upload into a table, or none, and returns their number.
func (t *Tab) Load(ctx context.Context, request LoadRequest) (rows int64, err error) {
	if request.Table.Name == "" || len(request.Columns) == 0 || slices.ContainsFunc(request.Columns, func(c LoadedColumn) bool { return c.Name == "" }) {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "the table needs a name, and so does each of its columns")
	}
	err = t.useUpload(ctx, func(ctx context.Context, u *upload) error {
		l, err := t.newLoader(u, request.Reading)
		if err != nil {
			return err
		}
		t.session.BeginImplicit()
		for _, sql := range request.statements(l.query) {
			if err := l.run(ctx, sql, rowCounter{rows: &rows}); err != nil {
				t.session.Fail()
				return err
			}
		}
		if err := t.session.EndImplicit(); err != nil {
			return err
		}
		u.remove() // so that a repeated request adds nothing
		t.upload = nil
		return nil
	})
	return rows, err
}

func (r LoadRequest) statements(query string) []string {
	var names, key []string
	for _, c := range r.Columns {
		if names = append(names, quoted(c.Name)); c.Key {
			key = append(key, quoted(c.Name))
		}
	}
	table := quoted(r.Table.Schema) + "." + quoted(r.Table.Name)
	if r.Append {
		return []string{fmt.Sprintf("INSERT INTO %s (%s) %s", table, strings.Join(names, ", "), query)}
	}
	all := []string{fmt.Sprintf("CREATE TABLE %s AS %s", table, query)}
	if key != nil {
		all = append(all, fmt.Sprintf("ALTER TABLE %s ADD PRIMARY KEY (%s)", table, strings.Join(key, ", ")))
	}
	return all
}

// A rowCounter takes the number that ends a statement's tag, if one does.
type rowCounter struct {
	engine.Discard
	rows *int64
}

func (c rowCounter) Done(tag string) error {
	if n, err := strconv.ParseInt(tag[strings.LastIndexByte(tag, ' ')+1:], 10, 64); err == nil {
		*c.rows = n
	}
	return nil
}
