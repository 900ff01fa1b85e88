package csv

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tenondb/tenon/internal/format"
	"github.com/tenondb/tenon/internal/format/textio"
)

// BenchmarkScan reads rows like those of TPC-H's lineitem on one thread.
func BenchmarkScan(b *testing.B) {
	var text strings.Builder
	n := rand.New(rand.NewPCG(1, 2)).IntN
	for i := range 500000 {
		fmt.Fprintf(&text, "%d,%d,%d,%d.%02d,0.0%d,N,199%d-0%d-1%d,%s\n", i, n(200000), n(7), n(99999), n(100), n(9), n(9), 1+n(9), n(9), "slyly final deposits sleep furiously"[n(30):])
	}
	table, err := Open(b.Context(), request(b, text.String(), ""), textio.UsualSizes)
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		scan, err := table.Scan(b.Context(), format.ScanOptions{Fields: []int{0, 1, 2, 3, 4, 5, 6, 7}})
		if err != nil {
			b.Fatal(err)
		}
		reader := scan.NewReader()
		for morsel := 0; morsel >= 0 && err == nil; {
			morsel, err = reader.Claim()
			for more := morsel >= 0; more; {
				batch, nextErr := reader.Next()
				more, err = batch != nil, nextErr
			}
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
