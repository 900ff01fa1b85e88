// Package catalog owns what tables and views are. It holds none of their rows.
package catalog

import (
	"slices"

	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/types"
)

// A TableID names a table for as long as it exists, and is never reused.
type TableID int64

// A Table is a table's definition. It never changes.
type Table struct {
	ID      TableID
	Schema  string
	Name    string
	Columns []Column
	// Indexes has the primary key first, if there is one.
	Indexes     []Index
	Bitmaps     []Bitmap
	ForeignKeys []ForeignKey
	// SortBy orders the rows of each segment; see Order.
	SortBy []SortKey
	// Partitioning is nil unless the table has a time column.
	Partitioning *Partitioning
	// Hashing, unless nil, and Rules place it in a cluster. Neither is ever written to.
	Hashing *Hashing
	Rules   []Rule
	// Bookmarks holds one for each terminated supervisor, by its id.
	Bookmarks map[string]Bookmark
	// Tiers holds a lookup's version in each of Druid's tiers that has it.
	Tiers map[string]string
	// Source is nil unless a subscription has copied the table from PostgreSQL.
	Source *Source
}

// A Bitmap is an index that finds the rows with given values of one column.
type Bitmap struct {
	Name  string
	Field int
}

// A SortKey orders rows by one column. NULL is the greatest value.
type SortKey struct {
	Field      int
	Descending bool
}

// Order returns what the rows of a segment are sorted by: SortBy, or else the
// primary key, or else the time column, or else nothing.
func (t *Table) Order() (keys []SortKey) {
	switch key := t.PrimaryKey(); {
	case len(t.SortBy) > 0:
		return t.SortBy
	case key != nil:
		for i, field := range key.Fields {
			keys = append(keys, SortKey{Field: field, Descending: key.Descending[i]})
		}
	case t.Partitioning != nil:
		keys = append(keys, SortKey{Field: t.Partitioning.Field})
	}
	return keys
}

// HasIndex reports whether an index of either kind has a name.
func (t *Table) HasIndex(name string) bool {
	return slices.ContainsFunc(t.Indexes, func(index Index) bool { return index.Name == name }) ||
		slices.ContainsFunc(t.Bitmaps, func(index Bitmap) bool { return index.Name == name })
}

// BitmapOn returns the place of a column's bitmap index, or -1.
func (t *Table) BitmapOn(field int) int {
	return slices.IndexFunc(t.Bitmaps, func(index Bitmap) bool { return index.Field == field })
}

// PositionField is the field of a scan that gives each row's place in the table's
// version, by which a statement names the rows that it removes.
const PositionField = segment.PositionField

// An Index is a join index. A primary key also orders the rows.
type Index struct {
	Name            string
	Fields          []int
	Descending      []bool
	Unique, Primary bool
	// An Ordered index is also a Key, and has NullsFirst for each field. Any column can
	// be read through it, so Include only records what its definition said.
	Ordered    bool
	NullsFirst []bool
	Include    []int
	// The rest is for the indexes of materialized views, which no query may use.
	// An Exact index finds the keys that print alike, NULLs included.
	Exact bool
	// Near, unless 0, has the last field, an integer or a time, match every value that
	// is at most so far from it, and some others.
	Near int64
}

// ForViews reports whether an index matches by other rules than SQL's.
func (x *Index) ForViews() bool { return x.Exact || x.Near > 0 }

// A ForeignKey declares a relationship, and is not enforced. Its parent is known
// by name, so that it outlasts a replacement of that table.
type ForeignKey struct {
	Name          string
	Fields        []int
	Parent        Name
	ParentColumns []string
}

// PrimaryKey returns the primary key, or nil.
func (t *Table) PrimaryKey() *Index {
	if len(t.Indexes) > 0 && t.Indexes[0].Primary {
		return &t.Indexes[0]
	}
	return nil
}

// Types returns the type of each column.
func (t *Table) Types() []types.Type {
	out := make([]types.Type, len(t.Columns))
	for i, c := range t.Columns {
		out[i] = c.Type
	}
	return out
}

// A Column is one column of a Table.
type Column struct {
	Name    string
	Type    types.Type
	NotNull bool
	// Default is an expression in SQL; empty for NULL.
	Default  string
	Identity *Identity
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

// An Identity numbers the rows that give no value for a column.
type Identity struct {
	// Counter names the count of numbers given out, as a TableID names rows.
	Counter     int64
	Start, Step int64
	Always      bool // a statement must say so to give a value of its own
}
