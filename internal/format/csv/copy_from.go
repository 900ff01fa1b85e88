package csv

import (
	"bytes"
	"context"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/guess"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// openForCopy reads as PostgreSQL's COPY FROM does, and guesses nothing.
func openForCopy(ctx context.Context, request format.Request, sizes textio.Sizes) (format.Table, error) {
	o, err := readCopyOptions(request.Format, copyFrom, request.Target, request.Options)
	if err != nil {
		return nil, err
	}
	t := newTable(sizes, request.Threads)
	t.Columns = request.Target
	var fieldOf []int
	for i, field := range request.Target {
		fieldOf, t.nulls = append(fieldOf, i), append(t.nulls, o.nullRule(i))
		t.readings = append(t.readings, guess.Exact(field.Type, request.Zone))
	}
	files, err := openFiles(ctx, request, o.storage)
	if err != nil {
		return nil, err
	}
	for number, f := range files {
		l := &layout{dialect: o.dialect, names: o.names, fieldOf: fieldOf}
		offset, err := o.readFirstLine(f, l)
		if err != nil {
			return nil, err
		}
		t.add(number, start{f, offset, l})
	}
	return t, nil
}

func openFiles(ctx context.Context, request format.Request, storage textio.Storage) ([]*textio.File, error) {
	if len(request.Paths) == 0 {
		f, err := textio.InMemory(format.Stdin, withoutEndMarker(request.Data), storage)
		return []*textio.File{f}, err
	}
	return format.EachFile(request.Files(), request.Threads, func(file format.File) (*textio.File, error) { return textio.Open(ctx, file, storage) })
}

// withoutEndMarker drops the last line that psql before version 18 sends, in CSV too.
func withoutEndMarker(data []byte) []byte {
	rest, marked := bytes.CutSuffix(bytes.TrimSuffix(bytes.TrimSuffix(data, []byte("\n")), []byte("\r")), []byte(endMarker))
	if marked && (len(rest) == 0 || rest[len(rest)-1] == '\n') {
		return rest
	}
	return data
}

func (o *copyOptions) nullRule(column int) (rule nullRule) {
	if o.forceNull[column] {
		rule.quoted = []string{o.null}
	}
	if rule.empty = o.null == "" && !o.forceNotNull[column]; o.null != "" && !o.forceNotNull[column] {
		rule.unquoted = []string{o.null}
	}
	return rule
}

// readFirstLine sets the layout's line end, and returns where the data starts.
func (o *copyOptions) readFirstLine(f *textio.File, l *layout) (start int64, err error) {
	head, err := f.Head(headSize, func(c *textio.Chunk) bool { return o.cut(c.Text) > 0 })
	if err != nil {
		return 0, err
	}
	var r records
	r.start(l, head)
	bounds, err := r.record(nil)
	if err != nil {
		return 0, err
	}
	if l.lineEnd = head.Text[bounds[len(bounds)-1]:r.at]; !o.header {
		return head.Offset(0), nil
	}
	if o.matchHeader {
		err = o.match(&r, bounds)
	}
	return head.Offset(r.at), err
}

func (o *copyOptions) match(r *records, bounds []int32) error {
	if found := len(bounds) - 1; found != len(o.names) {
		return r.chunk.Errorf(0, sqlerr.BadCopyFileFormat, "wrong number of fields in header line: got %d, expected %d", found, len(o.names))
	}
	for i, want := range o.names {
		if name, _ := r.cell(r.text[bounds[i]+1:bounds[i+1]], &nullRule{}); name != want {
			return r.chunk.Errorf(0, sqlerr.BadCopyFileFormat, "column name mismatch in header line field %d: got %q, expected %q", i+1, name, want)
		}
	}
	return nil
}
