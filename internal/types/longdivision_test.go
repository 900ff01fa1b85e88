package types

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestLongDivisionAgreesWithBigIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() uint64 {
		return [...]uint64{0, 1, 1 << 63, ^uint64(0), random.Uint64(), random.Uint64()}[random.IntN(6)] >> (random.IntN(2) * random.IntN(64))
	}
	number := func() Int128 { return Int128{Lo: word(), Hi: int64(word() >> 1)}.negateIf(random.IntN(2) == 0) }
	for range 50_000 {
		x, m, y := number(), Pow10(random.IntN(MaxPrecision+1)), number()
		if y.Sign() == 0 {
			continue
		}
		want, rest := new(big.Int).QuoRem(new(big.Int).Mul(x.Big(), m.Big()), y.Big(), new(big.Int))
		if rest.Lsh(rest, 1).CmpAbs(y.Big()) >= 0 {
			want.Add(want, big.NewInt(int64(x.Sign()*y.Sign())))
		}
		if got, ok := x.MulDivRound(m, y); ok != (want.BitLen() < 128) || ok && got.Big().Cmp(want) != 0 {
			t.Fatalf("%v × %v / %v is %v, %t; want %v", x.Big(), m.Big(), y.Big(), got.Big(), ok, want)
		}
	}
}
