package httpapi

import (
	"context"
	"encoding/csv"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/engine"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/files"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// rowFormats holds the format of each media type.
var rowFormats = map[string]string{
	"application/x-ndjson": "json", "application/ndjson": "json", "application/jsonl": "json", "application/x-jsonlines": "json", "application/json": "json",
	"text/csv":                       "csv",
	"application/vnd.apache.parquet": "parquet", "application/x-parquet": "parquet", "application/parquet": "parquet",
	"application/vnd.apache.arrow.stream": "arrow", "application/vnd.apache.arrow.file": "arrow",
}

// An upload is a body of rows. It is kept in a file, so that a slow client holds
// neither memory nor a lock, and a load that loses a race can read it again.
type upload struct {
	*os.File
	format string
}

// writeRows adds the rows of a body to a table, all or none.
func writeRows(x *exchange) (err error) {
	r, ctx := findTable(x.session, x.request.PathValue("table")), x.request.Context()
	if r == nil {
		return druid.NotFound("table", x.request.PathValue("table"))
	}
	target := engine.Target{Schema: r.Name.Schema, Table: r.Name.Name}
	if _, err := x.session.TargetFields(ctx, target); err != nil { // before a byte is stored
		return err
	}
	stage := x.session.NewStage()
	defer stage.Close()
	path, err := stage.Copy("body", x)
	if err != nil {
		return err
	}
	u := upload{format: rowFormats[x.mediaType()]}
	if u.File, err = os.Open(path); err != nil {
		return err
	}
	defer func() { _ = u.Close() }()
	info, err := u.Stat()
	if err != nil {
		return err
	}
	var rows int64
	if info.Size() > 0 {
		if rows, err = u.load(ctx, x.session, target, r); err != nil {
			return withoutPath(err, filepath.Dir(path))
		}
	}
	return x.sendJSON(http.StatusOK, map[string]int64{"rows": rows})
}

// findTable takes a table's exact name, or else its schema, a dot and its name.
func findTable(s *engine.Session, name string) *catalog.Relation {
	r := s.Relation(catalog.Name{Schema: catalog.Public, Name: name})
	if schema, rest, dotted := strings.Cut(name, "."); r == nil && dotted {
		return s.Relation(catalog.Name{Schema: schema, Name: rest})
	}
	return r
}

// withoutPath has an error speak of the body, not of the file that holds it.
func withoutPath(err error, dir string) error {
	e, prefix := sqlerr.From(err), dir+string(filepath.Separator)
	e.Message, e.Detail = strings.ReplaceAll(e.Message, prefix, ""), strings.ReplaceAll(e.Detail, prefix, "")
	if e.Code == sqlerr.DataCorrupted && strings.Contains(e.Message, "body") {
		return druid.WithStatus(http.StatusBadRequest, err)
	}
	return err
}

func (u upload) load(ctx context.Context, s *engine.Session, target engine.Target, r *catalog.Relation) (rows int64, err error) {
	if u.format == "" {
		u.format = u.sniff()
	}
	if target.Columns, err = u.columns(ctx, r); err != nil {
		return 0, err
	}
	return s.LoadCounting(ctx, target, func(request format.Request) (format.Table, error) {
		if request.Format, request.Paths, request.Staged = u.format, []string{u.Name()}, true; u.format == "arrow" {
			return readArrow(u.File, request)
		} else if u.format == "csv" {
			request.Options = []format.Option{{Name: "header"}}
		}
		return files.Open(ctx, request)
	})
}

// sniff tells the format from the first bytes.
func (u upload) sniff() string {
	start := make([]byte, 64)
	n, _ := u.ReadAt(start, 0)
	switch text := string(start[:n]); {
	case strings.HasPrefix(text, "PAR1"):
		return "parquet"
	case strings.HasPrefix(text, arrowMagic), strings.HasPrefix(text, "\xff\xff\xff\xff"):
		return "arrow"
	case strings.IndexAny(strings.TrimSpace(text), "{[") == 0:
		return "json"
	}
	return "csv"
}

// columns returns the table's names for those that the body has, so that the others
// take their defaults; none for all.
func (u upload) columns(ctx context.Context, r *catalog.Relation) (names []string, err error) {
	hasDefault := slices.ContainsFunc(r.Columns, func(c catalog.Column) bool { return c.Default != "" || c.Identity != nil })
	switch {
	case u.format == "csv":
		header := csv.NewReader(io.NewSectionReader(u, 0, maxBodyBytes))
		if names, err = header.Read(); err != nil {
			return nil, sqlerr.New(sqlerr.BadCopyFileFormat, "could not read the names in the first row of the CSV: %v", err)
		}
		names[0] = strings.TrimPrefix(names[0], "\ufeff")
	case u.format == "arrow":
		names, err = arrowColumns(u.File)
	case u.format == "parquet" || hasDefault:
		var t format.Table
		if t, err = files.Open(ctx, format.Request{Format: u.format, Paths: []string{u.Name()}, Staged: true, Thorough: true, Zone: time.UTC, Threads: 1}); err == nil {
			names = format.Names(t.Fields())
		}
	}
	var stored []string
	for _, c := range r.Columns {
		stored = append(stored, c.Name)
	}
	for i, name := range names {
		if at := format.IndexOfName(stored, name); at >= 0 {
			names[i] = stored[at]
		}
	}
	return names, err
}
