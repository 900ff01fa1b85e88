// Package files owns the way from a statement's paths to a format's reader or
// writer: globs, telling the format, and writing a file whole or not at all.
package files

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/parquet"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// Open finds the files of a request, and their columns.
func Open(_ context.Context, request format.Request) (format.Table, error) {
	paths, err := expand(request.Paths)
	if err != nil {
		return nil, err
	}
	if request.Format == "" {
		request.Format = formatOfName(paths[0])
	}
	if request.Format == "" && startsAsParquet(paths[0]) {
		request.Format = "parquet"
	}
	if request.Format != "parquet" || request.Target != nil || len(request.Options) > 0 {
		return nil, sqlerr.Unsupported("reading this format")
	}
	return parquet.Open(paths, request.Threads)
}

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

func startsAsParquet(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close() //nolint:errcheck // only read
	head := make([]byte, len(parquet.Magic))
	_, err = io.ReadFull(f, head)
	return err == nil && string(head) == parquet.Magic
}
