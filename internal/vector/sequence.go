package vector

// A Sequence is a Column of N consecutive integers.
type Sequence struct {
	First int64
	N     int
}

// Len implements Column.
func (s Sequence) Len() int { return s.N }

// HasNulls implements Column.
func (Sequence) HasNulls() bool { return false }

// Read implements Column.
func (s Sequence) Read(dst *Vector, start, n int) {
	ints := dst.ResetInts(dst.typ, n)
	for i := range ints {
		ints[i] = s.First + int64(start+i)
	}
}

// Gather implements Column.
func (s Sequence) Gather(dst *Vector, rows []int32) {
	ints := dst.ResetInts(dst.typ, len(rows))
	for i, row := range rows {
		ints[i] = s.First + int64(row)
	}
}
