package bind

import (
	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/format"
)

// A Change is any statement that changes the database. Its queries all read the
// state that it was bound to.
type Change struct {
	// Catalog, unless nil, replaces the catalog. A table whose id it lacks is gone,
	// and one with a new id starts empty. An id stays with a table only while its
	// column types and the fields of its indexes do; so any other change to a table
	// makes a new one, and copies the rows.
	Catalog *catalog.Catalog
	// Copies fill new tables with old rows. They count for nothing in the tag.
	Copies []*Write
	// Write, unless nil, comes last, and its number of rows follows the Tag.
	Write *Write
	Tag   string
	// Renames says that one relation has a new name, and that the views which read it follow.
	Renames bool
	// Subscription, unless nil, is one to PostgreSQL whose source is to be tried first.
	Subscription *catalog.Subscription
}

// A Write changes one table's rows. Its Query gives, in order: if Removes, a bigint
// that is the catalog.PositionField of a row to remove, or NULL; if Adds, all the
// columns of a row to add, in their types; and then the Returning columns.
//
// Of several rows with one position, only the first counts.
type Write struct {
	Table         *catalog.Table
	Query         *Query
	Removes, Adds bool
	Returning     []format.Field // nil without RETURNING
	// Arbiters are the unique indexes of ON CONFLICT. The Query has dealt with the
	// rows that the table holds. A row that repeats an earlier one's key in one of
	// them, or its position, is skipped; or if Removes, is error 21000.
	Arbiters []int
	// Merges puts a boolean after the position, which is true if the row is only removed,
	// and makes a repeated position error 21000.
	Merges bool
	// Widened says that the positions are those of the table that this one replaces, whose
	// copy has left those rows out.
	Widened bool
	// CopyOf, unless 0, is the table whose rows these are, one for one.
	CopyOf catalog.TableID
}

// Vacuum compacts tables; all of them if there are none.
type Vacuum struct{ Tables []catalog.TableID }

func (*Change) isStatement() {}
func (*Vacuum) isStatement() {}
