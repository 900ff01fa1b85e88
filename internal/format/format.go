// Package format owns what all file formats share. Its subpackages each read
// and write one format.
package format

import (
	"context"
	"errors"
	"time"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/stats"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A Field is a column of a file.
type Field struct {
	Name string
	Type types.Type
}

// An Option is a named argument of read_csv and its kin, or an option of COPY.
type Option struct {
	Name string // in lower case
	// Values holds one text, or several for a list, or none for a bare flag.
	Values []string
	// Position is where an error about the option points: see sqlerr.Error.
	Position int
}

// A Request names files to read as one table.
type Request struct {
	Format string   // csv, text, binary, json or parquet; empty to tell from the first file
	Paths  []string // each may be a glob
	// Postgres, unless empty, is the connection string of a server whose table is the one path.
	Postgres string
	// Data is the input of a COPY FROM STDIN, which has no Paths.
	Data    []byte
	Options []Option
	// Target is set by COPY FROM: the columns to read, with their types. Options
	// then have PostgreSQL's meanings and defaults, and nothing is guessed.
	Target []Field
	// Thorough asks for types that fit every row, not only a sample.
	Thorough bool
	// Found is what the Paths have matched, once that is known.
	Found []File
	// Staged says that the Paths are not the user's, so their folders name no values.
	Staged bool
	// Strict says that all files must have the same columns.
	Strict  bool
	Zone    *time.Location
	Threads int
}

// Stdin names the Data of a request, in errors.
const Stdin = "STDIN"

// ErrGuessFailed is wrapped by the error of a scan that met a value which its
// guessed type cannot hold. Opening the files as Thorough cures it.
var ErrGuessFailed = errors.New("a value does not fit the type guessed from a sample")

// A Table is a set of files whose columns are known. It holds nothing open.
type Table interface {
	// Name describes the files, for EXPLAIN.
	Name() string
	Fields() []Field
	Stats() stats.Table
	// Guessed reports whether a scan may fail with ErrGuessFailed.
	Guessed() bool
	// Scan starts to read. It may be called more than once.
	Scan(ctx context.Context, options ScanOptions) (Scan, error)
}

// ScanOptions says what a scan needs.
type ScanOptions struct {
	// Fields are the batches' columns, in order. There may be none.
	Fields []int
	// Skipped, unless nil, says of each of the request's files whether to leave it out.
	Skipped []bool
	// Bounds let the scan skip rows. It may still return rows outside them.
	Bounds []Bound
	// So do Conditions, which are on the Columns that the Fields become.
	Conditions []*expr.Expr
	Columns    []expr.Column
	Env        *expr.Env
}

// A Bound says that only rows whose field lies from Min to Max, inclusive, are
// wanted. An end that is NULL is open. A NULL field is never wanted.
type Bound struct {
	Field    int
	Min, Max types.Value
}

// A Scan is one pass over a Table.
type Scan interface {
	vector.Source
	// Progress returns the share read so far, from 0 to 1. It may be called
	// from any goroutine.
	Progress() float64
	// Close is called once no reader is in use.
	Close() error
}

// An Output is the file or folder that COPY TO makes.
type Output struct {
	Path    string
	Format  string // empty to tell from the path
	Fields  []Field
	Options []Option
	// Partition lists the fields that name folders. Rows that agree in them come together.
	Partition []int
	Zone      *time.Location
	// TempDir is where a remote file waits to be sent.
	TempDir string
}

// A Writer writes one file. Workers encode morsels at the same time, and their
// results are then appended in order.
type Writer interface {
	// NewEncoder returns the encoder for one worker.
	NewEncoder() Encoder
	// Close writes what ends the file. It does not close the stream below.
	Close() error
}

// An Encoder prepares rows for a Writer.
type Encoder interface {
	// Encode adds a batch, and reports whether it is time to Flush. If so, the batch
	// stays as it is until then.
	Encode(b *vector.Batch) (full bool, err error)
	// Flush appends what was encoded to the file. No two encoders of one Writer
	// flush at once.
	Flush() error
}
