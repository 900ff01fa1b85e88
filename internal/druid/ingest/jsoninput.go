package ingest

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/json"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/types/jsonb"
	"github.com/tenondb/tenon/internal/vector"
)

// jsonFiles are JSON files whose fields are known.
type jsonFiles struct {
	request format.Request
	seeming []format.Field
}

func surveyJSON(ctx context.Context, request format.Request) (jsonFiles, error) {
	surveyed, err := json.Open(ctx, request, textio.UsualSizes)
	if err != nil {
		return jsonFiles{}, err
	}
	return jsonFiles{request, slices.Clone(surveyed.Fields())}, nil
}

func (f jsonFiles) open(ctx context.Context, as func(seeming types.Type) types.Type) (format.Table, error) {
	for _, field := range f.seeming {
		f.request.Target = append(f.request.Target, format.Field{Name: field.Name, Type: as(field.Type)})
	}
	return json.Open(ctx, f.request, textio.UsualSizes)
}

// scan gives the JSON of some fields.
func (f jsonFiles) scan(ctx context.Context, fields []int, use func(*vector.Batch)) (err error) {
	rows, err := f.open(ctx, func(types.Type) types.Type { return types.Of(types.JSON) })
	if err != nil {
		return err
	}
	scan, err := rows.Scan(ctx, format.ScanOptions{Fields: fields})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, scan.Close()) }()
	for reader := scan.NewReader(); ctx.Err() == nil; {
		if morsel, err := reader.Claim(); morsel < 0 || err != nil {
			return err
		}
		b, err := reader.Next()
		for ; b != nil && err == nil; b, err = reader.Next() {
			use(b)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// findLists has each field seem an array that is one in any row. The survey says so only if it is in all.
func (f jsonFiles) findLists(ctx context.Context) error {
	var mixed []int
	for i, field := range f.seeming {
		if field.Type.ID == types.JSONB {
			mixed = append(mixed, i)
		}
	}
	if mixed == nil {
		return nil
	}
	return f.scan(ctx, mixed, func(b *vector.Batch) {
		for i, c := range b.Columns {
			for row := range b.Len {
				if v := c.Value(row); !v.Null && jsonb.KindOf(v.Str) == jsonb.Array {
					f.seeming[mixed[i]].Type = listType
				}
			}
		}
	})
}

// flattened writes the rows' flat fields to a new file, and returns that.
func (f jsonFiles) flattened(ctx context.Context, by *flattener, named map[string]bool, stage *spill.Stage) (jsonFiles, error) {
	path, err := stage.Write("flat", func(file io.Writer) error { return f.flatten(ctx, by, named, file) })
	if err != nil {
		return f, err
	}
	f.request.Paths, f.request.Found = []string{path}, nil
	return surveyJSON(ctx, f.request)
}

func (f jsonFiles) flatten(ctx context.Context, by *flattener, named map[string]bool, file io.Writer) error {
	all := make([]int, len(f.seeming))
	for i := range all {
		all[i] = i
	}
	out, object, flat := bufio.NewWriter(file), []byte(nil), []byte(nil)
	err := f.scan(ctx, all, func(b *vector.Batch) {
		for row := range b.Len {
			object, flat = append(object[:0], '{'), append(flat[:0], '{')
			for i, c := range b.Columns {
				if v := c.Value(row); !v.Null {
					object = appendMember(object, f.seeming[i].Name, v.Str)
				}
			}
			object = closeObject(object)
			by.each(memory.String(object), named, func(name, value string) { flat = appendMember(flat, name, value) })
			_, _ = out.Write(append(closeObject(flat), '\n')) // Flush tells
		}
	})
	return errors.Join(err, out.Flush())
}

func appendMember(object []byte, name, value string) []byte {
	return append(append(append(jsonb.AppendQuoted(object, name), ':'), value...), ',')
}

func closeObject(object []byte) []byte { return append(bytes.TrimSuffix(object, []byte(",")), '}') }
