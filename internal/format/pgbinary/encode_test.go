package pgbinary

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/tenondb/tenon/internal/types"
)

func TestSmallNumericsMatchTheGeneralWay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		x, of := int64(random.Uint64())>>(5+random.IntN(59)), types.Decimal(types.MaxIntPrecision, random.IntN(types.MaxIntPrecision+1))
		x -= x % [...]int64{1, 100, 1e4, 1e8}[random.IntN(4)]
		if got, want := AppendNarrow(nil, of, x), appendNumeric(nil, of, types.Value{Int: x}); !bytes.Equal(got, want) {
			t.Fatalf("%d as %s: got %x, want %x", x, of, got, want)
		}
	}
}
