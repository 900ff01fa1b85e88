// Package parquet reads and writes Parquet files. The Thrift structures and the
// encodings come from parquet-go; this package turns pages straight into vectors,
// so that a dictionary stays one.
package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// Magic starts and ends every Parquet file.
const Magic = "PAR1"

// A file is what the footer says.
type file struct {
	format.File
	size   int64
	groups []rowGroup
	fields []*node // once in a table, in its order; nil for a column that only other files have
}

// These are the parts of the footer that are read. The library's own structures
// refuse valid files, such as one whose metadata has a key without a value.
type (
	fileMetaData struct {
		Schema    []meta.SchemaElement `thrift:"2,required"`
		RowGroups []rowGroup           `thrift:"4,required"`
	}
	rowGroup struct {
		Columns []columnChunk `thrift:"1,required"`
		NumRows int64         `thrift:"3,required"`
	}
	columnChunk struct {
		FilePath string         `thrift:"1,optional"`
		MetaData columnMetaData `thrift:"3,required"`
	}
	columnMetaData struct {
		Codec                meta.CompressionCodec `thrift:"4,required"`
		TotalCompressedSize  int64                 `thrift:"7,required"`
		DataPageOffset       int64                 `thrift:"9,required"`
		DictionaryPageOffset int64                 `thrift:"11,optional"`
		Statistics           meta.Statistics       `thrift:"12,optional"`
	}
)

// failure names the file and the place in an error.
func failure(path, place string, err error) error {
	code := sqlerr.DataCorrupted
	var known *sqlerr.Error
	var system *os.PathError
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.As(err, &known) && strings.Contains(known.Message, strconv.Quote(path)):
		return known
	case errors.As(err, &known):
		return &sqlerr.Error{Code: known.Code, Hint: known.Hint, Message: fmt.Sprintf("%q%s: %s", path, place, known.Message)}
	case errors.Is(err, os.ErrNotExist):
		code = sqlerr.UndefinedFile
	case errors.As(err, &system):
		code = sqlerr.IOError
	}
	return sqlerr.New(code, "cannot read Parquet file %q%s: %v", path, place, err)
}

// guard runs f, whose decoders may panic on damaged input.
func guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("damaged data: %v", cause)
		}
	}()
	return f()
}

func readFooter(source format.File) (*file, error) {
	size, regular, err := source.Stat()
	if err != nil {
		return nil, failure(source.Path, "", err)
	} else if !regular {
		return nil, sqlerr.Unsupported("reading Parquet from a pipe or device").WithHint("Save %q to a file first.", source.Path)
	}
	f := &file{File: source, size: size}
	in, done, err := f.Open()
	if err == nil {
		defer done()
		err = guard(func() error { return f.parseFooter(in) })
	}
	if err != nil {
		return nil, failure(f.Path, "", err)
	}
	return f, nil
}

func (f *file) parseFooter(in io.ReaderAt) error {
	var tail [8]byte
	if f.size < int64(len(Magic)+len(tail)) {
		return errors.New("it is too short")
	}
	if _, err := in.ReadAt(tail[:], f.size-8); err != nil {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	switch {
	case string(tail[4:]) == "PARE":
		return sqlerr.Unsupported("encrypted Parquet")
	case string(tail[4:]) != Magic:
		return errors.New("it does not end in " + Magic + ", so it is cut short or in another format")
	case length > f.size-12:
		return errors.New("its footer is longer than the file")
	}
	footer := make([]byte, length)
	if _, err := in.ReadAt(footer, f.size-8-length); err != nil {
		return err
	}
	var m fileMetaData
	if err := thrift.NewDecoder(newBoundedReader(footer)).Decode(&m); err != nil {
		return fmt.Errorf("damaged footer: %w", err)
	}
	s := schemaReader{elements: m.Schema}
	root, err := s.read(nil, 0)
	if err != nil {
		return err
	}
	f.fields, f.groups = root.children, m.RowGroups
	for i, group := range f.groups {
		if len(group.Columns) != s.leaves || group.NumRows < 0 {
			return fmt.Errorf("row group %d does not fit the schema", i+1)
		}
	}
	return nil
}
