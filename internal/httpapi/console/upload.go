package console

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// An upload is a file that waits to be loaded. It goes with its tab.
type upload struct {
	// name is the user's, and no part of path.
	name, path, format string
	stage              *spill.Stage
}

var formatsByExtension = map[string]string{".csv": "csv", ".tsv": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json", ".parquet": "parquet"}

// Upload keeps a file for Preview and Load, in place of any other, and returns its format.
func (t *Tab) Upload(ctx context.Context, name string, body io.Reader) (formatName string, err error) {
	err = t.use(ctx, func(context.Context) error {
		if !t.mayLoad() { // before a byte is stored
			return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: %s may not create or write any table", t.owner.User)
		}
		t.upload.remove()
		if t.upload, err = store(t.session.NewStage(), name, body); err == nil {
			formatName = t.upload.format
		}
		return err
	})
	return formatName, err
}

func (t *Tab) mayLoad() bool {
	return len(creatableSchemas(t.tabs.db, t.session)) > 0 ||
		slices.ContainsFunc(t.session.Relations(), func(r *catalog.Relation) bool { return t.session.Right(r.Name) >= catalog.AllRights })
}

func store(stage *spill.Stage, name string, body io.Reader) (_ *upload, err error) {
	u, buffered := &upload{name: name, stage: stage}, bufio.NewReader(body)
	start, err := buffered.Peek(64)
	if start = bytes.Clone(start); err == nil || errors.Is(err, io.EOF) {
		u.path, err = stage.Copy("upload", buffered)
	}
	if err == nil {
		u.format, err = formatOf(name, start)
	}
	if err != nil {
		u.remove()
		return nil, err
	}
	return u, nil
}

// formatOf goes by a file's name, or else by its first bytes.
func formatOf(name string, start []byte) (string, error) {
	unpacked := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".zst")
	switch named := formatsByExtension[filepath.Ext(unpacked)]; {
	case len(start) == 0:
		return "", sqlerr.New(sqlerr.BadCopyFileFormat, "%q is empty", name)
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return "", sqlerr.Unsupported("loading a workbook or a zip archive").WithHint("Save the sheet as CSV, or unpack the archive.")
	case named != "":
		return named, nil
	case bytes.HasPrefix(start, []byte("PAR1")):
		return "parquet", nil
	case bytes.IndexAny(bytes.TrimSpace(start), "{[") == 0:
		return "json", nil
	}
	return "csv", nil
}

func (u *upload) remove() {
	if u != nil {
		u.stage.Close()
	}
}

// useUpload is use for work on the tab's file. Errors speak of it by the user's name.
func (t *Tab) useUpload(ctx context.Context, work func(context.Context, *upload) error) error {
	return t.use(ctx, func(ctx context.Context) error {
		u := t.upload
		if u == nil {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "no file has been sent")
		}
		err := work(ctx, u)
		if err == nil {
			return nil
		}
		e := *sqlerr.From(err)
		e.Message, e.Detail = strings.ReplaceAll(e.Message, u.path, u.name), strings.ReplaceAll(e.Detail, u.path, u.name)
		return &e
	})
}
