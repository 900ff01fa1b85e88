package spill

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/order"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// The last column numbers the rows.
var testColumns = []types.Type{types.Of(types.Int8), types.Of(types.Float8), types.Of(types.UUID), types.Of(types.Text), types.Of(types.Int8)}

func randomRows(r *rand.Rand, n int) *vector.Rows {
	rows := vector.NewRows(testColumns, nil)
	for rows.Len < n {
		b := vector.NewBatch(len(testColumns))
		b.Len = min(1+r.IntN(vector.BatchSize), n-rows.Len)
		shift, nulls := r.IntN(65), r.IntN(3)
		for i, v := range b.Columns {
			v.Reset(testColumns[i], b.Len)
			for row := range b.Len {
				x := int64(r.Uint64()) >> shift
				value := types.Value{
					Int: x, Float: [...]float64{float64(x), math.NaN(), math.Inf(-1)}[r.IntN(3)], Wide: types.Int128{Hi: x % 3, Lo: uint64(x)},
					Str: strings.Repeat(fmt.Sprint(x%50), r.IntN(6)), Null: r.IntN(10) < nulls,
				}
				if i == len(testColumns)-1 {
					value = types.Value{Int: int64(rows.Len + row)}
				}
				v.Set(row, value)
			}
		}
		rows.Append(b)
	}
	return rows
}

func newWork(t *testing.T, workBytes int64) Work {
	w := Work{Space: &Space{Disk: &Disk{Dir: t.TempDir()}, WorkBytes: workBytes}, Memory: memory.NewBudget(0).Child(), Threads: 3, Check: func() error { return nil }}
	t.Cleanup(func() {
		if w.Memory.Close(); w.Space.Disk.Used() != 0 {
			t.Errorf("%d bytes of files are left", w.Space.Disk.Used())
		}
	})
	return w
}

func linesOf(t *testing.T, source vector.Source) (lines []string) {
	t.Helper()
	must(t, Work{Threads: 1, Check: func() error { return nil }}.Drain(source, func() Push {
		return func(b *vector.Batch) error {
			for row := range b.Len {
				var line []byte
				for _, v := range b.Columns {
					if value := v.Value(row); !value.Null {
						line = types.AppendText(append(line, '='), v.Type(), value, nil)
					}
					line = append(line, '|')
				}
				lines = append(lines, string(line))
			}
			return nil
		}
	}))
	return lines
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSpoolKeepsRowsAndTheirOrder(t *testing.T) {
	for seed := range uint64(8) {
		rows, w := randomRows(rand.New(rand.NewPCG(seed, 0)), 6000), newWork(t, 1<<(3*seed))
		spool := NewSpool(w, testColumns)
		must(t, rows.Each(spool.Append))
		must(t, spool.Finish())
		if !slices.Equal(linesOf(t, spool.Source()), linesOf(t, rows.Source())) {
			t.Errorf("seed %d: the rows differ", seed)
		}
		if used := w.Space.Disk.Used(); used > rows.Bytes()*9/10 || used == 0 && seed < 6 {
			t.Errorf("seed %d: %d bytes in memory took %d on disk", seed, rows.Bytes(), used)
		}
	}
}

func TestSorterAgreesWithSortingInMemory(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 1))
		rows, keys := randomRows(r, 1+r.IntN(4000)), make([]order.Key, r.IntN(3))
		for i := range keys {
			keys[i] = order.Key{Column: r.IntN(4), Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0}
		}
		sorter := NewSorter(newWork(t, 1), testColumns, keys)
		write, b, step := sorter.NewWriter(), vector.NewBatch(len(testColumns)), 1+r.IntN(1<<(seed%11))
		for start := 0; start < rows.Len; start += step {
			rows.Span(b, start, min(step, rows.Len-start))
			must(t, write(b))
			sorter.Space.written.Store(0) // so that the runs stay short, and take several passes
		}
		sorted, err := sorter.Finish()
		must(t, err)
		if !sorter.Spilled() || !slices.Equal(linesOf(t, sorted), linesOf(t, viewOf(rows, order.Sort(rows, keys, 1, nil)))) {
			t.Errorf("seed %d: the rows differ", seed)
		}
	}
}

