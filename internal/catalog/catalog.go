// Package catalog owns what tables and views are. It holds none of their rows.
package catalog

import "github.com/tenondb/tenon/internal/types"

// A TableID names a table for as long as it exists, and is never reused.
type TableID int64

// A Table is a table's definition. It never changes.
type Table struct {
	ID      TableID
	Schema  string
	Name    string
	Columns []Column
}

// A Column is one column of a Table.
type Column struct {
	Name    string
	Type    types.Type
	NotNull bool
	// Elastic marks a numeric, or an array of them, that was declared with no
	// precision. Its Type holds the rows so far, and an insert may widen it.
	Elastic bool
	// Resolution applies to each value that is stored.
	Resolution types.Resolution
}

// DeclaredType returns the column's type as its user knows it.
func (c Column) DeclaredType() string {
	if c.Elastic {
		return c.Type.Name()
	}
	return c.Type.String()
}
