package files

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/remote"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// Find returns the files that paths and remote locations name. A glob's matches are sorted.
func Find(ctx context.Context, patterns []string) (found []format.File, _ error) {
	for _, pattern := range patterns {
		if remote.IsLocation(pattern) {
			objects, err := remote.Find(ctx, pattern)
			if err != nil {
				return nil, err
			}
			for _, o := range objects {
				found = append(found, format.File{Path: o.Name(), Object: o})
			}
			continue
		}
		paths, err := match(pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			found = append(found, format.File{Path: path})
		}
	}
	return found, nil
}

func match(pattern string) ([]string, error) {
	info, err := os.Stat(pattern)
	switch {
	case err == nil && info.IsDir():
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%q is a directory", pattern).
			WithHint("Name its files with a glob, such as '%s/*'.", strings.TrimRight(pattern, "/"))
	case err == nil:
		return []string{pattern}, nil
	case !strings.ContainsAny(pattern, "*?[{"):
		return nil, textio.FileError("open", pattern, err)
	case !doublestar.ValidatePathPattern(pattern):
		return nil, sqlerr.New(sqlerr.UndefinedFile, "%q is neither a file nor a well-formed glob", pattern)
	}
	matches, err := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden())
	if err != nil {
		return nil, textio.FileError("find", pattern, err)
	}
	if len(matches) == 0 {
		return nil, sqlerr.New(sqlerr.UndefinedFile, "no file matches %q", pattern)
	}
	slices.Sort(matches)
	return slices.Compact(matches), nil
}
