package json

import (
	"context"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/guess"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
)

// A table is a set of JSON files.
type table struct {
	textio.Table
	inArray []bool // for each part
	keys    keyIndex
	columns []column // for each key
	// foldsCase lets a key fill a column whose name has another case.
	foldsCase bool
}

// Open finds the columns of a request's files, whose paths are not globs.
func Open(ctx context.Context, request format.Request, sizes textio.Sizes) (format.Table, error) {
	var storage textio.Storage
	if err := (format.Setters{"compression": storage.SetCompression, "encoding": storage.SetEncoding}).Apply(request.Options, nil); err != nil {
		return nil, err
	}
	if request.Strict {
		return nil, sqlerr.Unsupported("union_by_name => false for JSON").WithDetail("A key that an object lacks is always NULL.")
	}
	t := &table{foldsCase: request.Target != nil}
	t.Input, t.NewDecoder = &textio.Input{Sizes: sizes, Threads: request.Threads}, t.newDecoder
	starts, err := format.EachFile(request.Files(), request.Threads, func(file format.File) (start, error) { return findStart(ctx, file, storage) })
	if err != nil {
		return nil, err
	}
	for i, s := range starts {
		s.Number = i
		t.Parts, t.inArray = append(t.Parts, s.Part), append(t.inArray, s.inArray)
	}
	if t.Columns = request.Target; t.Columns != nil {
		for _, field := range t.Columns {
			t.keys.add(field.Name)
			t.columns = append(t.columns, exactColumn(field.Type, request.Zone))
		}
		return t, nil
	}
	s := &survey{table: t, rules: guess.Rules{Zone: request.Zone, Mark: '.', ISODates: true}}
	return t, textio.Survey(ctx, &t.Table, request.Thorough, s.look, s.begin, s.decide)
}

// A start is where a file's objects begin.
type start struct {
	textio.Part
	inArray bool
}

func findStart(ctx context.Context, file format.File, storage textio.Storage) (start, error) {
	f, err := textio.Open(ctx, file, storage)
	if err != nil {
		return start{}, err
	}
	const headSize = 256
	head, err := f.Head(headSize, func(c *textio.Chunk) bool { return skipSpace(c.Text, 0) < len(c.Text) })
	if err != nil {
		return start{}, err
	}
	at := skipSpace(head.Text, 0)
	if at < len(head.Text) && head.Text[at] == '[' {
		return start{textio.Part{File: f, Start: head.Offset(at + 1), Cut: cutByDepth}, true}, nil
	}
	return start{Part: textio.Part{File: f, Start: head.Offset(at), Cut: cutStream}}, nil
}

// A survey finds a table's columns.
type survey struct {
	table *table
	rules guess.Rules
	all   findings
}

// findings are what some rows show.
type findings struct {
	rows   int64
	keys   keyIndex
	shapes []shape
}

func (f *findings) shapeOf(key string) *shape {
	i, ok := f.keys.find(key)
	if !ok {
		i, f.shapes = f.keys.add(key), append(f.shapes, shape{})
	}
	return &f.shapes[i]
}

func (s *survey) look(c *textio.Chunk) (found findings, err error) {
	var rows objects
	for rows.begin(c, s.table.inArray[c.Part]); ; found.rows++ {
		object, err := rows.next()
		// Only two objects with no comma between them are sure not to be nested.
		if object == "" && c.Adrift && (found.rows < 2 || s.table.inArray[c.Part]) {
			return findings{}, nil
		}
		if object == "" {
			return found, err
		}
		for key, value := range jsonb.Members(object) {
			found.shapeOf(key).observe(&s.rules, value)
			if err := textio.CheckWidth(c.File.Path, len(found.shapes)); err != nil {
				return found, err
			}
		}
	}
}

func (s *survey) begin() func(findings) error {
	s.all = findings{}
	return func(found findings) error {
		s.all.rows += found.rows
		for i, key := range found.keys.keys {
			s.all.shapeOf(key).merge(&found.shapes[i])
		}
		return textio.CheckWidth(s.table.Name(), len(s.all.shapes))
	}
}

func (s *survey) decide() error {
	t := s.table
	if len(s.all.shapes) == 0 {
		return sqlerr.New(sqlerr.BadCopyFileFormat, "%q has no keys, so its columns are not known", t.Name())
	}
	t.keys = s.all.keys
	for i, name := range textio.UniqueNames(t.keys.keys) {
		if err := types.CheckText(name); err != nil {
			return sqlerr.New(sqlerr.UntranslatableCharacter, "%q has the key %q, which cannot name a column", t.Name(), name)
		}
		c := s.all.shapes[i].decide(&s.rules)
		t.columns, t.Columns = append(t.columns, c), append(t.Columns, format.Field{Name: name, Type: c.sqlType()})
	}
	if !t.Sampled {
		t.Rows = s.all.rows
	}
	return nil
}
