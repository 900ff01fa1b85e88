package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/csv"
	"github.com/tenondb/tenon/internal/format/json"
	"github.com/tenondb/tenon/internal/format/parquet"
	"github.com/tenondb/tenon/internal/format/pgbinary"
	"github.com/tenondb/tenon/internal/format/textio"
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
// path stays as it was. With no format, the name of the file tells it.
func Write(path, formatName string, fields []format.Field, options []format.Option, zone *time.Location, fill func(format.Writer) error) error {
	if formatName == "" {
		formatName = formatOfName(path)
	}
	err := replace(path, func(file io.Writer) error {
		packed, err := compressor(file, path, formatName)
		if err != nil {
			return err
		}
		w, err := NewWriter(packed, formatName, fields, options, zone)
		if err == nil {
			err = fill(w)
		}
		if err == nil {
			err = w.Close()
		}
		return closeAfter(packed, err)
	})
	var known *sqlerr.Error
	var pathErr *fs.PathError
	var linkErr *os.LinkError
	if !errors.As(err, &known) && (errors.As(err, &pathErr) || errors.As(err, &linkErr)) {
		return textio.FileError("write", path, err)
	}
	return err
}

// closeAfter closes c, and returns the earlier error if there is one.
func closeAfter(c io.Closer, err error) error {
	if closeErr := c.Close(); err == nil {
		return closeErr
	}
	return err
}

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

// replace writes beside path and renames. A pipe or device is written in place.
func replace(path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	exists := err == nil
	if exists && old.IsDir() {
		return &fs.PathError{Op: "open", Path: path, Err: syscall.EISDIR}
	}
	if exists {
		// A file that may not be written may not be replaced either.
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		if !old.Mode().IsRegular() || path == "/dev/stdout" || path == "/dev/stderr" {
			return closeAfter(f, write(f))
		}
		if err := f.Close(); err != nil {
			return err
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	temp, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".tenon-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name()) //nolint:errcheck // gone already if all went well
	if exists {
		err = temp.Chmod(old.Mode().Perm())
	}
	if err == nil {
		err = write(temp)
	}
	if err := closeAfter(temp, err); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
