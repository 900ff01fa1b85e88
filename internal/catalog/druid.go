package catalog

import (
	"slices"

	"github.com/tenondb/tenon/internal/types"
)

// TimeColumn is Druid's name for a table's time column.
const TimeColumn = "__time"

// TimeField returns the position of the column that Druid calls __time, or -1.
func (r *Relation) TimeField() int {
	field := slices.IndexFunc(r.Columns, func(c Column) bool { return c.Name == TimeColumn })
	if field < 0 && r.Table != nil && r.Table.Partitioning != nil {
		return r.Table.Partitioning.Field
	}
	return field
}

// DruidName returns the name that a column has in Druid's API.
func (r *Relation) DruidName(field int) string {
	if field == r.TimeField() {
		return TimeColumn
	}
	return r.Columns[field].Name
}

// A DruidType is a type as Druid's SQL, its native queries and JDBC name it.
type DruidType struct {
	SQL, Native string
	JDBC        int
}

// DruidTypeOf returns the nearest of Druid's types. What Druid lacks is text.
func DruidTypeOf(t types.Type) DruidType {
	switch t.ID {
	case types.Bool:
		return DruidType{"BOOLEAN", "LONG", 16}
	case types.Int2, types.Int4, types.Int8:
		return DruidType{"BIGINT", "LONG", -5}
	case types.Float4:
		return DruidType{"FLOAT", "FLOAT", 6}
	case types.Float8, types.Numeric:
		return DruidType{"DOUBLE", "DOUBLE", 8}
	case types.Date:
		return DruidType{"DATE", "LONG", 91}
	case types.Timestamp, types.Timestamptz:
		return DruidType{"TIMESTAMP", "LONG", 93}
	case types.Array:
		return DruidType{"ARRAY", "ARRAY<" + DruidTypeOf(t.Element()).Native + ">", 2003}
	}
	return DruidType{"VARCHAR", "STRING", 12}
}
