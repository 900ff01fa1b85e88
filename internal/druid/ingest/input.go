package ingest

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/druid"
	"github.com/tenondb/tenon/internal/druid/spec"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/csv"
	"github.com/tenondb/tenon/internal/format/files"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/spill"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// Directories are those whose files a task may read, with no symbolic link in their paths.
type Directories []string

// NewDirectories checks that some directories exist.
func NewDirectories(paths []string) (d Directories, err error) {
	for _, path := range paths {
		real, err := realPath(path)
		if info, _ := os.Stat(real); err != nil || info == nil || !info.IsDir() {
			return nil, sqlerr.New(sqlerr.UndefinedFile, "%q is not a directory", path)
		}
		d = append(d, real)
	}
	return d, nil
}

// realPath follows all links. Of a path that does not exist, it follows those that do.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	real, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); err != nil && parent != path {
		real, _ = realPath(parent)
		real = filepath.Join(real, filepath.Base(path))
	}
	return real, err
}

// allow returns the real path of a file that may be read. Of any other, it does not
// even say whether it exists.
func (d Directories) allow(path string) (string, error) {
	real, err := realPath(path)
	holds := func(dir string) bool {
		below, err := filepath.Rel(dir, real)
		return err == nil && filepath.IsLocal(below)
	}
	if !slices.ContainsFunc(d, holds) {
		return "", sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: %q is not in a directory that tasks may read", path).
			WithHint("Start the server with --ingest-dir.")
	}
	if err != nil {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "could not find %q", path)
	}
	return real, nil
}

// regularFile is allow for a file that is to be opened.
func (d Directories) regularFile(path string) (string, error) {
	real, err := d.allow(path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(real); err != nil || !info.Mode().IsRegular() {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "%q is not a regular file", path)
	}
	return real, nil
}

// files returns the regular files that a local input source names.
func (d Directories) files(source spec.Value) (paths []string, err error) {
	add := func(path string) error {
		real, err := d.regularFile(path)
		paths = append(paths, real)
		return err
	}
	for _, path := range source.Get("files").Texts() {
		err = cmp.Or(err, add(path))
	}
	if base := source.Get("baseDir"); base.Exists() && err == nil {
		var root string
		if root, err = d.allow(base.Text()); err != nil {
			return nil, err
		}
		pattern := source.Get("filter").Need().Text()
		err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if matches, _ := filepath.Match(pattern, filepath.Base(path)); err != nil || entry.IsDir() || !matches {
				return err
			}
			return add(path)
		})
	}
	if slices.Sort(paths); err == nil && len(paths) == 0 {
		err = sqlerr.New(sqlerr.InvalidParameterValue, "the inputSource names no file")
	}
	return slices.Compact(paths), err
}

// An input is where a task's rows come from.
type input struct {
	paths     []string
	locations []string // of remote files; each may be a glob
	inline    string   // if there are neither
	// options is nil for JSON.
	options []format.Option
	flat    *flattener
	named   map[string]bool // see shape
}

func (in *input) readFormat(v spec.Value) {
	v.Refuse("listDelimiter", "featureSpec", "tryParseNumbers")
	switch kind := v.Need().Type(); kind {
	case "json":
		in.flat = readFlattenSpec(v.Get("flattenSpec"))
	case "csv", "tsv":
		d := druid.ReadDelimited(v, kind)
		if d.HasHeader { // to a task, the header's names count
			d.Columns = nil
		}
		in.options = format.OptionsOf(d.Options())
	default:
		v.Unsupported()
	}
}

// read calls use with the rows, whose columns have their inputType, and with the types
// that those seem to have.
func (in *input) read(ctx context.Context, stage *spill.Stage, threads int, use func(rows format.Table, seeming []format.Field) error) (err error) {
	request := format.Request{Paths: in.paths, Options: in.options, Thorough: true, Zone: time.UTC, Threads: threads}
	if in.locations != nil {
		if request.Found, err = files.Find(ctx, in.locations); err != nil {
			return err
		}
		request.Paths = in.locations
	} else if in.paths == nil {
		path, err := stage.Copy("inline", strings.NewReader(in.inline))
		if err != nil {
			return err
		}
		request.Paths = []string{path}
	}
	if in.options != nil {
		rows, err := csv.Open(ctx, request, textio.UsualSizes)
		if err != nil {
			return err
		}
		return use(rows, rows.Fields())
	}
	objects, err := surveyJSON(ctx, request)
	if err == nil && in.flat != nil {
		objects, err = objects.flattened(ctx, in.flat, in.named, stage)
	}
	if err == nil {
		err = objects.findLists(ctx)
	}
	if err != nil {
		return err
	}
	rows, err := objects.open(ctx, inputType)
	if err != nil {
		return err
	}
	return use(rows, objects.seeming)
}
