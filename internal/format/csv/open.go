package csv

import (
	"cmp"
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
	starts, err := format.EachFile(request.Files(), request.Threads, func(file format.File) (start, error) { return o.findStart(ctx, file) })
	if err != nil {
		return nil, err
	}
	names, err := t.combine(starts, request.Strict)
	if err != nil {
		return nil, err
	}
	if len(t.layouts) == 0 {
		return nil, sqlerr.New(sqlerr.BadCopyFileFormat, "%q has no rows, so its columns are not known", request.Files()[0].Path).
			WithHint("Give them with the option names.")
	}
	s := &survey{table: t, options: o, names: names}
	if s.declared, err = o.declaredTypes(names); err != nil {
		return nil, err
	}
	t.nulls = slices.Repeat([]nullRule{{empty: true, unquoted: o.nulls, quoted: o.quotedNulls}}, len(names))
	o.rules.CommaSeparated = !slices.ContainsFunc(t.layouts, func(l *layout) bool { return l.delimiter != ',' })
	return t, textio.Survey(ctx, &t.Table, request.Thorough, s.look, s.begin, s.decide)
}

// A start is where a file's rows begin. It has no layout if the file is empty and has no names given.
type start struct {
	file   *textio.File
	offset int64
	layout *layout
}

func (o *options) findStart(ctx context.Context, file format.File) (start, error) {
	if err := ctx.Err(); err != nil {
		return start{}, err
	}
	f, err := textio.Open(ctx, file, o.storage)
	if err != nil {
		return start{}, err
	}
	head, d, err := o.sniff(f)
	if err != nil {
		return start{}, err
	}
	names, at := o.names, len(head.Text)
	if len(d.rows) == 0 && (d.err != nil || len(names) == 0) {
		return start{}, d.err
	}
	if len(d.rows) > 0 {
		if names, at, err = d.columnNames(head); err != nil {
			return start{}, err
		}
	}
	return start{f, head.Offset(at), &layout{dialect: d.dialect, names: textio.UniqueNames(names)}}, nil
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

// combine adds the files, and returns the names of all their columns.
func (t *table) combine(starts []start, strict bool) ([]string, error) {
	union := format.Union{Strict: strict}
	for number, s := range starts {
		if s.layout == nil {
			continue
		}
		positions, err := union.Add(s.file.Path, s.layout.names)
		if err = cmp.Or(err, textio.CheckWidth(s.file.Path, len(union.Names))); err != nil {
			return nil, err
		}
		s.layout.fieldOf = slices.Repeat([]int{absent}, len(union.Names))
		for field, column := range positions {
			s.layout.fieldOf[column] = field
		}
		t.add(number, s)
	}
	return union.Names, nil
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
			if column.IsText() || r.layout.lacks(i) {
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
