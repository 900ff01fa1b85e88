package files

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/csv"
	"github.com/tenondb/tenon/internal/format/json"
	"github.com/tenondb/tenon/internal/format/parquet"
	"github.com/tenondb/tenon/internal/format/pgbinary"
	"github.com/tenondb/tenon/internal/remote"
	"github.com/tenondb/tenon/internal/sqlerr"
)

var formatNames = []string{"csv", "text", "binary", "json", "parquet"}

func unknownFormat(name string) error {
	if name == "binary" {
		return sqlerr.Unsupported("reading a file in binary format").WithHint("Send it with COPY FROM STDIN.")
	}
	return sqlerr.New(sqlerr.InvalidParameterValue, "COPY format %q not recognized", name).Suggest(name, formatNames)
}

// NewWriter starts to write rows to w. With no format, it is PostgreSQL's text.
func NewWriter(w io.Writer, formatName string, fields []format.Field, options []format.Option, zone *time.Location) (format.Writer, error) {
	switch formatName {
	case "", "text", "csv":
		return csv.NewWriter(w, cmp.Or(formatName, "text"), fields, options, zone)
	case "binary":
		return pgbinary.NewWriter(w, fields, options)
	case "json":
		return json.NewWriter(w, fields, options, zone)
	case "parquet":
		return parquet.NewWriter(w, fields, options)
	}
	return nil, unknownFormat(formatName)
}

// Write makes a file from what fill encodes. If anything fails, what was at the
// path stays as it was.
func Write(ctx context.Context, to format.Output, fill func(format.Writer) error) error {
	if to.Partition != nil {
		return writePartitions(ctx, to, fill)
	}
	file, name, err := create(ctx, to)
	if err != nil {
		return err
	}
	defer file.Abort()
	to.Path, to.Format = name, cmp.Or(to.Format, formatOfName(name))
	w, err := newFileWriter(file, to)
	if err != nil {
		return err
	}
	if err := fill(w); err != nil {
		return closeAfter(w.packed, err)
	}
	return w.finish()
}

// A draft is a file that appears at Commit. Abort may follow that, and then does nothing.
type draft interface {
	io.Writer
	Commit() error
	Abort()
}

// create also returns the file's name, which has no secrets.
func create(ctx context.Context, to format.Output) (draft, string, error) {
	if !remote.IsLocation(to.Path) {
		file, err := createLocal(to.Path)
		return file, to.Path, err
	}
	upload, err := remote.Create(ctx, to.Path, to.TempDir)
	if err != nil {
		return nil, "", err
	}
	return upload, upload.Name(), nil
}

// A fileWriter encodes and packs rows into a draft.
type fileWriter struct {
	format.Writer
	packed io.WriteCloser
	file   draft
}

func newFileWriter(file draft, to format.Output) (_ *fileWriter, err error) {
	w := &fileWriter{file: file}
	if w.packed, err = compressor(file, to.Path, to.Format); err != nil {
		return nil, err
	}
	if w.Writer, err = NewWriter(w.packed, to.Format, to.Fields, to.Options, to.Zone); err != nil {
		return nil, closeAfter(w.packed, err)
	}
	return w, nil
}

func (w *fileWriter) finish() error {
	if err := closeAfter(w.packed, w.Close()); err != nil {
		return err
	}
	return w.file.Commit()
}

// closeAfter closes c, and returns the earlier error if there is one.
func closeAfter(c io.Closer, err error) error { return cmp.Or(err, c.Close()) }

type plainWriter struct{ io.Writer }

func (plainWriter) Close() error { return nil }

func compressor(w io.Writer, path, formatName string) (io.WriteCloser, error) {
	switch ext := strings.ToLower(filepath.Ext(path)); {
	case ext != ".gz" && ext != ".zst":
		return plainWriter{w}, nil
	case formatName == "parquet":
		return nil, sqlerr.Unsupported("a Parquet file inside %s", ext).WithHint("Parquet compresses its own pages: use the option compression.")
	case ext == ".gz":
		return gzip.NewWriter(w), nil
	}
	return zstd.NewWriter(w)
}
