// Package files owns the way from a statement's paths to a format's reader or
// writer: globs, telling the format, and writing a file whole or not at all.
package files

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/csv"
	"github.com/tenondb/tenon/internal/format/json"
	"github.com/tenondb/tenon/internal/format/parquet"
	"github.com/tenondb/tenon/internal/format/pgbinary"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// Open finds the files of a request, and their columns.
func Open(ctx context.Context, request format.Request) (_ format.Table, err error) {
	if len(request.Paths) == 0 {
		return openData(ctx, request)
	}
	if request.Paths, err = expand(request.Paths); err != nil {
		return nil, err
	}
	if request.Format == "" {
		request.Format = detect(request)
	}
	switch request.Format {
	case "csv", "text":
		return csv.Open(ctx, request, textio.UsualSizes)
	case "json":
		return json.Open(ctx, request, textio.UsualSizes)
	case "parquet":
		return openParquet(request)
	}
	return nil, unknownFormat(request.Format)
}

// openData reads what a client has sent.
func openData(ctx context.Context, request format.Request) (format.Table, error) {
	switch request.Format = cmp.Or(request.Format, "text"); request.Format {
	case "csv", "text":
		return csv.Open(ctx, request, textio.UsualSizes)
	case "binary":
		return pgbinary.Open(request)
	case "json", "parquet":
		return nil, sqlerr.Unsupported("COPY FROM STDIN in %s format", request.Format)
	}
	return nil, unknownFormat(request.Format)
}

func openParquet(request format.Request) (format.Table, error) {
	if err := (format.Setters{}).Apply(request.Options, nil); err != nil {
		return nil, err
	}
	for _, path := range request.Paths {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return nil, sqlerr.Unsupported("reading Parquet from a pipe or device").WithHint("Save %q to a file first.", path)
		}
	}
	t, err := parquet.Open(request.Paths, request.Threads)
	if err != nil || request.Target == nil {
		return t, err
	}
	return convert(t, request)
}

// detect tells the format from the first file's name, or else from its start.
func detect(request format.Request) string {
	if name := formatOfName(request.Paths[0]); name != "" {
		return name
	}
	switch start := peek(request.Paths[0]); {
	case strings.HasPrefix(start, parquet.Magic+"\x15"): // a page header follows
		return "parquet"
	case request.Target != nil:
		return "text"
	case jsonStart.MatchString(start):
		return "json"
	}
	return "csv"
}

var jsonStart = regexp.MustCompile(`^\x{feff}?\s*(\[\s*)?\{\s*"`)

// formatOfName returns the format that a file's name gives, or nothing.
func formatOfName(path string) string {
	path = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst")
	switch filepath.Ext(path) {
	case ".csv":
		return "csv"
	case ".json", ".jsonl", ".ndjson":
		return "json"
	case ".parquet":
		return "parquet"
	}
	return ""
}

// peek returns the start of a regular file. The format's reader reports any failure.
func peek(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	start := make([]byte, 64)
	n, _ := io.ReadFull(f, start)
	_ = f.Close()
	return string(start[:n])
}
