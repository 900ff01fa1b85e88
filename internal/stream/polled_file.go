package stream

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/remote"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// A datedFile is one that a poll may choose.
type datedFile struct {
	format.File
	modified time.Time
}

// polledFile returns the file that a poll names, or the newest that matches its pattern.
func polledFile(ctx context.Context, p *catalog.Poll) (format.File, error) {
	list := localFiles
	if remote.IsLocation(p.Path) {
		list = remoteFiles
	}
	files, err := list(ctx, p)
	if err != nil {
		return format.File{}, err
	} else if p.Pattern == "" {
		return files[0].File, nil
	}
	pattern, err := regexp.Compile("^(?:" + p.Pattern + ")$")
	if err != nil {
		return format.File{}, err
	}
	var newest *datedFile
	for _, f := range files {
		if pattern.MatchString(path.Base(f.Path)) && (newest == nil || !f.modified.Before(newest.modified)) {
			newest = &f
		}
	}
	if newest == nil {
		return format.File{}, sqlerr.New(sqlerr.UndefinedFile, "no file in %q matches %q", p.Path, p.Pattern)
	}
	return newest.File, nil
}

func localFiles(_ context.Context, p *catalog.Poll) (files []datedFile, _ error) {
	if p.Pattern == "" {
		if info, err := os.Stat(p.Path); err == nil && !info.Mode().IsRegular() {
			return nil, sqlerr.New(sqlerr.WrongObjectType, "%q is not a regular file", p.Path)
		}
		return []datedFile{{File: format.File{Path: p.Path}}}, nil
	}
	listed, err := os.ReadDir(p.Path)
	if err != nil {
		return nil, textio.FileError("open", p.Path, err)
	}
	for _, entry := range listed {
		name := filepath.Join(p.Path, entry.Name())
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			files = append(files, datedFile{format.File{Path: name}, info.ModTime()})
		}
	}
	return files, nil
}

func remoteFiles(ctx context.Context, p *catalog.Poll) (files []datedFile, _ error) {
	location := p.Path
	if strings.HasPrefix(location, "s3://") { // no other has globs
		location = remote.Literal(location)
	}
	if p.Pattern != "" {
		location = strings.TrimSuffix(location, "/") + "/*"
	}
	objects, err := remote.Find(ctx, location)
	for _, o := range objects {
		files = append(files, datedFile{format.File{Path: o.Name(), Object: o}, o.Modified})
	}
	return files, err
}
