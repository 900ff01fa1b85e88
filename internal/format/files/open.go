// Package files owns the way from a statement's paths to a format's reader or
// writer: globs, folders that name values, telling the format, and writing a file
// whole or not at all.
package files

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/csv"
	"github.com/tenondb/tenon/internal/format/json"
	"github.com/tenondb/tenon/internal/format/parquet"
	"github.com/tenondb/tenon/internal/format/pgbinary"
	"github.com/tenondb/tenon/internal/format/postgres"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// Open finds the files of a request, and their columns.
func Open(ctx context.Context, request format.Request) (_ format.Table, err error) {
	if request.Postgres != "" {
		return postgres.Open(ctx, request.Postgres, request.Paths[0])
	}
	if len(request.Paths) == 0 {
		return openData(ctx, request)
	}
	if request.Found, err = Find(ctx, request.Paths); err != nil {
		return nil, err
	}
	if request.Format == "" {
		request.Format = detect(request)
	}
	partitions, err := readPartitions(&request)
	if err != nil {
		return nil, err
	}
	var t format.Table
	switch request.Format {
	case "csv", "text":
		t, err = csv.Open(ctx, request, textio.UsualSizes)
	case "json":
		t, err = json.Open(ctx, request, textio.UsualSizes)
	case "parquet":
		// Only where files may be skipped does it pay to leave footers unread.
		request.Thorough = request.Thorough || len(partitions) == 0 || request.Target != nil
		if err = (format.Setters{}).Apply(request.Options, nil); err == nil {
			t, err = parquet.Open(request)
		}
	default:
		err = unknownFormat(request.Format)
	}
	if err != nil {
		return nil, err
	}
	if t = withPartitions(t, partitions); request.Format == "parquet" && request.Target != nil {
		return convert(t, request)
	}
	return t, nil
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

// detect tells the format from the first file's name, or else from its start.
func detect(request format.Request) string {
	if name := formatOfName(request.Found[0].Path); name != "" {
		return name
	}
	switch start := peek(request.Found[0]); {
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
func peek(f format.File) string {
	if _, regular, _ := f.Stat(); !regular {
		return ""
	}
	in, done, err := f.Open()
	if err != nil {
		return ""
	}
	defer done()
	start := make([]byte, 64)
	n, _ := in.ReadAt(start, 0)
	return string(start[:n])
}