func TestPiecesHoldWholeKeysInOrder(t *testing.T) {
	rows, w := randomRows(rand.New(rand.NewPCG(1, 2)), 20000), newWork(t, 1)
	c := NewCollector(w, testColumns, []int{3}, 0)
	must(t, rows.Each(c.NewWriter()))
	partitions, err := c.Partitions()
	must(t, err)
	pieces, pieceOf, count := partitions.Pieces(w, func(b *Blocks) int64 { return 100 * b.Bytes }), map[types.Value]int{}, 0
	for number := 1; ; number++ {
		piece, err := pieces.Next()
		if must(t, err); piece == nil {
			if count != rows.Len || number < 4*partitions.Ways {
				t.Errorf("%d rows in %d pieces", count, number)
			}
			return
		}
		loaded, err := piece.Load(w)
		must(t, err)
		if count += loaded.Len; !slices.IsSorted(loaded.Columns[4].Ints()) {
			t.Fatal("a piece is out of order")
		}
		for row := range loaded.Len {
			key := vector.Detach(loaded.Columns[3].Value(row))
			if other := pieceOf[key]; other != 0 && other != number {
				t.Fatalf("%v is in two pieces", key)
			}
			pieceOf[key] = number
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	spool := NewSpool(newWork(t, 1), testColumns)
	must(t, randomRows(rand.New(rand.NewPCG(1, 3)), 100).Each(spool.Append))
	blocks, err := spool.Blocks()
	must(t, err)
	_, err = blocks.file.os.WriteAt([]byte("damage"), 20)
	must(t, err)
	if err := spool.Each(func(*vector.Batch) error { return nil }); err == nil || sqlerr.From(err).Code != sqlerr.DataCorrupted {
		t.Errorf("got %v", err)
	}
}

func TestPagedMemoryIsOnDiskAndLimited(t *testing.T) {
	w := newWork(t, 1)
	w.Space.FileBytes = 1 << 20
	paged := w.Paged().Memory
	values := memory.Zeroed[int64](paged, 100_000)
	if paged.Used() != 0 || w.Space.Disk.Used() != 800_000 || w.Space.Err() != nil {
		t.Errorf("%d bytes in memory, %d on disk, %v", paged.Used(), w.Space.Disk.Used(), w.Space.Err())
	}
	memory.Free(paged, values)
	if memory.Zeroed[int64](paged, 200_000); w.Space.Err() == nil {
		t.Error("the limit was passed")
	}
}

func TestSweepRemovesOnlySpillFiles(t *testing.T) {
	disk := Disk{Dir: t.TempDir()}
	for _, name := range []string{filePrefix + "123", "journal"} {
		must(t, os.WriteFile(filepath.Join(disk.Dir, name), nil, 0o600))
	}
	must(t, disk.Sweep())
	if entries, _ := os.ReadDir(disk.Dir); len(entries) != 1 || entries[0].Name() != "journal" {
		t.Errorf("left: %v", entries)
	}
}

func FuzzDecode(f *testing.F) {
	_ = randomRows(rand.New(rand.NewPCG(1, 4)), 40).Each(func(b *vector.Batch) error {
		data, _ := new(encoder).encode(nil, b)
		f.Add(data, uint8(b.Len-1))
		return nil
	})
	f.Fuzz(func(t *testing.T, data []byte, rows uint8) {
		b, err := newDecoder(testColumns).decode(data, int(rows)+1)
		if err != nil {
			return
		}
		again, _ := new(encoder).encode(nil, b)
		if _, err := newDecoder(testColumns).decode(again, b.Len); err != nil {
			t.Errorf("what was read cannot be written: %v", err)
		}
	})
}

func TestSweepLeavesAStageUntilItsOwnerHasGone(t *testing.T) {
	disk := Disk{Dir: t.TempDir()}
	stage := disk.NewStage()
	path, err := stage.Copy("body", strings.NewReader("rows"))
	must(t, err)
	must(t, disk.Sweep())
	if kept, err := os.ReadFile(path); string(kept) != "rows" || disk.Used() != 4 {
		t.Fatalf("read %q, %v, with %d bytes counted", kept, err, disk.Used())
	}
	must(t, stage.folder.Close()) // as a crash does
	must(t, disk.Sweep())
	if entries, _ := os.ReadDir(disk.Dir); len(entries) != 0 {
		t.Errorf("left: %v", entries)
	}
}
