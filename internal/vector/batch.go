package vector

// A Batch is up to BatchSize rows. It has a length even with no columns.
type Batch struct {
	Len     int
	Columns []*Vector
}

// NewBatch returns an empty batch with n zero vectors.
func NewBatch(n int) *Batch {
	vectors := make([]Vector, n)
	b := &Batch{Columns: make([]*Vector, n)}
	for i := range vectors {
		b.Columns[i] = &vectors[i]
	}
	return b
}

var identity = func() (rows [BatchSize]int32) {
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}()

// Identity returns the rows 0 to n-1, not to be written.
func Identity(n int) []int32 { return identity[:n:n] }

// A Source is a stream of batches that workers read together. It is cut into
// morsels, numbered from 0 without gaps in the order of their rows.
type Source interface {
	// Morsels returns about how many there are, to choose the number of workers.
	Morsels() int
	// NewReader returns the reader for one worker.
	NewReader() Reader
}

// A Reader serves one worker.
type Reader interface {
	// Claim takes the first morsel that no reader has, and returns its number,
	// or -1 if none is left.
	Claim() (int, error)
	// Next returns the claimed morsel's next batch, or nil at its end. The batch
	// is not empty, and is valid until the next call.
	Next() (*Batch, error)
}
