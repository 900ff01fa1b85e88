package files

import (
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tenondb/tenon/internal/format/textio"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// expand replaces each glob by its matches, sorted.
func expand(patterns []string) ([]string, error) {
	var paths []string
	for _, pattern := range patterns {
		matches, err := match(pattern)
		if err != nil {
			return nil, err
		}
		paths = append(paths, matches...)
	}
	return paths, nil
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
