package textio

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// Survey finds a table's columns. It looks at a sample if that is allowed and lets
// decide succeed, and else at everything. Begin is called before each pass, and
// returns what merges the findings.
func Survey[T any](ctx context.Context, t *Table, thorough bool, look func(*Chunk) (T, error), begin func() func(T) error, decide func() error) error {
	if t.Sampled = !thorough && t.maySample(); t.Sampled {
		if err := examineSample(t.Input, look, begin()); err != nil {
			return err
		}
		if decide() == nil {
			return nil
		}
		t.Sampled = false
	}
	if err := examine(ctx, t.Input, look, begin()); err != nil {
		return err
	}
	return decide()
}

// UniqueNames names the columns that have no name, and numbers those that repeat one.
func UniqueNames(names []string) []string {
	unique, taken, next := make([]string, len(names)), map[string]bool{}, map[string]int{}
	for i, name := range names {
		if name != "" && !taken[name] {
			unique[i], taken[name] = strings.Clone(name), true
		}
	}
	for i, base := range names {
		if unique[i] != "" {
			continue
		}
		if base == "" {
			base = fmt.Sprintf("column%d", i)
		}
		name := base
		for taken[name] {
			next[base]++
			name = fmt.Sprintf("%s_%d", base, next[base])
		}
		unique[i], taken[name] = name, true
	}
	return unique
}

// CheckWidth enforces the limit on columns.
func CheckWidth(path string, columns int) error {
	if columns > MaxColumns {
		return sqlerr.New(sqlerr.TooManyColumns, "%q has more than the limit of %d columns", path, MaxColumns)
	}
	return nil
}
