package format

import (
	"fmt"
	"slices"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// A Union is the columns of several files, combined by name.
type Union struct {
	Names []string
	// Strict refuses a file that lacks a column of the first, or has another.
	Strict bool

	first     string
	positions map[string]int
}

// Add returns the position of each of a file's columns, whose names are all different.
func (u *Union) Add(path string, names []string) (positions []int, _ error) {
	known, shared := len(u.Names), 0
	if u.positions == nil {
		u.first, u.positions = path, map[string]int{}
	}
	for _, name := range names {
		position, ok := u.positions[name]
		if !ok {
			position, u.Names = len(u.Names), append(u.Names, name)
			u.positions[name] = position
		} else {
			shared++
		}
		positions = append(positions, position)
	}
	switch {
	case known == 0:
	case shared == 0: // more likely a header taken for data, or a stray file, than a new schema
		return nil, u.Differs(path, "the two have no column in common")
	case u.Strict && len(u.Names) > known:
		return nil, u.Differs(path, "it also has column %q", u.Names[known])
	case u.Strict && shared < known:
		return nil, u.Differs(path, "it has no column %q", u.Names[slices.IndexFunc(u.Names, func(name string) bool { return !slices.Contains(names, name) })])
	}
	return positions, nil
}

// Differs returns the error for a file that cannot be combined with the others.
func (u *Union) Differs(path, cause string, args ...any) error {
	return sqlerr.New(sqlerr.DatatypeMismatch, "%q differs from %q: %s", path, u.first, fmt.Sprintf(cause, args...))
}
