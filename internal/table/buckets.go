package table

import (
	"math/bits"
	"slices"

	"github.com/tenondb/tenon/internal/hashtable"
	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/vector"
)

// Buckets sets dst to the hash partition of each key. Keys that are equal and held alike
// have the same. Segments are cut by it, so it is part of the file format.
func Buckets(dst []int32, keys []*vector.Vector, partitions int) {
	var words, spare [vector.BatchSize]int64
	n := keys[0].Len()
	hashtable.HashKeys(words[:n], spare[:n], keys)
	for i, word := range words[:n] {
		// The salt keeps it apart from the hashes by which a bucket's rows are split again.
		bucket, _ := bits.Mul64(kernel.Hash(kernel.Hash(uint64(word))^0x9ae16a3b2f90404f), uint64(partitions))
		dst[i] = int32(bucket)
	}
}

// cutByBucket plans the copy of each hash partition's rows in turn, in their order.
func (m *merger) cutByBucket(rows []int32) error {
	r, err := m.newReader(m.chain, m.hashing.Fields)
	if err != nil {
		return err
	}
	byBucket, buckets := make([][]int32, m.hashing.Partitions), make([]int32, min(len(rows), vector.BatchSize))
	for batch := range slices.Chunk(rows, vector.BatchSize) {
		Buckets(buckets, r.read(batch).Columns, len(byBucket))
		for i, row := range batch {
			byBucket[buckets[i]] = append(byBucket[buckets[i]], row)
		}
	}
	for bucket, rows := range byBucket {
		first := len(m.stretches)
		m.cut(rows)
		for i := first; i < len(m.stretches); i++ {
			m.stretches[i].bucket = bucket
		}
	}
	return m.Context.Err()
}
