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
}
