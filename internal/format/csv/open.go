package csv

import (
	"context"
	"slices"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/guess"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// Open finds the columns of a request's files, whose paths are not globs.
func Open(ctx context.Context, request format.Request, sizes textio.Sizes) (format.Table, error) {
	if request.Target != nil {
		return openForCopy(ctx, request, sizes)
	}
	o, err := readOptions(request)
	if err != nil {
		return nil, err
	}
	t := newTable(sizes, request.Threads)
	for _, path := range request.Paths {
		if err := t.admit(ctx, path, o); err != nil {
			return nil, err
		}
	}
	if len(t.layouts) == 0 {
		return nil, sqlerr.New(sqlerr.BadCopyFileFormat, "%q has no rows, so its columns are not known", request.Paths[0]).
			WithHint("Give them with the option names.")
	}
	names := t.layouts[0].names
	s := &survey{table: t, options: o, names: names}
	if s.declared, err = o.declaredTypes(names); err != nil {
		return nil, err
	}
	t.nulls = slices.Repeat([]nullRule{{empty: true, unquoted: o.nulls, quoted: o.quotedNulls}}, len(names))
	o.rules.CommaSeparated = !slices.ContainsFunc(t.layouts, func(l *layout) bool { return l.delimiter != ',' })
	return t, textio.Survey(ctx, &t.Table, request.Thorough, s.look, s.begin, s.decide)
}

// admit adds a file, unless it is empty and has no names given.
func (t *table) admit(ctx context.Context, path string, o *options) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	f, err := textio.Open(ctx, path, o.storage)
	if err != nil {
		return err
	}
	head, d, err := o.sniff(f)
	if err != nil {
		return err
	}
	names, start := o.names, len(head.Text)
	if len(d.rows) == 0 && (d.err != nil || len(names) == 0) {
		return d.err
	}
	if len(d.rows) > 0 {
		if names, start, err = d.columnNames(head); err != nil {
			return err
		}
	}
	l := &layout{dialect: d.dialect, names: textio.UniqueNames(names)}
	t.add(f, head.Offset(start), l)
	return t.matchColumns(l, path)
}

// columnNames returns the names, some of which may be empty, and where the data starts.
func (d *draft) columnNames(head *textio.Chunk) (names []string, start int, err error) {
	first := d.rows[d.title]
	hasHeader, err := d.hasHeader(head)
	if names, start = make([]string, len(first.cells)), first.start; hasHeader {
		names, start = first.cells, first.end
	}
	if given := d.options.names; copy(names, given) < len(given) {
		return nil, 0, head.Errorf(first.start, sqlerr.InvalidParameterValue, "names has %d entries, but the row has %d fields", len(given), len(names))
	}
	return names, start, err
}

// matchColumns finds the first file's columns in a file, by name.
func (t *table) matchColumns(l *layout, path string) error {
	differs := func(cause, name string) error {
		return sqlerr.New(sqlerr.DatatypeMismatch, "%q differs from %q: it %s column %q", path, t.Parts[0].File.Path, cause, name)
	}
	fields := make(map[string]int, len(l.names))
	for i, name := range l.names {
		fields[name] = i
	}
	for _, name := range t.layouts[0].names {
		field, ok := fields[name]
		if !ok {
			return differs("has no", name)
		}
		l.fieldOf = append(l.fieldOf, field)
		delete(fields, name)
	}
	for _, name := range l.names {
		if _, extra := fields[name]; extra {
			return differs("also has", name)
		}
	}
	return nil
}

// A survey finds the types of a table's columns.
type survey struct {
	table    *table
	options  *options
	names    []string
	declared []types.Type
	all      findings
}

// findings are what some rows show.
type findings struct {
	rows    int64
	columns []guess.Column
	doubts  []textio.Place // where each column's Doubt stands
}

func (s *survey) newFindings() findings {
	found := findings{columns: make([]guess.Column, len(s.names)), doubts: make([]textio.Place, len(s.names))}
	for i, t := range s.declared {
		if t.IsText() {
			found.columns[i].SetText()
		}
	}
	return found
}

func (s *survey) look(c *textio.Chunk) (findings, error) {
	found := s.newFindings()
	var r records
	for r.start(s.table.layouts[c.Part], c); r.more(); found.rows += int64(r.count) {
		if err := r.next(); err != nil || r.count == 0 {
			return found, err
		}
		if c.Adrift && r.stray { // it may close a field that the sample began in
			return s.newFindings(), nil
		}
		for i := range found.columns {
			column := &found.columns[i]
			if column.IsText() {
				continue
			}
			cells, _ := r.column(i, &s.table.nulls[i])
			for row, cell := range cells {
				hadDoubt := column.Doubt != ""
				if column.Observe(&s.options.rules, cell); !hadDoubt && column.Doubt != "" {
					found.doubts[i] = c.Place(r.position(row, i))
				}
			}
		}
	}
	return found, nil
}

func (s *survey) begin() func(findings) error {
	s.all = s.newFindings()
	return func(found findings) error {
		s.all.rows += found.rows
		for i := range found.columns {
			if s.all.columns[i].Doubt == "" {
				s.all.doubts[i] = found.doubts[i]
			}
			s.all.columns[i].Merge(&found.columns[i])
		}
		return nil
	}
}

func (s *survey) decide() error {
	t, shown := s.table, guess.MarksOf(s.all.columns)
	t.readings, t.Columns = nil, nil
	for i, name := range s.names {
		reading, err := s.all.columns[i].Decide(&s.options.rules, shown, s.declared[i])
		if err != nil {
			return s.all.doubts[i].InColumn(name, err)
		}
		t.readings, t.Columns = append(t.readings, reading), append(t.Columns, format.Field{Name: name, Type: reading.Type})
	}
	if !t.Sampled {
		t.Rows = s.all.rows
	}
	return nil
}
