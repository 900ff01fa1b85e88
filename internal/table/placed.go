package table

import "github.com/tenondb/tenon/internal/vector"

// EachPlaced is Each that also gives the rows' positions, as places after a first.
func (v *Version) EachPlaced(fields []int, f func(b *vector.Batch, first int64, places []int32) error) error {
	var first int64
	for _, p := range v.parts {
		if err := v.eachBatch(p.Run, p.appendLive(nil, 0), fields, func(b *vector.Batch, places []int32) error { return f(b, first, places) }); err != nil {
			return err
		}
		first += int64(p.Run.Rows())
	}
	return nil
}

// At calls f with some fields of the row at a position.
func (v *Version) At(position int64, fields []int, f func(*vector.Batch)) error {
	part := 0
	for ; position >= int64(v.parts[part].Run.Rows()); part++ {
		position -= int64(v.parts[part].Run.Rows())
	}
	return v.eachBatch(v.parts[part].Run, []int32{int32(position)}, fields, func(b *vector.Batch, _ []int32) error {
		f(b)
		return nil
	})
}
