package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/sqlerr"
)

// Pairs calls add with the texts of two columns, for each row of a table that has both and
// meets a filter, which is SQL or empty.
func (c *Conn) Pairs(ctx context.Context, table, key, value, filter string, add func(key, value string) error) error {
	r, err := c.Find(ctx, table)
	if err != nil {
		return err
	}
	columns := []string{key, value}
	for i, name := range columns {
		if columns[i], err = r.column(name); err != nil {
			return err
		}
	}
	// The extended protocol takes one statement, whatever the filter holds.
	rows := c.ExecParams(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE (%s\n)", strings.Join(columns, ", "), r.SQL(), cmp.Or(filter, "true")), nil, nil, nil, nil)
	for rows.NextRow() {
		if row := rows.Values(); row[0] != nil && row[1] != nil {
			if err := add(string(row[0]), string(row[1])); err != nil {
				return err
			}
		}
	}
	_, err = rows.Close()
	return c.Failure(ctx, err)
}

// column returns, quoted, the column that has a name, or else the name as SQL would read it.
func (r *Relation) column(name string) (string, error) {
	for _, meant := range []string{name, strings.ToLower(name), strings.Trim(name, `"`)} {
		if slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Name == meant }) {
			return Identifier(meant), nil
		}
	}
	return "", sqlerr.New(sqlerr.UndefinedColumn, `column "%s" of %s does not exist`, name, r)
}
