package engine

import (
	"slices"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
)

// Size implements expr.Objects.
func (a *attempt) Size(oid int64) (size expr.Size, exists bool) {
	c := a.objects().byOID[oid]
	switch {
	case oid == expr.DatabaseOID:
		for c := range a.classes("rm") {
			part, _ := a.Size(c.oid)
			size.Own, size.Indexes = size.Own+part.Own, size.Indexes+part.Indexes
		}
		return size, true
	case c == nil:
		return size, false
	case c.kind == "i":
		t, v := c.relation.Table, a.table(c.relation.Table.ID)
		if at := slices.IndexFunc(t.Bitmaps, func(x catalog.Bitmap) bool { return x.Name == c.name.Name }); at >= 0 {
			return expr.Size{Own: v.BitmapBytes(at)}, true
		}
		return expr.Size{Own: v.IndexBytes(slices.IndexFunc(t.Indexes, func(x catalog.Index) bool { return x.Name == c.name.Name }))}, true
	}
	for _, t := range c.relation.Tables() {
		v := a.table(t.ID)
		for _, p := range v.Parts() {
			for _, s := range p.Run.Segments {
				size.Own += s.Bytes()
			}
		}
		for i := range t.Indexes {
			size.Indexes += v.IndexBytes(i)
		}
		for i := range t.Bitmaps {
			size.Own -= v.BitmapBytes(i) // a segment's bytes include them
			size.Indexes += v.BitmapBytes(i)
		}
	}
	return size, true
}
