package files

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/lists"
	"github.com/tenondb/tenon/internal/remote"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

type folder interface {
	IsEmpty() (bool, error)
	Path(name string) string
	create(name string) (draft, error)
	Remove(name string) error
}

type remoteFolder struct{ *remote.Folder }

func (f remoteFolder) create(name string) (draft, error) { return f.Create(name) }

func openFolder(ctx context.Context, to format.Output) (folder, error) {
	if !remote.IsLocation(to.Path) {
		return localFolder(to.Path), nil
	}
	f, err := remote.OpenFolder(ctx, to.Path, to.TempDir)
	return remoteFolder{f}, err
}

// A partitionWriter is a format.Writer that fills one file at a time, as its rows are sorted.
type partitionWriter struct {
	folder folder
	keys   []int
	fields []format.Field
	each   format.Output // of a file, which lacks the keys
	stem   string        // unlike that of any other statement's files
	begun  []string

	current string // the folder of file
	file    *fileWriter
	encoder format.Encoder
	run     *vector.Batch
}

// writePartitions removes the files that it has made, if anything fails.
func writePartitions(ctx context.Context, to format.Output, fill func(format.Writer) error) error {
	w, err := newPartitionWriter(ctx, to)
	if err != nil {
		return err
	}
	if err = fill(w); err == nil {
		err = w.Close()
	}
	if err == nil {
		return nil
	}
	if w.file != nil {
		w.file.file.Abort()
	}
	for _, name := range slices.Backward(w.begun) {
		if failure := w.folder.Remove(name); failure != nil && sqlerr.From(failure).Code != sqlerr.UndefinedFile {
			left := *sqlerr.From(err)
			left.Cause = nil // it must not be tried again
			return left.WithDetail("Files whose names begin with %s may be left in %q.", w.stem, w.folder.Path(""))
		}
	}
	return err
}

func newPartitionWriter(ctx context.Context, to format.Output) (_ *partitionWriter, err error) {
	if !slices.Contains([]string{"csv", "json", "parquet"}, to.Format) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "partition_by needs FORMAT csv, 'json' or parquet")
	}
	w := &partitionWriter{keys: to.Partition, fields: to.Fields, each: to, stem: "part-" + strings.ToLower(rand.Text()[:16])}
	w.each.Fields = nil
	for i, field := range to.Fields {
		if !slices.Contains(w.keys, i) {
			w.each.Fields = append(w.each.Fields, field)
		}
	}
	w.run = vector.NewBatch(len(w.each.Fields))
	var appends bool
	var own []format.Option
	own, w.each.Options = lists.Partition(to.Options, func(o format.Option) bool { return o.Name == "append" })
	if err := (format.Setters{"append": format.SetBool(&appends)}).Apply(own, nil); err != nil {
		return nil, err
	}
	// The options must be sound even if no row comes.
	if _, err := NewWriter(io.Discard, to.Format, w.each.Fields, w.each.Options, to.Zone); err != nil {
		return nil, err
	}
	if w.folder, err = openFolder(ctx, to); err != nil || appends {
		return w, err
	}
	empty, err := w.folder.IsEmpty()
	if err == nil && !empty {
		err = sqlerr.New(sqlerr.DuplicateFile, "the folder %q is not empty", w.folder.Path("")).WithHint("To add files to it, give the option APPEND.")
	}
	return w, err
}

func (w *partitionWriter) NewEncoder() format.Encoder { return &waitingEncoder{writer: w} }

// A waitingEncoder does all at Flush, as only then is a batch's file known.
type waitingEncoder struct {
	writer *partitionWriter
	batch  *vector.Batch
}

func (e *waitingEncoder) Encode(b *vector.Batch) (full bool, err error) {
	e.batch = b
	return true, nil
}

func (e *waitingEncoder) Flush() (err error) {
	b := e.batch
	e.batch = nil
	for start, end := 0, 1; b != nil && start < b.Len && err == nil; end++ {
		differs := func(key int) bool {
			before, next := b.Columns[key].Value(start), b.Columns[key].Value(end)
			return before.Null != next.Null || !next.Null && types.Compare(e.writer.fields[key].Type, before, next) != 0
		}
		if end == b.Len || slices.ContainsFunc(e.writer.keys, differs) {
			start, err = end, e.writer.write(b, start, end)
		}
	}
	return err
}

// write takes rows that agree in the keys.
func (w *partitionWriter) write(b *vector.Batch, start, end int) error {
	var folder string
	for _, key := range w.keys {
		folder += folderOf(w.fields[key], b.Columns[key].Value(start)) + "/"
	}
	if folder != w.current {
		if err := w.begin(folder); err != nil {
			return err
		}
	}
	columns := w.run.Columns
	for i, column := range b.Columns {
		if !slices.Contains(w.keys, i) {
			columns[0].SetSpan(column.Type(), column, start, end-start)
			columns = columns[1:]
		}
	}
	w.run.Len = end - start
	if full, err := w.encoder.Encode(w.run); err != nil || !full {
		return err
	}
	return w.encoder.Flush()
}

func (w *partitionWriter) begin(folder string) error {
	if err := w.Close(); err != nil {
		return err
	}
	w.each.Path = fmt.Sprintf("%s%s-%d.%s", folder, w.stem, len(w.begun), w.each.Format)
	file, err := w.folder.create(w.each.Path)
	if err != nil {
		return err
	}
	w.current, w.begun = folder, append(w.begun, w.each.Path)
	if w.file, err = newFileWriter(file, w.each); err != nil {
		file.Abort()
		return err
	}
	w.encoder = w.file.NewEncoder()
	return nil
}

// Close finishes the current file.
func (w *partitionWriter) Close() error {
	if w.file == nil {
		return nil
	}
	if err := w.encoder.Flush(); err != nil {
		return err
	}
	return w.file.finish()
}
