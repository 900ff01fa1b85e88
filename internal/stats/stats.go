// Package stats owns what the planner may know about a table's contents.
package stats

import "github.com/tenondb/tenon/internal/vector"

// Table describes one version of a table or file. It is safe for concurrent use.
type Table interface {
	// Rows estimates the number of rows.
	Rows() float64
	// Column returns facts that are certain, which a plan may rely on.
	Column(field int) Column
	// Distinct estimates the number of different values; 0 if unknown.
	Distinct(field int) float64
	// Sample returns the field at up to vector.BatchSize rows, the same rows for
	// every field; nil if there is no sample.
	Sample(field int) vector.Column
}

// Column holds what is certain of a column. The zero Column claims nothing.
type Column struct {
	NotNull bool
	// Bounded says that the column is of IntKind and lies from Min to Max.
	Bounded  bool
	Min, Max int64
}

// RowCount is a Table of which only the size is known.
type RowCount float64

// Rows implements Table.
func (n RowCount) Rows() float64 { return float64(n) }

// Column implements Table.
func (RowCount) Column(int) Column { return Column{} }

// Distinct implements Table.
func (RowCount) Distinct(int) float64 { return 0 }

// Sample implements Table.
func (RowCount) Sample(int) vector.Column { return nil }
