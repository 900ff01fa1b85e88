package expr

import (
	"math"
	"math/big"

	"github.com/tenondb/tenon/internal/types"
)

// A spread is a variance, or its root, that is to be found from sums.
type spread struct {
	sum, squares       types.Int128
	count, degrees     int64
	squareScale, scale int // of the squares, and of the result
	root               bool
}

// byBigIntegers reports false if the result overflows.
func (s spread) byBigIntegers() (types.Int128, bool) {
	count := big.NewInt(s.count)
	x := new(big.Int).Mul(count, s.squares.Big())
	x.Sub(x, new(big.Int).Mul(s.sum.Big(), s.sum.Big()))
	y := new(big.Int).Mul(count, big.NewInt(s.degrees))
	y.Mul(y, bigPow10(s.squareScale))
	if s.root { // with one decimal more, to round by
		x.Sqrt(x.Quo(x.Mul(x, bigPow10(2*s.scale+2)), y))
		y.SetInt64(10)
	} else {
		x.Mul(x, bigPow10(s.scale))
	}
	return divideBig(x, y)
}

// A twofold is the sum of two floats, and so has about 104 bits.
type twofold struct{ hi, lo float64 }

func (x twofold) times(y float64) twofold {
	hi := float64(x.hi * y) // the conversion forbids fusing
	return twofold{hi, math.FMA(x.hi, y, -hi) + x.lo*y}
}

func (x twofold) over(y float64) twofold {
	hi := x.hi / y
	return twofold{hi, (math.FMA(-hi, y, x.hi) + x.lo) / y}
}

func (x twofold) sqrt() twofold {
	hi := math.Sqrt(x.hi)
	return twofold{hi, (math.FMA(-hi, hi, x.hi) + x.lo) / (2 * hi)}
}

// byFloats is far faster, and reports false unless it is sure of every digit.
func (s spread) byFloats() (types.Int128, bool) {
	const exactPowers = 22 // of ten, in a float
	sum, sumFits := s.sum.Int64()
	squares, squaresFit := s.squares.Int64()
	// The square of the sum is at most count times the squares, so it fits if that does.
	if !sumFits || !squaresFit || float64(s.count)*float64(squares) >= 1<<62 || s.count >= 1<<26 || max(s.squareScale, s.scale) > exactPowers {
		return types.Int128{}, false
	}
	numerator := s.count*squares - sum*sum
	if numerator <= 0 {
		return types.Int128{}, numerator == 0
	}
	x := twofold{hi: float64(numerator)}
	x.lo = float64(numerator - int64(x.hi))
	if x = x.over(float64(s.count * s.degrees)).over(math.Pow10(s.squareScale)); s.root {
		x = x.sqrt()
	}
	if x = x.times(math.Pow10(s.scale)); x.hi >= 1<<80 {
		return types.Int128{}, false
	}
	whole := math.Floor(x.hi)
	rest := x.hi - whole + x.lo
	carry := math.Round(rest)
	if math.Abs(rest-carry) > 0.499 {
		return types.Int128{}, false
	}
	high := math.Floor(whole / (1 << 64))
	return types.Int128{Hi: int64(high), Lo: uint64(whole - high*(1<<64))}.Add(types.Widen(int64(carry)))
}
