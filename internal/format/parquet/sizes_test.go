package parquet

import (
	"encoding/binary"
	"math"
	"testing"

	meta "github.com/parquet-go/parquet-go/format"
)

func TestDamagedSizesAreRefusedBeforeAllocating(t *testing.T) {
	// The footer's second field is a list of 2^31 - 1 structures.
	footer := binary.AppendUvarint([]byte{0x29, 0xfc}, math.MaxInt32)
	data := append(binary.LittleEndian.AppendUint32(append([]byte(Magic), footer...), uint32(len(footer))), Magic...)
	_, longList := readAll(t, save(t, data))
	_, longRun := decodeLevels(nil, append(binary.AppendUvarint(nil, maxPageEntries), 1), 1, 10)
	_, largePage := (&chunk{codec: meta.Snappy}).unpack([]byte{1, 2, 3}, math.MaxInt32)
	deltas := func(total uint64) []byte { return append(binary.AppendUvarint([]byte{0x80, 1, 4}, total), 0) }
	for name, err := range map[string]error{
		"list": longList, "run": longRun, "page": largePage,
		"deltas":   checkCounts(meta.DeltaBinaryPacked, deltas(math.MaxInt32), 1),
		"suffixes": checkCounts(meta.DeltaByteArray, append(deltas(1), deltas(math.MaxInt32)...), 1),
	} {
		if err == nil {
			t.Errorf("a damaged size of %s was accepted", name)
		}
	}
}
