package engine

import (
	"strings"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/segment"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
)

func init() {
	defineSystemTable("sys.segments", `schema_name text, table_name text, run integer, segment integer, partition timestamptz,
		rows bigint, deleted_rows bigint, bytes bigint, file text,
		segment_id text, hash_partition integer, rule text, num_replicas bigint`, listSegments)
	defineSystemTable("sys.indexes", `schema_name text, table_name text, index_name text, kind text, columns text,
		is_unique boolean, is_primary boolean, bytes bigint, hits bigint`, listIndexes)
}

func (a *attempt) eachTable(f func(*catalog.Table, *table.Version)) {
	for _, r := range a.relations() {
		if r.Table != nil {
			f(r.Table, a.table(r.Table.ID))
		}
	}
}

func listSegments(a *attempt, add addRow) {
	a.eachTable(func(t *catalog.Table, v *table.Version) {
		rules := a.snapshot.Catalog.RulesFor(t, a.env.Now)
		for run, p := range v.Parts() {
			for i, s := range p.Run.Segments {
				add(textValue(t.Schema), textValue(t.Name), intValue(run+1), intValue(i+1), partitionOf(t, v, s),
					intValue(s.Rows()), intValue(kernel.CountMask(p.Deleted(i))), intValue(s.Bytes()), textOrNull(p.Run.File),
					segmentID(p.Run.File, i), types.Value{Int: int64(s.Bucket()), Null: t.Hashing == nil}, textValue(rules.Match(v.Times(s)).Type), a.replicasOf(p.Run, i))
			}
		}
	})
}

// partitionOf returns the start of a segment's partition, as a time in UTC.
func partitionOf(t *catalog.Table, v *table.Version, s *segment.Segment) types.Value {
	start, ok := v.Partition(s)
	switch {
	case !ok:
		return types.Null
	case t.Partitioning.Type.ID != types.Date:
		return intValue(start)
	}
	if micros, err := types.MakeTimestamp(start, 0); err == nil {
		return intValue(micros)
	} else if start < 0 {
		return types.Value{Int: types.TimestampNegInfinity}
	}
	return types.Value{Int: types.TimestampInfinity}
}

func listIndexes(a *attempt, add addRow) {
	a.eachTable(func(t *catalog.Table, v *table.Version) {
		addIndex := func(index catalog.Index, kind string, bytes int, hits int64) {
			var columns []string
			for _, field := range index.Fields {
				columns = append(columns, t.Columns[field].Name)
			}
			add(textValue(t.Schema), textValue(t.Name), textValue(index.Name), textValue(kind), textValue(strings.Join(columns, ", ")),
				types.BoolValue(index.Unique), types.BoolValue(index.Primary), intValue(bytes), intValue(hits))
		}
		for i, index := range t.Indexes {
			addIndex(index, map[bool]string{true: "btree", false: "hash"}[index.Ordered], v.IndexBytes(i), v.IndexHits(i).Load())
		}
		for i, index := range t.Bitmaps {
			addIndex(catalog.Index{Name: index.Name, Fields: []int{index.Field}}, "bitmap", v.BitmapBytes(i), v.BitmapHits(i).Load())
		}
	})
}
